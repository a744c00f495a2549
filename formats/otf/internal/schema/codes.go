package schema

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// enumeration lists the model's values by their number in OTF.
type enumeration[T comparable] []T

// Decode returns the zero value for a number that the format does not define.
func (e enumeration[T]) Decode(number uint64) (value T) {
	if number < uint64(len(e)) {
		value = e[number]
	}
	return value
}

// Encode returns 0 for a value that the format lacks.
func (e enumeration[T]) Encode(value T) uint64 { return uint64(max(slices.Index(e, value), 0)) }

// Normalise returns the number that is written for what a number is read as.
func (e enumeration[T]) Normalise(number uint64) uint64 { return e.Encode(e.Decode(number)) }

// The enumerations of OTF.
var (
	CollectiveRoles = enumeration[model.Role]{
		model.RoleOtherCollective, model.RoleBarrier, model.RoleOneToAll, model.RoleAllToOne, model.RoleAllToAll,
	}
	// MarkerSeverities are those of unknown, error, warning and hint.
	MarkerSeverities = enumeration[uint8]{model.SeverityNone, model.SeverityHigh, model.SeverityMedium, model.SeverityLow}
	PairTypes        = enumeration[model.Type]{
		model.TypeChar, model.TypeInt8, model.TypeUint8, model.TypeInt16, model.TypeUint16, model.TypeInt32,
		model.TypeUint32, model.TypeInt64, model.TypeUint64, model.TypeFloat32, model.TypeFloat64, model.TypeBytes,
	}
	counterTypes = enumeration[model.Type]{
		model.TypeUint64, model.TypeInt64, model.TypeUint32, model.TypeInt32, model.TypeUint16, model.TypeInt16,
		8: model.TypeFloat32, model.TypeFloat64,
	}
)

// CounterProperties has the kind in bits 0 and 1, the scope in 2 and 3, and the type in 5 to 8.
type CounterProperties uint64

// Mode returns the mode of the counter.
func (p CounterProperties) Mode() model.CounterMode {
	return model.CounterMode(min(p&3, 1) | p>>2&3<<4)
}

// ValueType returns the type of the values, which is uint64 if the bits name none.
func (p CounterProperties) ValueType() model.Type {
	if t := counterTypes.Decode(uint64(p >> 5 & 0xf)); t != model.TypeNone {
		return t
	}
	return model.TypeUint64
}

// PropertiesOf returns the properties that come closest to a counter's mode and type.
func PropertiesOf(c *model.Counter) CounterProperties {
	valueType := cmp.Or(c.Type, model.TypeUint64)
	if valueType == model.TypeInt8 {
		valueType = model.TypeInt16
	}
	return CounterProperties(uint64(min(c.Mode&0xf, 1)|c.Mode>>4&3<<2) | counterTypes.Encode(valueType)<<5)
}

// FileOpBits is how many low bits of a file operation are the model's FileOp. The others are its flags.
const FileOpBits = 5

// The attributes of processes and groups that the model can express.
const (
	AttributeCommunicator = 7
	AttributeCudaThread   = 8
)

// DefaultResolution is the ticks per second of a trace that states none.
const DefaultResolution = 1_000_000

// FormatName is the Format of a header that was read from OTF.
const FormatName = "otf"

// InlineFlag marks the native Code of a snapshot that stands in an events file.
const InlineFlag = 1 << 8

// The limits of key-value pairs.
const (
	MaxPairs     = 1024           // before one record
	MaxPairBytes = fileio.MaxLine // in all their arrays
	BytesPerLine = 100
)

// UnusedBits says how much narrower than 64 bits a type is.
var UnusedBits = [model.TypeBytes + 1]uint8{
	model.TypeChar: 56, model.TypeInt8: 56, model.TypeUint8: 56, model.TypeInt16: 48, model.TypeUint16: 48,
	model.TypeInt32: 32, model.TypeUint32: 32, model.TypeFloat32: 32,
}

// NativeKind returns the kind of event as which a record travels unchanged, or 0.
func NativeKind(c wire.Code) model.Kind {
	switch {
	case c == wire.RecUnknown:
		return model.Unrecognised
	case c == wire.EvNoOp:
		return model.NativeEvent
	case c >= wire.SumComment:
		return model.Summary
	case c >= wire.SnapComment:
		return model.Snapshot
	default:
		return 0
	}
}

// PairTypeOf returns the type under which an attribute is written. OTF has no strings, and no
// references apart from VampirTrace's habit of storing the token of a process.
func PairTypeOf(t model.Type, target model.Kind) model.Type {
	switch {
	case t == model.TypeRef && target == model.DefLocation:
		return model.TypeUint32
	case t == model.TypeRef:
		return model.TypeBytes
	case t == model.TypeNone, t > model.TypeBytes:
		return model.TypeUint64
	default:
		return t
	}
}
