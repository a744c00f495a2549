package fileio

import (
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
)

// Tree is a read-only file system whose files lie elsewhere, such as inside another file. It can
// be a part's FS. The zero value is empty, and it may be read concurrently once it is filled.
type Tree struct {
	root  node
	count int
}

// node is a file or folder of a [Tree], and its own fs.FileInfo.
type node struct {
	name     string
	content  io.ReaderAt // nil for a folder
	size     int64
	children map[string]*node
}

func (n *node) Name() string     { return n.name }
func (n *node) Size() int64      { return n.size }
func (n *node) IsDir() bool      { return n.content == nil }
func (*node) ModTime() time.Time { return time.Time{} }
func (*node) Sys() any           { return nil }

func (n *node) Mode() fs.FileMode {
	if n.IsDir() {
		return fs.ModeDir | 0o555
	}
	return 0o444
}

// Len returns the number of files and folders.
func (t *Tree) Len() int { return t.count }

// Add adds a file and the folders above it, or replaces a file. The name must pass fs.ValidPath.
// It reports false if that would make a file of a folder, or a folder of a file.
func (t *Tree) Add(name string, content io.ReaderAt, size int64) bool {
	at := &t.root
	for element := range elementsOf(name) {
		if !at.IsDir() {
			return false
		}
		if at.children == nil {
			at.children = map[string]*node{}
		}
		if at.children[element] == nil {
			at.children[element] = &node{name: element}
			t.count++
		}
		at = at.children[element]
	}
	if at == &t.root || len(at.children) > 0 {
		return false
	}
	at.content, at.size = content, size
	return true
}

func elementsOf(name string) iter.Seq[string] {
	if name == "." {
		return slices.Values([]string{})
	}
	return strings.SplitSeq(name, "/")
}

// Open implements fs.FS. A file implements io.ReaderAt.
func (t *Tree) Open(name string) (fs.File, error) {
	at := &t.root
	for element := range elementsOf(name) {
		at = at.children[element]
		if at == nil {
			return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
		}
	}
	if at.IsDir() {
		return &openFolder{node: at}, nil
	}
	return openFile{io.NewSectionReader(at.content, 0, at.size), at}, nil
}

type openFile struct {
	*io.SectionReader
	node *node
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.node, nil }
func (openFile) Close() error                 { return nil }

type openFolder struct {
	node   *node
	listed int
}

func (f *openFolder) Stat() (fs.FileInfo, error) { return f.node, nil }
func (*openFolder) Close() error                 { return nil }
func (*openFolder) Read([]byte) (int, error)     { return 0, fs.ErrInvalid }

func (f *openFolder) ReadDir(most int) (entries []fs.DirEntry, err error) {
	names := slices.Sorted(maps.Keys(f.node.children))[f.listed:]
	if most > 0 && len(names) == 0 {
		return nil, io.EOF
	}
	if most > 0 {
		names = names[:min(most, len(names))]
	}
	f.listed += len(names)
	for _, name := range names {
		entries = append(entries, fs.FileInfoToDirEntry(f.node.children[name]))
	}
	return entries, nil
}
