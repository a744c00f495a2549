package testkit

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Member is a file to pack, or in a tar archive a link.
type Member struct {
	Name, Content     string
	Symlink, HardLink string
}

// Members returns the files below a folder, with a prefix before each name.
func Members(t testing.TB, folder, prefix string) (members []Member) {
	t.Helper()
	files := os.DirFS(folder)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			members = append(members, Member{Name: prefix + name, Content: string(Must(fs.ReadFile(files, name)))})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return members
}

// Pack writes an archive of the kind that the path's ending says, and returns the path.
func Pack(t testing.TB, path string, members ...Member) string {
	t.Helper()
	var content []byte
	switch strings.ToLower(filepath.Ext(path)) {
	case ".zip":
		content = Zip(members...)
	case ".gz", ".tgz":
		content = Gzip(Tar(members...))
	case ".zst":
		content = Must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))).EncodeAll(Tar(members...), nil)
	default:
		content = Tar(members...)
	}
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// Tar returns a tar archive.
func Tar(members ...Member) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, m := range members {
		header := &tar.Header{Name: m.Name, Size: int64(len(m.Content)), Mode: 0o644, Linkname: m.Symlink + m.HardLink}
		if m.Symlink != "" {
			header.Typeflag = tar.TypeSymlink
		} else if m.HardLink != "" {
			header.Typeflag = tar.TypeLink
		}
		Must(0, w.WriteHeader(header))
		Must(w.Write([]byte(m.Content)))
	}
	Must(0, w.Close())
	return archive.Bytes()
}

// Zip returns a zip archive.
func Zip(members ...Member) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, m := range members {
		Must(Must(w.Create(m.Name)).Write([]byte(m.Content)))
	}
	Must(0, w.Close())
	return archive.Bytes()
}

// Gzip returns content compressed.
func Gzip(content []byte) []byte {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	Must(w.Write(content))
	Must(0, w.Close())
	return compressed.Bytes()
}
