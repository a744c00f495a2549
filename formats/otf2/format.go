// Package otf2 reads and writes OTF2 archives.
//
// Records are declared once, in tables.go, and both directions walk those layouts. Events in
// their usual form take shorter paths, in decodefast.go and encodefast.go.
package otf2

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

const (
	formatName   = "otf2"
	anchorEnding = ".otf2"
)

// Format is Open Trace Format 2.
var Format = model.Format{
	Name: formatName, Title: "Open Trace Format 2", Endings: []string{anchorEnding},
	Holds:  takenKinds(true),
	Probe:  func(part model.Part) bool { return isAnchor(fileio.Head(part, anchorMagicSize)) },
	Open:   open,
	Create: create,
	Files:  func(path string) []string { return archiveAt(path).files() },
}

// archive names the files of a trace.
type archive struct {
	anchor string
	folder string // of the locations' files, and the stem of all other names
}

// archiveAt adds the ending to a path that lacks it, since the folder takes the bare name.
func archiveAt(path string) archive {
	if ending := filepath.Ext(path); strings.EqualFold(ending, anchorEnding) {
		return archive{path, strings.TrimSuffix(path, ending)}
	}
	return archive{path + anchorEnding, path}
}

func (a archive) definitions() string { return a.folder + ".def" }

func (a archive) markers() string { return a.folder + ".marker" }

func (a archive) thumbnail(n int) string { return a.folder + "." + strconv.Itoa(n) + ".thumb" }

// The endings of a location's files.
const (
	eventFile    = ".evt"
	localFile    = ".def"
	snapshotFile = ".snap"
)

func (a archive) location(id uint64, ending string) string {
	return a.folder + string(filepath.Separator) + strconv.FormatUint(id, 10) + ending
}

var (
	globalSuffix = regexp.MustCompile(`^\.(def|marker|[0-9]+\.thumb)$`)
	locationName = regexp.MustCompile(`^[0-9]+\.(evt|def|snap)$`)
)

// files lists the files of the archive that exist.
func (a archive) files() []string {
	parent, stem := filepath.Split(a.folder)
	isGlobal := func(name string) bool {
		suffix, ok := strings.CutPrefix(name, stem)
		return ok && globalSuffix.MatchString(suffix) || name == filepath.Base(a.anchor)
	}
	return append(filesIn(filepath.Clean(parent), isGlobal), filesIn(a.folder, locationName.MatchString)...)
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
