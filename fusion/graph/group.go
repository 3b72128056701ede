package graph

import "slices"

// Pattern names a way in which operators were fused.
type Pattern string

// The six patterns, and that of an operator on its own.
const (
	PatternChain      Pattern = "elementwise_chain"
	PatternProducer   Pattern = "producer_consumer"
	PatternSiblings   Pattern = "siblings"
	PatternReductions Pattern = "multi_reduction"
	PatternEpilogue   Pattern = "product_epilogue"
	PatternAttention  Pattern = "attention"
	PatternNone       Pattern = "unfused"
)

// Form is the loop that a group needs.
type Form int

// The forms of a group.
const (
	// FormMap has only element-wise operators. Each result broadcasts to the
	// domain, and each output has the domain's shape.
	FormMap Form = iota
	// FormRows also has reductions, each of a tensor of the domain's shape, whose
	// results later operators may read. Each result broadcasts to the domain, and
	// each output has the domain's shape or its [Shape.Reduced].
	FormRows
	// FormProduct starts with a Matmul or Conv2D of two inputs. Any other operators
	// are element-wise, and their results have its shape, which is the domain.
	FormProduct
	// FormAttention is one Attention and nothing else.
	FormAttention
)

// A Group is the part of a graph that one kernel computes. The kernel's
// arguments are the inputs and then the outputs. An output may also be read by
// the group's own operators, and a result that is no output is never stored.
type Group struct {
	Graph
	// Domain is the shape that the kernel loops over.
	Domain  Shape
	Pattern Pattern
}

// Form is the loop that the group needs.
func (g *Group) Form() Form {
	switch first := g.Ops[0].Kind; {
	case first == Attention:
		return FormAttention
	case first.Product():
		return FormProduct
	case slices.ContainsFunc(g.Ops, func(op *Op) bool { return op.Kind.Reduction() }):
		return FormRows
	}
	return FormMap
}
