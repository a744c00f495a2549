package otf

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// enumeration lists the model's values by their number in OTF.
type enumeration[T comparable] []T

// decode returns the zero value for a number that the format does not define.
func (e enumeration[T]) decode(number uint64) (value T) {
	if number < uint64(len(e)) {
		value = e[number]
	}
	return value
}

// encode returns 0 for a value that the format lacks.
func (e enumeration[T]) encode(value T) uint64 { return uint64(max(slices.Index(e, value), 0)) }

// normalise returns the number that is written for what a number is read as.
func (e enumeration[T]) normalise(number uint64) uint64 { return e.encode(e.decode(number)) }

var (
	collectiveRoles = enumeration[model.Role]{
		model.RoleOtherCollective, model.RoleBarrier, model.RoleOneToAll, model.RoleAllToOne, model.RoleAllToAll,
	}
	// markerSeverities are those of unknown, error, warning and hint.
	markerSeverities = enumeration[uint8]{0, 3, 2, 1}
	pairTypes        = enumeration[model.Type]{
		model.TypeChar, model.TypeInt8, model.TypeUint8, model.TypeInt16, model.TypeUint16, model.TypeInt32,
		model.TypeUint32, model.TypeInt64, model.TypeUint64, model.TypeFloat32, model.TypeFloat64, model.TypeBytes,
	}
	counterTypes = enumeration[model.Type]{
		model.TypeUint64, model.TypeInt64, model.TypeUint32, model.TypeInt32, model.TypeUint16, model.TypeInt16,
		8: model.TypeFloat32, model.TypeFloat64,
	}
)

// counterProperties has the kind in bits 0 and 1, the scope in 2 and 3, and the type in 5 to 8.
type counterProperties uint64

func (p counterProperties) mode() model.CounterMode {
	return model.CounterMode(min(p&3, 1) | p>>2&3<<4)
}

func (p counterProperties) valueType() model.Type {
	if t := counterTypes.decode(uint64(p >> 5 & 0xf)); t != model.TypeNone {
		return t
	}
	return model.TypeUint64
}

func propertiesOf(c *model.Counter) counterProperties {
	valueType := cmp.Or(c.Type, model.TypeUint64)
	if valueType == model.TypeInt8 {
		valueType = model.TypeInt16
	}
	return counterProperties(uint64(min(c.Mode&0xf, 1)|c.Mode>>4&3<<2) | counterTypes.encode(valueType)<<5)
}

// The low bits of a file operation are the model's FileOp, and the others its flags.
const fileOpBits = 5

// The attributes of processes and groups that the model can express.
const (
	attributeCommunicator = 7
	attributeCudaThread   = 8
)

const defaultResolution = 1_000_000

// Values of the model's enumerations that have no constants.
const (
	sourcePapi         = 1
	baseBinary         = 0
	occursAsynchronous = 2
)
