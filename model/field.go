package model

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unsafe"
)

// Use says what a field stands for, so that shifting clocks or renumbering ranks can walk the
// table of kinds.
type Use uint8

// The uses of fields. Most fields have none of these.
const (
	UseTime     Use = iota + 1 // a point in time, in ticks
	UseDuration                // ticks from the time of the record
	UsePeer                    // another location that takes part
	UseRank                    // the rank of that location
)

var uses = map[string]Use{"time": UseTime, "duration": UseDuration, "peer": UsePeer, "rank": UseRank}

// Field describes one argument of an event or one member of a definition, so that code can
// handle every kind alike.
type Field struct {
	Name   string // the Go field's name in snake case
	Type   Type   // TypeNone if each value brings its own type, or if the field is text
	Target Kind   // the kind of definition that a TypeRef field refers to
	Use    Use    // what the value stands for, where that matters across kinds
	IsList bool
	IsText bool // a string or bytes held in the definition itself; see [Field.Text]

	index, offset int
	label         func(bits uint64) string
}

// Get returns the field's value in an event of its kind.
func (f *Field) Get(e *Event) Value {
	v := Value{Type: f.Type, Target: f.Target}
	switch p := unsafe.Add(unsafe.Pointer(&e.args), f.offset); f.Type {
	case TypeUint8:
		v.Bits = uint64(*(*uint8)(p))
	case TypeUint32, TypeRef:
		v.Bits = uint64(*(*uint32)(p))
	default:
		v.Bits = *(*uint64)(p)
	}
	return v
}

// Set stores bits, cut to the field's width, in an event of its kind.
func (f *Field) Set(e *Event, bits uint64) {
	switch p := unsafe.Add(unsafe.Pointer(&e.args), f.offset); f.Type {
	case TypeUint8:
		*(*uint8)(p) = uint8(bits)
	case TypeUint32, TypeRef:
		*(*uint32)(p) = uint32(bits)
	default:
		*(*uint64)(p) = bits
	}
}

// Label names a value of an enumeration or a set of flags. It returns "" for other fields.
func (f *Field) Label(bits uint64) string {
	if f.label == nil {
		return ""
	}
	return f.label(bits)
}

// Text returns the content of an IsText field of a definition. A list is joined by spaces.
func (f *Field) Text(def Definition) string {
	switch text := f.in(def).Interface().(type) {
	case []byte:
		return string(text)
	case []string:
		return strings.Join(text, " ")
	default:
		return f.in(def).String()
	}
}

// Values returns a copy of the field's values in a definition of its kind: exactly one
// unless the field is a list, and none if it is text.
func (f *Field) Values(def Definition) []Value {
	member := f.in(def)
	switch {
	case f.IsText:
		return nil
	case !f.IsList:
		return []Value{f.load(member)}
	}
	values := make([]Value, member.Len())
	for i := range values {
		values[i] = f.load(member.Index(i))
	}
	return values
}

// SetValues is the inverse of [Field.Values].
func (f *Field) SetValues(def Definition, values []Value) {
	switch member := f.in(def); {
	case f.IsText:
	case !f.IsList:
		store(member, values[0])
	case len(values) == 0:
		member.SetZero()
	default:
		member.Set(reflect.MakeSlice(member.Type(), len(values), len(values)))
		for i, v := range values {
			store(member.Index(i), v)
		}
	}
}

func (f *Field) in(def Definition) reflect.Value { return reflect.ValueOf(def).Elem().Field(f.index) }

func (f *Field) load(member reflect.Value) Value {
	v := Value{Type: f.Type, Target: f.Target}
	switch {
	case member.CanUint():
		v.Bits = member.Uint()
	case member.CanInt():
		v.Bits = uint64(member.Int())
	case member.Kind() == reflect.Bool:
		if member.Bool() {
			v.Bits = 1
		}
	default:
		v, _ = reflect.TypeAssert[Value](member)
	}
	return v
}

func store(member reflect.Value, v Value) {
	switch {
	case member.CanUint():
		member.SetUint(v.Bits)
	case member.CanInt():
		member.SetInt(int64(v.Bits))
	case member.Kind() == reflect.Bool:
		member.SetBool(v.Bits != 0)
	default:
		member.Set(reflect.ValueOf(v))
	}
}

func event[Args any](name, class, fieldNames string) kindInfo {
	args, info := reflect.TypeFor[Args](), kindInfo{name: name, class: class}
	if args.Size() > argsSize {
		panic("model: " + args.Name() + " does not fit in an Event")
	}
	for fieldName := range strings.FieldsSeq(fieldNames) {
		member, ok := args.FieldByName(fieldName)
		if !ok {
			panic("model: " + args.Name() + " has no field " + fieldName)
		}
		info.fields = append(info.fields, describe(member))
	}
	return info
}

func definition[T any](name, class string) kindInfo {
	info := kindInfo{name: name, class: class}
	for member := range reflect.TypeFor[T]().Fields() {
		if !member.Anonymous {
			info.fields = append(info.fields, describe(member))
		}
	}
	return info
}

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

var numberTypes = map[reflect.Kind]Type{
	reflect.Bool: TypeUint8, reflect.Uint8: TypeUint8, reflect.Uint32: TypeUint32,
	reflect.Uint64: TypeUint64, reflect.Int64: TypeInt64,
}

func describe(member reflect.StructField) Field {
	f := Field{
		Name:  strings.ToLower(wordBoundary.ReplaceAllString(member.Name, "${1}_${2}")),
		Use:   uses[member.Tag.Get("use")],
		index: member.Index[0], offset: int(member.Offset),
	}
	element := member.Type
	f.IsList = element.Kind() == reflect.Slice
	if f.IsList {
		element = element.Elem()
	}
	if element.Kind() == reflect.String || member.Type == reflect.TypeFor[[]byte]() {
		f.IsText, f.IsList = true, false
		return f
	}
	f.Type = numberTypes[element.Kind()]
	switch zero := reflect.Zero(element).Interface().(type) {
	case interface{ target() Kind }:
		f.Type, f.Target = TypeRef, zero.target()
	case bool:
		f.label = enumLabel([]string{"false", "true"})
	case fmt.Stringer:
		if f.Type == TypeUint8 {
			f.label = stringerLabel(element)
		}
	}
	if names, ok := member.Tag.Lookup("enum"); ok {
		f.label = enumLabel(strings.Fields(names))
	} else if names, ok := member.Tag.Lookup("flags"); ok {
		f.label = flagsLabel(strings.Fields(names))
	}
	return f
}

func stringerLabel(enum reflect.Type) func(uint64) string {
	return func(bits uint64) string {
		v := reflect.New(enum).Elem()
		v.SetUint(bits)
		return fmt.Sprint(v.Interface())
	}
}

func enumLabel(names []string) func(uint64) string {
	return func(bits uint64) string { return enumName(names, bits) }
}

// enumName falls back to the number, because newer producers add values.
func enumName[E ~uint8 | ~uint64](names []string, value E) string {
	if uint64(value) < uint64(len(names)) && names[value] != "_" {
		return names[value]
	}
	return strconv.FormatUint(uint64(value), 10)
}

func flagsLabel(names []string) func(uint64) string {
	return func(bits uint64) string {
		var set []string
		for i, name := range names {
			if bits&(1<<i) != 0 {
				set, bits = append(set, name), bits&^(1<<i)
			}
		}
		if bits != 0 {
			set = append(set, "0x"+strconv.FormatUint(bits, 16))
		} else if set == nil {
			return "none"
		}
		return strings.Join(set, "|")
	}
}
