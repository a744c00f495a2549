package otf2

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// FuzzArchive changes the files of an archive in which only location 1 has any. Whatever can be
// salvaged must be written as an archive that reads without damage.
func FuzzArchive(f *testing.F) {
	paths := func(a wire.Archive) []string {
		return []string{
			a.Anchor, a.Definitions(), a.Markers(), a.Thumbnail(0),
			a.Location(1, wire.LocalFile), a.Location(1, wire.EventFile), a.Location(1, wire.SnapshotFile),
		}
	}
	seed := wire.ArchiveAt(bundled(f, "every-record/with-thumbnail"))
	var files [][]byte
	for _, path := range paths(seed) {
		files = append(files, content(f, path))
	}
	modes := [][]*convert.Table{nil, {asCut}, {asForeign}}
	for mode := range uint8(len(modes)) {
		f.Add(mode, files[0], files[1], files[2], files[3], files[4], files[5], files[6])
		f.Add(mode, files[0], files[1], files[2], files[3], content(f, seed.Location(0, wire.LocalFile)), content(f, seed.Location(2, wire.EventFile)), files[6])
	}
	f.Fuzz(func(t *testing.T, mode uint8, anchor, global, markers, thumbnail, local, events, snapshots []byte) {
		folder := t.TempDir()
		in, out := wire.ArchiveAt(filepath.Join(folder, "in")), wire.ArchiveAt(filepath.Join(folder, "out"))
		testkit.NoError(t, os.Mkdir(in.Folder, 0o777))
		for i, data := range [][]byte{anchor, global, markers, thumbnail, local, events, snapshots} {
			testkit.NoError(t, os.WriteFile(paths(in)[i], data, 0o666))
		}
		source, err := tryOpen(t, in.Anchor, true)
		if _, isDamage := errors.AsType[*model.DamageError](err); isDamage {
			t.Fatalf("salvaging stopped at %v", err)
		} else if err != nil {
			return
		}
		testkit.Must(tryWrite(t, out.Anchor, source, convert.Options{Tables: modes[int(mode)%len(modes)], Salvage: true, Jobs: 1}))
		testkit.NoError(t, readWhole(t, out.Anchor))
	})
}
