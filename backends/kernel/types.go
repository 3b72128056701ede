package kernel

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/x448/float16"

	"github.com/tunerd/tunerd/core/expr"
)

// Type is that of a scalar or of an array's elements.
type Type string

// The types of arguments.
const (
	Int8     Type = "int8"
	Int16    Type = "int16"
	Int32    Type = "int32"
	Int64    Type = "int64"
	Uint8    Type = "uint8"
	Uint16   Type = "uint16"
	Uint32   Type = "uint32"
	Uint64   Type = "uint64"
	Float16  Type = "float16"
	BFloat16 Type = "bfloat16"
	Float32  Type = "float32"
	Float64  Type = "float64"
)

type typeFacts struct {
	size   int
	signed bool
	// precision counts the bits of a float's significand, and is 0 for an integer.
	precision int
	// tolerance leaves room for adding in another order, but not for a missed term.
	tolerance float64
}

var facts = map[Type]typeFacts{
	Int8: {size: 1, signed: true}, Int16: {size: 2, signed: true},
	Int32: {size: 4, signed: true}, Int64: {size: 8, signed: true},
	Uint8: {size: 1}, Uint16: {size: 2}, Uint32: {size: 4}, Uint64: {size: 8},
	Float16:  {size: 2, precision: 11, tolerance: 4e-3},
	BFloat16: {size: 2, precision: 8, tolerance: 2e-2},
	Float32:  {size: 4, precision: 24, tolerance: 1e-4},
	Float64:  {size: 8, precision: 53, tolerance: 1e-9},
}

// Types lists every type.
func Types() []Type {
	return []Type{Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64, Float16, BFloat16, Float32, Float64}
}

// Size is that of one value, in bytes.
func (t Type) Size() int { return facts[t].size }

// Float reports whether t is a floating-point type.
func (t Type) Float() bool { return facts[t].precision > 0 }

// holds reports whether an integer type can represent n.
func (t Type) holds(n int64) bool {
	unused := 64 - 8*t.Size()
	if facts[t].signed {
		return n<<unused>>unused == n
	}
	return n >= 0 && uint64(n)<<unused>>unused == uint64(n)
}

// encode returns the bytes of one value, or says why the type cannot hold it.
func (t Type) encode(value expr.Value) ([]byte, error) {
	out := make([]byte, 8)
	if !t.Float() {
		n, whole := value.Int()
		if !whole || !t.holds(n) {
			return nil, fmt.Errorf("%s does not fit %s", value, t)
		}
		return binary.LittleEndian.AppendUint64(nil, uint64(n))[:t.Size()], nil
	}
	x, number := value.Float()
	stored := []float64{x}
	t.fromFloats(out, stored)
	if t.toFloats(stored, out); !number || math.IsInf(stored[0], 0) && !math.IsInf(x, 0) {
		return nil, fmt.Errorf("%s does not fit %s", value, t)
	}
	return slices.Clip(out[:t.Size()]), nil
}

// fromFloats stores values, rounded to the nearest, as a float type.
func (t Type) fromFloats(into []byte, values []float64) {
	switch t {
	case Float16:
		convert(view[uint16](into), values, func(x float64) uint16 { return float16.Fromfloat32(float32(x)).Bits() })
	case BFloat16:
		convert(view[uint16](into), values, func(x float64) uint16 {
			bits := math.Float32bits(float32(x))
			if math.IsNaN(x) {
				return 0x7fc0
			}
			return uint16((bits + 0x7fff + bits>>16&1) >> 16)
		})
	case Float32:
		cast(view[float32](into), values)
	default:
		copy(view[float64](into), values)
	}
}

// toFloats reads len(into) values of any type.
func (t Type) toFloats(into []float64, raw []byte) {
	raw = raw[:len(into)*t.Size()]
	switch t {
	case Float16:
		convert(into, view[uint16](raw), func(b uint16) float64 { return float64(float16.Frombits(b).Float32()) })
	case BFloat16:
		convert(into, view[uint16](raw), func(b uint16) float64 { return float64(math.Float32frombits(uint32(b) << 16)) })
	case Float32:
		cast(into, view[float32](raw))
	case Float64:
		copy(into, view[float64](raw))
	default:
		readIntegers(t, into, raw)
	}
}

// readIntegers reads values of an integer type.
func readIntegers[T int64 | float64](t Type, into []T, raw []byte) {
	switch t {
	case Int8:
		cast(into, view[int8](raw))
	case Int16:
		cast(into, view[int16](raw))
	case Int32:
		cast(into, view[int32](raw))
	case Int64:
		cast(into, view[int64](raw))
	case Uint8:
		cast(into, raw)
	case Uint16:
		cast(into, view[uint16](raw))
	case Uint32:
		cast(into, view[uint32](raw))
	default:
		cast(into, view[uint64](raw))
	}
}

// fromIntegers stores the low bits of values as an integer type.
func (t Type) fromIntegers(into []byte, values []int64) {
	switch t.Size() {
	case 1:
		cast(into, values)
	case 2:
		cast(view[int16](into), values)
	case 4:
		cast(view[int32](into), values)
	default:
		copy(view[int64](into), values)
	}
}

type number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// view reads bytes as numbers in place. Every supported machine is little-endian.
func view[T number](raw []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(raw))), len(raw)/int(unsafe.Sizeof(T(0))))
}

func cast[To, From number](into []To, from []From) {
	for i, x := range from {
		into[i] = To(x)
	}
}

func convert[To, From any](into []To, from []From, one func(From) To) {
	for i, x := range from {
		into[i] = one(x)
	}
}
