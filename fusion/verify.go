package fusion

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/tunerd/tunerd/fusion/eval"
	"github.com/tunerd/tunerd/fusion/graph"
)

// verify checks the chosen plan as a whole, on other data. The graph is evaluated as it
// was written, in float64 throughout. Each kernel then gets that evaluation's tensors as
// its inputs, and must give that evaluation's tensors.
func (t *tuning) verify(ctx context.Context, chosen []launch) error {
	positive := slices.ContainsFunc(t.Graph.Ops, func(op *graph.Op) bool {
		return slices.Contains([]graph.Kind{graph.Log, graph.Sqrt, graph.Rsqrt, graph.Pow}, op.Kind)
	})
	inputs := data{t.Graph, t.DataSeed + 1, positive}
	truth := eval.New(t.reference(chosen), inputs.draw)
	var loose []string
	for _, l := range chosen {
		e := t.examFrom(ctx, truth, l.Group)
		if e.loose() > allLoose {
			loose = append(loose, l.name)
		}
		if err := t.examine(ctx, l, e); err != nil {
			return err
		}
	}
	if loose != nil {
		t.result.Notes = append(t.result.Notes, fmt.Sprintf("On random inputs the graph overflows, gives NaN or loses its precision "+
			"in %d of its %d kernels, first in %s. Those were checked only on data of their own.", len(loose), len(chosen), loose[0]))
	}
	return nil
}

// examFrom takes a group's inputs and right outputs from the graph's evaluation.
func (t *tuning) examFrom(ctx context.Context, truth *eval.Evaluation, group *graph.Group) *exam {
	exact, rounded := map[*graph.Tensor][]float64{}, false
	e := newExam(ctx, group, func(tensor *graph.Tensor) []float64 {
		values := truth.Take(ctx, tensor).Data
		if exact[tensor] = values; !slices.Contains(t.Graph.Inputs, tensor) {
			values, rounded = slices.Clone(values), true
			tensor.Type.Round(values)
		}
		return values
	})
	// Only the group's own two results may widen the check. Its distance from the
	// graph's would also excuse a group that computes something else.
	unrounded := eval.New(&group.Graph, func(tensor *graph.Tensor) []float64 { return exact[tensor] })
	for i, tensor := range group.Outputs {
		if rounded {
			allowRounding(e.outputs[i], unrounded.Take(ctx, tensor).Data)
		}
		e.outputs[i].Data = truth.Take(ctx, tensor).Data
	}
	return e
}

// allowRounding widens a kernel's errors by what the rounding of its inputs does to its result.
func allowRounding(own eval.Value, unrounded []float64) {
	for i, x := range own.Data {
		if gap := math.Abs(x - unrounded[i]); gap >= 0 {
			own.Error[i] += float32(gap)
		} else if math.IsNaN(x) != math.IsNaN(unrounded[i]) {
			own.Error[i] = float32(math.Inf(1))
		}
	}
}

// reference is the graph as it was written, with an output for each argument of each
// kernel. A tensor inside a compound operator comes from that operator's primitives.
func (t *tuning) reference(chosen []launch) *graph.Graph {
	producer := map[*graph.Tensor]*graph.Op{}
	var arguments []*graph.Tensor
	for _, l := range chosen {
		arguments = append(append(arguments, l.Inputs...), l.Outputs...)
		for _, op := range l.Ops {
			producer[op.Out] = op
		}
	}
	for _, op := range t.Graph.Ops {
		producer[op.Out] = op
	}
	var ops []*graph.Op
	var add func(*graph.Tensor)
	add = func(tensor *graph.Tensor) {
		if op := producer[tensor]; op != nil {
			delete(producer, tensor)
			for _, operand := range op.Tensors() {
				add(operand)
			}
			ops = append(ops, op)
		}
	}
	for _, tensor := range arguments {
		add(tensor)
	}
	return graph.Computing(ops, arguments)
}

func (t *tuning) examine(ctx context.Context, l launch, e *exam) error {
	k, err := t.lay(ctx, l.candidate, e)
	if err != nil {
		return err
	}
	defer os.RemoveAll(k.Dir)
	job, err := t.Tuner.Prepare(ctx, k)
	if err != nil {
		return err
	}
	measured, err := t.run(ctx, l.candidate, job, 0, 1)
	if measured.Failure != nil {
		return fmt.Errorf("the plan is wrong: on the graph's own data, its kernel %s (%s, with %s) fails: %w", l.name, l.Job, l.Config, measured.Failure)
	}
	return err
}
