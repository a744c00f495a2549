package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/formats/member"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// The errors here are about an input that is not where, or not what, its name says.

// unopened suggests a neighbour for a file that does not exist.
func unopened(path string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return fileio.PathError(path, err)
	}
	return fmt.Errorf("%w%s", fileio.PathError(path, err), text.DidYouMean(member.Neighbour(path)))
}

// unrecognised is the error for a file that no format takes.
func unrecognised(part model.Part) error {
	if part.FS == nil {
		if owner := member.OwnerOf(All(), part.Path); owner != nil {
			return fmt.Errorf("%s: not a trace by itself; it is named like a part of %s trace, which would be %s",
				part.Path, text.A(owner.Format.Name), owner.Paths[0])
		}
	}
	return fmt.Errorf("%s: not a trace in any known format (`tracecvt formats` lists them; --from forces one)", part.Path)
}

// isLoneAnchor reports whether the trace is an anchor without any of the files that its name leads to.
func (t *Trace) isLoneAnchor() bool {
	if t.Format.AnchorOf == nil || t.Archive != "" {
		return false
	}
	traces, _ := Find(t.Name)
	return len(traces) == 1 && !slices.ContainsFunc(t.Files(), func(file string) bool { return filepath.Base(file) != filepath.Base(t.Name) })
}

// renaming says which name the files of a lone anchor have. It is nil if none lie beside it.
func (t *Trace) renaming() error {
	folder := filepath.Dir(t.Name)
	var names []string
	for _, orphan := range ofFormat(FindUnfinished(folder), t.Format) {
		names = append(names, orphan.Name)
	}
	if len(names) > 0 {
		stem := strings.TrimSuffix(filepath.Base(names[0]), filepath.Ext(names[0]))
		return fmt.Errorf("%s: an anchor needs the name of its files, and those beside it are named %q (rename it to %s)",
			t.Name, stem, strings.Join(names, " or "))
	}
	others, _ := Find(folder)
	for _, other := range ofFormat(others, t.Format) {
		if len(other.Files()) > 1 && haveSameContent(t.Name, other.Name) {
			names = append(names, other.Name)
		}
	}
	if len(names) > 0 {
		return fmt.Errorf("%s: an anchor needs the name of its files, and this is a copy of %s (name that instead)", t.Name, strings.Join(names, " or "))
	}
	return nil
}

// explainMissingFile replaces a decoder's error about one missing file, if all are missing.
func (t *Trace) explainMissingFile(err error) error {
	if !errors.Is(err, fs.ErrNotExist) || !t.isLoneAnchor() {
		return err
	}
	if renamed := t.renaming(); renamed != nil {
		return renamed
	}
	return fmt.Errorf("%w; %s is only the anchor, so copy its whole folder", err, t.Name)
}

func haveSameContent(a, b string) bool {
	one, errOne := fileio.Stat(a)
	other, errOther := fileio.Stat(b)
	return errOne == nil && errOther == nil && one.Size == other.Size &&
		bytes.Equal(fileio.Head(one, fileio.ProbeSize), fileio.Head(other, fileio.ProbeSize))
}
