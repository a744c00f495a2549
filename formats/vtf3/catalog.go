package vtf3

import "github.com/tracecvt/tracecvt/model"

type (
	locationRef = model.Ref[model.Location]
	commRef     = model.Ref[model.Comm]
)

// catalog is what the first pass has learnt: the definitions, and what each token refers to.
type catalog struct {
	part     model.Part
	isBinary bool
	defs     *model.Definitions
	findings *model.Ledger
	timeline timeline
	// damaged is the number of errors that the first pass has skipped and reported.
	damaged int64
	// ownerless is the number of events that belong to no CPU.
	ownerless int64

	cpuCount    int32                 // CPU n below this is location n+1
	otherCPUs   map[int32]locationRef // threads, and CPUs that the file does not declare
	regions     map[state]regionRef
	comms       map[int32]commRef
	operations  map[int32]model.Ref[model.Operation]
	handles     map[int32]model.Ref[model.Handle]
	metrics     map[int32]model.Ref[model.Metric]
	lines       map[place]model.Ref[model.SourceLine]
	recordTypes map[string]model.Ref[model.RecordType]
	sourceKey   model.Ref[model.Attribute]
}

func (c *catalog) location(cpu int32) locationRef {
	if uint32(cpu) < uint32(c.cpuCount) {
		return locationRef(cpu + 1)
	}
	return c.otherCPUs[cpu]
}

// typeName returns the name of a record's type, which for an unknown line is its keyword.
func (c *catalog) typeName(r *record) string {
	if r.isUnread && !c.isBinary {
		return string((&lineParser{rest: r.text}).word())
	}
	return r.code.String()
}

// firstUses lists keys in the order in which a file first has them, and says where.
type firstUses[K comparable] struct {
	keys   []K
	places map[K]string
}

// add reports whether the key is new.
func (u *firstUses[K]) add(key K, in scanner) bool {
	if _, known := u.places[key]; known {
		return false
	}
	if u.places == nil {
		u.places = map[K]string{}
	}
	u.keys, u.places[key] = append(u.keys, key), in.place()
	return true
}

// stateCache spares most events the look-up of their state in a map.
type stateCache [4096]cachedState

type cachedState struct {
	state
	region regionRef
	isSet  bool
}

// entry returns the place for st, and whether it holds st already. It does afterwards.
func (c *stateCache) entry(st state) (entry *cachedState, isHit bool) {
	entry = &c[uint32(st.activity*1021+st.number)%uint32(len(c))]
	if isHit = entry.isSet && entry.state == st; !isHit {
		*entry = cachedState{state: st, isSet: true}
	}
	return entry, isHit
}
