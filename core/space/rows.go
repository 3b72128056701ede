package space

import (
	"slices"
	"sort"
)

func (s *Space) countRows() int64 {
	rows := int64(1)
	for _, g := range s.groups {
		d, exact := g.solutions.(*diagram)
		if !exact {
			return 0
		}
		if rows = saturated(0, rows, d.root().rows); rows > MaxListed {
			return 0
		}
	}
	return rows
}

// Listed reports whether the valid points are numbered, in grid order.
func (s *Space) Listed() bool { return s.rows > 0 }

// Len is the number of valid points of a listed space, and 0 for any other.
func (s *Space) Len() int { return int(s.rows) }

// descend walks every group's diagram at once, in grid order. At each slot, pick
// is given the node, and the number of points for each of that node's rows.
func (s *Space) descend(pick func(slot int, d *diagram, n *node, others int64) *edge) bool {
	// A slot's node is noted when the slot before it in its group is passed.
	var few [32]int32
	nodes := slices.Grow(few[:0], len(s.slots))[:len(s.slots)]
	points := s.rows
	for _, slot := range s.order {
		at := &s.slots[slot]
		d := at.group.solutions.(*diagram)
		n := d.root()
		if at.level > 0 {
			n = &d.nodes[nodes[d.slots[at.level-1]]]
		}
		others := points / n.rows
		e := pick(slot, d, n, others)
		if e == nil {
			return false
		}
		nodes[slot], points = e.child, others*d.nodes[e.child].rows
	}
	return true
}

// Row returns point i of a listed space, in into's memory if that is large enough.
func (s *Space) Row(i int, into Point) Point {
	rank := int64(i)
	if rank < 0 || rank >= s.rows {
		panic("space: row out of range")
	}
	if into == nil || cap(into) < len(s.slots) {
		into = make(Point, len(s.slots))
	}
	into = into[:len(s.slots)]
	s.descend(func(slot int, d *diagram, n *node, others int64) *edge {
		e := &n.edges[sort.Search(len(n.edges), func(i int) bool { return n.edges[i].before*others > rank })-1]
		rank -= e.before * others
		each := others * d.nodes[e.child].rows
		into[slot], rank = e.low+rank/each, rank%each
		return e
	})
	return into
}

// Index is the inverse of Row. It is false for any slice that is no valid point of
// a listed space.
func (s *Space) Index(p Point) (int, bool) {
	var rank int64
	found := s.Listed() && len(p) == len(s.slots) && s.descend(func(slot int, d *diagram, n *node, others int64) *edge {
		e := n.from(p[slot])
		if e == nil || p[slot] < e.low {
			return nil
		}
		rank += (e.before + (p[slot]-e.low)*d.nodes[e.child].rows) * others
		return e
	})
	return int(rank), found
}
