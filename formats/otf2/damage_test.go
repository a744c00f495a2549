package otf2

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func asDamage(t testing.TB, err error) *model.DamageError {
	t.Helper()
	damage, ok := errors.AsType[*model.DamageError](err)
	if !ok {
		t.Fatalf("got %v, want damage", err)
	}
	return damage
}

func salvage(t testing.TB, anchor string) (string, *model.Ledger) {
	t.Helper()
	source := testkit.Must(tryOpen(t, anchor, true))
	output := filepath.Join(t.TempDir(), "traces.otf2")
	ledger := testkit.Must(tryWrite(t, output, source, convert.Options{Salvage: true}))
	return output, ledger
}

func eventsRead(ledger *model.Ledger) (count int64) {
	for _, balance := range ledger.Balances() {
		if !balance.Kind.IsDefinition() && !balance.Kind.IsDerived() {
			count += balance.Read
		}
	}
	return count
}

// readWhole returns the first error of an archive.
func readWhole(t testing.TB, anchor string) error {
	source, err := tryOpen(t, anchor, false)
	for stream := 0; err == nil && stream < len(source.Streams()); stream++ {
		_, err = readStream(source, stream, readOptions())
	}
	return err
}

func TestEveryTruncationOfEventsIsNoticed(t *testing.T) {
	a := scratchCopy(t, "every-record")
	path, source := a.Location(1, wire.EventFile), mustOpen(t, a.Anchor)
	whole := testkit.Must(readStream(source, 1, readOptions()))
	// The last byte of a file is never read.
	for size, kept := len(content(t, path))-2, len(whole.Events); size >= 0; size-- {
		testkit.NoError(t, os.Truncate(path, int64(size)))
		b, err := readStream(source, 1, readOptions())
		if asDamage(t, err).Path != path || !errors.Is(err, wire.ErrTruncated) {
			t.Fatalf("at %d bytes: %v", size, err)
		}
		if len(b.Events) < kept-1 {
			t.Fatalf("at %d bytes: %d events, after %d", size, len(b.Events), kept)
		}
		kept = len(b.Events)
		whole.Events = whole.Events[:kept]
		if !sameEvents(b, whole) {
			t.Fatalf("at %d bytes: other events than the first %d", size, kept)
		}
	}
}

func TestTruncatedFilesFailAndSalvage(t *testing.T) {
	a := scratchCopy(t, "every-record/with-thumbnail")
	const allEvents = 234
	for _, path := range []string{a.Anchor, a.Definitions(), a.Markers(), a.Thumbnail(0), a.Location(1, wire.LocalFile), a.Location(0, wire.SnapshotFile)} {
		whole := content(t, path)
		for size := len(whole) - 4; size >= wire.AnchorMagicSize; size -= len(whole)/12 + 1 {
			testkit.NoError(t, os.Truncate(path, int64(size)))
			if err := readWhole(t, a.Anchor); asDamage(t, err).Path != path {
				t.Fatalf("%s at %d bytes: %v", path, size, err)
			}
			output, ledger := salvage(t, a.Anchor)
			if eventsRead(ledger) != allEvents || len(notesOf(ledger, model.Missing)) != 1 {
				t.Fatalf("%s at %d bytes: %d events, and missing: %v", path, size, eventsRead(ledger), notesOf(ledger, model.Missing))
			}
			testkit.NoError(t, readWhole(t, output))
		}
		testkit.NoError(t, os.WriteFile(path, whole, 0o666))
	}
}

func TestSalvagedDefinitionsAreValid(t *testing.T) {
	testkit.Oracle(t)
	a := scratchCopy(t, "every-record")
	for size := len(content(t, a.Definitions())) - 5; size > 0; size -= 263 {
		testkit.NoError(t, os.Truncate(a.Definitions(), int64(size)))
		output, _ := salvage(t, a.Anchor)
		passesWerror(t, output)
	}
}

func TestSalvageWithoutDefinitions(t *testing.T) {
	a := scratchCopy(t, "eztrace2-mpi")
	testkit.NoError(t, os.Remove(a.Definitions()))
	if err := readWhole(t, a.Anchor); !errors.Is(asDamage(t, err), fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	output, ledger := salvage(t, a.Anchor)
	same(t, "events", eventsRead(ledger), 324)
	defs := mustOpen(t, output).Definitions()
	same(t, "the last location", defs.Text(defs.Locations.At(defs.Locations.Find(1610612733)).Name), "location 1610612733")
	if name := defs.Text(defs.Regions.At(1).Name); !strings.HasPrefix(name, "region ") {
		t.Errorf("the first region is %q", name)
	}
	passesWerror(t, output)
}

func TestDefinitionsNeedNoEventFiles(t *testing.T) {
	a := scratchCopy(t, "every-record")
	testkit.NoError(t, os.Remove(a.Location(3, wire.EventFile)))
	source := mustOpen(t, a.Anchor)
	same(t, "locations", source.Definitions().Locations.Len(), 6)
	_, err := source.Open(3, readOptions())
	same(t, "the missing file", asDamage(t, err).Path, a.Location(3, wire.EventFile))
}

func TestSalvageResumesAtTheNextChunk(t *testing.T) {
	anchor, _ := written(t, stencil(4000))
	whole := testkit.Must(readStream(mustOpen(t, anchor), 0, readOptions()))
	path := wire.ArchiveAt(anchor).Location(0, wire.EventFile)
	data := content(t, path)
	header := data[wire.UsualEventChunkSize:]
	before, through := binary.LittleEndian.Uint64(header[2:])-1, binary.LittleEndian.Uint64(header[wire.LastEventOffset:])
	header[0] = 0
	testkit.NoError(t, os.WriteFile(path, data, 0o666))

	for salvage, want := range map[bool][]model.Event{
		false: whole.Events[:before], true: slices.Concat(whole.Events[:before], whole.Events[through:]),
	} {
		source := testkit.Must(tryOpen(t, anchor, salvage))
		for _, workers := range []int{1, 2} {
			options := readOptions()
			options.Workers = workers
			b, err := readStream(source, 0, options)
			same(t, "the place", asDamage(t, err).Place, "offset 1048576")
			whole.Events = want
			if !sameEvents(b, whole) {
				t.Errorf("salvage %v, %d workers: %d events, want %d", salvage, workers, len(b.Events), len(want))
			}
		}
	}
}

func TestUnsupportedVariantsAreNamed(t *testing.T) {
	a := scratchCopy(t, "eztrace2-mpi")
	for _, c := range []struct {
		offset int
		value  byte
		want   string
	}{{28, 3, "substrate 3"}, {29, 2, "zlib"}, {29, 7, "compression 7"}, {8, 3, "trace format 3"}} {
		data := content(t, bundled(t, "eztrace2-mpi"))
		data[c.offset] = c.value
		testkit.NoError(t, os.WriteFile(a.Anchor, data, 0o666))
		// Salvaging cannot help here, so it must not be offered or tried.
		_, err := tryOpen(t, a.Anchor, true)
		if _, isDamage := errors.AsType[*model.DamageError](err); err == nil || isDamage || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestFilesListsOnlyTheArchive(t *testing.T) {
	a := scratchCopy(t, "every-record/with-thumbnail")
	for _, path := range []string{a.Folder + ".txt", a.Folder + "2.def", filepath.Join(a.Folder, "notes.evt")} {
		testkit.NoError(t, os.WriteFile(path, nil, 0o666))
	}
	same(t, "files", len(Format.Files(a.Anchor)), 4+3*6)
}
