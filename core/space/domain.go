package space

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sort"

	"github.com/tunerd/tunerd/core/expr"
)

// A domain is the values of one slot, by index.
type domain struct {
	count int64
	// A list has values and positions. A range has compute, and increases.
	values    []expr.Value
	positions map[string]int64
	compute   func(index int64) expr.Value
	// step is between a range's integers, and 0 for floats.
	step   int64
	log    bool
	bounds expr.Interval
}

func newDomain(p Param) (*domain, error) {
	switch {
	case p.Range != nil && (len(p.Values) > 0 || p.Permutation != 0) || len(p.Values) > 0 && p.Permutation != 0:
		return nil, errors.New("give only one of values, a range and a permutation")
	case p.Range != nil:
		return newRange(*p.Range, p.Default)
	case p.Permutation < 0 || p.Permutation > maxPermutation:
		return nil, fmt.Errorf("a permutation has 1 to %d items, not %d", maxPermutation, p.Permutation)
	case p.Permutation > 0:
		return newRange(Range{Max: expr.Int(int64(p.Permutation - 1))}, nil)
	case len(p.Values) == 0:
		return nil, errors.New("it has no values")
	}
	d := &domain{
		count: int64(len(p.Values)), values: p.Values,
		positions: make(map[string]int64, len(p.Values)), bounds: expr.IntervalOf(p.Values[0]),
	}
	for i, value := range p.Values {
		if value.Kind() == expr.KindList {
			return nil, errors.New("a value must be a number, boolean or string, not a list")
		}
		if _, err := value.MarshalJSON(); err != nil {
			return nil, err
		}
		key := identity(value)
		if _, seen := d.positions[key]; seen {
			return nil, fmt.Errorf("the value %.60s is listed twice", value.Quoted())
		}
		d.positions[key], d.bounds = int64(i), d.bounds.Hull(expr.IntervalOf(value))
	}
	return d, nil
}

// identity is the same for 1, 1.0 and True.
func identity(v expr.Value) string {
	if i, ok := v.Int(); ok {
		v = expr.Int(i)
	}
	return v.Quoted()
}

func (d *domain) value(index int64) expr.Value {
	if d.values != nil {
		return d.values[index]
	}
	return d.compute(index)
}

func (d *domain) number(index int64) float64 {
	x, _ := d.value(index).Float()
	return x
}

func (d *domain) index(v expr.Value) (int64, bool) {
	if d.values != nil {
		i, ok := d.positions[identity(v)]
		return i, ok
	}
	var i int64
	if whole, ok := v.Int(); ok && d.step > 0 {
		first, _ := d.value(0).Int()
		i = int64(uint64(whole-first) / uint64(d.step))
	} else if x, ok := v.Float(); ok {
		i = d.floor(x)
	}
	return i, 0 <= i && i < d.count && d.value(i).Equal(v)
}

// floor returns the index of a range's last value that is at most x, or -1.
func (d *domain) floor(x float64) int64 {
	return int64(sort.Search(int(d.count), func(i int) bool { return d.number(int64(i)) > x })) - 1
}

// A span is the indices from low to high, both included.
type span struct{ low, high int64 }

func (s span) size() int64 { return s.high - s.low + 1 }

func (s span) halves() [2]span {
	middle := s.low + (s.high-s.low)/2
	return [2]span{{s.low, middle}, {middle + 1, s.high}}
}

func (d *domain) all() span { return span{0, d.count - 1} }

func (d *domain) interval(s span) expr.Interval {
	const longestScan = 256
	interval := expr.IntervalOf(d.value(s.low))
	switch {
	case d.values == nil:
		return interval.Hull(expr.IntervalOf(d.value(s.high)))
	case s.size() > longestScan:
		return d.bounds
	}
	for _, value := range d.values[s.low+1 : s.high+1] {
		interval = interval.Hull(expr.IntervalOf(value))
	}
	return interval
}

// mass is in proportion to the chance of drawing from a span. On a logarithmic
// scale each value stands for the stretch up to the next.
func (d *domain) mass(s span) float64 {
	if !d.log {
		return float64(s.size())
	}
	low := d.number(s.low)
	var width float64
	switch {
	case d.step > 0:
		width = float64(s.size()) * float64(d.step)
	case s.high+1 < d.count:
		width = d.number(s.high+1) - low
	default:
		width = (d.number(s.high) - low) + (d.number(s.high) - d.number(s.high-1))
	}
	if width > low {
		return math.Log(low/2+width/2) - math.Log(low/2)
	}
	return math.Log1p(width / low)
}

func (d *domain) draw(rng *rand.Rand, s span) int64 {
	switch {
	case s.low == s.high:
		return s.low
	case !d.log:
		return s.low + rng.Int64N(s.size())
	}
	root := math.Exp(rng.Float64() * d.mass(s) / 2) // the whole factor could overflow
	return min(max(d.floor(d.number(s.low)*root*root), s.low), s.high)
}
