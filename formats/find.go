package formats

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/formats/registry"
	"github.com/tracecvt/tracecvt/internal/packed"
	"github.com/tracecvt/tracecvt/model"
)

// Found is a trace that [Find] has recognised.
type Found struct {
	Format *model.Format
	// Name is the path of the trace's one file or anchor. For a set of files it is their folder
	// joined with the name of the set.
	Name  string
	Paths []string // what to give to [Open]
	// IsExport is set by [Find] for a file that tracecvt has made for a viewer.
	IsExport bool
	// Archive is the tar or zip file that the trace lies in, and that its paths lead into, or "".
	Archive string
}

// Files lists all files of the trace. A packed trace has only its archive.
func (f Found) Files() []string {
	if f.Archive != "" {
		return []string{f.Archive}
	}
	if f.Format.SetOf == nil {
		return registry.FilesOf(f.Format, f.Paths[0])
	}
	// The files of a set can have others beside them, and can share those.
	files := slices.Clone(f.Paths)
	isListed := map[string]bool{}
	for _, path := range f.Paths {
		isListed[path] = true
	}
	for _, path := range f.Paths {
		for _, file := range registry.FilesOf(f.Format, path) {
			if !isListed[file] {
				isListed[file] = true
				files = append(files, file)
			}
		}
	}
	return files
}

// Find recognises, by content, the traces directly in a folder, or the one in a file. They come
// in the order of their names. It returns them even if some file could not be read. It does not
// look into archives; [FindPacked] does.
func Find(path string) ([]Found, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fileio.PathError(path, err)
	}
	paths := []string{path}
	if info.IsDir() {
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, fileio.PathError(path, err)
		}
		paths = nil
		for _, entry := range entries {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	return gather(paths, func(path string) (Found, error) {
		part, err := fileio.Stat(path)
		if err != nil {
			return Found{}, nil // a folder, a device or a dead link
		}
		found, err := recognise(part)
		if err != nil {
			return Found{}, fileio.PathError(path, err)
		}
		return found, nil
	})
}

// gather returns the traces that look recognises, with the files of a set joined.
func gather(paths []string, look func(path string) (Found, error)) (traces []Found, unreadable error) {
	sets := map[string]int{}
	for _, path := range paths {
		found, err := look(path)
		if err != nil {
			unreadable = err
		} else if i, known := sets[found.Name]; known {
			traces[i].Paths = append(traces[i].Paths, path)
		} else if found.Format != nil {
			sets[found.Name] = len(traces)
			traces = append(traces, found)
		}
	}
	return traces, unreadable
}

// recognise probes a file, and decompresses only as much of it as that takes.
func recognise(part model.Part) (Found, error) {
	magic := make([]byte, min(4, part.Size))
	if _, err := part.ReadAt(magic, 0); err != nil {
		return Found{}, err
	}
	if fileio.CompressionOf(magic) != nil {
		var head []byte
		if content, err := fileio.Decompress(fileio.Reader(part, nil)); err == nil {
			defer content.Close()
			head, _ = io.ReadAll(io.LimitReader(content, fileio.ProbeSize)) // damage further on is Open's to report
		}
		part.ReaderAt, part.Size = bytes.NewReader(head), int64(len(head))
	}
	return identify(part), nil
}

// identify probes a file that is not compressed.
func identify(part model.Part) Found {
	found := Found{Format: probe(part), Name: part.Path, Paths: []string{part.Path}}
	if found.Format != nil && packed.Is(part) { // a probe has seen through to the first member
		return Found{}
	}
	if found.Format != nil && found.Format.SetOf != nil {
		if set := found.Format.SetOf(part); set != "" {
			found.Name = filepath.Join(filepath.Dir(part.Path), filepath.Base(set))
		}
	}
	if found.Format != nil && found.Format.IsExport != nil {
		found.IsExport = found.Format.IsExport(part)
	}
	return found
}

func probe(part model.Part) *model.Format {
	for _, format := range All() {
		if format.Probe != nil && format.Probe(part) {
			return format
		}
	}
	return nil
}
