package write

import (
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// A trace from another format, or for replay, gets what the tools behind OTF2 rely on, and otf2-print does not
// test. docs/consumers.md says which tool needs what.

func (c *completer) suitConsumers() {
	c.nameLocationsApart()
	c.markMPIRegions()
	c.mendModes()
	c.makeClassesAbstract()
}

// nameLocationsApart is for ViTE, which keeps locations and their groups under their names in one list.
func (c *completer) nameLocationsApart() {
	for _, location := range c.defs.Locations.All() {
		name := c.defs.Text(location.Name)
		if name == c.defs.Text(c.defs.Processes.At(location.Process).Name) {
			location.Name = c.defs.Intern(topology.NameApart(name))
			c.ledger.Add(model.Rewritten, model.DefLocation, namedApart)
		}
	}
}

// markMPIRegions is for Scalasca, which knows an MPI call by its source file.
func (c *completer) markMPIRegions() {
	const mpi = "MPI"
	for _, region := range c.defs.Regions.All() {
		file := c.defs.Text(region.File)
		if file == mpi || !naming.IsMPI(c.defs.Text(region.Name)) {
			continue
		}
		region.File = c.defs.Intern(mpi)
		if file == "" {
			c.ledger.Add(model.Rewritten, model.DefRegion, mpiFileGiven)
		} else {
			c.ledger.Note(mpiFileReplaced.Note(model.FieldLost, model.DefRegion, 1, file))
		}
	}
}

// mendModes leaves only modes that OTF2 defines. Only a total counts since the start.
func (c *completer) mendModes() {
	const meaningBits = 0x0f
	for _, counter := range c.defs.Counters.All() {
		meaning, timing := counter.Mode&meaningBits, counter.Mode&^meaningBits
		if meaning > model.CounterRelative {
			meaning = model.CounterAbsolute
		}
		if timing > model.CounterUntilNext || timing == model.CounterSinceStart && meaning != model.CounterAccumulated {
			timing = model.CounterAtPoint
		}
		if counter.Mode != meaning|timing {
			c.ledger.Note(otherMode.Note(model.FieldLost, model.DefCounter, 1, c.defs.Text(counter.Name)))
			counter.Mode = meaning | timing
		}
	}
}

// makeClassesAbstract gives instances a class that has no samples of its own, as OTF2 demands.
func (c *completer) makeClassesAbstract() {
	twins := map[metricRef]metricRef{}
	for _, instance := range c.defs.Metrics.All() {
		class := c.defs.Metrics.At(instance.Class)
		if instance.Class == 0 || class.RecorderKind == model.RecorderAbstract {
			continue
		}
		if twins[instance.Class] == 0 {
			twins[instance.Class] = c.addAbstractClass(class.Counters)
		}
		instance.Class = twins[instance.Class]
		c.ledger.Add(model.Rewritten, model.DefMetric, abstractClass)
	}
}

func (c *completer) addAbstractClass(counters []counterRef) metricRef {
	return c.defs.Metrics.Add(model.Metric{Counters: counters, Occurrence: model.OccursAnyTime, RecorderKind: model.RecorderAbstract})
}

// isOrdinaryClass is false for an instance and for the class of one.
func isOrdinaryClass(m *model.Metric) bool {
	return m.Class == 0 && m.RecorderKind != model.RecorderAbstract && len(m.Counters) > 0
}

// countersAndClasses returns the counters, and then a class that begins with each, in the same
// order. The Python binding looks the members of a group of counters up among the classes, and
// otf2-print among the counters, so both have to come first and have equal ids.
func (c *completer) countersAndClasses() []model.Value {
	classOf := make([]metricRef, c.defs.Counters.Len()+1)
	for ref, metric := range c.defs.Metrics.All() {
		if isOrdinaryClass(metric) && classOf[metric.Counters[0]] == 0 {
			classOf[metric.Counters[0]] = ref
		}
	}
	hasGroup := false
	for _, group := range c.defs.Groups.All() {
		hasGroup = hasGroup || len(group.Counters) > 0
	}
	var counters, classes []model.Value
	for ref := range c.defs.Counters.All() {
		if classOf[ref] == 0 && hasGroup {
			classOf[ref] = c.defs.Metrics.Add(model.Metric{Counters: []counterRef{ref}, Occurrence: model.OccursAnyTime})
		}
		counters, classes = append(counters, ref.Value()), append(classes, classOf[ref].Value())
	}
	return append(counters, classes...)
}

// program is what a ProgramBegin says.
type program struct{ Path, CommandLine string }

// isWatched has the kinds of events that definitions have to agree with.
var isWatched = [256]bool{model.ProgramBegin: true, model.IoCreateHandle: true, model.IoDuplicateHandle: true}

// watch keeps what an event of such a kind means for the definitions.
func (w *writer) watch(b *model.Batch, e *model.Event) {
	switch e.Kind {
	case model.IoCreateHandle:
		w.isCreated[e.Handle().Handle].Store(true)
	case model.IoDuplicateHandle:
		w.isCreated[e.Handle().NewHandle].Store(true)
	case model.ProgramBegin:
		if e.Control().Name == 0 {
			e.Control().Name = w.emptyText
		}
		words := []string{w.defs.Text(e.Control().Name)}
		for _, argument := range b.Values(e) {
			if argument.Type == model.TypeRef && argument.Target == model.DefString {
				words = append(words, w.defs.Text(model.Ref[model.String](argument.Bits)))
			}
		}
		result, begun := &w.results[w.stream], program{words[0], strings.Join(words, " ")}
		result.Programs = slices.Compact(append(result.Programs, begun))
	}
}

// flagHandles says of each handle that no event creates that it was there before.
func (s *sink) flagHandles() {
	for ref, handle := range s.defs.Handles.All() {
		if !s.isCreated[ref].Load() && handle.Flags&model.HandlePreCreated == 0 {
			handle.Flags |= model.HandlePreCreated
			s.ledger.Add(model.Rewritten, model.DefHandle, preCreated)
		}
	}
}

// definePrograms adds the region that Scalasca enters at a ProgramBegin, and finds by both names.
func (s *sink) definePrograms() {
	isDefined := map[[2]model.Ref[model.String]]bool{}
	for _, region := range s.defs.Regions.All() {
		if region.Role == model.RoleArtificial && (s.isOTF2 || region.Paradigm == model.ParadigmMeasurement) {
			isDefined[[2]model.Ref[model.String]{region.Name, region.CanonicalName}] = true
		}
	}
	for _, result := range s.results {
		for _, p := range result.Programs {
			name := s.defs.Intern(p.Path[strings.LastIndexByte(p.Path, '/')+1:])
			// Whether the arguments belong to the canonical name is not verified, so both forms are there.
			for _, spelling := range []string{p.CommandLine, p.Path} {
				key := [2]model.Ref[model.String]{name, s.defs.Intern(spelling)}
				if isDefined[key] {
					continue
				}
				isDefined[key] = true
				s.defs.Regions.Add(model.Region{
					Name: name, CanonicalName: key[1], Description: s.emptyText, File: s.emptyText,
					Role: model.RoleArtificial, Paradigm: model.ParadigmMeasurement,
				})
				s.ledger.Add(model.Rewritten, model.DefRegion, programRegion)
			}
		}
	}
}
