package eval

import (
	"math"

	"github.com/tunerd/tunerd/fusion/graph"
)

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func unary(f func(float64) float64) func(x, _, _ float64) float64 {
	return func(x, _, _ float64) float64 { return f(x) }
}

var functions = map[graph.Kind]func(x, y, z float64) float64{
	graph.Add:     func(x, y, _ float64) float64 { return x + y },
	graph.Sub:     func(x, y, _ float64) float64 { return x - y },
	graph.Mul:     func(x, y, _ float64) float64 { return x * y },
	graph.Div:     func(x, y, _ float64) float64 { return x / y },
	graph.Pow:     func(x, y, _ float64) float64 { return math.Pow(x, y) },
	graph.Maximum: func(x, y, _ float64) float64 { return max(x, y) },
	graph.Minimum: func(x, y, _ float64) float64 { return min(x, y) },

	graph.Less:         func(x, y, _ float64) float64 { return truth(x < y) },
	graph.LessEqual:    func(x, y, _ float64) float64 { return truth(x <= y) },
	graph.Greater:      func(x, y, _ float64) float64 { return truth(x > y) },
	graph.GreaterEqual: func(x, y, _ float64) float64 { return truth(x >= y) },
	graph.Equal:        func(x, y, _ float64) float64 { return truth(x == y) },
	graph.NotEqual:     func(x, y, _ float64) float64 { return truth(x != y) },
	graph.Where: func(x, y, z float64) float64 {
		if x != 0 {
			return y
		}
		return z
	},

	graph.Cast:       func(x, _, _ float64) float64 { return x },
	graph.CausalMask: func(x, _, _ float64) float64 { return x }, // and then mask
	graph.Neg:        func(x, _, _ float64) float64 { return -x },
	graph.Abs:        unary(math.Abs),
	graph.Exp:        unary(math.Exp),
	graph.Log:        unary(math.Log),
	graph.Sqrt:       unary(math.Sqrt),
	graph.Rsqrt:      func(x, _, _ float64) float64 { return 1 / math.Sqrt(x) },
	graph.Sin:        unary(math.Sin),
	graph.Cos:        unary(math.Cos),
	graph.Tanh:       unary(math.Tanh),
	graph.Erf:        unary(math.Erf),
	graph.Relu:       func(x, _, _ float64) float64 { return max(x, 0) },
	graph.Sigmoid:    unary(sigmoid),
	graph.Silu:       func(x, _, _ float64) float64 { return x * sigmoid(x) },
	graph.Gelu:       func(x, _, _ float64) float64 { return x / 2 * (1 + math.Erf(x/math.Sqrt2)) },
	graph.GeluTanh: func(x, _, _ float64) float64 {
		return x / 2 * (1 + math.Tanh(math.Sqrt2/math.SqrtPi*(x+0.044715*x*x*x)))
	},
}

func (s *step) elementwise() {
	function, spread := functions[s.Kind], spreads[s.Kind]
	if (s.Kind == graph.Equal || s.Kind == graph.NotEqual) && s.Args[0] == s.Args[1] {
		spread = func(*element, float64) float64 { return 0 } // x != x only asks for NaN.
	}
	shape := s.Out.Shape
	width := shape.Last()
	s.share(len(s.out.Data), 1, func(from, to int) {
		var e element
		var at, stride [3]int
		for i := from; i < to; {
			row, column := i/width, i%width
			for n, arg := range s.args {
				at[n], stride[n] = arg.row(row, shape)
				at[n] += column * stride[n]
			}
			for end := min(to, (row+1)*width); i < end; i, column = i+1, column+1 {
				for n := range s.args {
					arg := &s.args[n]
					if e.x[n] = arg.Data[at[n]]; arg.Error != nil {
						e.dx[n] = float64(arg.Error[at[n]])
					}
					at[n] += stride[n]
				}
				if s.Kind == graph.CausalMask && column > row%shape[len(shape)-2] {
					s.out.Data[i] = math.Inf(-1)
					continue
				}
				e.result = function(e.x[0], e.x[1], e.x[2])
				if s.out.Data[i] = e.result; s.out.Error != nil {
					s.out.Error[i] = s.settle(&e, spread(&e, s.unit))
				}
			}
		}
	})
}
