// Package packed shows a tar or zip archive as a folder.
//
// A member has the path that it would have if the archive were a folder, such as
// "run.tar/a/traces.otf2". No file of that name is ever made: a member is read where it lies, or
// from one scratch file.
package packed

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// Is reports whether a file starts as a zip archive does, or a tar archive that may be compressed.
func Is(file model.Part) bool {
	head := fileio.Head(file, tarBlock)
	if fileio.CompressionOf(head) == nil {
		return isZip(head) || isTar(head)
	}
	content, err := fileio.Decompress(fileio.Reader(file, nil))
	if err != nil {
		return false
	}
	defer content.Close()
	head, _ = io.ReadAll(io.LimitReader(content, tarBlock)) // too little is no archive
	return isTar(head)
}

// Around returns the archive that a path names or leads into, or "".
func Around(path string) string {
	for {
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && Is(model.Part{ReaderAt: fileio.Path(path), Size: info.Size()}) {
			return filepath.Clean(path)
		}
		if err == nil || filepath.Dir(path) == path {
			return ""
		}
		path = filepath.Dir(path)
	}
}

// Archive is an archive as one trace reads it. It must be closed.
type Archive struct {
	index    *index
	isShared bool
	salvage  bool

	mutex    sync.Mutex
	met      map[string]bool // the damage, by its text
	findings model.Ledger
	refusal  error // the first damage, without salvage
}

// Open lists the archive at a path. With salvage it goes on past damage, which is then among the findings.
func Open(ctx context.Context, path string, salvage bool) (*Archive, error) {
	if shared := sharedIn(ctx, path); shared != nil {
		return (&Archive{index: shared.open(ctx), isShared: true, salvage: salvage}).opened()
	}
	x := newIndex(ctx, path)
	x.listFile()
	return (&Archive{index: x, salvage: salvage}).opened()
}

// OpenCopy is [Open] for content that lies in no file of its own.
func OpenCopy(ctx context.Context, content model.Part, salvage bool) (*Archive, error) {
	x := newIndex(ctx, content.Path)
	x.list(content)
	return (&Archive{index: x, salvage: salvage}).opened()
}

// Search is [Open] with salvage for one who only calls [Archive.Head]. It takes less scratch space.
func Search(ctx context.Context, path string) (*Archive, error) {
	x := newIndex(ctx, path)
	x.headsOnly = true
	x.listFile()
	return (&Archive{index: x, salvage: true}).opened()
}

func (a *Archive) opened() (*Archive, error) {
	if err := a.Tolerate(a.index.damage); err != nil {
		_ = a.Close() // scratch space only
		return nil, err
	}
	return a, nil
}

// Path returns the path that those of the members start with.
func (a *Archive) Path() string { return a.index.path }

// Damage returns why the list of members is not whole, or nil.
func (a *Archive) Damage() error { return a.index.damage }

// Tolerate takes note of damage, which may be nil, and returns [Archive.Failure].
func (a *Archive) Tolerate(damage error) error {
	if damage != nil {
		a.note(damage)
	}
	return a.Failure()
}

func (a *Archive) note(damage error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.met == nil {
		a.met = map[string]bool{}
	}
	if !a.met[damage.Error()] {
		a.met[damage.Error()] = true
		a.refusal = cmp.Or(a.refusal, fault.Tolerate(damage, a.salvage, &a.findings))
	}
}

// Failure returns what has to end the reading, whatever a decoder has made of it.
func (a *Archive) Failure() error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return cmp.Or(a.index.failed(), a.refusal)
}

// Check looks whether the archive has changed, and then returns [Archive.Failure].
func (a *Archive) Check() error { return cmp.Or(a.index.inputs.Check(), a.Failure()) }

// AddFindings adds the damage that salvaging has gone past.
func (a *Archive) AddFindings(to *model.Ledger) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	to.Merge(&a.findings)
}

// Close frees the scratch space.
func (a *Archive) Close() error {
	if a.isShared {
		return nil
	}
	return a.index.close()
}

// nameAt returns the name in the archive that a path leads to, and "" for the archive itself.
func (a *Archive) nameAt(path string) string {
	name := filepath.ToSlash(strings.TrimPrefix(filepath.Clean(path), a.index.path))
	return strings.TrimPrefix(name, "/")
}

// Below returns the paths of the files at any depth below a folder in the archive, in order.
func (a *Archive) Below(folder string) (paths []string) {
	prefix := strings.TrimPrefix(a.nameAt(folder)+"/", "/")
	for name, m := range a.index.members {
		if strings.HasPrefix(name, prefix) {
			paths = append(paths, m.path)
		}
	}
	slices.Sort(paths)
	return paths
}

// Has reports whether a path is that of a member.
func (a *Archive) Has(path string) bool { return a.index.members[a.nameAt(path)] != nil }

// Head returns the decompressed start of a member that [Archive.Below] has listed, even with an error.
func (a *Archive) Head(path string) (model.Part, error) {
	name := a.nameAt(path)
	head, err := a.index.members[name].head()
	return a.part(name, bytes.NewReader(head), int64(len(head))), err
}

// Part returns a member, decompressed.
func (a *Archive) Part(path string) (model.Part, error) {
	name := a.nameAt(path)
	m := a.index.members[name]
	if m == nil {
		return model.Part{}, fmt.Errorf("%s: no such file in the archive", path)
	}
	content, damage := m.asPlain()
	return a.part(name, content, content.Size()), a.Tolerate(damage)
}

func (a *Archive) part(name string, content io.ReaderAt, size int64) model.Part {
	folder, _ := fs.Sub(a, path.Dir(name)) // fails only for a name that nameOf does not give
	return model.Part{ReaderAt: content, Path: a.index.pathOf(name), Size: size, FS: folder}
}

// Open implements fs.FS. A member is unpacked when it is first read.
func (a *Archive) Open(name string) (fs.File, error) {
	file, err := a.index.tree.Open(name)
	m := a.index.members[name]
	switch {
	case m == nil:
		return file, err
	case m.refusal != nil:
		return nil, &fs.PathError{Op: "open", Path: name, Err: m.refusal}
	default:
		return memberFile{file, m, a}, nil
	}
}

// memberFile tells its archive of the damage that is met.
type memberFile struct {
	fs.File
	member  *member
	archive *Archive
}

func (f memberFile) unpack() error {
	if _, damage := f.member.asMeasured(); damage != nil {
		return f.archive.Tolerate(damage)
	}
	return nil
}

func (f memberFile) Read(buffer []byte) (int, error) {
	if err := f.unpack(); err != nil {
		return 0, err
	}
	return f.File.Read(buffer)
}

func (f memberFile) ReadAt(buffer []byte, offset int64) (int, error) {
	if err := f.unpack(); err != nil {
		return 0, err
	}
	return f.member.ReadAt(buffer, offset)
}
