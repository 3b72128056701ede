// Package expr reads and evaluates a subset of Python's expressions, with
// Python's arithmetic. An expression cannot reach a file or run without bound.
package expr

import (
	"fmt"
	"math"
	"math/big"
)

// Kind is the type of a [Value].
type Kind uint8

// The kinds of value.
const (
	KindInt Kind = iota
	KindFloat
	KindBool
	KindString
	KindList
)

// String returns Python's name for the kind.
func (k Kind) String() string { return [...]string{"int", "float", "bool", "str", "list"}[k] }

// Value is an immutable integer, float, boolean, string or list. The zero value
// is the integer 0.
type Value struct {
	_    [0]func() // == would compare boxes by address
	kind Kind
	bits int64
	box  *box
}

type box struct {
	text  string
	items []Value
	big   *big.Int // only for integers beyond 64 bits
	size  int      // bytes of text, or items at every depth
}

// Int returns an integer.
func Int(i int64) Value { return Value{bits: i} }

// Float returns a float.
func Float(x float64) Value { return Value{kind: KindFloat, bits: int64(math.Float64bits(x))} }

// Bool returns a boolean.
func Bool(b bool) Value {
	if b {
		return Value{kind: KindBool, bits: 1}
	}
	return Value{kind: KindBool}
}

// String returns a string.
func String(s string) Value { return Value{kind: KindString, box: &box{text: s, size: len(s)}} }

// List returns a list, which keeps the slice.
func List(items ...Value) Value {
	size := len(items)
	for _, item := range items {
		size += item.size()
	}
	return Value{kind: KindList, box: &box{items: items, size: size}}
}

func fromBig(i *big.Int) Value {
	if i.IsInt64() {
		return Int(i.Int64())
	}
	return Value{box: &box{big: i, size: i.BitLen() / 8}}
}

// FromGo converts an int64, int, float64, bool, string, or []any of those.
func FromGo(x any) (Value, error) {
	switch x := x.(type) {
	case int64:
		return Int(x), nil
	case int:
		return Int(int64(x)), nil
	case float64:
		return Float(x), nil
	case bool:
		return Bool(x), nil
	case string:
		return String(x), nil
	case []any:
		return listOf(x, FromGo)
	}
	return Value{}, fmt.Errorf("expected a number, boolean, string or list, not %v", x)
}

func listOf(elements []any, convert func(any) (Value, error)) (Value, error) {
	items := make([]Value, len(elements))
	for i, element := range elements {
		var err error
		if items[i], err = convert(element); err != nil {
			return Value{}, err
		}
	}
	return List(items...), nil
}

// Kind returns the value's type.
func (v Value) Kind() Kind { return v.kind }

// Int returns an integer, a boolean or a whole float, if it fits in 64 bits.
func (v Value) Int() (int64, bool) {
	if v.small() {
		return v.bits, true
	}
	if x := v.float(); v.kind == KindFloat && x == math.Trunc(x) && x >= -0x1p63 && x < 0x1p63 {
		return int64(x), true
	}
	return 0, false
}

// Float returns the float nearest a number or boolean.
func (v Value) Float() (float64, bool) {
	switch {
	case v.kind == KindFloat:
		return v.float(), true
	case v.small():
		return float64(v.bits), true
	case v.kind == KindInt:
		x, _ := v.box.big.Float64()
		return x, !math.IsInf(x, 0)
	}
	return 0, false
}

// Items returns a list's items, which must not be changed.
func (v Value) Items() ([]Value, bool) {
	if v.kind != KindList {
		return nil, false
	}
	return v.box.items, true
}

// Truth is false for zero and for what is empty.
func (v Value) Truth() bool {
	switch {
	case v.box != nil:
		return v.box.size > 0
	case v.kind == KindFloat:
		return v.float() != 0
	}
	return v.bits != 0
}

// Equal is Python's ==, by which 1, 1.0 and True are equal.
func (v Value) Equal(w Value) bool { return order(v, w) == same }

func (v Value) float() float64 { return math.Float64frombits(uint64(v.bits)) }

// small reports whether bits holds the value as an integer.
func (v Value) small() bool    { return v.box == nil && v.kind != KindFloat }
func (v Value) integral() bool { return v.kind == KindInt || v.kind == KindBool }
func (v Value) numeric() bool  { return v.kind <= KindBool }

func (v Value) big() *big.Int {
	if v.box != nil {
		return v.box.big
	}
	return big.NewInt(v.bits)
}

func (v Value) size() int {
	if v.box == nil {
		return 0
	}
	return v.box.size
}
