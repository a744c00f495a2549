package wire

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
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

// RankMap returns the path of the file that says which SION container has a location.
func (a Archive) RankMap() string { return a.Folder + ".srm" }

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
	globalSuffix = regexp.MustCompile(`^\.(def|marker|srm|[0-9]+\.thumb)$`)
	locationName = regexp.MustCompile(`^[0-9]+\.(evt|def|snap)$`)
)

// AnchorOf returns the anchor that a location's file would have, or "" for any other name.
func AnchorOf(path string) string {
	folder, name := filepath.Split(path)
	if !locationName.MatchString(name) {
		return ""
	}
	folder = filepath.Clean(folder)
	if base := filepath.Base(folder); base == "." || base == ".." {
		folder, _ = filepath.Abs(folder)
	}
	return folder + AnchorEnding
}

// Files lists the files of the archive that exist.
func (a Archive) Files() []string {
	parent, prefix := filepath.Split(a.Folder + ".")
	isGlobal := func(name string) bool {
		return globalSuffix.MatchString(name[len(prefix)-1:]) || name == filepath.Base(a.Anchor)
	}
	// A folder that cannot be listed has no files to offer.
	beside, _ := fileio.Siblings(model.Part{Path: a.Anchor}, prefix)
	inside, _ := os.ReadDir(a.Folder)
	return append(filesAmong(beside, parent, isGlobal), filesAmong(inside, a.Folder, locationName.MatchString)...)
}

func filesAmong(entries []os.DirEntry, folder string, wanted func(name string) bool) []string {
	var paths []string
	for _, entry := range entries {
		if !entry.IsDir() && wanted(entry.Name()) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}
