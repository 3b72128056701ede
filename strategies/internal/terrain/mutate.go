package terrain

import (
	"math"
	"slices"
	"sort"

	"github.com/tunerd/tunerd/sdk/strategy"
)

const (
	// stepShare is how often a number moves to a nearby value, and not to any other.
	stepShare = 0.35
	// roundRetry is how often a size that is no power of two is drawn again.
	roundRetry = 0.5
	// finestJump is the shortest jump along a long range, as a share of the longest.
	finestJump = 0.01
)

// Mutate makes so many changes to random axes of p, in place and without regard to
// the constraints. They may cancel out.
func (t *Terrain) Mutate(p strategy.Point, changes int) {
	for range changes {
		t.change(p, t.Varying[t.Rand.IntN(len(t.Varying))])
	}
}

func (t *Terrain) change(p strategy.Point, a *Axis) {
	slot := &p[a.Slot]
	switch {
	case a.Kind == strategy.Permutation:
		t.reorder(a.Slots(p))
	case a.Ordered && a.rank == nil:
		*slot = t.jump(a, *slot)
	case a.Ordered && t.Rand.Float64() < stepShare:
		// Each scale of step is as likely as any other.
		step := int64(math.Pow(float64(a.Count)/2, t.Rand.Float64()))
		*slot = a.byRank[t.either(a.rank[*slot], step, a.Count)]
	default:
		other := func() int64 { return (*slot + 1 + t.Rand.Int64N(a.Count-1)) % a.Count }
		index := other()
		for a.SomeRound && !a.Round(index) && t.Rand.Float64() < roundRetry {
			index = other()
		}
		*slot = index
	}
}

// either steps up or down from index, within count.
func (t *Terrain) either(index, step, count int64) int64 {
	if index == count-1 || index > 0 && t.Rand.IntN(2) == 0 {
		return index - min(step, index)
	}
	return index + min(step, count-1-index)
}

// jump moves along a long range by up to half of it, at any scale.
func (t *Terrain) jump(a *Axis, index int64) int64 {
	distance := math.Pow(finestJump, t.Rand.Float64())
	if a.Kind != strategy.LogRange {
		return t.either(index, 1+int64(distance*float64(a.Count/2)), a.Count)
	}
	if t.Rand.IntN(2) == 0 {
		distance = -distance
	}
	target := a.Number(index) * math.Exp(distance*a.logSpan()/2)
	found := int64(sort.Search(int(a.Count-1), func(i int) bool { return a.Number(int64(i)) >= target }))
	if found == index {
		return t.either(index, 1, a.Count)
	}
	return found
}

// reorder swaps two items, moves one, or reverses a stretch.
func (t *Terrain) reorder(items []int64) {
	i := t.Rand.IntN(len(items))
	j := (i + 1 + t.Rand.IntN(len(items)-1)) % len(items)
	stretch := items[min(i, j) : max(i, j)+1]
	switch t.Rand.IntN(3) {
	case 0:
		items[i], items[j] = items[j], items[i]
	case 1:
		moved := items[i]
		if i < j {
			copy(stretch, stretch[1:])
		} else {
			copy(stretch[1:], stretch)
		}
		items[j] = moved
	default:
		slices.Reverse(stretch)
	}
}
