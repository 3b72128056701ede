package expr

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strings"
)

// exactFloats is where floats stop holding every integer.
const exactFloats = 1 << 53

const (
	divisionByZero  = "division by zero"
	integerTooLarge = "an integer would have more than 4096 bits"
	floatTooLarge   = "the number is too large for a float"
)

// arithmetic applies a binary operator.
func (f *Frame) arithmetic(at *node, op operator, a, b Value) Value {
	if a.small() && b.small() {
		if i, ok := smallArithmetic(op, a.bits, b.bits); ok {
			if op >= opBitAnd && a.kind == KindBool && b.kind == KindBool {
				return Bool(i != 0)
			}
			return Int(i)
		}
	}
	switch {
	case f.err != nil:
		return Value{}
	case !a.numeric() || !b.numeric():
		return f.sequenceArithmetic(at, op, a, b)
	case !b.Truth() && (op == opDivide || op == opFloorDivide || op == opModulo):
		return f.fail(at, divisionByZero)
	case a.integral() && b.integral() && !needsFloats(op, a, b):
		return f.bigArithmetic(at, op, a.big(), b.big())
	case op >= opShiftLeft:
		return f.fail(at, "%s needs integers, not floats", op)
	}
	return f.floatArithmetic(at, op, f.number(at, a), f.number(at, b))
}

func needsFloats(op operator, a, b Value) bool {
	exact := func(v Value) bool { return v.small() && -exactFloats <= v.bits && v.bits <= exactFloats }
	return op == opDivide && exact(a) && exact(b) || op == opPower && order(b, Int(0)) == less
}

// smallArithmetic is not ok for an error, or a result that is no 64-bit integer.
func smallArithmetic(op operator, x, y int64) (result int64, ok bool) {
	switch op {
	case opAdd:
		return x + y, (x+y > x) == (y > 0)
	case opSubtract:
		return x - y, (x-y < x) == (y > 0)
	case opMultiply:
		high, low := bits.Mul64(uint64(x), uint64(y))
		return int64(low), int64(high)-(x>>63)&y-(y>>63)&x == int64(low)>>63
	case opFloorDivide, opModulo:
		if y == 0 || y == -1 {
			return 0, false
		}
		quotient, rest := x/y, x%y
		if rest != 0 && (rest < 0) != (y < 0) {
			quotient, rest = quotient-1, rest+y
		}
		if op == opModulo {
			return rest, true
		}
		return quotient, true
	case opPower:
		result, ok = 1, 0 <= y && y < 64
		for ; ok && y > 0; y-- {
			result, ok = smallArithmetic(opMultiply, result, x)
		}
		return result, ok
	case opShiftLeft:
		return x << uint64(y), y >= 0 && x<<uint64(y)>>uint64(y) == x
	case opShiftRight:
		return x >> uint64(y), y >= 0
	case opBitAnd:
		return x & y, true
	case opBitOr:
		return x | y, true
	case opBitXor:
		return x ^ y, true
	}
	return 0, false
}

func (f *Frame) bigArithmetic(at *node, op operator, x, y *big.Int) Value {
	f.spend(at, 20+(x.BitLen()+y.BitLen())/8)
	z := new(big.Int)
	switch op {
	case opAdd:
		z.Add(x, y)
	case opSubtract:
		z.Sub(x, y)
	case opMultiply:
		z.Mul(x, y)
	case opDivide:
		quotient, _ := new(big.Rat).SetFrac(x, y).Float64()
		return f.finite(at, math.Copysign(quotient, float64(x.Sign())*float64(y.Sign())))
	case opFloorDivide, opModulo:
		_, rest := z.QuoRem(x, y, new(big.Int))
		if rest.Sign() == -y.Sign() {
			z.Sub(z, big.NewInt(1))
			rest.Add(rest, y)
		}
		if op == opModulo {
			z = rest
		}
	case opPower:
		if x.BitLen() > 1 && (x.BitLen()-1)*clampedCount(y) > maxBits {
			return f.fail(at, integerTooLarge)
		}
		z.Exp(x, y, nil)
	case opShiftLeft, opShiftRight:
		if y.Sign() < 0 {
			return f.fail(at, "negative shift count")
		}
		if op == opShiftLeft {
			z.Lsh(x, uint(clampedCount(y)))
		} else {
			z.Rsh(x, uint(clampedCount(y)))
		}
	case opBitAnd:
		z.And(x, y)
	case opBitOr:
		z.Or(x, y)
	case opBitXor:
		z.Xor(x, y)
	}
	if z.BitLen() > maxBits {
		return f.fail(at, integerTooLarge)
	}
	f.spend(at, z.BitLen()/8)
	return fromBig(z)
}

