package formats

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/formats/registry"
	"github.com/tracecvt/tracecvt/internal/packed"
	"github.com/tracecvt/tracecvt/model"
)

// FindPacked is [Find] for the traces at any depth in a tar or zip archive. Their paths lead into
// the archive as if it were a folder, such as "run.tar.gz/a/traces.otf2". A compressed tar archive
// is read to its end.
//
// It returns what it has found even if the archive is damaged, or a member could not be read.
func FindPacked(ctx context.Context, path string) ([]Found, error) {
	archive, err := packed.Search(ctx, path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	traces, unreadable := findIn(archive, path)
	if err := archive.Failure(); err != nil {
		return nil, err
	}
	return traces, cmp.Or(archive.Damage(), unreadable)
}

// findIn finds the traces below a folder of an archive.
func findIn(archive *packed.Archive, folder string) ([]Found, error) {
	unreadable := map[string][]string{} // by kindOf
	traces, err := gather(archive.Below(folder), func(path string) (Found, error) {
		head, err := archive.Head(path)
		found := identify(head)
		if found.Format != nil {
			return found, nil // damage further on is Open's to report
		}
		if err != nil {
			unreadable[kindOf(path)] = append(unreadable[kindOf(path)], path)
		}
		return found, err
	})
	for i := range traces {
		t := &traces[i]
		t.Archive = archive.Path()
		if t.Name != t.Paths[0] { // a set must not pass for whole without a rank that could not be read
			t.Paths = append(t.Paths, unreadable[kindOf(t.Paths[0])]...)
		}
	}
	return traces, err
}

// kindOf is the same for the files of a folder that have one ending.
func kindOf(path string) string { return filepath.Join(filepath.Dir(path), "*"+filepath.Ext(path)) }

// locatePacked finds the trace's files in the archive that its paths name or lead into.
func (t *Trace) locatePacked() (err error) {
	archive := t.parts.archive
	isOutside := func(path string) bool {
		return !strings.HasPrefix(filepath.Clean(path), archive.Path()+string(filepath.Separator))
	}
	if len(t.Paths) > 1 && (!archive.Has(t.Name) || slices.ContainsFunc(t.Paths, isOutside)) {
		return fault.Usagef("%s is an archive, so no other input can go with it (%s)", archive.Path(), manyTraces)
	}
	file := archive.Path()
	if t.Name == "-" {
		file, t.Name = t.Name, archive.Path()
	}
	if owner := packedOwner(archive, t.Name, t.Format); owner != nil && len(t.Paths) == 1 {
		t.Found = *owner
	}
	if !archive.Has(t.Paths[0]) {
		t.Found, err = onlyTracePacked(archive, t.Name, t.Format)
		if err != nil {
			return err
		}
	}
	t.Archive = file
	for _, path := range t.Paths {
		part, err := archive.Part(path)
		if err != nil {
			return err
		}
		t.parts.list = append(t.parts.list, part)
	}
	return nil
}

// packedOwner returns the trace after which a member or a folder of an archive is named, or nil.
func packedOwner(archive *packed.Archive, path string, format *model.Format) *Found {
	path = filepath.Clean(path)
	plain, _ := fileio.CutCompression(path)
	if path == archive.Path() || registry.ByEnding(plain) != nil {
		return nil
	}
	// Opening reports what cannot be read.
	own, _ := findIn(archive, path)
	if archive.Has(path) {
		head, _ := archive.Head(path)
		if identify(head).Format != nil {
			return nil
		}
	} else if len(own) > 0 || len(archive.Below(path)) == 0 {
		return nil
	}
	traces, _ := findIn(archive, archive.Path())
	for _, trace := range ofFormat(traces, format) {
		plain, _ := fileio.CutCompression(trace.Name)
		rest, isNamedAfter := strings.CutPrefix(path, strings.TrimSuffix(plain, filepath.Ext(plain)))
		if isNamedAfter && trace.Format.Files != nil && (rest == "" || rest[0] == '.' || os.IsPathSeparator(rest[0])) {
			return &trace
		}
	}
	return nil
}

func onlyTracePacked(archive *packed.Archive, folder string, format *model.Format) (Found, error) {
	traces, unreadable := findIn(archive, folder)
	// The member that could not be read may be the trace that was meant.
	if err := archive.Tolerate(unreadable); err != nil {
		return Found{}, err
	}
	traces = ofFormat(traces, format)
	members := archive.Below(folder)
	switch damage := cmp.Or(archive.Damage(), unreadable); {
	case len(traces) > 0:
		return onlyOne(folder, traces)
	case damage != nil:
		return Found{}, damage
	case len(members) == 1 && format != nil:
		return Found{Format: format, Name: members[0], Paths: members}, nil
	case len(members) == 0 && filepath.Clean(folder) != archive.Path():
		return Found{}, fmt.Errorf("%s: no such file or folder in the archive", folder)
	case slices.ContainsFunc(members, isNamedLikeArchive):
		return Found{}, fmt.Errorf("%s: no trace in this archive; the archives inside it are not opened", folder)
	default:
		return Found{}, fmt.Errorf("%s: no trace in this archive", folder)
	}
}

func isNamedLikeArchive(path string) bool {
	_, ending := packed.CutEnding(path)
	return ending != ""
}
