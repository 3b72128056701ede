package expr

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

type builtin struct {
	least, most int
	usage       string
	apply       function
}

// builtins holds the functions, and with a leading dot the methods.
var builtins = map[string]builtin{
	"range":  {1, 3, "[start,] stop[, step]", rangeOf},
	"list":   {1, 1, "items", func(f *Frame, at *node, args []Value) Value { return List(f.scanned(at, args[0])...) }},
	"len":    {1, 1, "items", length},
	"min":    {1, math.MaxInt, "a, b, ...", extreme(less)},
	"max":    {1, math.MaxInt, "a, b, ...", extreme(greater)},
	"sum":    {1, 2, "items[, start]", accumulate(opAdd, 0)},
	"prod":   {1, 1, "items", accumulate(opMultiply, 1)},
	"all":    {1, 1, "items", quantifier(false)},
	"any":    {1, 1, "items", quantifier(true)},
	"sorted": {1, 1, "items", sorted},
	".index": {2, 2, "item", position},

	"bool":  {1, 1, "x", func(_ *Frame, _ *node, args []Value) Value { return Bool(args[0].Truth()) }},
	"int":   {1, 1, "x", toInt},
	"float": {1, 1, "x", toFloat},
	"str":   {1, 1, "x", toString},
	"abs":   {1, 1, "x", absolute},
	"round": {1, 2, "x[, digits]", round},
	"ceil":  {1, 1, "x", toWhole(math.Ceil)},
	"floor": {1, 1, "x", toWhole(math.Floor)},
	"pow":   {2, 2, "x, y", power},
	"gcd":   {0, math.MaxInt, "a, b, ...", greatestDivisor},
	"sqrt":  {1, 1, "x", squareRoot},
	"log":   {1, 2, "x[, base]", logarithm(math.Log)},
	"log2":  {1, 1, "x", logarithm(math.Log2)},
	"log10": {1, 1, "x", logarithm(log10)},
}

func toWhole(rounding func(float64) float64) function {
	return func(f *Frame, at *node, args []Value) Value {
		if args[0].integral() {
			return f.unary(at, opPlus, args[0])
		}
		x := rounding(f.number(at, args[0]))
		if i, ok := Float(x).Int(); ok {
			return Int(i)
		}
		if !finite(x) {
			return f.fail(at, "%s is no integer", args[0])
		}
		i, _ := big.NewFloat(x).Int(nil)
		return fromBig(i)
	}
}

func toInt(f *Frame, at *node, args []Value) Value {
	if args[0].kind != KindString {
		return toWhole(math.Trunc)(f, at, args)
	}
	f.spend(at, args[0].size())
	i, ok := parseInteger(strings.TrimSpace(args[0].box.text), 10)
	if !ok {
		return f.fail(at, "%s is no integer", quoteShort(args[0].box.text))
	}
	return i
}

func toFloat(f *Frame, at *node, args []Value) Value {
	if args[0].kind != KindString {
		return Float(f.number(at, args[0]))
	}
	f.spend(at, args[0].size())
	x, err := strconv.ParseFloat(strings.TrimSpace(args[0].box.text), 64)
	if err != nil {
		return f.fail(at, "%s is no number", quoteShort(args[0].box.text))
	}
	return Float(x)
}

func toString(f *Frame, at *node, args []Value) Value {
	text := args[0].String()
	f.allocate(at, len(text))
	return String(text)
}

func absolute(f *Frame, at *node, args []Value) Value {
	switch {
	case !args[0].integral():
		return Float(math.Abs(f.number(at, args[0])))
	case order(args[0], Int(0)) == less:
		return f.unary(at, opNegate, args[0])
	}
	return f.unary(at, opPlus, args[0])
}

func power(f *Frame, at *node, args []Value) Value {
	return f.arithmetic(at, opPower, args[0], args[1])
}

// round takes the exact value to the nearest decimal, and a tie to the even one.
func round(f *Frame, at *node, args []Value) Value {
	if len(args) == 1 {
		return toWhole(math.RoundToEven)(f, at, args)
	}
	digits := min(max(f.integer(at, args[1]), -maxBits/3), maxBits/3)
	exact := new(big.Rat)
	if args[0].integral() {
		exact.SetInt(args[0].big())
	} else if exact.SetFloat64(f.number(at, args[0])) == nil {
		return args[0]
	}
	f.spend(at, 100+int(max(digits, -digits))+args[0].size())
	unit, _ := new(big.Rat).SetString("1e" + strconv.FormatInt(-digits, 10))
	exact.Quo(exact, unit).Add(exact, big.NewRat(1, 2))
	units := new(big.Int).Div(exact.Num(), exact.Denom())
	if exact.IsInt() {
		units.SetBit(units, 0, 0)
	}
	exact.SetInt(units).Mul(exact, unit)
	if args[0].integral() {
		return fromBig(exact.Num())
	}
	x, _ := exact.Float64()
	return f.finite(at, math.Copysign(x, args[0].float()))
}

func greatestDivisor(f *Frame, at *node, args []Value) Value {
	divisor := Int(0)
	for _, next := range args {
		if !next.integral() {
			return f.fail(at, "expected an integer, not %s", next.kind)
		}
		for next.Truth() && f.spend(at, 1) {
			divisor, next = next, f.arithmetic(at, opModulo, divisor, next)
		}
	}
	return absolute(f, at, []Value{divisor})
}

func squareRoot(f *Frame, at *node, args []Value) Value {
	x := f.number(at, args[0])
	if x < 0 {
		return f.fail(at, "sqrt of a negative number")
	}
	return Float(math.Sqrt(x))
}

func logarithm(log func(float64) float64) function {
	return func(f *Frame, at *node, args []Value) Value {
		of := func(arg Value) Value {
			x := f.number(at, arg)
			if x <= 0 {
				return f.fail(at, "%s of a number that is not positive", at.name)
			}
			return Float(log(x))
		}
		if len(args) == 1 {
			return of(args[0])
		}
		return f.arithmetic(at, opDivide, of(args[0]), of(args[1]))
	}
}

// log10 is exact at powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	log := math.Log10(x)
	if whole := math.Round(log); finite(x) && math.Pow10(int(whole)) == x {
		return whole
	}
	return log
}
