// Package eval computes graphs in float64, straight from each operator's definition.
// It is the reference for generated kernels, and shares no logic with their generator.
package eval

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/tunerd/tunerd/fusion/graph"
)

// A Value holds a tensor's elements in row-major order.
type Value struct {
	Data []float64
	// Error estimates how far rounding can move each element in a kernel that computes
	// from the same inputs. It is nil for an input, and where it was not asked for.
	Error []float32
}

// An Evaluation computes a graph one operator at a time, and keeps a tensor only
// while it is needed.
type Evaluation struct {
	// Errors asks for each [Value.Error]. The graph must then have no compound operator.
	Errors bool

	ops    []*graph.Op
	input  func(*graph.Tensor) []float64
	given  map[*graph.Tensor]bool
	values map[*graph.Tensor]Value
	// wanted counts the operators that have yet to read a tensor, and the takes to come.
	wanted map[*graph.Tensor]int
}

// New starts on a graph, whose inputs it asks for as it needs them, and never changes.
// A tensor can be taken as often as the graph's outputs list it.
func New(g *graph.Graph, input func(*graph.Tensor) []float64) *Evaluation {
	e := &Evaluation{
		ops: g.Ops, input: input,
		given: map[*graph.Tensor]bool{}, values: map[*graph.Tensor]Value{}, wanted: map[*graph.Tensor]int{},
	}
	for _, t := range g.Inputs {
		e.given[t] = true
	}
	for _, t := range g.Outputs {
		e.wanted[t]++
	}
	for _, op := range g.Ops {
		for _, t := range op.Tensors() {
			e.wanted[t]++
		}
	}
	return e
}

// Take computes as far as an output, and returns it. The caller must not change it.
// Once the context has ended, the values mean nothing.
func (e *Evaluation) Take(ctx context.Context, t *graph.Tensor) Value {
	for e.values[t].Data == nil {
		if e.given[t] {
			e.values[t] = Value{Data: e.input(t)}
			break
		}
		op := e.ops[0]
		e.ops = e.ops[1:]
		e.values[op.Out] = e.compute(ctx, op)
	}
	value := e.values[t]
	if e.wanted[t]--; e.wanted[t] == 0 {
		delete(e.values, t)
	}
	return value
}

// A step is one operator at work.
type step struct {
	*graph.Op
	args []operand
	out  Value
	// unit is what one operation may add to an error, as a share of its result: a few
	// units in the last place, as the math libraries of devices allow themselves.
	unit float64
	// least and most are the sizes beyond which the kernel's type underflows or overflows.
	least, most float64
	done        <-chan struct{}
}

type operand struct {
	Value
	shape graph.Shape
}

func (e *Evaluation) compute(ctx context.Context, op *graph.Op) Value {
	s := &step{Op: op, done: ctx.Done(), out: Value{Data: make([]float64, op.Out.Shape.Size())}}
	if e.Errors {
		s.out.Error = make([]float32, len(s.out.Data))
		s.setPrecision()
	}
	for _, arg := range op.Args {
		if arg.Tensor != nil {
			s.args = append(s.args, operand{e.Take(ctx, arg.Tensor), arg.Tensor.Shape})
		} else {
			s.args = append(s.args, s.number(arg.Number))
		}
	}
	switch {
	case op.Kind.Reduction():
		s.reduce()
	case op.Kind.Compound():
		s.normalize()
	case op.Kind == graph.Matmul:
		s.matmul()
	case op.Kind == graph.Conv2D:
		s.convolve()
	case op.Kind == graph.Attention:
		s.attend()
	default:
		s.elementwise()
	}
	return s.out
}

// pieceCost is how many operations are worth handing to a core at once.
const pieceCost = 1 << 16

// share spreads n items of the given cost over the cores, and stops early if the context ends.
func (s *step) share(n, cost int, work func(from, to int)) {
	piece := max(1, pieceCost/cost)
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), (n+piece-1)/piece) {
		workers.Go(func() {
			for {
				from := int(next.Add(int64(piece))) - piece
				select {
				case <-s.done:
					return
				default:
				}
				if from >= n {
					return
				}
				work(from, min(n, from+piece))
			}
		})
	}
	workers.Wait()
}

// row returns where a row of the result starts in the operand, and how far apart its
// elements are there.
func (o operand) row(index int, of graph.Shape) (start, stride int) {
	size := o.shape.Last()
	for back := 2; back <= len(o.shape); back++ {
		outer, own := of[len(of)-back], o.shape[len(o.shape)-back]
		start += index % outer % own * size
		index, size = index/outer, size*own
	}
	return start, min(1, o.shape.Last()-1)
}
