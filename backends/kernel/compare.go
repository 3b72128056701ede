package kernel

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/tunerd/tunerd/core"
)

// enoughMismatches ends the reading of an array that is plainly wrong.
const enoughMismatches = 1 << 16

var errEnough = errors.New("enough was read")

// tolerance allows a difference of absolute + relative × |want|.
type tolerance struct{ absolute, relative float64 }

// toleranceFor follows the coarser type. The absolute part follows the size of the
// values, since a result near zero carries the rounding of the larger terms in it.
func toleranceFor(got, want Type, typical float64, spec VerifySpec) tolerance {
	t := tolerance{relative: max(facts[got].tolerance, facts[want].tolerance)}
	if spec.Rtol != nil {
		t.relative = *spec.Rtol
	}
	if t.absolute = t.relative * typical; spec.Atol != nil {
		t.absolute = *spec.Atol
	}
	return t
}

// accepts lets NaN pass only for NaN, and an infinity only for itself.
func (t tolerance) accepts(got, want float64) bool {
	difference := math.Abs(got - want)
	return difference <= t.absolute+t.relative*math.Abs(want) && difference <= math.MaxFloat64 ||
		got == want || math.IsNaN(got) && math.IsNaN(want)
}

// identical reports whether two buffers hold the same bytes.
func (b *bench) identical(one, other Buffer, size int64) (bool, error) {
	from, err := b.matchOnDevice(elements{one, Uint8, size}, other, tolerance{})
	if err != nil {
		return false, err
	}
	err = b.scan(elements{one, Uint8, size}, from, b.scratch[0], func(offset int64, raw []byte) error {
		otherRaw := b.scratch[1][:len(raw)]
		if err := other.Read(offset, otherRaw); err != nil || bytes.Equal(raw, otherRaw) {
			return err
		}
		return errEnough
	})
	if errors.Is(err, errEnough) {
		return false, nil
	}
	return err == nil, err
}

// chunksPerCount is how many chunks are compared before asking whether enough elements
// differ. The signatures of stored failures depend on their total size.
const chunksPerCount = 8

// compare returns a wrong_result failure if an array differs from its right content.
func (b *bench) compare(a *array, want *output, spec VerifySpec) (*core.Failure, error) {
	got := elements{a.live, a.Type, a.count}
	if want.reduce != "" {
		return b.compareReduced(got, want, spec)
	}
	if got.count != want.count {
		failure := core.Fail(core.StatusWrongResult, "%q has %d elements and the reference's has %d; see reduce and group_by under [verify]",
			a.Name, got.count, want.count)
		failure.Signature = []float64{float64(got.count)}
		return failure, nil
	}
	d := differences{tolerance: toleranceFor(got.typ, want.typ, want.typical, spec), got: got.typ, want: want.typ, slack: want.slack}
	var from int64
	var err error
	if got.typ == want.typ {
		if from, err = b.matchOnDevice(got, want.buffer, d.tolerance); err != nil {
			return nil, err
		}
	}
	gotWidth, wantWidth := int64(got.typ.Size()), int64(want.typ.Size())
	step := chunkBytes / max(gotWidth, wantWidth)
	first := from / gotWidth
	for chunks := 0; first < got.count && (d.count < enoughMismatches || chunks%chunksPerCount > 0); first, chunks = first+step, chunks+1 {
		n := min(step, got.count-first)
		gotRaw, wantRaw := b.scratch[0][:n*gotWidth], b.scratch[1][:n*wantWidth]
		if err := errors.Join(got.buffer.Read(first*gotWidth, gotRaw), want.buffer.Read(first*wantWidth, wantRaw)); err != nil {
			return nil, err
		}
		if err := d.add(first, gotRaw, wantRaw); err != nil {
			return nil, err
		}
	}
	if d.count == 0 {
		return nil, nil
	}
	amount := fmt.Sprint(d.count)
	if first < got.count {
		amount = "at least " + amount
	}
	failure := core.Fail(core.StatusWrongResult, "%s[%d] is %s; %s of %d elements differ", a.Name, d.index, d.example, amount, got.count)
	failure.Signature = []float64{float64(d.count), float64(d.nans), d.sum}
	return failure, nil
}

// differences gathers the elements that lie outside a tolerance.
type differences struct {
	tolerance
	got, want   Type
	slack       *npyFile
	count, nans int64
	sum         float64
	// index and example are of the first.
	index   int64
	example string
}

func (d *differences) add(first int64, gotRaw, wantRaw []byte) error {
	var got, want, slack [blockLength]float64
	gotWidth, wantWidth := d.got.Size(), d.want.Size()
	// A float64 cannot tell all 64-bit integers apart.
	bitwise := d.got == d.want && !d.got.Float() && d.tolerance == tolerance{}
	for ; len(gotRaw) > 0; first += blockLength {
		n := min(blockLength, len(gotRaw)/gotWidth)
		gotBlock, wantBlock := gotRaw[:n*gotWidth], wantRaw[:n*wantWidth]
		gotRaw, wantRaw = gotRaw[len(gotBlock):], wantRaw[len(wantBlock):]
		if d.got == d.want && bytes.Equal(gotBlock, wantBlock) {
			continue
		}
		d.got.toFloats(got[:n], gotBlock)
		d.want.toFloats(want[:n], wantBlock)
		if d.slack != nil {
			if err := d.slack.floats(first, slack[:n]); err != nil {
				return err
			}
		}
		for i := range n {
			widened := tolerance{d.absolute + slack[i], d.relative}
			if slack[i] > math.MaxFloat64 || widened.accepts(got[i], want[i]) && (!bitwise || bytes.Equal(gotBlock[i*gotWidth:][:gotWidth], wantBlock[i*gotWidth:][:gotWidth])) {
				continue
			}
			if d.count++; d.count == 1 {
				d.index, d.example = first+int64(i), contrast(got[i], want[i], d.got)
				if bytes.Count(gotBlock[i*gotWidth:][:gotWidth], []byte{d.got.poison()}) == gotWidth && gotWidth > 1 {
					d.example = fmt.Sprintf("unwritten, not %.7g", want[i])
				}
			}
			if math.IsNaN(got[i]) || math.IsInf(got[i], 0) {
				d.nans++
			} else {
				d.sum += math.Abs(got[i]) / enoughMismatches / enoughMismatches
			}
		}
	}
	return nil
}

func contrast(got, want float64, t Type) string {
	digits := 7
	if t.Size() == 8 || !t.Float() {
		digits = 16
	}
	return fmt.Sprintf("%.*g, not %.*g", digits, got, digits, want)
}

func (b *bench) compareReduced(got elements, want *output, spec VerifySpec) (*core.Failure, error) {
	found, err := b.survey(got, want.reduce)
	if err != nil {
		return nil, err
	}
	// A sum of terms of both signs is as uncertain as a random walk over them.
	scale := want.typical
	if want.reduce == "sum" && !math.IsInf(want.mass, 0) {
		scale = want.mass / math.Sqrt(float64(max(1, want.nonzero)))
	}
	if found.unwritten < got.count && toleranceFor(got.typ, want.typ, scale, spec).accepts(found.reduced, want.reduced) {
		return nil, nil
	}
	failure := core.Fail(core.StatusWrongResult, "the %s of %q is %s", want.reduce, want.name, contrast(found.reduced, want.reduced, got.typ))
	if difference := found.reduced - want.reduced; !math.IsNaN(difference) && !math.IsInf(difference, 0) {
		failure.Signature = []float64{difference}
	}
	return failure, nil
}
