package convert

import "github.com/tracecvt/tracecvt/model"

// rules are the rewrites between the rich and the plain forms of records. Each sets handlers
// only for kinds that the sink does not take, and only if it takes what they become.
var rules = []func(*lowering){
	lowerMessages,
	lowerPoints,
	lowerContexts,
	lowerCollectives,
	lowerIo,
	lowerRma,
	lowerMarkers,
}

// lowering brings a trace into the form that one sink takes.
type lowering struct {
	defs  *model.Definitions
	needs model.Needs
	// accepts is needs.Kinds, and keepsAttrs those of them that are in needs.Attributes.
	accepts, keepsAttrs [256]bool
	// table is shared by all rules, since no two handle the same kind.
	table Table
	// usesUp gives, for a kind of definition that a rule spends, what became of it.
	usesUp [256]string
	// whyDropped gives the reason for a kind that a rule could not always rewrite.
	whyDropped [256]string
}

func newLowering(defs *model.Definitions, needs model.Needs) *lowering {
	l := &lowering{defs: defs, needs: needs, table: Table{Concurrent: true}}
	for k := range model.Kinds() {
		l.accepts[k] = needs.Kinds.Has(k)
		l.keepsAttrs[k] = l.accepts[k] && needs.Attributes.Has(k)
	}
	for _, rule := range rules {
		rule(l)
	}
	return l
}

// takes reports whether the sink takes all of the kinds.
func (l *lowering) takes(kinds ...model.Kind) bool {
	for _, k := range kinds {
		if !l.accepts[k] {
			return false
		}
	}
	return true
}

func (l *lowering) tables() []*Table {
	if l.needs.Nested {
		return []*Table{&l.table, nestCalls(l.defs)}
	}
	return []*Table{&l.table}
}

func lowerMessages(l *lowering) {
	for rich, plain := range map[model.Kind]model.Kind{model.Isend: model.Send, model.Irecv: model.Recv} {
		if !l.takes(rich) && l.takes(plain) {
			l.table.On[rich] = func(r *Record) error {
				r.Event.Kind, r.Event.Message().Request = plain, 0
				return nil
			}
		}
	}
}

func lowerPoints(l *lowering) {
	if !l.takes(model.Point) && l.takes(model.Enter, model.Leave) {
		l.table.On[model.Point] = func(r *Record) error {
			r.Event.Kind = model.Enter
			r.Schedule(call(model.Leave, r.Event.Location, r.Event.Time, r.Event.Call().Region))
			return nil
		}
	}
}

func call(kind model.Kind, at location, time uint64, region model.Ref[model.Region]) model.Event {
	e := model.Event{Kind: kind, Location: at, Time: time}
	e.Call().Region = region
	return e
}
