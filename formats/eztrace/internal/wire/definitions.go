package wire

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/tracecvt/tracecvt/model"
)

// texts returns the members of a definition that hold text, which model.Field cannot set.
func texts(def model.Definition) []*string {
	switch d := def.(type) {
	case *model.String:
		return []*string{&d.Text}
	case *model.MarkerClass:
		return []*string{&d.Group, &d.Category}
	case *model.Marker:
		return []*string{&d.Text}
	case *model.Remark:
		return []*string{&d.Text}
	default:
		return nil
	}
}

func headerTexts(h *model.Header) []*string { return []*string{&h.Creator, &h.Description, &h.Machine} }

// AppendDefinitions encodes the names of the kinds, the header, the clock and the tables.
func AppendDefinitions(to []byte, defs *model.Definitions) []byte {
	to = appendKindNames(to)
	for _, text := range headerTexts(&defs.Header) {
		to = appendText(to, *text)
	}
	to = binary.AppendUvarint(binary.AppendUvarint(to, defs.Header.TraceID), uint64(len(defs.Header.Properties)))
	for _, property := range defs.Header.Properties {
		to = appendText(appendText(to, property.Name), property.Value)
	}
	clock := &defs.Clock
	wall := clock.Wall.UTC()
	for _, n := range []uint64{bit(clock.Assumed), bit(clock.HasRange), clock.Start, clock.Length, uint64(wall.Unix()), uint64(wall.Nanosecond())} {
		to = binary.AppendUvarint(to, n)
	}
	for _, row := range kindRows {
		if kind := row.kind; kind.IsDefinition() && Held.Has(kind) && defs.Len(kind) > 0 {
			to = binary.AppendUvarint(appendKind(to, kind), uint64(defs.Len(kind)))
			for index := range defs.Len(kind) {
				to = appendDefinition(to, defs.At(kind, uint32(index+1)))
			}
		}
	}
	return append(to, 0)
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func appendDefinition(to []byte, def model.Definition) []byte {
	identity := def.Identity()
	to = append(to, byte(identity.State))
	if identity.State == model.Removed {
		return to
	}
	to = binary.AppendUvarint(binary.AppendUvarint(to, identity.ID), uint64(identity.Order))
	for _, text := range texts(def) {
		to = appendText(to, *text)
	}
	for _, field := range layouts[def.Kind()].fields {
		values := field.Values(def)
		if field.IsList {
			to = binary.AppendUvarint(to, uint64(len(values)))
		}
		for _, v := range values {
			switch {
			case field == attributeTarget:
				to = appendKind(to, model.Kind(v.Bits))
			case field.Type != model.TypeNone:
				to = binary.AppendUvarint(to, v.Bits)
			case v.Type == model.TypeRef && !Held.Has(v.Target):
				to = appendValue(to, model.Value{})
			default:
				to = appendValue(to, v)
			}
		}
	}
	return to
}

// ParseDefinitions is the inverse of AppendDefinitions. It trusts nothing.
func ParseDefinitions(data []byte) (*model.Definitions, *KindNumbers, bool) {
	w, defs := &parser{data: data}, new(model.Definitions)
	w.kinds = w.kindNames()
	for _, text := range headerTexts(&defs.Header) {
		*text = w.text()
	}
	defs.Header.TraceID = w.number()
	for range w.count() {
		defs.Header.Properties = append(defs.Header.Properties, model.Setting{Name: w.text(), Value: w.text()})
	}
	defs.Clock = model.Clock{Assumed: w.number() != 0, HasRange: w.number() != 0, Start: w.number(), Length: w.number()}
	defs.Clock.Wall = time.Unix(int64(w.number()), int64(w.number())).UTC()
	for kind := w.kind(); kind.IsDefinition() && Held.Has(kind); kind = w.kind() {
		for n := w.count(); n > 0 && !w.isBad; n-- {
			w.definition(defs.At(kind, defs.New(kind)))
		}
	}
	return defs, w.kinds, !w.isBad && len(w.data) == 0 && areSound(defs)
}

func (w *parser) definition(def model.Definition) {
	identity := def.Identity()
	identity.State = model.State(min(w.number(), uint64(model.Removed)))
	if identity.State == model.Removed {
		return
	}
	identity.ID, identity.Order = w.number(), uint32(min(w.number(), math.MaxUint32))
	for _, text := range texts(def) {
		*text = w.text()
	}
	for _, field := range layouts[def.Kind()].fields {
		if field.IsText {
			continue
		}
		n := 1
		if field.IsList {
			n = w.count()
		}
		values := make([]model.Value, n)
		for i := range values {
			switch {
			case field == attributeTarget:
				values[i].Bits = uint64(w.kind())
			case field.Type == model.TypeNone:
				values[i] = w.value()
			default:
				values[i].Bits = w.number()
			}
		}
		field.SetValues(def, values)
	}
}

// areSound reports whether every reference leads to a definition.
func areSound(defs *model.Definitions) bool {
	for _, def := range defs.All() {
		for _, field := range def.Kind().Fields() {
			for _, v := range field.Values(def) {
				if !isSound(defs, v) {
					return false
				}
			}
		}
	}
	return true
}
