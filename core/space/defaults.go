package space

import "iter"

// distance counts steps from the slot's home. A declared default gives way only
// after the parameters that have none.
func (s *slot) distance(index int64) float64 {
	// Distances stay small whole numbers, so that equal sums of them are equal floats.
	const farthest, declaredWeight = 1 << 28, 1 << 12
	steps := float64(min(max(index-s.home, s.home-index), farthest))
	if s.declared {
		return steps * declaredWeight
	}
	return steps
}

// ranked is a row with its distance from home.
type ranked struct {
	row      []int64
	distance float64
}

// A ranking remembers a group's nearest rows as they are found.
type ranking struct {
	*group
	next func() (ranked, bool)
	rows []ranked
}

func (r *ranking) has(rank int) bool {
	if rank == len(r.rows) {
		if row, ok := r.next(); ok {
			r.rows = append(r.rows, row)
		}
	}
	return rank < len(r.rows)
}

// A detour takes one group's row of some rank in place of its nearest, beside the
// parent's detours in earlier groups.
type detour struct {
	parent      *detour
	group, rank int
}

// Defaults yields valid points, nearest the declared defaults (or else the first
// values) first. Where the size is estimated the order is approximate, and it may
// end early.
func (s *Space) Defaults() iter.Seq[Point] {
	return func(yield func(Point) bool) {
		var rankings []*ranking
		for _, g := range s.groups[1:] {
			r := &ranking{group: g, next: g.solutions.nearest()}
			r.has(0)
			rankings = append(rankings, r)
		}
		var open queue[*detour]
		offer := func(d detour, cost float64) {
			if r := rankings[d.group]; r.has(d.rank) {
				open.push(&d, cost+r.rows[d.rank].distance-r.rows[d.rank-1].distance)
			}
		}
		for open.push(nil, 0); open.Len() > 0; {
			last, cost := open.pop()
			p := make(Point, len(s.slots))
			for _, r := range rankings {
				r.put(r.rows[0].row, p)
			}
			for d := last; d != nil; d = d.parent {
				rankings[d.group].put(rankings[d.group].rows[d.rank].row, p)
			}
			if !yield(p) {
				return
			}
			// The newest of equals comes first, so each parameter gets a turn, from the first.
			later := 0
			if last != nil {
				offer(detour{last.parent, last.group, last.rank + 1}, cost)
				later = last.group + 1
			}
			for g := len(rankings) - 1; g >= later; g-- {
				offer(detour{last, g, 1}, cost)
			}
		}
	}
}

// CheckDefaults returns an [*Error] if every parameter that has a choice declares
// a default, and together they break a constraint.
func (s *Space) CheckDefaults() error {
	home := make(Point, len(s.slots))
	for i, at := range s.slots {
		if !at.declared && at.count > 1 {
			return nil
		}
		home[i] = at.home
	}
	c := s.cursorAt(home)
	defer c.release()
	for _, t := range s.terms {
		if holds, err := c.evaluate(t); !holds && err == nil {
			return s.definition.constraintError(t.constraint, "the declared defaults break it%s", s.describe(t, home))
		}
	}
	_, err := c.check(s.terms)
	return err
}

// Default returns the first of [Space.Defaults], if there is one.
func (s *Space) Default() (Config, bool) {
	for point := range s.Defaults() {
		return s.Config(point), true
	}
	return Config{}, false
}
