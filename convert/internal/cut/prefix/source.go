package prefix

import (
	"errors"

	"github.com/tracecvt/tracecvt/internal/kinds"
	"github.com/tracecvt/tracecvt/internal/seek"
	"github.com/tracecvt/tracecvt/model"
)

// Abridge returns the source without the prefix. Its findings count that as filtered, for a cause.
func (p *Prefix) Abridge(source model.Source, cause model.Cause) model.Source {
	findings := new(model.Ledger)
	if earlier := source.Findings(); earlier != nil {
		findings.Merge(earlier)
	}
	for _, k := range kinds.Events {
		// The pipeline counts a placeholder as read, and as nothing else.
		findings.Count(model.Balance{Kind: k, Read: p.passed[k] - p.added[k], Filtered: p.passed[k]})
		findings.Note(cause.Note(model.Filtered, k, p.passed[k], ""))
	}
	return &abridged{source, p.starts, findings}
}

type abridged struct {
	model.Source
	starts   []*start
	findings *model.Ledger
}

func (a *abridged) Findings() *model.Ledger { return a.findings }

func (a *abridged) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	start := a.starts[stream]
	if start == nil {
		return a.Source.Open(stream, options)
	}
	options.Workers = 1
	reader, err := a.Source.Open(stream, options)
	if err != nil {
		return nil, err
	}
	err = errors.New("the window of time was made for another trace")
	if movable := seek.Of(reader); movable != nil {
		err = movable.Resume(start.mark)
	}
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return &resumed{reader, start}, nil
}

// resumed gives what stands for the prefix, and then reads on.
type resumed struct {
	model.Reader
	start *start // nil once it is given
}

func (r *resumed) Read(b *model.Batch) error {
	if r.start == nil {
		return r.Reader.Read(b)
	}
	for _, o := range r.start.owed {
		for range o.count {
			b.Events = append(b.Events, o.event)
		}
	}
	residue := &r.start.residue
	for i := range residue.Events {
		b.Append(residue, &residue.Events[i])
	}
	r.start = nil
	return nil
}