// clampedCount stops an exponent or shift where a larger one would change nothing.
func clampedCount(count *big.Int) int {
	if !count.IsInt64() {
		return maxBits + 1
	}
	return int(min(count.Int64(), maxBits+1))
}

func (f *Frame) floatArithmetic(at *node, op operator, x, y float64) Value {
	switch op {
	case opAdd:
		return Float(x + y)
	case opSubtract:
		return Float(x - y)
	case opMultiply:
		return Float(x * y)
	case opDivide:
		return Float(x / y)
	case opPower:
		return f.floatPower(at, x, y)
	}
	rest := math.Mod(x, y)
	quotient := (x - rest) / y
	if rest != 0 && (rest < 0) != (y < 0) {
		quotient, rest = quotient-1, rest+y
	}
	if op == opModulo {
		return Float(math.Copysign(rest, y))
	}
	// The quotient is whole but for rounding.
	whole := math.Floor(quotient)
	if quotient-whole > 0.5 {
		whole++
	}
	return Float(math.Copysign(whole, x/y))
}

func (f *Frame) floatPower(at *node, x, y float64) Value {
	switch {
	case !finite(x) || !finite(y):
		return Float(math.Pow(x, y))
	case x == 0 && y < 0:
		return f.fail(at, divisionByZero)
	case x < 0 && y != math.Trunc(y):
		return f.fail(at, "a negative number has no fractional power")
	case y != math.Trunc(y) || math.Abs(y) > maxBits || y == 2:
		return f.finite(at, math.Pow(x, y))
	}
	// math.Pow rounds at each step, by which 10 ** -23 would not be 1e-23.
	f.spend(at, 100)
	const precision = 128
	one := big.NewFloat(1).SetPrec(precision)
	power, square := new(big.Float).Set(one), big.NewFloat(x).SetPrec(precision)
	for n := int(math.Abs(y)); n > 0; n >>= 1 {
		if n&1 == 1 {
			power.Mul(power, square)
		}
		square.Mul(square, square)
	}
	if y < 0 {
		power.Quo(one, power)
	}
	result, _ := power.Float64()
	return f.finite(at, result)
}

func (f *Frame) finite(at *node, x float64) Value {
	if !finite(x) {
		return f.fail(at, floatTooLarge)
	}
	return Float(x)
}

func (f *Frame) sequenceArithmetic(at *node, op operator, a, b Value) Value {
	if op == opMultiply && a.numeric() {
		a, b = b, a
	}
	switch {
	case op == opAdd && a.kind == b.kind:
		if !f.allocate(at, a.size()+b.size()) {
			return Value{}
		}
		if a.kind == KindString {
			return String(a.box.text + b.box.text)
		}
		return List(slices.Concat(a.box.items, b.box.items)...)
	case op == opMultiply && b.small():
		times := int(min(max(b.bits, 0), maxItems+1))
		if !f.allocate(at, a.size()*times) {
			return Value{}
		}
		if a.kind == KindString {
			return String(strings.Repeat(a.box.text, times))
		}
		return List(slices.Repeat(a.box.items, times)...)
	}
	return f.fail(at, "cannot apply %s to %s and %s", op, a.kind, b.kind)
}

func (f *Frame) unary(at *node, op operator, v Value) Value {
	switch {
	case !v.numeric() || op == opInvert && !v.integral():
		return f.fail(at, "cannot apply %s to %s", op, v.kind)
	case op == opInvert:
		return f.arithmetic(at, opSubtract, Int(-1), v)
	case op == opNegate:
		return f.arithmetic(at, opMultiply, Int(-1), v)
	}
	return f.arithmetic(at, opMultiply, Int(1), v)
}
