package space

import (
	"math/rand/v2"
	"slices"
)

// A move sets a slot to an index. In a permutation, to is the place of the item to
// swap with or, with shift, the place to move the slot's item to.
type move struct {
	slot  int
	to    int64
	shift bool
}

// Neighbours returns at most most valid points that differ from the valid point p
// in one parameter, or by a swap or move in a permutation. If there are more, it
// returns a random sample, in which a wide range is both stepped through and
// drawn from.
func (s *Space) Neighbours(p Point, rng *rand.Rand, most int) []Point {
	c := s.cursorAt(p)
	defer c.release()
	var moves []move
	for i := range s.axes {
		if axis := &s.axes[i]; axis.Kind == AxisPermutation {
			moves = appendReorderings(moves, axis, rng, most)
		} else {
			moves = c.appendChanges(moves, axis.Slot, rng, most)
		}
	}
	var found []Point
	for i := 0; i < len(moves) && len(found) < most; i++ {
		j := i + rng.IntN(len(moves)-i)
		moves[i], moves[j] = moves[j], moves[i]
		if neighbour := c.tryMove(moves[i], p); neighbour != nil {
			found = append(found, neighbour)
		}
	}
	return found
}

// allMoves is how many moves of one parameter are always all considered, and
// mostMoves how many ever are.
const allMoves, mostMoves = 256, 1 << 20

func (c *cursor) appendChanges(moves []move, slot int, rng *rand.Rand, most int) []move {
	at, current := &c.space.slots[slot], c.point[slot]
	var indices []int64
	if at.count-1 <= int64(min(max(most, allMoves), mostMoves)) {
		for index := range at.count {
			indices = append(indices, index)
		}
	} else {
		for stride := int64(1); 0 < stride && stride < at.count; stride *= 2 {
			indices = append(indices, max(current-stride, 0), current+min(stride, at.count-1-current))
		}
		for range min(most, allMoves) {
			c.clear(slot)
			if _, ok := c.choose(slot, rng, unset); ok {
				indices = append(indices, c.point[slot])
			}
		}
		c.set(slot, current)
		slices.Sort(indices)
	}
	for _, index := range slices.Compact(indices) {
		if index != current {
			moves = append(moves, move{slot: slot, to: index})
		}
	}
	return moves
}

func appendReorderings(moves []move, axis *Axis, rng *rand.Rand, most int) []move {
	n := int(axis.Count)
	add := func(pair int) {
		from, to := pair/n, pair%n
		if from < to {
			moves = append(moves, move{slot: axis.Slot + from, to: int64(to)})
		}
		// Moving an item by one place is a swap.
		if max(from-to, to-from) > 1 {
			moves = append(moves, move{slot: axis.Slot + from, to: int64(to), shift: true})
		}
	}
	if wanted := 16 * max(min(most, mostMoves), allMoves); n*n > wanted {
		pairs := make([]int, wanted/4)
		for i := range pairs {
			pairs[i] = rng.IntN(n * n)
		}
		slices.Sort(pairs)
		for _, pair := range slices.Compact(pairs) {
			add(pair)
		}
		return moves
	}
	for pair := range n * n {
		add(pair)
	}
	return moves
}

// tryMove returns the point after a move if it is valid. The cursor stays at p.
func (c *cursor) tryMove(m move, p Point) (neighbour Point) {
	at := &c.space.slots[m.slot]
	items, terms := at.axis.of(c.point), at.terms
	from, to := m.slot-at.axis.Slot, int(m.to)
	switch {
	case !at.permuted():
		items[0] = m.to
	case m.shift:
		item := items[from]
		_ = slices.Insert(slices.Delete(items, from, from+1), to, item)
	default:
		items[from], items[to] = items[to], items[from]
	}
	if at.permuted() {
		terms = at.group.terms
	}
	adopt := func(indices Point) {
		for i, index := range indices {
			c.set(at.axis.Slot+i, index)
		}
	}
	if adopt(items); c.meets(terms) && c.space.inTable(c.point) {
		neighbour = slices.Clone(c.point)
	}
	adopt(at.axis.of(p))
	return neighbour
}
