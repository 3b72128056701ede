package expr

import (
	"math"
	"slices"
)

// An Interval bounds the values of an expression that cannot fail. The zero
// Interval says nothing: the expression may fail, or be no number.
type Interval struct {
	low, high float64
	known     bool
	// divisor divides every value if they are all integers, and is 0 otherwise.
	divisor int64
	// text is the only value of a string, which is never known.
	text *box
}

// A Verdict is what bounds tell of a condition.
type Verdict uint8

// The verdicts.
const (
	Undecided Verdict = iota
	Always
	Never
)

// IntervalOf returns the interval of one value.
func IntervalOf(v Value) Interval {
	if v.kind == KindString {
		return Interval{text: v.box}
	}
	if x, ok := v.Float(); ok {
		return between(x, x, v.integral())
	}
	return Interval{}
}

func between(low, high float64, whole bool) Interval {
	i := Interval{low: low, high: high, known: true}
	if whole {
		i.divisor = 1
	}
	if -exactFloats < low && high < exactFloats {
		if whole && low == high && low != 0 {
			i.divisor = int64(math.Abs(low))
		}
		return i
	}
	// Rounding never reorders floats, but out here it moves integers.
	if low = math.Nextafter(low, math.Inf(-1)); math.Abs(low) >= exactFloats {
		i.low = low
	}
	if high = math.Nextafter(high, math.Inf(1)); math.Abs(high) >= exactFloats {
		i.high = high
	}
	if !finite(i.low) || !finite(i.high) {
		return Interval{}
	}
	return i
}

// Hull returns the least interval that holds both.
func (a Interval) Hull(b Interval) Interval {
	if !a.known || !b.known {
		return Interval{}
	}
	return Interval{low: min(a.low, b.low), high: max(a.high, b.high), known: true, divisor: min(a.divisor, b.divisor, 1)}
}

func (a Interval) whole() bool { return a.divisor > 0 }

// exact reports whether the bounds are integers that floats divide without a slip.
func (a Interval) exact() bool { return a.whole() && -exactFloats/2 < a.low && a.high < exactFloats/2 }

// excludes reports whether b is one integer, and no multiple of a's divisor.
func (a Interval) excludes(b Interval) bool {
	return a.divisor > 1 && b.exact() && b.low == b.high && int64(b.low)%a.divisor != 0
}

func (a Interval) verdict() Verdict {
	switch {
	case a.known && (a.low > 0 || a.high < 0):
		return Always
	case a.known && a.low == 0 && a.high == 0:
		return Never
	}
	return Undecided
}

var truths = [...]Interval{Undecided: between(0, 1, true), Always: between(1, 1, true), Never: between(0, 0, true)}

// Judge tells whether the program is true, without failing, for all values of its
// slots within the ranges, or false for all.
func (p *Program) Judge(ranges []Interval) Verdict { return p.root.bounds(ranges).verdict() }

func (n *node) bounds(ranges []Interval) Interval {
	switch n.op {
	case opConstant:
		return IntervalOf(n.value)
	case opSlot:
		return ranges[n.slot]
	case opCompare:
		return n.comparisonBounds(ranges)
	}
	if n.op < opConditional && n.op != opCall || len(n.kids) == 0 {
		return Interval{}
	}
	a := n.kids[0].bounds(ranges)
	if !a.known {
		return Interval{}
	}
	switch verdict := a.verdict(); {
	case n.op == opCall:
		return n.callBounds(a, ranges)
	case n.op == opNot:
		return truths[[...]Verdict{Always: Never, Never: Always}[verdict]]
	case n.op == opNegate:
		return between(-a.high, -a.low, a.whole())
	case n.op == opPlus, n.op == opAnd && verdict == Never, n.op == opOr && verdict == Always:
		return a
	case n.op == opInvert:
		return Interval{}
	case n.op == opConditional && verdict == Never:
		return n.kids[2].bounds(ranges)
	}
	b := n.kids[1].bounds(ranges)
	switch {
	case n.op >= opAdd:
		return arithmeticBounds(n.op, a, b)
	case a.verdict() != Undecided:
		return b
	case n.op == opConditional:
		return b.Hull(n.kids[2].bounds(ranges))
	case n.op == opAnd:
		return b.Hull(between(0, 0, a.whole()))
	case a.whole() && a.low == 0:
		a.low = 1 // "or" gives its left side only if that is true
	}
	return b.Hull(a)
}

