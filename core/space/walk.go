package space

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"weak"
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
	rows[i] = w.wander(c, rng, rows[i], 8+len(w.slots)/8)
	return rows[i]
}

func (s *search) startingRows() [][]int64 {
	population := s.population()
	if population == nil {
		population = [][]int64{s.known}
	}
	c, rng := s.cursor(), fixedRandom()
	defer c.release()
	rows := make([][]int64, chains)
	// A chain settles for some rounds. Where that is costly, the next goes on from it.
	const settled = 24
	var row []int64
	settle := func(budget int) {
		c.work = 0
		for round := 0; round < settled && c.work <= budget; round++ {
			row = s.wander(c, rng, row, 2)
		}
	}
	cheap := true
	for i := range rows {
		if cheap {
			row = population[rng.IntN(len(population))]
			settle(4 * s.effort.searching)
			cheap = c.work <= s.effort.searching/4
		} else {
			settle(s.effort.searching / chains)
		}
		rows[i] = row
	}
	return rows
}

// wander slides and trades every slot, which is cheap, and then redraws some
// blocks, which gets past any constraint. It returns the row that this leads to.
func (s *search) wander(c *cursor, rng *rand.Rand, row []int64, steps int) []int64 {
	c.load(s.slots, row)
	for _, slot := range s.slots {
		c.slide(slot, rng)
		c.trade(slot, s.slots[rng.IntN(len(s.slots))], rng)
	}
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
