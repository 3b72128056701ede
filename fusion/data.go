package fusion

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/fusion/graph"
)

// data draws the inputs of a graph. They follow from their places, never their names.
type data struct {
	*graph.Graph
	seed uint64
	// positive keeps them within the domain of logarithms and roots.
	positive bool
}

// draw returns values in [-1, 1) or [0.5, 1.5). The weights of a product are smaller,
// so that values keep their size through many layers. A quarter of a mask is what it is tested for.
func (d data) draw(t *graph.Tensor) []float64 {
	low, span, scale := -1.0, 2.0, math.Sqrt(min(1, 3/d.terms(t)))
	if d.positive {
		low, span, scale = 0.5, 1, 1/d.terms(t)
	}
	random := rand.NewPCG(d.seed, uint64(slices.Index(d.Inputs, t)))
	values := make([]float64, t.Shape.Size())
	for i := range values {
		values[i] = scale * (low + span*0x1p-53*float64(int64(random.Uint64()>>11)))
	}
	// The first element is spared, so that a mask of one element hides nothing.
	if sought := d.sought(t); sought != nil {
		for i := 1; i < len(values); i++ {
			if n := random.Uint64() % uint64(4*len(sought)); n < uint64(len(sought)) {
				values[i] = sought[n]
			}
		}
	}
	t.Type.Round(values)
	return values
}

// sought lists the values that operators test t for. Random numbers are never those, and
// would leave one side of a mask unchecked.
func (d data) sought(t *graph.Tensor) (values []float64) {
	for _, op := range d.Ops {
		at := slices.Index(op.Args, graph.Operand{Tensor: t})
		if op.Kind == graph.Where && at == 0 {
			values = append(values, 0)
		} else if (op.Kind == graph.Equal || op.Kind == graph.NotEqual) && at >= 0 {
			// Two tensors meet at zero.
			values = append(values, op.Args[1-at].Number)
		}
	}
	return values
}

// terms is the length of the sums in which t is the weight, or 1.
func (d data) terms(t *graph.Tensor) float64 {
	for _, op := range d.Ops {
		if op.Kind == graph.Matmul && op.Args[1].Tensor == t {
			return float64(op.Args[0].Tensor.Shape.Last())
		} else if op.Kind == graph.Conv2D && op.Args[1].Tensor == t {
			return float64(t.Shape[1:].Size())
		}
	}
	return 1
}

// writeNpy stores values with at least the precision of a type.
func writeNpy[T float32 | float64](path string, values []T, of kernel.Type) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	size := max(4, of.Size())
	// The format pads its header so that the data starts at a multiple of 64 bytes.
	const start = 128
	header := fmt.Sprintf("{'descr': '<f%d', 'fortran_order': False, 'shape': (%d,), }", size, len(values))
	out := bufio.NewWriterSize(file, 1<<20)
	fmt.Fprintf(out, "\x93NUMPY\x01\x00%c\x00%-*s\n", start-10, start-11, header)
	var raw []byte
	for block := range slices.Chunk(values, 4096) {
		raw = raw[:0]
		for _, x := range block {
			if size == 8 {
				raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(float64(x)))
			} else {
				raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(x)))
			}
		}
		_, _ = out.Write(raw) // Flush has the error.
	}
	return errors.Join(out.Flush(), file.Close())
}
