package otf2

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/read"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// handmade spells archives that the encoder would never write, without its help.
type handmade struct {
	bigEndian     bool
	anchorVersion int
	library       []byte
}

var current = handmade{anchorVersion: 3, library: []byte{3, 0, 2}}

type (
	c uint64 // a packed integer
	x uint64 // eight bytes
)

// bytes takes an int as one byte, and ends a string with NUL.
func (h handmade) bytes(fields ...any) []byte {
	var data []byte
	ordered := func(v uint64, size int) []byte {
		field := binary.LittleEndian.AppendUint64(nil, v)[:size]
		if h.bigEndian {
			slices.Reverse(field)
		}
		return field
	}
	for _, f := range fields {
		switch f := f.(type) {
		case int:
			data = append(data, byte(f))
		case c:
			size := max(len(bytes.TrimRight(binary.LittleEndian.AppendUint64(nil, uint64(f)), "\x00")), 1)
			data = append(append(data, byte(size)), ordered(uint64(f), size)...)
		case x:
			data = append(data, ordered(uint64(f), 8)...)
		case string:
			data = append(append(data, f...), 0)
		case []byte:
			data = append(data, f...)
		}
	}
	return data
}

func (h handmade) record(id int, fields ...any) []byte {
	payload := h.bytes(fields...)
	return h.bytes(id, len(payload), payload)
}

func (h handmade) start() []byte {
	return []byte{3, map[bool]byte{false: 0x42, true: 0x23}[h.bigEndian]}
}

func (h handmade) file(records ...[]byte) []byte {
	return h.bytes(h.start(), x(1), x(0), slices.Concat(records...), 2, 1)
}

// archive has location 7 with these events, the strings "a" and "b", and the further definitions.
func (h handmade) archive(t *testing.T, definitions [][]byte, events ...[]byte) string {
	definitions = append([][]byte{
		h.record(5, c(1000), c(0), c(0x1234)), h.record(10, c(0), "a"), h.record(10, c(1), "b"),
		h.record(14, c(7), c(0), 1, c(len(events)), 0xFF),
	}, definitions...)
	anchor := h.bytes(h.start(), "OTF2", h.anchorVersion, 1, h.library, x(1<<20), x(1<<20), 1, 1, x(1), x(len(definitions)), "m", "c", "d")
	if h.anchorVersion >= 2 {
		anchor = h.bytes(anchor, 0, 0, 0, 0, x(0xBEEF))
	}
	if h.anchorVersion >= 3 {
		anchor = h.bytes(anchor, x(0))
	}
	a := wire.ArchiveAt(filepath.Join(t.TempDir(), "handmade.otf2"))
	testkit.NoError(t, errors.Join(
		os.Mkdir(a.Folder, 0o777), os.WriteFile(a.Anchor, h.bytes(anchor, 2, 1, 0), 0o666),
		os.WriteFile(a.Definitions(), h.file(definitions...), 0o666), os.WriteFile(a.Location(7, wire.LocalFile), h.file(), 0o666),
		os.WriteFile(a.Location(7, wire.EventFile), h.file(append([][]byte{h.bytes(5, x(0x1234))}, events...)...), 0o666),
	))
	return a.Anchor
}

func TestOldRecordsInBothByteOrders(t *testing.T) {
	for _, h := range []handmade{{false, 1, []byte{1, 0, 0}}, {true, 2, []byte{1, 1, 0}}, {true, 3, []byte{1, 2, 1}}} {
		anchor := h.archive(t, [][]byte{
			h.record(15, c(0), c(1), c(0), 23, c(0), c(300), c(70000)),
			h.record(15, c(1), c(1), c(0), 30, c(0), c(1), c(2), c(0)),
			h.record(18, c(0), c(0), 6, c(1), c(7)), h.record(18, c(1), c(0), 4, c(1), c(0)),
			h.record(22, c(0), c(1), c(1), 0xFF), h.record(24, c(0), c(0), c(0)),
			h.record(11, c(0), c(0), 10), h.record(29, c(7), c(0), c(1)),
		},
			h.bytes(h.record(6, c(1), c(0), 10, x(math.Float64bits(1.5))), 12, c(0)),
			h.record(14, c(0), c(0), c(0x10203), c(1<<40)),
			h.bytes(5, x(0x1235), 5, x(0x1236), 13, c(0)),
		)
		copied, _ := written(t, mustOpen(t, anchor))
		for _, source := range []model.Source{mustOpen(t, anchor), mustOpen(t, copied)} {
			defs := source.Definitions()
			same(t, "findings", source.Findings().Notes(), []model.Note{})
			same(t, "header", []string{defs.Header.Machine, defs.Header.Creator, defs.Header.Description}, []string{"m", "c", "d"})
			same(t, "clock", defs.Clock, model.Clock{Resolution: 1000, Length: 0x1234, HasRange: true})
			same(t, "definitions", definitionsOf(defs, model.DefRegion, model.DefGroup, model.DefWindow, model.DefProperty), []string{
				`DefRegion 0 name="b" canonical_name="b" description="a" role=23 paradigm=4 flags=0 file="a" begin_line=300 end_line=70000`,
				`DefRegion 1 name="b" canonical_name="a" description="a" role=3 paradigm=1 flags=1 file="a" begin_line=1 end_line=2`,
				`DefGroup 0 name="a" type=4 paradigm=4 flags=0 locations=#7`,
				`DefGroup 1 name="a" type=5 paradigm=4 flags=0 locations=#7`,
				`DefWindow 0 name="a" comm=#0 flags=1`,
				`DefProperty 0 owner=#7 name="a" value="b"`,
			})
			same(t, "events", eventsOf(t, source), []string{
				"4660 #7 Enter region=#0 #0=float64:4609434218613702656",
				"4660 #7 Send peer=#7 rank=0 comm=#0 tag=66051 bytes=1099511627776",
				"4662 #7 Leave region=#0",
			})
		}
	}
}

