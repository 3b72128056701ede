package space

import (
	"cmp"
	"math"
	"slices"
)

// traverse lists the slots that are tied to start, by breadth or by depth.
func (s *Space) traverse(start int, byDepth bool) (order []int) {
	listed, followed := map[int]bool{}, map[any]bool{}
	for pending := []int{start}; len(pending) > 0; {
		next := pending[0]
		if byDepth {
			next, pending = pending[len(pending)-1], pending[:len(pending)-1]
		} else {
			pending = pending[1:]
		}
		if listed[next] {
			continue
		}
		listed[next], order = true, append(order, next)
		at := &s.slots[next]
		if at.permuted() && !followed[at.axis] {
			followed[at.axis] = true
			for i := range int(at.count) {
				pending = append(pending, at.axis.Slot+i)
			}
		}
		for _, t := range at.terms {
			if !followed[t] {
				followed[t], pending = true, append(pending, t.slots...)
			}
		}
	}
	return order
}

// cheapestOrder keeps the declared order of the slots, unless the group is large
// and another promises a much smaller diagram.
func (g *group) cheapestOrder() []int {
	s := g.space
	if len(g.terms) == 0 || s.logVolume(g.slots...) < math.Log(1e7) {
		return g.slots
	}
	outermost := s.traverse(g.slots[0], false)[len(g.slots)-1]
	narrowFirst := slices.Clone(g.slots)
	slices.SortStableFunc(narrowFirst, func(a, b int) int { return cmp.Compare(s.slots[a].count, s.slots[b].count) })

	best, least := g.slots, g.logWidth(g.slots)-math.Log(16)
	for _, order := range [][]int{s.traverse(outermost, true), s.traverse(outermost, false), narrowFirst} {
		if width := g.logWidth(order); width < least {
			best, least = order, width
		}
	}
	return best
}

// logWidth bounds the widest level of a diagram, by the combinations of the slots
// that are set there and that an unfinished term still reads.
func (g *group) logWidth(order []int) (widest float64) {
	levels := make(map[int]int, len(order))
	for level, slot := range order {
		levels[slot] = level
	}
	neededUntil := sequence(len(order))
	for _, t := range g.terms {
		last := 0
		for _, slot := range t.slots {
			last = max(last, levels[slot])
		}
		for _, slot := range t.slots {
			neededUntil[levels[slot]] = max(neededUntil[levels[slot]], last)
		}
	}
	freed, width := make([]float64, len(order)), 0.0
	for level, slot := range order {
		volume := g.space.logVolume(slot)
		freed[neededUntil[level]] += volume
		width += volume - freed[level]
		widest = max(widest, width)
	}
	return widest
}
