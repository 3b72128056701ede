package graph

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
)

// Computing returns the graph of the operators that the outputs need. Its inputs
// are in the order of their first use, which no change of names can alter.
func Computing(ops []*Op, outputs []*Tensor) *Graph {
	g := &Graph{Outputs: outputs}
	needed := map[*Tensor]bool{}
	for _, t := range outputs {
		needed[t] = true
	}
	for _, op := range slices.Backward(ops) {
		if needed[op.Out] {
			g.Ops = append(g.Ops, op)
			for _, t := range op.Tensors() {
				needed[t] = true
			}
		}
	}
	slices.Reverse(g.Ops)
	// What is needed before any operator has computed it is an input.
	for _, op := range g.Ops {
		for _, t := range op.Tensors() {
			if needed[t] {
				g.Inputs, needed[t] = append(g.Inputs, t), false
			}
		}
		needed[op.Out] = false
	}
	return g
}

// Signature is equal for graphs that differ only in their names.
func (g *Graph) Signature() string {
	var text strings.Builder
	index := map[*Tensor]int{}
	declare := func(t *Tensor) {
		index[t] = len(index)
		fmt.Fprintf(&text, "t%d %s%s", index[t], t.Type, t.Shape)
	}
	for _, t := range g.Inputs {
		declare(t)
		text.WriteString("\n")
	}
	for _, op := range g.Ops {
		declare(op.Out)
		fmt.Fprint(&text, " = ", op.Kind)
		for _, arg := range op.Args {
			if arg.Tensor != nil {
				fmt.Fprint(&text, " t", index[arg.Tensor])
			} else {
				fmt.Fprint(&text, " ", arg.Number)
			}
		}
		if op.Attributes != (Attributes{}) {
			fmt.Fprintf(&text, " %+v", op.Attributes)
		}
		text.WriteString("\n")
	}
	text.WriteString("return")
	for _, t := range g.Outputs {
		fmt.Fprint(&text, " t", index[t])
	}
	return text.String()
}

// Primitives returns the operators that compute a compound one or an Attention, the
// last of which has its result. Any other operator is its own only primitive.
func (o *Op) Primitives() []*Op {
	if !o.Kind.Compound() && o.Kind != Attention {
		return []*Op{o}
	}
	l := &lowering{of: o}
	x := o.Args[0]
	switch o.Kind {
	case Softmax:
		l.softmax(x)
	case LayerNorm:
		l.normalize(l.step(Sub, x, l.step(Mean, x)))
	case RMSNorm:
		l.normalize(x)
	default:
		scores := l.step(Mul, l.typed(&Op{Kind: Matmul, Args: o.Args[:2], Attributes: Attributes{TransposeB: true}}, o.Out.Type), Operand{Number: o.Scale})
		if o.Causal {
			scores = l.step(CausalMask, scores)
		}
		weights := l.softmax(scores)
		weights.Tensor.Type = o.Out.Type
		l.step(Matmul, weights, o.Args[2])
	}
	l.ops[len(l.ops)-1].Out = o.Out
	return l.ops
}

type lowering struct {
	of  *Op
	ops []*Op
}

// step keeps its result in the type of the computation, so that an operator is as
// exact in several kernels as in one.
func (l *lowering) step(kind Kind, args ...Operand) Operand {
	return l.typed(&Op{Kind: kind, Args: args}, l.of.Compute())
}

func (l *lowering) typed(op *Op, of kernel.Type) Operand {
	shape, _ := op.resultShape() // The whole operator's shapes fit.
	op.Out = &Tensor{Name: fmt.Sprintf("%s.%s%d", l.of.Out.Name, op.Kind, len(l.ops)+1), Type: of, Shape: shape}
	l.ops = append(l.ops, op)
	return Operand{Tensor: op.Out}
}

// softmax takes the greatest off first, so that no exponential overflows.
func (l *lowering) softmax(x Operand) Operand {
	powers := l.step(Exp, l.step(Sub, x, l.step(Max, x)))
	return l.step(Div, powers, l.step(Sum, powers))
}

func (l *lowering) normalize(x Operand) {
	spread := l.step(Add, l.step(Mean, l.step(Mul, x, x)), Operand{Number: l.of.Epsilon})
	y := l.step(Mul, x, l.step(Rsqrt, spread))
	for i, arg := range l.of.Args[1:] {
		y = l.step([]Kind{Mul, Add}[i], y, arg)
	}
}

// WithAttention returns the graph with an Attention for each one that is written out
// as matmul(softmax(matmul(q, k, transpose_b=True) * scale), v), if nothing else reads its scores.
func (g *Graph) WithAttention() *Graph {
	producer, readers := map[*Tensor]*Op{}, map[*Tensor]int{}
	for _, t := range g.Outputs {
		readers[t]++
	}
	for _, op := range g.Ops {
		producer[op.Out] = op
		for _, t := range op.Tensors() {
			readers[t]++
		}
	}
	source := func(of Operand, kinds ...Kind) *Op {
		if op := producer[of.Tensor]; op != nil && readers[op.Out] == 1 && slices.Contains(kinds, op.Kind) {
			return op
		}
		return nil
	}
	ops := slices.Clone(g.Ops)
	for i, op := range ops {
		if op.Kind != Matmul || op.TransposeB || source(op.Args[0], Softmax) == nil {
			continue
		}
		scores, scale := source(op.Args[0], Softmax).Args[0], 1.0
		if scaling := source(scores, Mul, Div); scaling != nil {
			scores, scale = scaling.scaled()
		}
		if first := source(scores, Matmul); first != nil && first.TransposeB && !math.IsInf(scale, 0) {
			whole := &Op{Kind: Attention, Args: []Operand{first.Args[0], first.Args[1], op.Args[1]}, Out: op.Out, Attributes: Attributes{Scale: scale}}
			if _, err := whole.resultShape(); err == nil {
				ops[i] = whole
			}
		}
	}
	return Computing(ops, g.Outputs)
}

// scaled returns the tensor that a Mul or Div scales by a number, if it does, and the factor.
func (o *Op) scaled() (Operand, float64) {
	switch a, b := o.Args[0], o.Args[1]; {
	case b.Tensor == nil && o.Kind == Div:
		return a, 1 / b.Number
	case b.Tensor == nil:
		return a, b.Number
	case a.Tensor == nil && o.Kind == Mul:
		return b, a.Number
	}
	return Operand{}, 0
}
