package eval

import (
	"math"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/fusion/graph"
)

// Errors are carried forward to first order. They are small but where a right kernel
// can differ from float64 by much: a comparison at its threshold, a sum that cancels
// and then divides, a value beyond the range of float32.

var unbounded = math.Inf(1)

func (s *step) setPrecision() {
	s.unit, s.least, s.most = 0x1p-22, 0x1p-126, math.MaxFloat32
	if s.Compute() == kernel.Float64 {
		// An error is kept as a float32, so it cannot be smaller than those.
		s.unit, s.least, s.most = 0x1p-50, 0x1p-149, math.MaxFloat64
	}
}

// number returns a literal, which a kernel holds in its own precision.
func (s *step) number(x float64) operand {
	o := operand{Value{Data: []float64{x}}, graph.Shape{1}}
	if rounded := float64(float32(x)); s.Compute() == kernel.Float32 && rounded != x {
		o.Error = []float32{float32(math.Abs(x - rounded))}
	}
	return o
}

// An element is one use of a function: its operands, their errors and its result.
type element struct {
	x, dx  [3]float64
	result float64
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// settle gives the error that the formulas do not: at the ends of the range and beyond.
func (s *step) settle(e *element, spread float64) float32 {
	size, carried := math.Abs(e.result), e.dx[0]+e.dx[1]+e.dx[2]
	switch {
	case size <= s.most && spread >= 0 && finite(carried):
		if spread > 0 {
			spread += s.least
		}
		return float32(spread)
	case finite(carried) && !(finite(e.x[0]) && finite(e.x[1]) && finite(e.x[2])), carried == 0 && !finite(size):
		return 0
	}
	return float32(unbounded)
}

// sloped is for a function that is no steeper than slope. Its error may be a share
// of floor, and not only of its result, where it is computed as a difference.
func sloped(slope float64, floor func(x float64) float64) func(*element, float64) float64 {
	return func(e *element, unit float64) float64 {
		return slope*e.dx[0] + unit*(math.Abs(e.result)+floor(e.x[0]))
	}
}

func none(float64) float64 { return 0 }
func one(float64) float64  { return 1 }

func kept(e *element, _ float64) float64 { return e.dx[0] }

func summed(e *element, unit float64) float64 { return e.dx[0] + e.dx[1] + unit*math.Abs(e.result) }

// undecided reports whether errors can change how the first two operands compare.
func (e *element) undecided() bool {
	return e.dx[0]+e.dx[1] > 0 && math.Abs(e.x[0]-e.x[1]) <= e.dx[0]+e.dx[1]
}

func compared(e *element, _ float64) float64 { return truth(e.undecided()) }

func chosen(e *element, _ float64) float64 {
	switch {
	case e.undecided():
		return max(e.dx[0], e.dx[1])
	case e.result == e.x[0]:
		return e.dx[0]
	}
	return e.dx[1]
}

// relative is an operand's error as a share of the least size that it can have.
func (e *element) relative(n int) float64 {
	if e.dx[n] == 0 {
		return 0
	}
	return e.dx[n] / max(0, math.Abs(e.x[n])-e.dx[n])
}

func rooted(e *element, unit float64) float64 { return math.Abs(e.result) * (e.relative(0)/2 + unit) }

// grown is an upper bound of exp(x) - 1 that is quick for small x.
func grown(x float64) float64 {
	if x < 1 {
		return x * (1 + x)
	}
	return math.Exp(x)
}

// spreads gives the error of each function's result.
var spreads = map[graph.Kind]func(e *element, unit float64) float64{
	graph.Add: summed, graph.Sub: summed,
	graph.Mul: func(e *element, unit float64) float64 {
		return math.Abs(e.x[0])*e.dx[1] + (math.Abs(e.x[1])+e.dx[1])*e.dx[0] + unit*math.Abs(e.result)
	},
	graph.Div: func(e *element, unit float64) float64 {
		if e.dx[1] > 0 && e.dx[1] >= math.Abs(e.x[1]) {
			return unbounded
		}
		return e.dx[0]/(math.Abs(e.x[1])-e.dx[1]) + math.Abs(e.result)*(e.relative(1)+unit)
	},
	graph.Pow: func(e *element, unit float64) float64 {
		if e.x[0] == 0 {
			return math.Pow(e.dx[0], e.x[1]) * truth(e.dx[0] > 0)
		}
		logarithm := math.Abs(math.Log(math.Abs(e.x[0])))
		return math.Abs(e.result) * grown(math.Abs(e.x[1])*(e.relative(0)+unit*logarithm)+logarithm*e.dx[1]+unit)
	},
	graph.Maximum: chosen, graph.Minimum: chosen, graph.Relu: chosen,
	graph.Less: compared, graph.LessEqual: compared, graph.Greater: compared,
	graph.GreaterEqual: compared, graph.Equal: compared, graph.NotEqual: compared,
	graph.Where: func(e *element, _ float64) float64 {
		switch {
		case e.dx[0] > 0 && e.dx[0] >= math.Abs(e.x[0]):
			if gap := math.Abs(e.x[1] - e.x[2]); finite(gap) {
				return gap + max(e.dx[1], e.dx[2])
			}
			e.dx[0] = unbounded
			return unbounded
		case e.x[0] != 0:
			e.dx[2] = 0
			return e.dx[1]
		}
		e.dx[1] = 0
		return e.dx[2]
	},
	graph.Cast: func(e *element, _ float64) float64 {
		return e.dx[0] + 0x1p-24*math.Abs(e.result)*truth(float64(float32(e.result)) != e.result)
	},
	graph.CausalMask: kept, graph.Neg: kept, graph.Abs: kept,
	graph.Exp: func(e *element, unit float64) float64 {
		return e.result * grown(e.dx[0]+unit*(1+math.Abs(e.x[0])))
	},
	graph.Log:  func(e *element, unit float64) float64 { return e.relative(0) + unit*(1+math.Abs(e.result)) },
	graph.Sqrt: rooted, graph.Rsqrt: rooted,
	graph.Sin: sloped(1, math.Abs), graph.Cos: sloped(1, math.Abs), graph.Tanh: sloped(1, one), graph.Erf: sloped(1.13, one),
	graph.Sigmoid: sloped(0.25, none), graph.Silu: sloped(1.1, none),
	graph.Gelu: sloped(1.13, math.Abs), graph.GeluTanh: sloped(1.13, math.Abs),
}

// accumulated is the error of a sum of n terms whose sizes add up to mass. Roundings
// add up like a random walk, over partial sums that are like one too, or like the result.
func (s *step) accumulated(n int, mass, result float64) float64 {
	return s.unit * (mass + math.Sqrt(float64(n))*math.Abs(result))
}

// bounded stores the error of a result that has many operands.
func (s *step) bounded(i int, spread float64) {
	if size := math.Abs(s.out.Data[i]); !(spread >= 0) || size > s.most || spread > s.unit*s.most {
		spread = unbounded
	}
	s.out.Error[i] = float32(spread)
}
