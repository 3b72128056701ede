package expr

import "math"

// An Interval bounds the values of an expression that cannot fail. The zero
// Interval says nothing: the expression may fail, or be no number.
type Interval struct {
	low, high float64
	// divisor divides every value if they are all integers. Otherwise it is
	// fractional, or 0 if nothing is known.
	divisor int64
	// text is the only value of a string, which is never known.
	text *box
}

const fractional = -1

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
	divisor := int64(fractional)
	if whole {
		divisor = 1
	}
	if !(-exactFloats < low && high < exactFloats) {
		return widened(low, high, divisor)
	}
	if whole && low == high && low != 0 {
		divisor = int64(math.Abs(low))
	}
	return Interval{low: low, high: high, divisor: divisor}
}

// widened allows for rounding, which never reorders floats but moves large integers.
func widened(low, high float64, divisor int64) Interval {
	if math.Abs(low) >= exactFloats {
		low = math.Nextafter(low, math.Inf(-1))
	}
	if math.Abs(high) >= exactFloats {
		high = math.Nextafter(high, math.Inf(1))
	}
	if !finite(low) || !finite(high) {
		return Interval{}
	}
	return Interval{low: low, high: high, divisor: divisor}
}

// Hull returns the least interval that holds both.
func (a Interval) Hull(b Interval) Interval {
	if !a.known() || !b.known() {
		return Interval{}
	}
	return Interval{low: min(a.low, b.low), high: max(a.high, b.high), divisor: min(a.divisor, b.divisor, 1)}
}

func (a Interval) known() bool { return a.divisor != 0 }
func (a Interval) whole() bool { return a.divisor > 0 }

// exact reports whether the bounds are integers that floats divide without a slip.
func (a Interval) exact() bool { return a.whole() && -exactFloats/2 < a.low && a.high < exactFloats/2 }

// excludes reports whether b is one integer, and no multiple of a's divisor.
func (a Interval) excludes(b Interval) bool {
	return a.divisor > 1 && b.exact() && b.low == b.high && int64(b.low)%a.divisor != 0
}

func (a Interval) verdict() Verdict {
	switch {
	case a.known() && (a.low > 0 || a.high < 0):
		return Always
	case a.known() && a.low == 0 && a.high == 0:
		return Never
	}
	return Undecided
}

var truths = [...]Interval{Undecided: between(0, 1, true), Always: between(1, 1, true), Never: between(0, 0, true)}

// relations returns those in which values of a and b can stand, or none if unknown.
func (a Interval) relations(b Interval) (can relation) {
	if a.text != nil && b.text != nil {
		return relate(a.text.text, b.text.text)
	}
	if !a.known() || !b.known() {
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

func arithmeticBounds(op operator, a, b Interval) Interval {
	whole := a.whole() && b.whole()
	switch {
	case !a.known() || !b.known():
	case op == opAdd:
		return between(a.low+b.low, a.high+b.high, whole)
	case op == opSubtract:
		return between(a.low-b.high, a.high-b.low, whole)
	case op == opMultiply:
		low, high := a.low*b.low, a.high*b.high
		if a.low < 0 || b.low < 0 {
			low, high = corners(a, b, func(x, y float64) float64 { return x * y })
		}
		product := between(low, high, whole)
		if divisor, ok := smallArithmetic(opMultiply, a.divisor, b.divisor); ok && whole && product.known() {
			product.divisor = divisor
		}
		return product
	case (op == opDivide || op == opFloorDivide) && b.verdict() == Always:
		low, high := corners(a, b, func(x, y float64) float64 { return x / y })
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
		low, high := corners(a, b, math.Pow)
		if low, high = low*(1-slack), high*(1+slack); whole {
			low, high = math.Ceil(low), math.Floor(high)
		}
		return between(low, high, whole)
	case op == opShiftLeft && whole && b.low >= 0:
		return arithmeticBounds(opMultiply, a, arithmeticBounds(opPower, between(2, 2, true), b))
	}
	return Interval{}
}

func corners(a, b Interval, of func(x, y float64) float64) (low, high float64) {
	p, q, r, s := of(a.low, b.low), of(a.low, b.high), of(a.high, b.low), of(a.high, b.high)
	return min(p, q, r, s), max(p, q, r, s)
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
