package read

import (
	"fmt"
	"time"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/extension"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// extended is what the first pass collects from extension records.
type extended struct {
	scanner     *extension.Scanner // nil unless the file is extended
	definitions []extension.Definition
	// indexes has each number that is defined, and later the index of its definition.
	indexes       map[numbered]uint32
	usedMetrics   kit.Uses[int32]
	start, length wire.Ticks
	hasRange      bool
}

type numbered struct {
	kind   model.Kind
	number uint32
}

// recogniseExtension decides whether the file's comments can be extension records.
func (c *decoder) recogniseExtension() {
	switch version := extension.VersionOf(c.part); version {
	case "":
	case extension.Version:
		c.isExtended = true
		c.defs.Header.Storage = append(c.defs.Header.Storage, model.Setting{Name: extension.Setting, Value: version})
	default:
		fault.Warn(c.findings, unknownExtension, 1, fmt.Sprintf("version %.20q", version))
	}
}

// newScanner returns the scanner of the file, and the same again if the file is extended.
func (c *decoder) newScanner(options wire.ScanOptions) (wire.Scanner, *extension.Scanner) {
	in := wire.NewScanner(c.part, options)
	if !c.isExtended {
		return in, nil
	}
	outer := extension.NewScanner(in, c.part.Path)
	return outer, outer
}

func (s *firstPass) declareExtension(r *wire.Record) {
	x := &s.extended
	d := x.scanner.Definition
	key := numbered{d.Kind, d.Number}
	_, isKnown := x.indexes[key]
	switch {
	case r.Code == extension.CodeMarker:
	case r.Code == extension.CodeRange:
		x.start, x.length, x.hasRange = r.Time, r.Duration, true
	case isKnown:
		fault.Warn(s.findings, fault.Duplicate, 1, fmt.Sprintf("%s %d at %s", extension.Word(d.Kind), d.Number, s.in.Place()))
	default:
		x.indexes[key] = 0
		x.definitions = append(x.definitions, d)
	}
}

// isDescribed reports whether an extension record gives the CPU its process.
func (s *firstPass) isDescribed(cpu int32) bool {
	_, isKnown := s.extended.indexes[numbered{model.DefLocation, uint32(cpu) + 1}]
	return isKnown
}

// defineExtension adds the definitions of the extension records, and completes the locations.
func (s *firstPass) defineExtension() {
	x := &s.extended
	for _, d := range x.definitions {
		if d.Kind != model.DefLocation {
			s.addNumbered(numbered{d.Kind, d.Number}, model.Declared)
		}
	}
	for _, d := range x.definitions {
		index := s.resolve(d.Kind, d.Number)
		if index == 0 {
			continue
		}
		if d.Kind == model.DefLocation { // a field that is left out is empty
			s.defs.Locations.At(locationRef(index)).Name = 0
		}
		d.Fill(s.defs, s.defs.At(d.Kind, index), s.resolve)
		if d.ThreadOf != 0 {
			s.isThread[locationRef(index)] = true
		}
	}
	for _, number := range x.usedMetrics.Keys {
		s.extendedMetrics.put(number, model.Ref[model.Metric](s.resolve(model.DefMetric, uint32(number))))
	}
	if x.hasRange {
		clock := &s.defs.Clock
		clock.HasRange = true
		clock.Start, _ = s.timeline.convert(x.start, s.timeline.shift)
		clock.Length, _ = s.timeline.convert(x.length, 0)
		if !clock.Wall.IsZero() {
			clock.Wall = clock.Wall.Add(time.Duration(clock.Nanoseconds(clock.Start)))
		}
	}
}

func (s *firstPass) addNumbered(key numbered, how model.State) {
	index := s.defs.New(key.kind)
	*s.defs.At(key.kind, index).Identity() = model.Def{ID: uint64(key.number), State: how}
	s.extended.indexes[key] = index
}

// resolve returns the index of what an extension record refers to. What is not defined gets a
// placeholder, unless it is a CPU.
func (s *firstPass) resolve(kind model.Kind, number uint32) uint32 {
	key := numbered{kind, number}
	index := s.extended.indexes[key]
	if kind == model.DefLocation {
		index = uint32(s.location(int32(number) - 1))
	}
	if number == 0 || index != 0 {
		return index
	}
	fault.Warn(s.findings, fault.Undefined, 1, fmt.Sprint(extension.Word(kind), " ", number, " of the extension"))
	if kind != model.DefLocation {
		s.addNumbered(key, model.Undefined)
	}
	return s.extended.indexes[key]
}
