package codegen

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/fusion/graph"
)

// formulas holds the element-wise operators, over vectors in any dialect.
var formulas = map[graph.Kind]string{
	graph.Add: "%s + %s", graph.Sub: "%s - %s", graph.Mul: "%s * %s", graph.Div: "%s / %s", graph.Pow: "vpow(%s, %s)",
	graph.Maximum: "maximum(%s, %s)", graph.Minimum: "minimum(%s, %s)",

	graph.Less: comparison("<"), graph.LessEqual: comparison("<="), graph.Equal: comparison("=="),
	graph.Greater: comparison(">"), graph.GreaterEqual: comparison(">="), graph.NotEqual: comparison("!="),
	graph.Where: "choose(%s != splat(0), %s, %s)",

	graph.Cast: "%s", graph.Neg: "-%s", graph.Abs: "vabs(%s)", graph.Exp: "vexp(%s)", graph.Log: "vlog(%s)",
	graph.Sqrt: "vsqrt(%s)", graph.Rsqrt: "vrsqrt(%s)", graph.Sin: "vsin(%s)", graph.Cos: "vcos(%s)",
	graph.Tanh: "vtanh(%s)", graph.Erf: "verf(%s)",

	graph.Relu: "relu(%s)", graph.Sigmoid: "sigmoid(%s)", graph.Silu: "silu(%s)", graph.Gelu: "gelu(%s)", graph.GeluTanh: "gelu_tanh(%s)",
}

func comparison(operator string) string { return "choose(%s " + operator + " %s, splat(1), splat(0))" }

// simplePowers holds the exponents that need no call of pow.
var simplePowers = map[float64]string{1: "%s", 2: "%[1]s * %[1]s", 3: "%[1]s * %[1]s * %[1]s", -1: "splat(1) / %s"}

// formula is the expression for an operator's result. A causal mask reads the
// variables row and column, which the loop must have unless rows are one element long.
func (g *generator) formula(op *graph.Op) string {
	args := make([]any, len(op.Args))
	for i, arg := range op.Args {
		if args[i] = g.values[arg.Tensor]; arg.Tensor == nil {
			args[i] = "splat(" + g.number(arg.Number) + ")"
		}
	}
	switch shape := op.Out.Shape; {
	case op.Kind.Reduction(), op.Kind == graph.CausalMask && shape.Last() == 1:
		// A reduction comes here only when its rows are one element long.
		return args[0].(string)
	case op.Kind == graph.CausalMask:
		return fmt.Sprintf("first_lanes(%s, lanes(column, row %% %d + 1), -INF)", args[0], shape[len(shape)-2])
	case op.Kind == graph.Pow && op.Args[1].Tensor == nil && simplePowers[op.Args[1].Number] != "":
		return fmt.Sprintf(simplePowers[op.Args[1].Number], args[0])
	case op.Kind == graph.Div && g.isSoftmaxTotal(op.Args[1].Tensor):
		return fmt.Sprintf("%s * (splat(1) / %s)", args...)
	}
	return fmt.Sprintf(formulas[op.Kind], args...)
}

// isSoftmaxTotal reports whether t is sum(exp(x - max(x))). That is at least 1, so its
// reciprocal cannot overflow, and one division serves a whole row.
func (g *generator) isSoftmaxTotal(t *graph.Tensor) bool {
	var op *graph.Op
	for _, kind := range []graph.Kind{graph.Sum, graph.Exp, graph.Sub} {
		if op = g.maker(t); op == nil || op.Kind != kind {
			return false
		}
		t = op.Args[0].Tensor
	}
	peak := g.maker(op.Args[1].Tensor)
	return peak != nil && peak.Kind == graph.Max && peak.Args[0].Tensor == t
}

// maker is the group's operator whose result is t, or nil.
func (g *generator) maker(t *graph.Tensor) *graph.Op {
	for _, op := range g.group.Ops {
		if op.Out == t {
			return op
		}
	}
	return nil
}

// number is a literal of the type that the kernel computes in.
func (t target) number(x float64) string {
	bits, suffix := 64, ""
	if t.real == kernel.Float32 {
		x, bits, suffix = float64(float32(x)), 32, "f"
	}
	switch {
	case math.IsNaN(x):
		return "INF - INF"
	case math.IsInf(x, 0):
		return choice(x < 0, "-INF", "INF")
	}
	text := strconv.FormatFloat(x, 'g', -1, bits)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text + suffix
}

// statements computes each tensor once, and after what it depends on.
type statements struct {
	*generator
	lines []string
	known map[*graph.Tensor]bool
	// fetch gives the expression for an input, and for any result that is already at hand.
	fetch func(*graph.Tensor) (string, bool)
}

func (s *statements) add(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

func (s *statements) compute(t *graph.Tensor) {
	if s.known[t] {
		return
	}
	s.known[t] = true
	value, found := s.fetch(t)
	if !found {
		op := s.maker(t)
		for _, operand := range op.Tensors() {
			s.compute(operand)
		}
		value = s.formula(op)
	}
	s.add("const vec %s = %s;", s.values[t], value)
}

// store is the statement that writes n lanes of an output.
func (g *generator) store(t *graph.Tensor, at, n, aligned string) string {
	return fmt.Sprintf("store_%s(%s + %s, %s, %s, %s);", storages[t.Type].Name, g.arrays[t], at, g.values[t], n, aligned)
}
