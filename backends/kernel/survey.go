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
	// slack is that of [ArgSpec], or nil.
	slack *npyFile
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

// scan visits an array's bytes from an offset on, as many at once as room holds.
func (b *bench) scan(e elements, from int64, room []byte, visit func(offset int64, raw []byte) error) error {
	size := e.count * int64(e.typ.Size())
	for offset := from; offset < size; offset += int64(len(room)) {
		raw := room[:min(int64(len(room)), size-offset)]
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
	// A prime stride does not fall in step with the rows of a matrix.
	stride := int64(1)
	for _, prime := range []int64{13, 251, 4093, 65521} {
		if e.count/prime >= 1024 {
			stride = prime
		}
	}
	total, width := tally{reducer: reducers[reduce]}, int64(e.typ.Size())
	room := b.scratch[0]
	if size := sharedChunkBytes(e.count * width); size > chunkBytes {
		room = make([]byte, size)
	}
	err := b.scan(e, 0, room, func(_ int64, raw []byte) error {
		parts := make([]tally, (int64(len(raw))/width+pieceLength-1)/pieceLength)
		inParallel(int64(len(raw))/width, func(from, to int64) {
			part := tally{reducer: total.reducer}
			part.count(e.typ, raw[from*width:to*width], stride)
			parts[from/pieceLength] = part
		})
		for _, part := range parts {
			total.merge(part)
		}
		return nil
	})
	if len(total.sizes) > 0 {
		slices.Sort(total.sizes)
		total.typical = total.sizes[(len(total.sizes)-1)/2]
	}
	return total.survey, err
}

// tally is a survey in progress.
type tally struct {
	survey
	reducer func(a, b float64) float64
	started bool
	// sizes samples the finite values that are not zero.
	sizes []float64
}

func (t *tally) count(typ Type, raw []byte, stride int64) {
	var values [blockLength]float64
	var untilSample int64
	width := typ.Size()
	poison := bytes.Repeat([]byte{typ.poison()}, width)
	for block := range slices.Chunk(raw, blockLength*width) {
		typ.toFloats(values[:len(block)/width], block)
		for i, x := range values[:len(block)/width] {
			// A single byte of poison is also a value that kernels do write.
			if block[(i+1)*width-1] == poison[0] && width > 1 && bytes.HasPrefix(block[i*width:], poison) {
				t.unwritten++
				continue
			}
			if t.reducer != nil {
				t.fold(x, math.Abs(x))
			}
			if math.IsNaN(x) {
				t.nans++
			} else if x != 0 {
				t.nonzero++
				if untilSample--; untilSample < 0 && !math.IsInf(x, 0) {
					t.sizes, untilSample = append(t.sizes, math.Abs(x)), stride-1
				}
			}
		}
	}
}

func (t *tally) fold(value, mass float64) {
	if t.started {
		value = t.reducer(t.reduced, value)
	}
	t.reduced, t.mass, t.started = value, t.mass+mass, true
}

func (t *tally) merge(part tally) {
	t.unwritten, t.nans, t.nonzero = t.unwritten+part.unwritten, t.nans+part.nans, t.nonzero+part.nonzero
	if t.sizes = append(t.sizes, part.sizes...); part.started {
		t.fold(part.reduced, part.mass)
	}
}
