package wire

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// ThumbnailChunkSize is fixed, whatever the anchor says.
const ThumbnailChunkSize = 1 << 20

// AnchorEnding is that of the file that names an archive.
const AnchorEnding = ".otf2"

// Archive names the files of a trace.
type Archive struct {
	Anchor string
	Folder string // of the locations' files, and the stem of all other names
}

// ArchiveAt adds the ending to a path that lacks it, since the folder takes the bare name.
func ArchiveAt(path string) Archive {
	if ending := filepath.Ext(path); strings.EqualFold(ending, AnchorEnding) {
		return Archive{path, strings.TrimSuffix(path, ending)}
	}
	return Archive{path + AnchorEnding, path}
}

// Definitions returns the path of the global definitions.
func (a Archive) Definitions() string { return a.Folder + ".def" }

// Markers returns the path of the markers.
func (a Archive) Markers() string { return a.Folder + ".marker" }

// Thumbnail returns the path of thumbnail n.
func (a Archive) Thumbnail(n int) string { return a.Folder + "." + strconv.Itoa(n) + ".thumb" }

// The endings of a location's files.
const (
	EventFile    = ".evt"
	LocalFile    = ".def"
	SnapshotFile = ".snap"
)

// Location returns the path of one of a location's files.
func (a Archive) Location(id uint64, ending string) string {
	return a.Folder + string(filepath.Separator) + strconv.FormatUint(id, 10) + ending
}

var (
	globalSuffix = regexp.MustCompile(`^\.(def|marker|[0-9]+\.thumb)$`)
	locationName = regexp.MustCompile(`^[0-9]+\.(evt|def|snap)$`)
)

// Files lists the files of the archive that exist.
func (a Archive) Files() []string {
	parent, stem := filepath.Split(a.Folder)
	isGlobal := func(name string) bool {
		suffix, ok := strings.CutPrefix(name, stem)
		return ok && globalSuffix.MatchString(suffix) || name == filepath.Base(a.Anchor)
	}
	return append(filesIn(filepath.Clean(parent), isGlobal), filesIn(a.Folder, locationName.MatchString)...)
}

func filesIn(folder string, wanted func(name string) bool) []string {
	var paths []string
	entries, _ := os.ReadDir(folder) // a folder that cannot be listed has no files to offer
	for _, entry := range entries {
		if !entry.IsDir() && wanted(entry.Name()) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}
