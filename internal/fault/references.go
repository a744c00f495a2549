package fault

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/tracecvt/tracecvt/internal/kinds"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// refFields lists the references among the fields of each kind of event.
var refFields = func() (fields [kinds.End][]*model.Field) {
	for _, k := range kinds.Events {
		for i := range k.Fields() {
			if f := &k.Fields()[i]; f.Type == model.TypeRef {
				fields[k] = append(fields[k], f)
			}
		}
	}
	return fields
}()

// References is the one check of records that come from code other than ours, so that no encoder
// has to distrust an index. It may be shared between goroutines.
type References struct {
	exists [256][]bool // by kind and index
}

// NewReferences returns the check for the definitions as they are now.
func NewReferences(defs *model.Definitions) *References {
	r := new(References)
	for k := range model.Kinds() {
		if k.IsDefinition() {
			r.exists[k] = make([]bool, defs.Len(k)+1)
			r.exists[k][0] = true
		}
	}
	for index, def := range defs.All() {
		r.exists[def.Kind()][index] = true
	}
	return r
}

func (r *References) check(v model.Value) error {
	if known := r.exists[v.Target]; v.Type != model.TypeRef || v.Bits < uint64(len(known)) && known[v.Bits] {
		return nil
	}
	return fmt.Errorf("refers to %v %d, which does not exist", v.Target, v.Bits)
}

// Definitions returns an error for the first definition that refers to one that does not exist.
func (r *References) Definitions(defs *model.Definitions) error {
	if defs.Clock.Resolution == 0 {
		return errors.New("the clock has a resolution of 0")
	}
	for index, def := range defs.All() {
		for _, field := range def.Kind().Fields() {
			if field.Type != model.TypeRef && field.Type != model.TypeNone {
				continue
			}
			for _, v := range field.Values(def) {
				if err := r.check(v); err != nil {
					return fmt.Errorf("the %s of %v %d %w", field.Name, def.Kind(), index, err)
				}
			}
		}
	}
	return nil
}

// Streams returns an error for the first stream that lists a location that does not exist.
func (r *References) Streams(streams []model.Stream) error {
	for i, stream := range streams {
		for _, loc := range stream.Locations {
			if err := r.location(loc); err != nil {
				return fmt.Errorf("stream %d %w", i, err)
			}
		}
	}
	return nil
}

func (r *References) location(loc model.Ref[model.Location]) error {
	return r.check(model.Value{Type: model.TypeRef, Target: model.DefLocation, Bits: uint64(loc)})
}

// Event returns an error if e is no event, or refers to something that does not exist.
func (r *References) Event(b *model.Batch, e *model.Event) error {
	if e.Kind == 0 || e.Kind >= kinds.End || e.Kind.IsDefinition() {
		return fmt.Errorf("kind %d is no kind of event", e.Kind)
	}
	if err := r.location(e.Location); err != nil {
		return fmt.Errorf("the location of %s event %w", text.A(e.Kind.String()), err)
	}
	for _, field := range refFields[e.Kind] {
		if err := r.check(field.Get(e)); err != nil {
			return fmt.Errorf("the %s of %s event %w", field.Name, text.A(e.Kind.String()), err)
		}
	}
	if !e.HasPayload() {
		return nil
	}
	if err := Payload(b, e); err != nil {
		return err
	}
	for _, v := range b.Values(e) {
		if err := r.check(v); err != nil {
			return fmt.Errorf("a value of %s event %w", text.A(e.Kind.String()), err)
		}
	}
	for _, attr := range b.Attrs(e) {
		for _, v := range [...]model.Value{{Type: model.TypeRef, Target: model.DefAttribute, Bits: uint64(attr.Key)}, attr.Value} {
			if err := r.check(v); err != nil {
				return fmt.Errorf("an attribute of %s event %w", text.A(e.Kind.String()), err)
			}
		}
	}
	return nil
}

// Payload returns an error if the payload of e lies outside b.
func Payload(b *model.Batch, e *model.Event) (err error) {
	// A batch keeps its indexes to itself, so the only way to test one is to use it.
	defer func() {
		if _, isOutside := recover().(runtime.Error); isOutside {
			err = fmt.Errorf("the payload of %s event is not in its batch (Event.Bare makes a copy to keep)", text.A(e.Kind.String()))
		}
	}()
	for _, attr := range b.Attrs(e) {
		if attr.Type == model.TypeBytes {
			b.Bytes(attr.Value)
		}
	}
	return nil
}
