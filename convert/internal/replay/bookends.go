package replay

import (
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/model"
)

const initName, finalizeName = "MPI_Init", "MPI_Finalize"

var (
	callSupplied = model.Cause{Code: "replay-init-added", Reason: "a rank lacked MPI_Init or MPI_Finalize, which Scalasca needs; added without a length"}
	pauseEvened  = model.Cause{Code: pauseRestored.Code, Reason: "added for a pause of the measurement that lacked its begin or its end"}
	noFrame      = model.Cause{Code: "replay-program-unpaired", Reason: "a rank's calls do not lie between one begin and one end of the program"}
)

// framing follows, in the first pass, whether one ProgramBegin and one ProgramEnd enclose all calls.
type framing uint8

const (
	beforeProgram framing = iota
	inProgram
	afterProgram
	unframed
)

func (f framing) after(kind model.Kind) framing {
	switch {
	case kind == model.ProgramBegin && f == beforeProgram:
		return inProgram
	case kind == model.ProgramEnd && f == inProgram:
		return afterProgram
	case kind == model.ProgramBegin, kind == model.ProgramEnd, kind == model.Enter && f != inProgram:
		return unframed
	default:
		return f
	}
}

// bookends begins and ends each rank for Scalasca, which traces waits back to MPI_Init, starts its
// critical path at MPI_Finalize, and hangs if only some ranks have one of them. Scalasca also takes
// the program and each pause for a call, and refuses calls that do not balance.
type bookends struct {
	*run
	mains flow.PerLocation[rankEnds]
}

type rankEnds struct {
	hasBegun, hasEnded, isPaused bool
	lastTime                     uint64
}

func (p *run) bookendsTable() *flow.Table {
	s := new(bookends)
	t := &flow.Table{Cause: noFrame, Finish: s.finish, Start: func(defs *model.Definitions) error {
		*s = bookends{run: p, mains: flow.NewPerLocation[rankEnds](defs)}
		return nil
	}}
	t.OnEvents(s.take)
	return t
}

func (s *bookends) take(r *flow.Record) error {
	e := r.Event
	if !s.isMain(e.Location) || e.Kind.IsDerived() {
		return nil
	}
	main := s.mains.At(e.Location)
	main.lastTime = e.Time
	switch e.Kind {
	case model.Enter:
		s.begin(r, e.Location)
		main.hasEnded = main.hasEnded || s.calls[e.Call().Region] == replaying.Finalize
	case model.Measurement:
		pauses := e.Control().Mode != model.MeasurementOn
		s.setPaused(r, e.Location, !pauses) // so that the event changes the state
		main.isPaused = pauses
	case model.ProgramBegin, model.ProgramEnd:
		if s.seen.At(e.Location).framing != afterProgram {
			r.Drop()
		} else if e.Kind == model.ProgramEnd {
			s.end(r, e.Location)
		}
	}
	return nil
}

func (s *bookends) finish(r *flow.Record) error {
	for _, at := range s.ranks {
		s.end(r, at)
	}
	return nil
}

func (s *bookends) begin(r *flow.Record, at location) {
	main := s.mains.At(at)
	if !main.hasBegun && !s.seen.At(at).hasInit {
		s.addCall(r, at, initName)
	}
	main.hasBegun = true
}

func (s *bookends) end(r *flow.Record, at location) {
	s.setPaused(r, at, false)
	s.begin(r, at)
	main := s.mains.At(at)
	if !main.hasEnded {
		s.addCall(r, at, finalizeName)
	}
	main.hasEnded = true
}

// setPaused adds the begin or the end of a pause, unless the rank is in that state.
func (s *bookends) setPaused(r *flow.Record, at location, isPaused bool) {
	main := s.mains.At(at)
	if main.isPaused == isPaused {
		return
	}
	main.isPaused = isPaused
	e := model.Event{Kind: model.Measurement, Location: at, Time: main.lastTime}
	e.Control().Mode = model.MeasurementOn
	if isPaused {
		e.Control().Mode = model.MeasurementOff
	}
	r.Note(model.Repaired, model.Measurement, pauseEvened)
	r.Insert(e)
}

func (s *bookends) addCall(r *flow.Record, at location, name string) {
	r.Note(model.Repaired, model.Enter, callSupplied)
	for _, kind := range []model.Kind{model.Enter, model.Leave} {
		call := model.Event{Kind: kind, Location: at, Time: s.mains.At(at).lastTime}
		call.Call().Region = s.regions[name]
		r.Insert(call)
	}
}
