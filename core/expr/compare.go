package expr

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"
)

// A relation is how two values stand. A set of them is a comparison operator.
type relation uint8

const (
	less relation = 1 << iota
	same
	greater
	unordered  // NaN is involved
	mismatched // the kinds have no order
)

var relations = map[string]relation{
	"<": less, "<=": less | same, ">": greater, ">=": greater | same,
	"==": same, "!=": ^same,
}

func relate[T cmp.Ordered](a, b T) relation {
	switch {
	case a < b:
		return less
	case a > b:
		return greater
	case a == b:
		return same
	}
	return unordered
}

func order(a, b Value) relation {
	switch {
	case a.small() && b.small():
		return relate(a.bits, b.bits)
	case a.numeric() && b.numeric():
		return orderNumbers(a, b)
	case a.kind != b.kind:
		return mismatched
	case a.kind == KindString:
		return relate(a.box.text, b.box.text)
	}
	x, y := a.box.items, b.box.items
	for i := range min(len(x), len(y)) {
		if r := order(x[i], y[i]); r != same {
			return r
		}
	}
	return relate(len(x), len(y))
}

func orderNumbers(a, b Value) relation {
	x, _ := a.Float()
	y, _ := b.Float()
	// Rounding keeps order, so it can only mislead by making two numbers equal.
	if x != y || math.Abs(x) < exactFloats {
		return relate(x, y)
	}
	exact := func(v Value) *big.Float {
		if v.kind == KindFloat {
			return big.NewFloat(v.float())
		}
		return new(big.Float).SetInt(v.big())
	}
	return relate(exact(a).Cmp(exact(b)), 0)
}

// holds reports whether a and b stand in one of the wanted relations.
func (f *Frame) holds(at *node, want relation, a, b Value) bool {
	if a.small() && b.small() {
		return relate(a.bits, b.bits)&want != 0
	}
	if !f.spend(at, min(a.size(), b.size())) {
		return false
	}
	r := order(a, b)
	if r == mismatched && want != same && want != ^same {
		f.fail(at, "cannot order %s and %s", a.kind, b.kind)
	}
	return r&want != 0
}

// find returns where item first is in a list, or a substring in a string, or -1.
func (f *Frame) find(at *node, item, within Value) int {
	switch {
	case !f.spend(at, within.size()):
	case within.kind == KindList:
		return slices.IndexFunc(within.box.items, item.Equal)
	case within.kind == KindString && item.kind == KindString:
		return strings.Index(within.box.text, item.box.text)
	default:
		f.fail(at, "cannot look for %s in %s", item.kind, within.kind)
	}
	return -1
}
