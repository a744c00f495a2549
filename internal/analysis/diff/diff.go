// Package diff compares the meaning of two traces, whatever their formats, ids and clocks.
//
// Each trace is reduced to a few sequences per location, which are spilled to a scratch file and
// then compared side by side. Memory therefore does not grow with the number of events.
package diff

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// Trace is one side of a comparison.
type Trace struct {
	Source model.Source
	Holds  model.KindSet // what its format can hold
	Name   string
}

// SideOf describes a source by its format, if it has been opened from files.
func SideOf(source model.Source) Trace {
	if trace, ok := source.(*formats.Trace); ok {
		return Trace{Source: source, Holds: trace.Format.Holds, Name: trace.Name}
	}
	return Trace{Source: source, Holds: model.AllKinds()}
}

// Options are those of analysis.Diff, which documents them.
type Options struct {
	Portable bool
	Ignore   []string
	Show     int
	Jobs     int
	Progress func(read, total int64)
}

// outcome is a result with what a verification needs to know of it.
type outcome struct {
	result.Comparison
	tallies
}

// The classes that are no class of events.
const (
	attributes = "attributes"
	locations  = "locations"
)

// Classes lists what Options.Ignore may name.
func Classes() []string {
	var classes []string
	for k := range model.Kinds() {
		if !k.IsDefinition() && !slices.Contains(classes, k.Class()) {
			classes = append(classes, k.Class())
		}
	}
	return append(classes, attributes, locations)
}

// portableKinds mean the same in every format. Each format has its own idea of threads, file
// handles and the rest, so that a conversion changes their form.
var portableKinds = model.KindSet{}.With(model.Enter, model.Leave, model.Send, model.Recv,
	model.CollectiveBegin, model.CollectiveEnd, model.MetricSample, model.IoOperationBegin, model.IoOperationComplete)

// scope is what a comparison looks at.
type scope struct {
	Options
	needs model.Needs
	// verifies says that A is what an encoder was given, and B what it made of that.
	verifies bool
}

func newScope(options Options) scope {
	if options.Jobs <= 0 {
		options.Jobs = runtime.GOMAXPROCS(0)
	}
	s := scope{Options: options, needs: model.Needs{Kinds: portableKinds}}
	for k := range model.Kinds() {
		switch {
		case slices.Contains(s.Ignore, k.Class()):
			s.needs.Kinds = s.needs.Kinds.Without(k)
		case !s.Portable && !k.IsDefinition() && k != model.Collective:
			s.needs.Kinds = s.needs.Kinds.With(k)
		}
	}
	// A cancelled send is no message, whether a format records the cancellation or leaves the send out.
	s.needs.Matchable = s.Portable
	if s.compares(attributes) {
		s.needs.Attributes = model.AllKinds()
	}
	return s
}

// compares reports whether a class that is no class of events is within the scope.
func (s *scope) compares(class string) bool { return !s.Portable && !slices.Contains(s.Ignore, class) }

// Compare reads both traces to their ends.
func Compare(ctx context.Context, a, b Trace, options Options) (*result.Comparison, error) {
	options.Portable = options.Portable || a.Holds != b.Holds
	s := newScope(options)
	if s.Portable {
		// Formats differ in what they can say of tasks, of open calls and of a leave under another name.
		s.needs.Calls = model.CallsOneStack
	}
	s.narrow(a)
	s.narrow(b)
	found, err := s.compare(ctx, a.Source, b.Source)
	if err != nil {
		return nil, err
	}
	return &found.Comparison, nil
}

// narrow leaves out of a portable comparison what one format has no place for.
func (s *scope) narrow(t Trace) {
	// A decoder may read what its encoder cannot write.
	if s.Portable && !t.Holds.Has(model.MetricSample) && t.Source.Definitions().Metrics.Len() == 0 {
		s.needs.Kinds = s.needs.Kinds.Without(model.MetricSample)
	}
	if s.Portable && !t.Holds.Has(model.IoOperationBegin) && !t.Holds.Has(model.FileBegin) {
		s.needs.Kinds = s.needs.Kinds.Without(model.IoOperationBegin, model.IoOperationComplete)
	}
}

func (s *scope) compare(ctx context.Context, sourceA, sourceB model.Source) (*outcome, error) {
	options := convert.Options{Jobs: s.Jobs}
	if s.Progress != nil {
		total := size(sourceA) + size(sourceB)
		options.Progress = func(read, _ int64) { s.Progress(read, total) }
	}
	a, err := reduce(ctx, sourceA, s.needs, options)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	b, err := reduce(ctx, sourceB, s.needs, options)
	if err != nil {
		return nil, err
	}
	defer b.Close()

	c := newComparison(s, a, b)
	workers := make([]*aligner, max(min(s.Jobs, len(c.pairs)), 1))
	group, groupCtx := errgroup.WithContext(ctx)
	for i := range workers {
		workers[i] = newAligner(c)
		group.Go(func() error { return workers[i].alignPairs(groupCtx) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	all := workers[0]
	for _, other := range workers[1:] {
		all.merge(other)
	}
	all.checkRounding()
	if err := all.compareMatching(ctx); err != nil {
		return nil, err
	}
	return c.conclude(&all.findings), nil
}

func size(source model.Source) (total int64) {
	for _, stream := range source.Streams() {
		total += stream.Size
	}
	return total
}

func (c *comparison) conclude(all *findings) *outcome {
	r := result.Comparison{
		Equal: all.count == 0, Count: all.count, First: []result.Difference{},
		Portable: c.Portable, Tolerance: c.clocks.tolerance(), Compared: []result.Records{}, Skipped: []result.Records{},
	}
	for _, d := range all.first {
		r.First = append(r.First, d.Difference)
	}
	for k := range model.Kinds() {
		r.Compared = addRecords(r.Compared, k.Class(), c.a.kept[k], c.b.kept[k])
		r.Skipped = addRecords(r.Skipped, c.skippedAs(k), c.a.skipped[k], c.b.skipped[k])
	}
	r.Skipped = addRecords(r.Skipped, attributes, c.a.skippedAttributes, c.b.skippedAttributes)
	if c.Portable {
		r.NotesA, r.NotesB = c.a.notes, c.b.notes
	}
	return &outcome{r, all.tallies}
}

// skippedAs names the records of a kind that is left out, where others of its class may be compared.
func (s *scope) skippedAs(k model.Kind) string {
	switch class := k.Class(); {
	case class == model.Send.Class() && s.needs.Kinds.Has(model.Send):
		return "requests"
	case class == model.IoOperationBegin.Class() && s.needs.Kinds.Has(model.IoOperationBegin):
		return "other io"
	default:
		return class
	}
}

func addRecords(list []result.Records, what string, a, b int64) []result.Records {
	if a == 0 && b == 0 {
		return list
	}
	i := slices.IndexFunc(list, func(r result.Records) bool { return r.What == what })
	if i < 0 {
		return append(list, result.Records{What: what, A: a, B: b})
	}
	list[i].A, list[i].B = list[i].A+a, list[i].B+b
	return list
}

// Validate checks the options.
func (o *Options) Validate() error {
	for _, class := range o.Ignore {
		if !slices.Contains(Classes(), class) {
			return fmt.Errorf("--ignore: there is no class %q: choose from %s%s",
				class, strings.Join(Classes(), ", "), text.DidYouMean(text.Likeliest(class, Classes())))
		}
	}
	if o.Show < 0 {
		return errors.New("--show must not be negative")
	}
	return nil
}
