package space

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tunerd/tunerd/core/expr"
)

// slide is slice sampling: it draws a slot from a window that shrinks towards the
// present index at each draw that is not valid.
func (c *cursor) slide(slot int, rng *rand.Rand) {
	at, present := &c.space.slots[slot], c.point[slot]
	if at.permuted() {
		return
	}
	for window := at.all(); ; {
		index := c.draw(rng, slot, window)
		if c.set(slot, index); index == present || c.meets(c.heeded(at.terms)) {
			return
		}
		if index < present {
			window.low = index + 1
		} else {
			window.high = index - 1
		}
	}
}

// trade swaps two slots' indices, or splits their sum anew, if that stays valid.
func (c *cursor) trade(a, b int, rng *rand.Rand) {
	first, second := &c.space.slots[a], &c.space.slots[b]
	x, y := c.point[a], c.point[b]
	permuted := first.permuted() || second.permuted()
	if a == b || first.log || second.log || permuted && first.axis != second.axis || x+y < 0 {
		return
	}
	share, possible := y, span{max(x+y-second.count+1, 0), min(x+y, first.count-1)}
	if !permuted && rng.IntN(2) == 0 {
		share = first.draw(rng, possible)
	}
	if share == x || share < possible.low || share > possible.high {
		return
	}
	c.set(a, share)
	if c.set(b, x+y-share); !c.meets(c.heeded(first.terms)) || !c.meets(c.heeded(second.terms)) {
		c.set(a, x)
		c.set(b, y)
	}
}

// redraw chooses each slot of a block in turn, and sums the logarithms of their
// weights. Given indices, it retraces the choice of those.
func (c *cursor) redraw(block []int, rng *rand.Rand, given []int64) (logWeight float64, ok bool) {
	c.clear(block...)
	for i, slot := range block {
		index := int64(unset)
		if given != nil {
			index = given[i]
		}
		weight, ok := c.choose(slot, rng, index)
		if !ok {
			return 0, false
		}
		logWeight += math.Log(weight)
	}
	return logWeight, true
}

// choose sets an unset slot at random, or to the given index, by halving its span
// and avoiding the halves that bounds rule out. weight is the index's mass over its
// chance of being chosen, which is what undoes the bias of choosing so.
func (c *cursor) choose(slot int, rng *rand.Rand, given int64) (weight float64, ok bool) {
	at := &c.space.slots[slot]
	s := at.all()
	weight = c.mass(slot, s)
	if at.permuted() {
		s, weight = c.chooseItem(at, rng, given)
	}
	// trusted is how many of the guide's indices it takes to outweigh the masses.
	const trusted = 8
	verdict, guide := c.judge(slot, s), c.guides[slot]
	for s.size() > 1 && (verdict == expr.Undecided || verdict == expr.Always && len(guide) > trusted) {
		halves, verdicts := s.halves(), [2]expr.Verdict{verdict, verdict}
		if verdict == expr.Undecided {
			verdicts = [2]expr.Verdict{c.judge(slot, halves[0]), c.judge(slot, halves[1])}
		}
		below, _ := slices.BinarySearch(guide, halves[1].low)
		guides, masses := [2][]int64{guide[:below], guide[below:]}, [2]float64{c.mass(slot, halves[0]), c.mass(slot, halves[1])}
		var shares, odds [2]float64
		for side := range halves {
			if shares[side] = masses[side] / (masses[0] + masses[1]); verdicts[side] != expr.Never {
				odds[side] = float64(len(guides[side])) + trusted*shares[side]
			}
		}
		side := 0
		if given >= halves[1].low || given == unset && rng.Float64()*(odds[0]+odds[1]) >= odds[0] {
			side = 1
		}
		weight *= shares[side] * (odds[0] + odds[1]) / odds[side]
		s, verdict, guide = halves[side], verdicts[side], guides[side]
	}
	if verdict == expr.Never {
		return 0, false
	}
	if given == unset {
		given = c.draw(rng, slot, s)
	}
	c.set(slot, given)
	return weight, true
}

// chooseItem picks one of a permutation's free items, and counts them.
func (c *cursor) chooseItem(at *slot, rng *rand.Rand, item int64) (span, float64) {
	var used [maxPermutation]bool
	free := at.count
	for _, other := range at.axis.of(c.point) {
		if other != unset {
			used[other], free = true, free-1
		}
	}
	c.work += int(at.count)
	for item == unset || used[item] {
		item = rng.Int64N(at.count)
	}
	return span{item, item}, float64(free)
}

func (c *cursor) mass(slot int, s span) float64 {
	if c.flat {
		return float64(s.size())
	}
	return c.space.slots[slot].mass(s)
}

func (c *cursor) draw(rng *rand.Rand, slot int, s span) int64 {
	if c.flat {
		return s.low + rng.Int64N(s.size())
	}
	return c.space.slots[slot].draw(rng, s)
}
