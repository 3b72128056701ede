package kernel

import (
	"bytes"
	"math"
	"slices"
)

// elements is a buffer read as values of one type.
type elements struct {
	buffer Buffer
	typ    Type
	count  int64
}

// output is the right content of one argument.
type output struct {
	elements
	survey
	name, reduce string
}

// survey sums up an array. Elements that still hold poison count only as unwritten.
type survey struct {
	unwritten, nans, nonzero int64
	// typical is the median size of the finite values that are not zero.
	typical float64
	// reduced is the value by the array's reducer, and mass the sum of the sizes.
	reduced, mass float64
}

var reducers = map[string]func(a, b float64) float64{
	"sum": func(a, b float64) float64 { return a + b }, "min": math.Min, "max": math.Max,
}

// blockLength is how many values are held as float64 at once.
const blockLength = 2048

// scan visits an array's bytes in chunks, from an offset on.
func (b *bench) scan(e elements, from int64, visit func(offset int64, raw []byte) error) error {
	size := e.count * int64(e.typ.Size())
	for offset := from; offset < size; offset += chunkBytes {
		raw := b.scratch[0][:min(chunkBytes, size-offset)]
		if err := e.buffer.Read(offset, raw); err != nil {
			return err
		}
		if err := visit(offset, raw); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) survey(e elements, reduce string) (survey, error) {
	var s survey
	var values [blockLength]float64
	var sizes []float64
	width, reducer, started := e.typ.Size(), reducers[reduce], false
	poison := bytes.Repeat([]byte{e.typ.poison()}, width)
	// One byte's worth of poison is also a value that kernels do write.
	recognizable := width > 1
	// A prime stride does not fall in step with the rows of a matrix.
	stride, untilSample := int64(1), int64(0)
	for _, prime := range []int64{13, 251, 4093, 65521} {
		if e.count/prime >= 1024 {
			stride = prime
		}
	}
	err := b.scan(e, 0, func(_ int64, raw []byte) error {
		for block := range slices.Chunk(raw, blockLength*width) {
			e.typ.toFloats(values[:len(block)/width], block)
			for i, x := range values[:len(block)/width] {
				if block[i*width] == poison[0] && recognizable && bytes.HasPrefix(block[i*width:], poison) {
					s.unwritten++
					continue
				}
				if reducer != nil {
					if s.mass += math.Abs(x); started {
						s.reduced = reducer(s.reduced, x)
					} else {
						s.reduced, started = x, true
					}
				}
				if math.IsNaN(x) {
					s.nans++
				} else if x != 0 {
					s.nonzero++
					if untilSample--; untilSample < 0 && !math.IsInf(x, 0) {
						sizes, untilSample = append(sizes, math.Abs(x)), stride-1
					}
				}
			}
		}
		return nil
	})
	if slices.Sort(sizes); len(sizes) > 0 {
		s.typical = sizes[(len(sizes)-1)/2]
	}
	return s, err
}
