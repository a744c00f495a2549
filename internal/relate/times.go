package relate

import (
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// Plus adds ticks or sizes without wrapping around.
func Plus(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }

// Field returns the first of the named fields that the kind has, or nil.
func Field(k model.Kind, names ...string) *model.Field {
	for _, name := range names {
		if i := slices.IndexFunc(k.Fields(), func(f model.Field) bool { return f.Name == name }); i >= 0 {
			return &k.Fields()[i]
		}
	}
	return nil
}

var fieldsByUse = func() (fields [256][model.UseRank + 1]*model.Field) {
	for k := range model.Kinds() {
		for i, f := range k.Fields() {
			fields[k][f.Use] = &k.Fields()[i]
		}
	}
	return fields
}()

// FieldFor returns the field of the kind that has the given use, or nil. No kind has two.
func FieldFor(k model.Kind, use model.Use) *model.Field { return fieldsByUse[k][use] }

// End returns the time at which an event is over, which for most kinds is its own time.
func End(e *model.Event) uint64 {
	if duration := FieldFor(e.Kind, model.UseDuration); duration != nil {
		return Plus(e.Time, duration.Get(e).Bits)
	}
	if stop := FieldFor(e.Kind, model.UseTime); stop != nil {
		return max(e.Time, stop.Get(e).Bits)
	}
	return e.Time
}

// Retime gives an event a new time, and passes every other time in it through move. A duration
// follows its two ends.
func Retime(e *model.Event, time uint64, move func(uint64) uint64) {
	if duration := FieldFor(e.Kind, model.UseDuration); duration != nil {
		end := move(Plus(e.Time, duration.Get(e).Bits))
		duration.Set(e, end-min(time, end))
	}
	if stop := FieldFor(e.Kind, model.UseTime); stop != nil {
		stop.Set(e, move(stop.Get(e).Bits))
	}
	e.Time = time
}

// RetimeDefinition passes the times in a definition through move.
func RetimeDefinition(def model.Definition, move func(uint64) uint64) {
	field := FieldFor(def.Kind(), model.UseTime)
	if field == nil {
		return
	}
	recorded := field.Values(def)[0].Bits
	time := move(recorded)
	field.SetValues(def, []model.Value{{Bits: time}})
	if duration := FieldFor(def.Kind(), model.UseDuration); duration != nil {
		end := move(Plus(recorded, duration.Values(def)[0].Bits))
		duration.SetValues(def, []model.Value{{Bits: end - min(time, end)}})
	}
}
