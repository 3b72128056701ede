package space

import (
	"slices"

	"github.com/tunerd/tunerd/core/expr"
)

// unset marks a slot that has no value yet.
const unset = -1

// A cursor is a point in the making, on which terms are evaluated.
type cursor struct {
	space  *Space
	point  Point
	frame  expr.Frame
	ranges []expr.Interval
	// work counts operations. Budgets are in work and not in time, so that every
	// process comes to the same space.
	work int
	// Terms from the id ignored on are taken to hold.
	ignored int
	// flat draws evenly by index, even on a log scale.
	flat bool
	// guides holds, by slot, sorted indices of valid rows, which choose leans towards.
	guides map[int][]int64
}

func newCursor(s *Space) *cursor {
	width := len(s.slots)
	return &cursor{
		space: s, point: make(Point, width),
		frame: expr.Frame{Slots: make([]expr.Value, width)}, ranges: make([]expr.Interval, width),
	}
}

// cursor returns one on which the given slots are unset, and the others undefined.
func (s *Space) cursor(slots []int) *cursor {
	c := s.cursors.Get().(*cursor)
	c.work, c.ignored, c.flat, c.guides = 0, len(s.terms), false, nil
	c.clear(slots...)
	return c
}

// cursorAt returns one that holds all of p.
func (s *Space) cursorAt(p Point) *cursor {
	c := s.cursor(nil)
	for slot, index := range p {
		c.set(slot, index)
	}
	return c
}

func (c *cursor) release() { c.space.cursors.Put(c) }

func (c *cursor) set(slot int, index int64) {
	c.point[slot] = index
	c.work += 3
	if at := &c.space.slots[slot]; len(at.terms) > 0 {
		value := at.value(index)
		c.frame.Slots[slot], c.ranges[slot] = value, expr.IntervalOf(value)
	}
}

func (c *cursor) clear(slots ...int) {
	for _, slot := range slots {
		c.point[slot], c.ranges[slot] = unset, c.space.slots[slot].bounds
	}
}

// load sets the first slots to a row's indices.
func (c *cursor) load(slots []int, row []int64) {
	for i, index := range row {
		c.set(slots[i], index)
	}
}

// evaluate needs all the term's slots to be set.
func (c *cursor) evaluate(t *term) (holds bool, err error) {
	value, err := t.Run(&c.frame)
	c.work += 4 + t.size + c.frame.Steps()
	if err != nil {
		c.work += 100
	}
	return value.Truth(), err
}

// meets is false if a term is, or fails.
func (c *cursor) meets(terms []*term) bool {
	for _, t := range terms {
		if holds, _ := c.evaluate(t); !holds {
			return false
		}
	}
	return true
}

// check is like meets, but a term that fails where no other is false is an error.
func (c *cursor) check(terms []*term) (valid bool, err error) {
	var failed *term
	for _, t := range terms {
		holds, failure := c.evaluate(t)
		if failure == nil && !holds {
			return false, nil
		}
		if failure != nil && failed == nil {
			failed, err = t, failure
		}
	}
	if failed == nil {
		return true, nil
	}
	known := slices.Repeat(Point{unset}, len(c.point))
	for _, read := range failed.slots {
		axis := c.space.slots[read].axis
		copy(axis.of(known), axis.of(c.point))
	}
	return false, c.space.definition.constraintError(failed.constraint, "%v%s", err, c.space.describe(failed, known))
}

// bound judges a term by the ranges of its slots.
func (c *cursor) bound(t *term) expr.Verdict {
	c.work += 4 + 2*t.size
	return t.Judge(c.ranges)
}

// judge tells what the terms say of a span of an unset slot, given the set ones.
// It is exact for one index and the terms that this completes.
func (c *cursor) judge(slot int, s span) expr.Verdict {
	at := &c.space.slots[slot]
	verdict := expr.Always
	switch {
	case s.size() == 1 && c.taken(at, s.low):
		return expr.Never
	case s.size() == 1:
		c.set(slot, s.low)
	case at.permuted():
		return expr.Undecided
	default:
		c.ranges[slot] = at.interval(s)
		c.work += 10
	}
	defer c.clear(slot)
	for _, t := range c.heeded(at.terms) {
		if s.size() == 1 && !slices.ContainsFunc(t.slots, c.isUnset) {
			if holds, _ := c.evaluate(t); !holds {
				return expr.Never
			}
		} else if v := c.bound(t); v == expr.Never {
			return v
		} else if v == expr.Undecided {
			verdict = v
		}
	}
	return verdict
}

func (c *cursor) heeded(terms []*term) []*term {
	for len(terms) > 0 && terms[len(terms)-1].id >= c.ignored {
		terms = terms[:len(terms)-1]
	}
	return terms
}

func (c *cursor) isUnset(slot int) bool { return c.point[slot] == unset }

// taken reports whether another slot of a permutation holds the index.
func (c *cursor) taken(at *slot, index int64) bool {
	if !at.permuted() {
		return false
	}
	c.work += int(at.count) / 4
	return slices.Contains(at.axis.of(c.point), index)
}

// edge returns the lowest or highest index of a span that judge allows.
func (c *cursor) edge(slot int, s span, highest bool, budget int) (int64, bool) {
	if s.size() < 1 || c.work > budget {
		return 0, false
	}
	verdict := c.judge(slot, s)
	switch {
	case verdict == expr.Never:
		return 0, false
	case highest && (verdict == expr.Always || s.size() == 1):
		return s.high, true
	case verdict == expr.Always || s.size() == 1:
		return s.low, true
	}
	halves := s.halves()
	if highest {
		slices.Reverse(halves[:])
	}
	if index, ok := c.edge(slot, halves[0], highest, budget); ok {
		return index, true
	}
	return c.edge(slot, halves[1], highest, budget)
}

// complete sets the slots by backtracking, each as near its aim as it can be, and
// the first to least or more. If it fails they stay unset.
func (c *cursor) complete(slots []int, least int64, aim func(slot int) int64, budget int) bool {
	if len(slots) == 0 {
		return true
	}
	slot := slots[0]
	target, last := max(aim(slot), least), c.space.slots[slot].count-1
	above, hasAbove := c.edge(slot, span{target, last}, false, budget)
	below, hasBelow := c.edge(slot, span{least, target - 1}, true, budget)
	for hasAbove || hasBelow {
		upward := !hasBelow || hasAbove && above-target < target-below
		index := below
		if upward {
			index = above
		}
		if c.set(slot, index); c.complete(slots[1:], 0, aim, budget) {
			return true
		}
		if c.clear(slot); upward {
			above, hasAbove = c.edge(slot, span{above + 1, last}, false, budget)
		} else {
			below, hasBelow = c.edge(slot, span{least, below - 1}, true, budget)
		}
	}
	return false
}
