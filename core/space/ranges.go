package space

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/tunerd/tunerd/core/expr"
)

// gridDigits sets how fine a range of floats without a step is.
const gridDigits = 4

// floatDigits is how many decimal digits survive arithmetic on a range's floats.
const floatDigits = 13

var errTooFine = errors.New("the range's values are too close together for floats to tell apart")

// newRange puts a default of a float range without a step on its grid.
func newRange(r Range, declared *expr.Value) (*domain, error) {
	step := expr.Int(1)
	if r.Step != nil {
		step = *r.Step
	}
	whole := true
	var numbers [3]float64
	for i, v := range []expr.Value{r.Min, r.Max, step} {
		_, small := v.Int()
		numbers[i], _ = v.Float()
		if v.Kind() == expr.KindFloat && math.Abs(numbers[i]) <= math.MaxFloat64/4 {
			whole = false
		} else if v.Kind() != expr.KindInt || !small {
			return nil, fmt.Errorf("%s must be a finite float or a 64-bit integer, not %.60s", []string{"min", "max", "step"}[i], v.Quoted())
		}
	}
	low, high := numbers[0], numbers[1]
	var d *domain
	var err error
	switch {
	case low > high:
		err = fmt.Errorf("min %s is above max %s", r.Min, r.Max)
	case numbers[2] <= 0:
		err = fmt.Errorf("step must be above 0, not %s", step)
	case r.Log && low <= 0:
		err = fmt.Errorf("a log scale needs a min above 0, not %s", r.Min)
	case whole:
		d, err = integerRange(r.Min, r.Max, step)
	case low == high:
		d = &domain{count: 1, compute: func(int64) expr.Value { return expr.Float(low) }}
	case r.Step != nil:
		d, err = steppedRange(low, high, numbers[2])
	default:
		d, err = gridRange(low, high, r.Log, declared)
	}
	if err != nil {
		return nil, err
	}
	d.log, d.bounds = r.Log && d.count > 1, d.interval(d.all())
	return d, nil
}

func integerRange(least, most, stride expr.Value) (*domain, error) {
	low, _ := least.Int()
	high, _ := most.Int()
	step, _ := stride.Int()
	steps := uint64(high-low) / uint64(step)
	if low > high || steps >= math.MaxInt64 {
		return nil, errors.New("a range must have from 1 to 2**63 - 1 values")
	}
	return &domain{count: int64(steps) + 1, step: step, compute: func(i int64) expr.Value { return expr.Int(low + i*step) }}, nil
}

// steppedRange counts in decimals, so that steps of 0.1 reach 0.3 exactly.
func steppedRange(low, high, step float64) (*domain, error) {
	exponent := magnitude(max(-low, high)) - floatDigits
	units := func(x float64) int64 { return int64(math.Round(scale(x, -exponent))) }
	first, stride := units(low), units(min(step, 2*(high-low)))
	if stride < 1 {
		return nil, errTooFine
	}
	return &domain{count: (units(high)-first)/stride + 1, compute: func(i int64) expr.Value {
		if i == 0 {
			return expr.Float(low)
		}
		return expr.Float(min(scale(float64(first+i*stride), exponent), high))
	}}, nil
}

// gridRange holds both ends, and the short decimals between them.
func gridRange(low, high float64, log bool, declared *expr.Value) (*domain, error) {
	exponent := magnitude(high-low) - gridDigits
	if magnitude(max(-low, high))-exponent > floatDigits || exponent < -300 {
		return nil, errTooFine
	}
	tick := func(k int64) float64 { return scale(float64(k), exponent) }
	near := func(x float64) int64 { return int64(scale(x, -exponent)) }
	if log {
		digits := magnitude(high/(high-low)) + gridDigits - 1
		lowest := int64(math.Pow10(digits))
		base := magnitude(low) - 1 - digits
		tick = func(k int64) float64 { return scale(float64(lowest+k%(9*lowest)), base+int(k/(9*lowest))) }
		near = func(x float64) int64 {
			decades := magnitude(x) - digits - base
			return int64(decades)*9*lowest + int64(scale(x, -base-decades)) - lowest
		}
		if base < -307-digits {
			return nil, errTooFine
		}
	}
	// The ends take the places of the ticks at or just outside them.
	first, last := near(low)+2, near(high)-2
	for tick(first) > low {
		first--
	}
	for tick(last) < high {
		last++
	}
	pinnedIndex, pinned := int64(0), low
	d := &domain{count: last - first + 1, compute: func(i int64) expr.Value {
		switch i {
		case 0:
			return expr.Float(low)
		case last - first:
			return expr.Float(high)
		case pinnedIndex:
			return expr.Float(pinned)
		}
		return expr.Float(tick(first + i))
	}}
	if declared != nil {
		if x, ok := declared.Float(); ok && low < x && x < high {
			pinnedIndex, pinned = max(d.floor(x), 1), x
		}
	}
	return d, nil
}

// magnitude returns the decimal exponent of a positive number.
func magnitude(x float64) int {
	exponent, _ := strconv.Atoi(strconv.FormatFloat(x, 'e', 16, 64)[len("1.0000000000000000e"):])
	return exponent
}

// scale returns the float nearest x times a power of ten.
func scale(x float64, exponent int) float64 {
	const exactPowers = 22
	switch {
	case 0 <= exponent && exponent <= exactPowers:
		return x * math.Pow10(exponent)
	case -exactPowers <= exponent && exponent < 0:
		return x / math.Pow10(-exponent)
	}
	scaled, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'f', -1, 64)+"e"+strconv.Itoa(exponent), 64)
	return scaled
}
