package planner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tunerd/tunerd/fusion/graph"
)

// group describes some operators as one kernel, whether or not they can be one.
func (p *partition) group(members []int) *graph.Group {
	g := &graph.Group{}
	inside := func(op int) bool {
		_, found := slices.BinarySearch(members, op)
		return found
	}
	sinks := 0
	for _, member := range members {
		op, readers := p.ops[member], p.readers[p.ops[member].Out]
		g.Ops = append(g.Ops, op)
		if p.stored[op.Out] || slices.ContainsFunc(readers, func(reader int) bool { return !inside(reader) }) {
			g.Outputs = append(g.Outputs, op.Out)
		}
		if !slices.ContainsFunc(readers, inside) {
			sinks++
		}
	}
	// A product reads only inputs, so it can go first.
	if i := slices.IndexFunc(g.Ops, func(op *graph.Op) bool { return op.Kind.Product() }); i > 0 {
		product := g.Ops[i]
		g.Ops = slices.Insert(slices.Delete(g.Ops, i, i+1), 0, product)
	}
	for _, op := range g.Ops {
		for _, t := range op.Tensors() {
			if from, computed := p.producer[t]; (!computed || !inside(from)) && !slices.Contains(g.Inputs, t) {
				g.Inputs = append(g.Inputs, t)
			}
		}
	}
	g.Domain = domainOf(g.Ops)
	g.Pattern = patternOf(g, sinks)
	return g
}

func domainOf(ops []*graph.Op) graph.Shape {
	domain := ops[0].Out.Shape
	for _, op := range ops {
		switch {
		case op.Kind.Product():
			return op.Out.Shape
		case op.Kind.Reduction():
			return op.Args[0].Tensor.Shape
		case !within(op.Out.Shape, domain):
			domain = op.Out.Shape
		}
	}
	return domain
}

// within reports whether a shape broadcasts to the domain.
func within(shape, domain graph.Shape) bool {
	both, ok := graph.Broadcast(shape, domain)
	return ok && slices.Equal(both, domain)
}

func count(g *graph.Group, counts func(*graph.Op) bool) (n int) {
	for _, op := range g.Ops {
		if counts(op) {
			n++
		}
	}
	return n
}

// recomputed counts the operators whose results the loop computes many times over.
func recomputed(g *graph.Group) int {
	size, rows := g.Domain.Size(), g.Form() == graph.FormRows
	return count(g, func(op *graph.Op) bool {
		return op.Out.Shape.Size() < size && (!rows || op.Out.Shape.Last() > 1)
	})
}

// patternOf names a group, of whose results sinks are read by none of its own operators.
func patternOf(g *graph.Group, sinks int) graph.Pattern {
	switch reductions := count(g, func(op *graph.Op) bool { return op.Kind.Reduction() }); {
	case g.Form() == graph.FormAttention:
		return graph.PatternAttention
	case len(g.Ops) == 1:
		return graph.PatternNone
	case g.Form() == graph.FormProduct:
		return graph.PatternEpilogue
	case reductions > 1:
		return graph.PatternReductions
	case sinks > 1:
		return graph.PatternSiblings
	case reductions == 1 || recomputed(g) > 0:
		return graph.PatternProducer
	}
	return graph.PatternChain
}

// judge says why two groups cannot be the one kernel g, or else why that may not gain.
func (p *partition) judge(g, a, b *graph.Group) (doubt string, err error) {
	if err := check(g); err != nil {
		return "", err
	}
	tight, err := p.device(g)
	switch {
	case err != nil:
		return "", err
	case tight:
		return "it needs many registers", nil
	case recomputed(g) > recomputed(a)+recomputed(b):
		return "it computes a small result again wherever that is broadcast", nil
	case !slices.ContainsFunc(a.Outputs, func(t *graph.Tensor) bool { return slices.Contains(b.Inputs, t) }):
		return "siblings save only the reads that they share", nil
	}
	return "", nil
}

// check holds a group to its form.
func check(g *graph.Group) error {
	switch {
	case len(g.Ops) > MaxOperators:
		return fmt.Errorf("a kernel has at most %d operators", MaxOperators)
	case len(g.Inputs)+len(g.Outputs) > MaxArguments:
		return fmt.Errorf("a kernel has at most %d arguments", MaxArguments)
	case g.Ops[0].Kind.Product():
		return checkProduct(g)
	}
	rows := g.Form() == graph.FormRows
	for _, op := range g.Ops {
		shape := op.Out.Shape
		whole, perRow := slices.Equal(shape, g.Domain), rows && slices.Equal(shape, g.Domain.Reduced())
		switch {
		case op.Kind.Reduction() && !slices.Equal(op.Args[0].Tensor.Shape, g.Domain):
			return fmt.Errorf("it would reduce both %s and %s in one loop", g.Domain, op.Args[0].Tensor.Shape)
		case !within(shape, g.Domain) || op.Kind == graph.CausalMask && !whole:
			return fmt.Errorf("%s does not fit a loop over %s", op.Out, g.Domain)
		case !whole && !perRow && slices.Contains(g.Outputs, op.Out):
			return fmt.Errorf("%s must be stored, but the loop is over %s", op.Out, g.Domain)
		}
	}
	return nil
}

func checkProduct(g *graph.Group) error {
	product := g.Ops[0]
	computed := slices.IndexFunc(g.Ops, func(op *graph.Op) bool { return slices.Contains(product.Tensors(), op.Out) })
	for _, op := range g.Ops[1:] {
		switch {
		case product.Kind == graph.Attention || op.Kind == graph.Attention:
			return errors.New("an attention has a kernel to itself")
		case op.Kind.Product():
			return errors.New("a kernel holds one product")
		case computed >= 0:
			return fmt.Errorf("%s reads each element of %s many times, and would compute it as often", product.Kind, g.Ops[computed].Out.Name)
		case op.Kind.Reduction():
			return fmt.Errorf("%s needs whole rows, and %s computes tiles", op.Kind, product.Kind)
		case !slices.Equal(op.Out.Shape, g.Domain):
			return fmt.Errorf("%s does not have the shape of the product, %s", op.Out, g.Domain)
		}
	}
	return nil
}
