package space

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// population finds valid rows, spread roughly as samples should be, where blind
// draws find none.
func (s *search) population() [][]int64 {
	c := s.cursor()
	defer c.release()
	rows, _ := s.populate(c)
	return rows
}

// logRows estimates the logarithm of the number of rows.
func (w *walk) logRows() (estimate float64, ok bool) {
	c, rng := w.cursor(), fixedRandom()
	defer c.release()
	// Unguided, the first slots would take values that leave the last ones no room.
	guides, rows := map[int][]int64{}, slices.Clone(w.starts())
	for i := 0; i < 512 && c.work <= 2*w.effort.searching; i++ {
		rows[i%chains] = w.wander(c, rng, rows[i%chains], 1)
		for level, slot := range w.slots {
			guides[slot] = append(guides[slot], rows[i%chains][level])
		}
	}
	for slot, guide := range guides {
		// A log scale's samples are no guide to where most rows are.
		if slices.Sort(guide); w.space.slots[slot].log {
			delete(guides, slot)
		}
	}
	c.flat, c.guides = true, guides
	rows, estimate = w.populate(c)
	return estimate, rows != nil
}

// populate also estimates the logarithm of the rows' number, if the cursor is flat.
func (s *search) populate(c *cursor) (rows [][]int64, logRows float64) {
	if rows, logRows = s.growBySlots(c, fixedRandom()); rows == nil {
		c.guides = nil
		return s.growByTerms(c, fixedRandom())
	}
	return rows, logRows
}

// affordableRows is how many rows the budget can draw slot by slot.
func (s *search) affordableRows() int {
	work := 0
	for level := range s.slots {
		at := s.slot(level)
		work += 2 * level
		for _, t := range at.terms {
			work += 4 * t.size * bits.Len64(uint64(at.count))
		}
	}
	return min(max(s.effort.searching/work, chains), 4096)
}

// growBySlots lengthens all rows by one slot at a time, and then copies each in
// proportion to its weight. It follows bounds, so it meets equalities.
func (s *search) growBySlots(c *cursor, rng *rand.Rand) (rows [][]int64, logMass float64) {
	rows = make([][]int64, s.affordableRows())
	weights := make([]float64, len(rows))
	for _, slot := range s.slots {
		total := 0.0
		for i, row := range rows {
			c.clear(s.slots...)
			c.load(s.slots, row)
			weights[i], _ = c.choose(slot, rng, unset)
			rows[i], total = append(slices.Clip(row), c.point[slot]), total+weights[i]
		}
		if total == 0 {
			return nil, 0
		}
		logMass += math.Log(total / float64(len(rows)))
		rows = resample(rng, rows, weights, total)
	}
	return rows, logMass
}

// growByTerms imposes one term at a time on whole rows, which wander in between.
// It needs no bounds, so it meets conditions on the order within a permutation.
func (s *search) growByTerms(c *cursor, rng *rand.Rand) (rows [][]int64, logRows float64) {
	rows = make([][]int64, 8*chains)
	for i := range rows {
		c.clear(s.slots...)
		c.ignored = 0
		c.redraw(s.slots, rng, nil)
		rows[i] = s.row(c.point)
	}
	for _, slot := range s.slots {
		logRows += math.Log(float64(s.space.choices(slot)))
	}
	c.work = 0
	for imposed, t := range s.terms {
		c.ignored = t.id
		var hits [][]int64
		tries := 0
		for share := 2 * s.effort.searching / len(s.terms); len(hits) == 0 || c.work < share*(imposed+1); tries++ {
			if len(hits) == 0 && c.work > 8*s.effort.searching {
				return nil, 0
			}
			i := tries % len(rows)
			if rows[i] = s.wander(c, rng, rows[i], len(s.slots)/4+1); c.meets([]*term{t}) {
				hits = append(hits, rows[i])
			}
		}
		logRows += math.Log(float64(len(hits)) / float64(tries))
		for i := range rows {
			rows[i] = hits[rng.IntN(len(hits))]
		}
	}
	return rows, logRows
}

// resample picks rows at even strides through their weights.
func resample(rng *rand.Rand, rows [][]int64, weights []float64, total float64) (picked [][]int64) {
	stride := total / float64(len(rows))
	next, sum := rng.Float64()*stride, 0.0
	for i, row := range rows {
		for sum += weights[i]; next < sum && len(picked) < len(rows); next += stride {
			picked = append(picked, row)
		}
	}
	return picked
}
