package read

import (
	"github.com/tracecvt/tracecvt/formats/internal/ids"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

type (
	locationRef = model.Ref[model.Location]
	regionRef   = model.Ref[model.Region]
	commRef     = model.Ref[model.Comm]
)

// decoder is what the first pass leaves for the readers: the definitions, and what each token refers to.
type decoder struct {
	part     model.Part
	isBinary bool
	// isExtended says that comments can be extension records.
	isExtended bool
	defs       *model.Definitions
	findings   *model.Ledger
	timeline   timeline
	// damaged is the number of errors that the first pass has skipped and reported.
	damaged int64

	cpuCount        int32                   // CPU n below this is location n+1
	otherCPUs       byToken[model.Location] // threads, and CPUs that the file does not declare
	regions         map[wire.State]regionRef
	comms           byToken[model.Comm]
	operations      byToken[model.Operation]
	handles         byToken[model.Handle]
	metrics         byToken[model.Metric]
	extendedMetrics byToken[model.Metric]
	lines           map[wire.Place]model.Ref[model.SourceLine]
	recordTypes     map[string]model.Ref[model.RecordType]
	sourceKey       model.Ref[model.Attribute]
}

// byToken finds the definitions of one kind.
type byToken[T any] struct{ refs ids.Map[model.Ref[T]] }

func (b *byToken[T]) find(token int32) model.Ref[T] { return b.refs.Find(uint64(uint32(token))) }

func (b *byToken[T]) put(token int32, ref model.Ref[T]) { b.refs.Put(uint64(uint32(token)), ref) }

func (c *decoder) location(cpu int32) locationRef {
	if uint32(cpu) < uint32(c.cpuCount) {
		return locationRef(cpu + 1)
	}
	return c.otherCPUs.find(cpu)
}

// stateCache spares most events the look-up of their state in a map.
type stateCache [4096]cachedState

type cachedState struct {
	wire.State
	region regionRef
	isSet  bool
}

// entry returns the place for st, and whether it holds st already. It does afterwards.
func (c *stateCache) entry(st wire.State) (entry *cachedState, isHit bool) {
	entry = &c[uint32(st.Activity*1021+st.Number)%uint32(len(c))]
	isHit = entry.isSet && entry.State == st
	if !isHit {
		*entry = cachedState{State: st, isSet: true}
	}
	return entry, isHit
}
