package convert

import (
	"context"
	"errors"
	"time"

	"github.com/tracecvt/tracecvt/convert/internal/split"
	"github.com/tracecvt/tracecvt/model"
)

// Division says where [Split] divides a trace. Exactly one field is positive.
type Division struct {
	Size     int64         // in time, so that no piece takes more bytes
	Every    time.Duration // at the multiples of this from the trace's start, except where a piece would have no events
	RanksPer int           // by processes
}

// Piece is a part of a trace: Source, as it comes out of Tables. It is valid until the next one.
type Piece struct {
	Number int // from 0
	Source model.Source
	Tables []*Table
	// From and To count from the start of the whole. The events at To are in the next piece.
	From, To time.Duration
	Ranks    []int // nil unless the division is by ranks
}

// Split reads the source once through the tables, into a scratch file, and calls write for each
// piece in turn. That returns the ledger of its [Copy], and the bytes that the piece takes. To meet a
// size, a piece may come again under the same number, and then replaces the one before.
//
// The pieces are cuts as after [KeepOrigin], but no event is in two, except those that reopen a
// call or a state. The result is the ledger of the whole. In it, the messages and operations that
// cross an edge are dropped, with the code "crosses-edge".
func Split(ctx context.Context, source model.Source, options Options, by Division, write func(*Piece) (*model.Ledger, int64, error)) (*model.Ledger, error) {
	inner, err := options.forFlow(source)
	if err != nil {
		return nil, err
	}
	if by.Size <= 0 && by.Every <= 0 && by.RanksPer <= 0 {
		return nil, errors.New("convert: Split: the division is empty")
	}
	ledger, err := split.Run(ctx, source, inner, split.Division(by), func(p *split.Piece) (*model.Ledger, int64, error) {
		return write(&Piece{p.Number, p.Source, []*Table{wrap(p.Table)}, p.From, p.To, p.Ranks})
	})
	if err == nil {
		options.warnOfIdleDrops(ledger)
	}
	return ledger, err
}
