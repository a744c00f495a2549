// Package info gathers what `tracecvt info` shows.
package info

import (
	"context"
	"fmt"
	"math"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/analysis/news"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Declared summarises a trace without reading its events.
func Declared(source model.Source) *result.Summary {
	defs := source.Definitions()
	h, clock := &defs.Header, &defs.Clock
	s := &result.Summary{
		Format: h.Format, Version: text.UTF8(h.Version), Creator: text.UTF8(h.Creator),
		Description: text.UTF8(h.Description), Machine: text.UTF8(h.Machine),
		Properties: settings(h.Properties), Storage: settings(h.Storage),
		TicksPerSecond: clock.Resolution, ClockAssumed: clock.Assumed,
		Duration:   float64(clock.Length) / float64(clock.Resolution),
		EventKinds: map[model.Kind]int64{}, Derived: map[model.Kind]int64{}, Definitions: map[model.Kind]int64{},
		Warnings: []model.Note{},
	}
	if h.TraceID != 0 {
		s.TraceID = fmt.Sprintf("%x", h.TraceID)
	}
	if date := clock.Wall.UTC(); date.Year() >= 1 && date.Year() <= 9999 { // what RFC 3339 can spell
		s.Date = date
	}
	for _, def := range defs.All() {
		if def.Identity().State == model.Declared {
			s.Definitions[def.Kind()]++
		}
	}
	countLocations(s, defs)
	s.Counters = counters(defs)
	if findings := source.Findings(); findings != nil {
		s.Warnings = news.Of(findings.Notes(), model.AllKinds())
	}
	if trace, ok := source.(*formats.Trace); ok {
		files := trace.Files()
		s.Path = trace.Name
		s.Files, s.Bytes = len(files), fileio.TotalSize(files)
	}
	return s
}

func settings(list []model.Setting) map[string]string {
	all := map[string]string{}
	for _, setting := range list {
		all[text.UTF8(setting.Name)] = text.UTF8(setting.Value)
	}
	return all
}

func countLocations(s *result.Summary, defs *model.Definitions) {
	nodes := map[model.Ref[model.Node]]bool{}
	for _, process := range topology.New(defs).Processes {
		before := s.Locations
		for _, loc := range process.Locations {
			if l := defs.Locations.At(loc); l.State != model.Undefined {
				s.Locations++
				s.Events += l.Events
				if l.Type <= model.LocationThread {
					s.Threads++
				}
			}
		}
		if s.Locations > before {
			s.Processes++
			nodes[defs.Processes.At(process.Ref).Node] = true
		}
	}
	delete(nodes, 0)
	s.Nodes = len(nodes)
}

// span is the range of times at one location.
type span struct{ first, last uint64 }

func (s *span) take(b *model.Batch) error {
	first, last := s.first, s.last
	for i := range b.Events {
		if e := &b.Events[i]; !e.Kind.IsDerived() {
			first, last = min(first, e.Time), max(last, e.Time)
		}
	}
	s.first, s.last = first, last
	return nil
}

// Counted summarises a trace from its events, since declared counts and lengths are often wrong.
func Counted(ctx context.Context, source model.Source, options convert.Options) (*result.Summary, error) {
	spans := make([]span, source.Definitions().Locations.Len()+1)
	sink := &consume.ByLocation{Takes: consume.Everything(), Writer: func(loc topology.Loc) model.Writer {
		spans[loc].first = math.MaxUint64
		return consume.Writer(spans[loc].take)
	}}
	ledger, err := convert.Copy(ctx, sink, source, options)
	if err != nil {
		return nil, err
	}
	s := Declared(source)
	s.Counted = true
	s.Events, s.Duration = 0, 0
	s.Warnings = news.Of(ledger.Notes(), model.AllKinds())
	for _, balance := range ledger.Balances() {
		// What a decoder uses up itself is read, but is no event of the trace.
		if balance.Kind.IsDerived() {
			s.Derived[balance.Kind] = balance.Written
		} else if !balance.Kind.IsDefinition() && balance.Written > 0 {
			s.EventKinds[balance.Kind] = balance.Written
			s.Events += uint64(balance.Written)
		}
	}
	whole := span{first: math.MaxUint64}
	for _, one := range spans {
		whole = span{min(whole.first, one.first), max(whole.last, one.last)}
	}
	if s.Events > 0 {
		s.Duration = float64(whole.last-whole.first) / float64(s.TicksPerSecond)
	}
	return s, nil
}
