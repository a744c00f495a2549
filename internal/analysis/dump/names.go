package dump

import (
	"fmt"
	"strings"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// name is how a reference shows.
type name struct {
	text             string
	id               uint64
	isNone, isString bool
}

type names struct {
	defs      *model.Definitions
	locations []string
}

func newNames(defs *model.Definitions) names { return names{defs, topology.New(defs).UniqueNames()} }

// id returns a definition's id in the source, or its place in its table if it has none.
func (n names) id(k model.Kind, index uint32) uint64 {
	if identity := n.defs.At(k, index).Identity(); identity.State != model.Implied {
		return identity.ID
	}
	return uint64(index - 1)
}

func (n names) of(ref model.Value) name {
	if ref.Bits == 0 {
		return name{isNone: true}
	}
	index := uint32(ref.Bits)
	isText := ref.Target == model.DefString || ref.Target == model.DefRecordType
	return name{text: n.text(ref.Target, index), id: n.id(ref.Target, index), isString: isText}
}

func (n names) text(k model.Kind, index uint32) string {
	switch def := n.defs.At(k, index).(type) {
	case *model.String:
		return def.Text
	case *model.Location:
		return n.locations[index]
	case *model.RecordType:
		return def.Name
	case *model.MarkerClass:
		return def.Category
	case *model.Context:
		return n.text(model.DefRegion, uint32(def.Region))
	case *model.SourceLine:
		return fmt.Sprintf("%s:%d", n.defs.Text(def.File), def.Line)
	case *model.Metric:
		counters := make([]string, len(def.Counters))
		for i, counter := range def.Counters {
			counters[i] = n.text(model.DefCounter, uint32(counter))
		}
		return strings.Join(counters, ",")
	default:
		for _, field := range k.Fields() {
			if field.Name == "name" {
				return n.text(model.DefString, uint32(field.Values(def)[0].Bits))
			}
		}
		return ""
	}
}
