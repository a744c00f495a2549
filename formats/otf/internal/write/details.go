package write

import (
	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

type detailKey struct {
	kind  schema.Detail
	about model.Value
}

// details finds the details of a trace, and the key-value pairs on its definitions.
type details struct {
	values map[detailKey][]model.Value
	pairs  map[model.Value][]*model.Native
}

func collectDetails(defs *model.Definitions) details {
	n := details{map[detailKey][]model.Value{}, map[model.Value][]*model.Native{}}
	for _, native := range defs.Natives.All() {
		switch kind := schema.Detail(native.Code); {
		case len(native.Values) < 2:
		case kind >= schema.DetailStream:
			n.values[detailKey{kind, native.Values[0]}] = native.Values[1:]
		case native.Code == uint32(wire.RecPair) && len(native.Values) == 3:
			n.pairs[native.Values[0]] = append(n.pairs[native.Values[0]], native)
		}
	}
	return n
}

// find returns the first value of a detail.
func (n details) find(kind schema.Detail, about model.Value) (model.Value, bool) {
	if values := n.values[detailKey{kind, about}]; values != nil {
		return values[0], true
	}
	return model.Value{}, false
}