func (n *node) comparisonBounds(ranges []Interval) Interval {
	verdict, a := Always, n.kids[0].bounds(ranges)
	for _, link := range n.kids[1:] {
		b := link.kids[0].bounds(ranges)
		can, want := a.relations(b), link.want
		if want == 0 {
			if can, want = a.membership(link.kids[0]), same; link.name != "in" {
				want = ^same
			}
		}
		switch {
		case can == 0:
			return Interval{}
		case can&want == 0:
			return truths[Never]
		case can&^want != 0:
			verdict = Undecided
		}
		a = b
	}
	return truths[verdict]
}

// relations returns those in which values of a and b can stand, or none if unknown.
func (a Interval) relations(b Interval) (can relation) {
	if a.text != nil && b.text != nil {
		return relate(a.text.text, b.text.text)
	}
	if !a.known || !b.known {
		return 0
	}
	if a.low < b.high {
		can |= less
	}
	if a.high > b.low {
		can |= greater
	}
	if a.low <= b.high && b.low <= a.high && !a.excludes(b) && !b.excludes(a) {
		can |= same
	}
	return can
}

// membership is like relations, with same for being in a short constant list.
func (a Interval) membership(list *node) relation {
	items, ok := list.value.Items()
	if !ok || len(items) > 64 || !a.known && a.text == nil {
		return 0
	}
	can := unordered
	for _, item := range items {
		switch r := a.relations(IntervalOf(item)); {
		case r == same:
			return same
		case r == 0 || r&same != 0:
			can |= same
		}
	}
	return can
}

func (n *node) callBounds(a Interval, ranges []Interval) Interval {
	if (n.name == "min" || n.name == "max") && len(n.kids) > 1 {
		pick := math.Min
		if n.name == "max" {
			pick = math.Max
		}
		for _, kid := range n.kids[1:] {
			b := kid.bounds(ranges)
			if !b.known {
				return Interval{}
			}
			a = between(pick(a.low, b.low), pick(a.high, b.high), a.whole() && b.whole())
		}
		return a
	}
	switch n.name {
	case "bool":
		return truths[a.verdict()]
	case "abs":
		return between(max(a.low, -a.high, 0), max(-a.low, a.high), a.whole())
	case "ceil":
		return between(math.Ceil(a.low), math.Ceil(a.high), true)
	case "floor":
		return between(math.Floor(a.low), math.Floor(a.high), true)
	case "int":
		return between(math.Trunc(a.low), math.Trunc(a.high), true)
	}
	return Interval{}
}

func arithmeticBounds(op operator, a, b Interval) Interval {
	whole := a.whole() && b.whole()
	corners := func(of func(x, y float64) float64) (low, high float64) {
		all := []float64{of(a.low, b.low), of(a.low, b.high), of(a.high, b.low), of(a.high, b.high)}
		return slices.Min(all), slices.Max(all)
	}
	switch {
	case !a.known || !b.known:
	case op == opAdd:
		return between(a.low+b.low, a.high+b.high, whole)
	case op == opSubtract:
		return between(a.low-b.high, a.high-b.low, whole)
	case op == opMultiply:
		low, high := a.low*b.low, a.high*b.high
		if a.low < 0 || b.low < 0 {
			low, high = corners(func(x, y float64) float64 { return x * y })
		}
		product := between(low, high, whole)
		if divisor, ok := smallArithmetic(opMultiply, a.divisor, b.divisor); ok && product.known {
			product.divisor = divisor
		}
		return product
	case (op == opDivide || op == opFloorDivide) && b.verdict() == Always:
		low, high := corners(func(x, y float64) float64 { return x / y })
		if op == opDivide {
			return between(low, high, false)
		}
		if a.exact() && b.exact() {
			return between(math.Floor(low), math.Floor(high), true)
		}
	case op == opModulo && b.low > 0:
		return moduloBounds(a, b)
	case op == opPower && a.low >= 0 && b.low >= 0:
		const slack = 1e-12 // math.Pow is not exact
		low, high := corners(math.Pow)
		if low, high = low*(1-slack), high*(1+slack); whole {
			low, high = math.Ceil(low), math.Floor(high)
		}
		return between(low, high, whole)
	case op == opShiftLeft && whole && b.low >= 0:
		return arithmeticBounds(opMultiply, a, arithmeticBounds(opPower, between(2, 2, true), b))
	}
	return Interval{}
}

func moduloBounds(a, b Interval) Interval {
	if !a.exact() || !b.exact() {
		return between(0, b.high, a.whole() && b.whole())
	}
	// Where the quotient does not change, the rest is a plain difference.
	if quotient := arithmeticBounds(opFloorDivide, a, b); quotient.low == quotient.high {
		return arithmeticBounds(opSubtract, a, arithmeticBounds(opMultiply, quotient, b))
	}
	if b.excludes(a) {
		return between(1, b.high-1, true)
	}
	return between(0, b.high-1, true)
}
