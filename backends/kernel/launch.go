package kernel

import (
	"cmp"
	"fmt"
	"math"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

var axisNames = [3]string{"x", "y", "z"}

// defaultBlock is Kernel Tuner's.
var defaultBlock = [3]int64{256, 1, 1}

var single = [3]int64{1, 1, 1}

// launch works out the geometry. Host code has one too, for its macros.
func (s *scope) launch(spec *Spec) Launch {
	l := Launch{Block: defaultBlock, Grid: single}
	for d, axis := range axisNames {
		if _, ok := s.lookup("block_size_" + axis); ok {
			l.Block[d] = s.integer("space.params.block_size_"+axis, "block_size_"+axis)
		}
	}
	if spec.Block != nil {
		l.Block = s.extent("kernel.block", spec.Block)
	}
	for d, size := range s.extent("kernel.problem_size", spec.ProblemSize) {
		divisors := l.Block[d : d+1]
		if spec.GridDiv[d] != nil {
			divisors = s.integers("kernel.grid_div_"+axisNames[d], spec.GridDiv[d])
		}
		if l.Grid[d] = size; size < 1 {
			s.fail(indexKey("kernel.problem_size", d), "a problem size must be positive, not %d", size)
		}
		for _, divisor := range divisors {
			if divisor < 1 {
				l.Grid[d] = 0
				break
			}
			// Rounding up step by step equals rounding up once, and cannot overflow.
			l.Grid[d] = (l.Grid[d]-1)/divisor + 1
		}
	}
	if spec.Grid != nil {
		l.Grid = s.extent("kernel.grid", spec.Grid)
	}
	if spec.SharedMemory != "" {
		l.SharedMemory = s.integer("kernel.shared_memory", spec.SharedMemory)
	}
	return l
}

func (s *scope) extent(key string, sources []string) [3]int64 {
	if len(sources) > 3 {
		s.fail(key, "at most three dimensions are allowed, not %d", len(sources))
	}
	extent := single
	copy(extent[:], s.integers(key, sources))
	return extent
}

// within returns an over_limit failure if the device cannot launch l.
func (l Launch) within(device core.Device) *core.Failure {
	var failure *core.Failure
	check := func(what string, value, least int64, limit string) {
		most := cmp.Or(device.Limits[limit], math.MaxUint32)
		if failure == nil && (value < least || value > most) {
			failure = core.Fail(core.StatusOverLimit, "%s is %d, outside the device's range of %d to %d", what, value, least, most)
		}
	}
	threads := int64(1)
	for d, axis := range axisNames {
		check("the block's size in "+axis, l.Block[d], 1, LimitBlock+axis)
		check("the grid's size in "+axis, l.Grid[d], 1, LimitGrid+axis)
		threads = min(threads, math.MaxInt32) * l.Block[d]
	}
	check("the number of threads in a block", threads, 1, LimitThreads)
	check("dynamic shared memory", l.SharedMemory, 0, LimitSharedMemory)
	return failure
}

// onDevice reports whether the spec's function is launched over a grid.
func (s *Spec) onDevice() bool {
	language := s.SourceLanguage()
	return s.Entry != EntryHost && (language == CUDA || language == OpenCL)
}

// DefaultSpace returns the block sizes that a device allows, for a kernel that
// declares no space. A zero device stands for a common GPU. Host code, and a kernel
// whose block is given, have nothing to tune.
func (s *Spec) DefaultSpace(device core.Device) space.Definition {
	var definition space.Definition
	if !s.onDevice() || s.Block != nil {
		return definition
	}
	most := cmp.Or(device.Limits[LimitThreads], 1024)
	dimensions := min(3, max(1, len(s.ProblemSize), len(s.Grid)))
	threads := "1"
	for d, axis := range axisNames[:dimensions] {
		param := space.Param{Name: "block_size_" + axis}
		for size := int64(1); size <= min(most, cmp.Or(device.Limits[LimitBlock+axis], most)); size *= 2 {
			param.Values = append(param.Values, expr.Int(size))
			if size <= defaultBlock[d] {
				param.Default = new(expr.Int(size))
			}
		}
		definition.Params = append(definition.Params, param)
		threads += " * " + param.Name
	}
	// A block smaller than a warp leaves lanes idle.
	definition.Constraints = []space.Constraint{{Source: fmt.Sprintf("%d <= %s <= %d", min(32, most), threads[len("1 * "):], most)}}
	return definition
}
