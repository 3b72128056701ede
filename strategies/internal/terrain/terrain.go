// Package terrain holds what the built-in strategies believe of tuning spaces in
// general: which values are near each other, and which tend to be good.
package terrain

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tunerd/tunerd/sdk/strategy"
)

// Terrain is a problem's space, with an order on each axis that has one.
type Terrain struct {
	strategy.Problem
	Rand   *rand.Rand
	Ledger *strategy.Ledger
	// Varying leaves out the axes that have one value.
	Varying []*Axis
}

// Axis is a parameter with at least two values.
type Axis struct {
	strategy.Axis
	// Ordered is set for numbers.
	Ordered bool
	// SomeRound is set for sizes, which are whole numbers above 0, of which some but
	// not all are powers of two.
	SomeRound bool

	index     int
	space     strategy.Space
	low, high float64
	// A list or short range has its numbers at hand, and its indices by rising number.
	numbers      []float64
	byRank, rank []int64
}

// shortRange is the most values of a range that is treated like a list.
const shortRange = 1024

// New surveys a problem's axes.
func New(p strategy.Problem) *Terrain {
	t := &Terrain{Problem: p, Rand: rand.New(p), Ledger: strategy.NewLedger(p)}
	for i, described := range p.Axes() {
		if described.Count < 2 {
			continue
		}
		a := &Axis{Axis: described, index: i, space: p}
		switch {
		case a.Kind == strategy.Permutation:
		case a.Kind == strategy.List || a.Count <= shortRange:
			a.readValues()
		default:
			a.Ordered, a.low, a.high = true, p.Number(i, 0), p.Number(i, a.Count-1)
		}
		t.Varying = append(t.Varying, a)
	}
	return t
}

func (a *Axis) readValues() {
	a.numbers, a.byRank, a.rank = make([]float64, a.Count), make([]int64, a.Count), make([]int64, a.Count)
	var sizes, round int64
	for i := range a.Count {
		x := a.space.Number(a.index, i)
		if math.IsNaN(x) {
			return
		}
		a.numbers[i], a.byRank[i] = x, i
		if x >= 1 && x == math.Trunc(x) {
			sizes++
		}
		if a.Round(i) {
			round++
		}
	}
	slices.SortStableFunc(a.byRank, func(i, j int64) int { return cmp.Compare(a.numbers[i], a.numbers[j]) })
	for rank, i := range a.byRank {
		a.rank[i] = int64(rank)
	}
	a.low, a.high = a.numbers[a.byRank[0]], a.numbers[a.byRank[a.Count-1]]
	a.Ordered = true
	a.SomeRound = sizes == a.Count && round > 0 && round < a.Count
}

// Number is a value of an ordered axis.
func (a *Axis) Number(index int64) float64 {
	if a.numbers != nil {
		return a.numbers[index]
	}
	return a.space.Number(a.index, index)
}

// Round reports whether a value is a power of two.
func (a *Axis) Round(index int64) bool {
	fraction, _ := math.Frexp(a.Number(index))
	return fraction == 0.5
}

// Place puts a value of an ordered axis between 0 and 1: by its logarithm in a log
// range, and otherwise by its rank.
func (a *Axis) Place(index int64) float64 {
	switch {
	case a.Kind == strategy.LogRange:
		return (math.Log(a.Number(index)) - math.Log(a.low)) / a.logSpan()
	case a.rank != nil:
		index = a.rank[index]
	}
	return float64(index) / float64(a.Count-1)
}

// logSpan is above 0 even if a log range's ends are too close for their logarithms to differ.
func (a *Axis) logSpan() float64 { return max(math.Log(a.high)-math.Log(a.low), 1e-15) }

// Slots is the part of a point that belongs to the axis.
func (a *Axis) Slots(p strategy.Point) []int64 {
	if a.Kind == strategy.Permutation {
		return p[a.Slot : a.Slot+int(a.Count)]
	}
	return p[a.Slot : a.Slot+1]
}

// Roundness is the share of a point's sizes that are powers of two, among those
// that could be either. Hardware favours them.
func (t *Terrain) Roundness(p strategy.Point) float64 {
	var round, either float64
	for _, a := range t.Varying {
		if a.SomeRound {
			either++
			if a.Round(p[a.Slot]) {
				round++
			}
		}
	}
	return round / max(either, 1)
}

// TakeOpening takes a random point for the start of a search: the roundest of a few.
func (t *Terrain) TakeOpening() (strategy.Point, bool) {
	const draws = 16
	var best strategy.Point
	for range draws {
		p, found := t.Sample()
		if !found {
			break
		}
		if !t.Ledger.Taken(p) && (best == nil || t.Roundness(p) > t.Roundness(best)) {
			best = p
		}
	}
	if best != nil && t.Ledger.Take(best) {
		return best, true
	}
	return t.Ledger.TakeRandom()
}

// Loss is +Inf for a failure, and for a loss that is no finite number.
func Loss(loss float64, failed bool) float64 {
	if failed || math.IsNaN(loss) || math.IsInf(loss, 0) {
		return math.Inf(1)
	}
	return loss
}
