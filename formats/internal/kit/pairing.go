package kit

import (
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// Channel is the way of a message, in numbers that are the same in both runs of a parser.
type Channel struct {
	From, To, Comm uint64
	Tag            uint32
}

// pairing is for a format that says which receive belongs to which send. In the model, messages on a
// channel overtake each other only by their postings. The few channels on which any does therefore
// get a posting for each receive, at the time of its send.
type pairing struct {
	highest map[Channel]uint64 // during the first pass
	// hasOvertaking lists those channels, and hasEarly the ones on which a posting would follow its receive.
	hasOvertaking, hasEarly map[Channel]bool
}

// mostChannels bounds the memory of a trace with ever new tags.
const mostChannels = 1 << 18

var (
	postingAdded = model.Cause{Code: "posting-added", Reason: "channels on which messages overtake each other: their receives are posted at the sends, to keep the pairs"}
	pairingLost  = model.Cause{
		Code: "pairing-lost", Fields: "request",
		Reason: "channels on which messages overtake each other and the clocks disagree: they pair crosswise",
	}
)

// Delivered tells the first pass of a message. The messages of a channel come in the order of one of
// their ends, and place gives that of the other. isEarly says that it is received before it is sent.
func (f *File) Delivered(c Channel, place uint64, isEarly bool) {
	if f.facts == nil {
		return
	}
	p := &f.pairing
	if p.highest == nil {
		*p = pairing{map[Channel]uint64{}, map[Channel]bool{}, map[Channel]bool{}}
	}
	if isEarly && len(p.hasEarly) < mostChannels {
		p.hasEarly[c] = true
	}
	if place < p.highest[c] {
		p.hasOvertaking[c] = true
		return
	}
	if len(p.highest) == mostChannels {
		clear(p.highest)
	}
	p.highest[c] = place
}

// IsPosted reports whether the receives of a channel have to be an Irecv, each after a [File.Post].
func (f *File) IsPosted(c Channel) bool {
	return f.facts == nil && len(f.pairing.hasOvertaking) > 0 && f.pairing.hasOvertaking[c]
}

// Post adds the posting of a receive, at the time of its send.
func (f *File) Post(at location, time, request uint64) {
	f.Add(model.IrecvRequest, at, time).Message().Request = request
}

// finish ends the first pass.
func (p *pairing) finish(findings *model.Ledger) {
	for c := range p.hasOvertaking {
		if p.hasEarly[c] {
			delete(p.hasOvertaking, c)
			findings.Add(model.FieldLost, model.Recv, pairingLost)
		} else {
			fault.Warn(findings, postingAdded, 1, "")
		}
	}
	p.highest, p.hasEarly = nil, nil
}
