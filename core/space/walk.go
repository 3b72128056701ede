package space

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/tunerd/tunerd/core/expr"
)

// chains is how many rows a walk moves in turn, so that successive samples differ.
const chains = 16

// A walk samples a group by Metropolis-Hastings steps, each of which draws a few
// slots anew. Any valid row can follow any other, so samples converge on being even.
type walk struct {
	*search
	starts func() [][]int64
	// positions holds each generator's own rows, for as long as it lives. That keeps
	// a seed's samples the same whoever else is sampling.
	positions sync.Map
}

func (w *walk) next(rng *rand.Rand) []int64 {
	key := weak.Make(rng)
	stored, ok := w.positions.Load(key)
	if !ok {
		stored = slices.Clone(w.starts())
		w.positions.Store(key, stored)
		runtime.AddCleanup(rng, w.positions.Delete, any(key))
	}
	rows := stored.([][]int64)
	c := w.cursor()
	defer c.release()
	i := rng.IntN(len(rows))
	rows[i] = w.wander(c, rng, rows[i], 16+len(w.slots))
	return rows[i]
}

func (s *search) startingRows() [][]int64 {
	population, _ := s.populate(false)
	if population == nil {
		population = [][]int64{s.known}
	}
	c, rng := s.cursor(), fixedRandom()
	defer c.release()
	rows := make([][]int64, chains)
	for i := range rows {
		rows[i] = population[rng.IntN(len(population))]
		for c.work = 0; c.work <= 2*s.effort.searching/chains; {
			rows[i] = s.wander(c, rng, rows[i], len(s.slots))
		}
	}
	return rows
}

// wander returns the row that some steps lead to.
func (s *search) wander(c *cursor, rng *rand.Rand, row []int64, steps int) []int64 {
	c.load(s.slots, row)
	var block []int
	var old []int64
	for range steps {
		block, old = s.pickBlock(rng, block[:0]), old[:0]
		for _, slot := range block {
			old = append(old, c.point[slot])
		}
		if proposed, ok := c.redraw(block, rng, nil); ok {
			drawn := make([]int64, len(block))
			for i, slot := range block {
				drawn[i] = c.point[slot]
			}
			if current, _ := c.redraw(block, rng, old); rng.Float64() < math.Exp(proposed-current) {
				old = append(old[:0], drawn...)
			}
		}
		c.load(block, old)
	}
	return s.row(c.point)
}

// pickBlock picks a few slots that are tied to each other, and now and then all.
func (s *search) pickBlock(rng *rand.Rand, block []int) []int {
	if rng.IntN(8*len(s.slots)) == 0 {
		block = append(block, s.slots...)
		rng.Shuffle(len(block), func(i, j int) { block[i], block[j] = block[j], block[i] })
		return block
	}
	for slot := s.slots[rng.IntN(len(s.slots))]; ; {
		if !slices.Contains(block, slot) {
			block = append(block, slot)
		}
		at := &s.space.slots[slot]
		switch {
		case at.permuted() && (len(block) == 1 && at.count > 1 || len(at.terms) == 0):
			if len(block) > 1 && rng.IntN(2) == 0 {
				return block
			}
			slot = at.axis.Slot + rng.IntN(int(at.count))
		case rng.IntN(3) == 0:
			return block
		default:
			tied := at.terms[rng.IntN(len(at.terms))].slots
			slot = tied[rng.IntN(len(tied))]
		}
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
	verdict := c.judge(slot, s)
	for verdict == expr.Undecided && s.size() > 1 {
		halves := s.halves()
		verdicts := [2]expr.Verdict{c.judge(slot, halves[0]), c.judge(slot, halves[1])}
		lower, upper := c.mass(slot, halves[0]), c.mass(slot, halves[1])
		side := 0
		switch {
		case verdicts[0] == expr.Never:
			side, weight = 1, weight*upper/(lower+upper)
		case verdicts[1] == expr.Never:
			weight *= lower / (lower + upper)
		case given >= halves[1].low || given == unset && rng.Float64()*(lower+upper) >= lower:
			side = 1
		}
		s, verdict = halves[side], verdicts[side]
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