func TestUnknownRecords(t *testing.T) {
	for _, bigEndian := range []bool{false, true} {
		h := current
		h.bigEndian = bigEndian
		source := mustOpen(t, h.archive(t,
			[][]byte{h.record(99, "new"), h.record(11, c(0), c(0), 77, c(1))},
			h.bytes(h.record(6, c(1), c(0), 77, c(5)), h.record(200, "news")), h.record(84, c(3), "appended"),
		))
		events := []string{`4660 #7 Unrecognised type=none code=200 #0=none:5 "news\x00"`, "4660 #7 ProgramEnd exit_status=3"}
		same(t, "events", eventsOf(t, source), events)
		copied, ledger := written(t, source)
		if bigEndian {
			same(t, "losses", lossesOf(ledger), map[string]int64{"newer-fields": 1, "unknown-record": 2})
			continue
		}
		same(t, "losses", lossesOf(ledger), map[string]int64{"newer-fields": 1})
		same(t, "the copy's events", eventsOf(t, mustOpen(t, copied)), events)
		kinds := []model.Kind{model.DefNative, model.DefAttribute}
		same(t, "its definitions", definitionsOf(mustOpen(t, copied).Definitions(), kinds...), definitionsOf(source.Definitions(), kinds...))
	}
}

func TestSamplingOfVersion15IsNotTrusted(t *testing.T) {
	h := handmade{anchorVersion: 3, library: []byte{1, 5, 1}}
	source := mustOpen(t, h.archive(t, [][]byte{h.record(wire.IDContext, c(0), x(1))}, h.record(wire.IDContextSample, 9)))
	same(t, "events", eventsOf(t, source), []string{`4660 #7 Unrecognised type=none code=68 "\t"`})
	_, ledger := written(t, source)
	same(t, "losses", lossesOf(ledger), map[string]int64{"unknown-record": 2})
}

func TestUndefinedIDsSurviveACopy(t *testing.T) {
	h := current
	anchor := h.archive(t, [][]byte{h.record(23, c(0), c(55), 0)},
		h.bytes(12, c(41)), h.bytes(12, 0xFF), h.bytes(h.record(6, c(2), c(8), 14, 0xFF, c(9), 14, c(42)), h.record(18, c(3), c(6), c(1), c(2))),
	)
	source := mustOpen(t, anchor)
	same(t, "the placeholder", *source.Definitions().Strings.At(3), model.String{Def: model.Def{ID: 55, State: model.Undefined}})
	copied, ledger := written(t, source)
	same(t, "warnings", notesOf(ledger, model.Warning), map[string]int64{fault.Undefined.Code: 6})
	same(t, "losses", lossesOf(ledger), noLosses)
	same(t, "strings", definitionsOf(mustOpen(t, copied).Definitions(), model.DefString), definitionsOf(source.Definitions(), model.DefString))
	sameText(t, "events", testkit.Run(t, "otf2-print", copied), testkit.Run(t, "otf2-print", anchor))
}

func TestRepeatedIDsResolveAsInOTF2Print(t *testing.T) {
	h := current
	region := func(name c) []byte { return h.record(15, c(0), name, c(0), 1, c(0), c(0), c(0)) }
	anchor := h.archive(t, [][]byte{region(0), region(1)}, h.bytes(12, c(0)))
	source := mustOpen(t, anchor)
	same(t, "warnings", notesOf(source.Findings(), model.Warning), map[string]int64{fault.Duplicate.Code: 1})
	b := testkit.Must(readStream(source, 0, readOptions()))
	defs := source.Definitions()
	name := defs.Text(defs.Regions.At(b.Events[0].Call().Region).Name)
	if printed := testkit.Run(t, "otf2-print", anchor); !bytes.Contains([]byte(printed), []byte(`Region: "`+name+`" <0>`)) {
		t.Errorf("read region %q, and otf2-print has\n%s", name, printed)
	}
}

func TestCyclesAreBroken(t *testing.T) {
	h := current
	source := mustOpen(t, h.archive(t, [][]byte{h.record(wire.IDContext, c(0), 0xFF, 0xFF, c(1)), h.record(wire.IDContext, c(1), 0xFF, 0xFF, c(0))}))
	same(t, "contexts", definitionsOf(source.Definitions(), model.DefContext), []string{
		"DefContext 0 region=none line=none parent=#1", "DefContext 1 region=none line=none parent=none",
	})
	same(t, "losses", lossesOf(source.Findings()), map[string]int64{"cycle-broken": 1})
}

func TestCorruptEvents(t *testing.T) {
	h := current
	for cause, record := range map[error][]byte{
		wire.ErrWideInteger:    h.bytes(12, c(1<<40)),
		wire.ErrShortRecord:    h.record(wire.IDMetricSample, c(0), 200, 4, c(1)),
		read.ErrManyAttributes: h.record(wire.IDAttributes, c(1<<31)),
		wire.ErrTruncated:      h.bytes(200, 0xFF, x(1<<62)),
		wire.ErrNoSuchRecord:   h.bytes(wire.IDChunkHeader),
	} {
		// The padding lets the fast path see the record first.
		anchor := h.archive(t, nil, h.record(25), record, bytes.Repeat(h.record(25), 200))
		b, err := readStream(mustOpen(t, anchor), 0, readOptions())
		if asDamage(t, err).Place != "offset 29" || !errors.Is(err, cause) || len(b.Events) != 1 {
			t.Errorf("got %d events and %v, want 1 and %v", len(b.Events), err, cause)
		}
	}
}
