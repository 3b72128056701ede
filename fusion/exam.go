package fusion

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core/stats"
	"github.com/tunerd/tunerd/fusion/eval"
	"github.com/tunerd/tunerd/fusion/graph"
)

const (
	// An element is loose if it is NaN, or rounding can move it by looseError of its size.
	looseError = 0.1
	// With more than someLoose of its elements loose, a kernel gets other data. With
	// more than allLoose, its check counts for nothing.
	someLoose, allLoose = 0.1, 0.9
	// surveyed is how many elements tell the typical size of a tensor's.
	surveyed = 1 << 12
)

// An exam holds the inputs of one kernel and the outputs that are right for them.
type exam struct {
	group   *graph.Group
	inputs  [][]float64
	outputs []eval.Value
}

// newExam evaluates a group on the given inputs.
func newExam(ctx context.Context, group *graph.Group, input func(*graph.Tensor) []float64) *exam {
	e := &exam{group: group}
	for _, t := range group.Inputs {
		e.inputs = append(e.inputs, input(t))
	}
	evaluation := eval.New(&group.Graph, func(t *graph.Tensor) []float64 { return e.inputs[slices.Index(group.Inputs, t)] })
	evaluation.Errors = true
	for _, t := range group.Outputs {
		e.outputs = append(e.outputs, evaluation.Take(ctx, t))
	}
	return e
}

// drawExam gives a group random inputs of both signs, or positive ones if those tell more.
func drawExam(ctx context.Context, group *graph.Group, seed uint64) *exam {
	signed := newExam(ctx, group, data{Graph: &group.Graph, seed: seed}.draw)
	if loose := signed.loose(); loose > someLoose {
		if positive := newExam(ctx, group, data{&group.Graph, seed, true}.draw); positive.loose() < loose {
			return positive
		}
	}
	return signed
}

// survey visits up to a few thousand indexes, spread over n without falling in step with rows.
func survey(n int, visit func(i int)) {
	for i := range min(n, surveyed) {
		if n > surveyed {
			i = int(math.Mod(float64(i)*math.Phi, 1) * float64(n))
		}
		visit(i)
	}
}

// typical estimates the median size of the finite values that are not zero.
func typical(values []float64) float64 {
	var sizes []float64
	survey(len(values), func(i int) {
		if size := math.Abs(values[i]); size > 0 && size <= math.MaxFloat64 {
			sizes = append(sizes, size)
		}
	})
	if sizes == nil {
		return 0
	}
	return stats.Median(sizes)
}

// loose estimates the share of loose elements in the output that has most.
func (e *exam) loose() (share float64) {
	for _, out := range e.outputs {
		// Where all is zero, as in a layer norm of one element, errors are held against the inputs' size.
		size, loose := cmp.Or(typical(out.Data), 1), 0
		survey(len(out.Data), func(i int) {
			if spread := float64(out.Error[i]); math.IsInf(spread, 0) || !(spread <= looseError*(math.Abs(out.Data[i])+size)) {
				loose++
			}
		})
		share = max(share, float64(loose)/float64(min(len(out.Data), surveyed)))
	}
	return share
}

// greatest is the size above which a narrow type rounds to infinity.
var greatest = map[kernel.Type]float64{kernel.Float16: 65520, kernel.BFloat16: 0x1.ffp127, kernel.Float32: math.MaxFloat32}

// slack returns the errors that the type's own tolerance may not cover, or nil if there are none.
func slack(out eval.Value, of kernel.Type) (slack []float32) {
	size, tolerance, edge := typical(out.Data), of.Tolerance(), greatest[of]
	for i, x := range out.Data {
		x, spread := math.Abs(x), float64(out.Error[i])
		if edge > 0 && math.Abs(x-edge) <= spread+tolerance*edge {
			spread = math.Inf(1)
		} else if of == kernel.Float16 && x > 0 && x < 0x1p-14 {
			spread += 0x1p-24 // The subnormal numbers are this far apart.
		}
		if spread > tolerance/4*(x+size) || math.IsInf(spread, 0) {
			if slack == nil {
				slack = make([]float32, len(out.Data))
			}
			slack[i] = float32(spread)
		}
	}
	return slack
}

// write puts the exam's files in a folder, and names them in a kernel's arguments.
func (e *exam) write(dir string, args []kernel.ArgSpec) error {
	path := func(name *string, format string, i int) string {
		*name = fmt.Sprintf(format, i)
		return filepath.Join(dir, *name)
	}
	for i, t := range e.group.Inputs {
		if err := writeNpy(path(&args[i].File, "input%d.npy", i), e.inputs[i], t.Type); err != nil {
			return err
		}
	}
	for i, t := range e.group.Outputs {
		arg := &args[len(e.inputs)+i]
		if err := writeNpy(path(&arg.Expect, "expect%d.npy", i), e.outputs[i].Data, t.Type); err != nil {
			return err
		}
		if wide := slack(e.outputs[i], t.Type); wide != nil {
			if err := writeNpy(path(&arg.Slack, "slack%d.npy", i), wide, kernel.Float32); err != nil {
				return err
			}
		}
	}
	return nil
}

// lay writes a kernel's source and any exam to a new folder, and describes them.
func (t *tuning) lay(ctx context.Context, c *candidate, e *exam) (Kernel, error) {
	k := Kernel{Name: c.Job, Family: c.family, Spec: c.code.Spec, Space: c.code.Space}
	k.Spec.Args = slices.Clone(k.Spec.Args)
	k.Spec.Verify, k.Spec.Limits, k.Spec.KeepL2 = t.Verify, t.Limits, t.KeepL2
	var err error
	if k.Dir, err = os.MkdirTemp(t.Dir, "kernel-"); err == nil {
		err = os.WriteFile(filepath.Join(k.Dir, k.Spec.Sources[0]), []byte(c.code.Source), 0o600)
	}
	if err == nil && e != nil {
		// An exam that was cut short is no exam.
		if err = ctx.Err(); err == nil {
			err = e.write(k.Dir, k.Spec.Args)
		}
	}
	return k, err
}
