package space

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// A Table lists points, in any order, as the varints of their indices. That is
// quick to send to another process.
type Table []byte

// With returns the table with one more point, as append does.
func (t Table) With(p Point) Table { return append(t, p.Key()...) }

func tableError(format string, args ...any) error {
	return &Error{Constraint: -1, Cause: "the table of configurations " + fmt.Sprintf(format, args...)}
}

// solveTable makes one group of all slots, since a table ties them together.
func (s *Space) solveTable() error {
	rows, err := s.readTable()
	if err != nil {
		return err
	}
	g := &group{space: s, slots: sequence(len(s.slots)), terms: s.terms}
	s.groups, s.order = []*group{{space: s}, g}, g.slots
	s.groups[0].solutions = newDiagram(s.groups[0])
	for i := range s.slots {
		s.slots[i].group, s.slots[i].level = g, i
	}
	for _, t := range s.terms {
		if rows = slices.DeleteFunc(rows, func(row Point) bool {
			c := s.cursorAt(row)
			defer c.release()
			holds, failure := c.evaluate(t)
			if failure != nil && err == nil {
				_, err = c.check(s.terms)
			}
			return !holds
		}); err != nil {
			return err
		} else if len(rows) == 0 {
			return s.definition.constraintError(t.constraint, "it leaves the space empty: %v", errEmpty)
		}
	}
	slices.SortFunc(rows, slices.Compare)
	b := tableBuilder{diagram: newDiagram(g), nodes: map[string]int32{}, edges: make([][]edge, len(s.slots))}
	b.visit(rows, 0)
	g.solutions = b.diagram
	return nil
}

func (s *Space) readTable() (rows []Point, err error) {
	width := len(s.slots)
	if width == 0 || slices.ContainsFunc(s.axes, func(a Axis) bool { return a.Kind == AxisPermutation }) {
		return nil, tableError("needs parameters, and none that is a permutation")
	}
	rest := s.definition.Table
	indices := make(Point, 0, len(rest))
	for len(rest) > 0 {
		for slot := range width {
			index, size := binary.Uvarint(rest)
			if size <= 0 || index >= uint64(s.slots[slot].count) {
				return nil, tableError("has no value of %s in row %d", s.names[slot], len(rows)+1)
			}
			indices, rest = append(indices, int64(index)), rest[size:]
		}
		if rows = append(rows, indices[len(indices)-width:]); len(rows) > MaxListed {
			return nil, tableError("may have at most %d rows", MaxListed)
		}
	}
	return rows, nil
}

// A tableBuilder makes a diagram of sorted rows, in which equal endings are shared.
type tableBuilder struct {
	*diagram
	nodes map[string]int32
	// edges, by level, and key are scratch space.
	edges [][]edge
	key   []byte
}

// visit returns the node of the endings of rows that are equal before level.
func (b *tableBuilder) visit(rows []Point, level int) int32 {
	if level == len(b.slots) {
		return terminal
	}
	edges := b.edges[level][:0]
	for len(rows) > 0 {
		index, alike := rows[0][level], 1
		for alike < len(rows) && rows[alike][level] == index {
			alike++
		}
		edges, rows = append(edges, edge{span: span{index, index}, child: b.visit(rows[:alike], level+1)}), rows[alike:]
	}
	// A child belongs to one level, so the key need not say which.
	b.edges[level], b.key = edges, b.key[:0]
	for _, e := range edges {
		b.key = binary.AppendUvarint(binary.AppendUvarint(b.key, uint64(e.low)), uint64(e.child))
	}
	node, seen := b.nodes[string(b.key)]
	if !seen {
		node = b.add(level, edges)
		b.nodes[string(b.key)] = node
	}
	return node
}

// inTable is true of any point if the space has no table.
func (s *Space) inTable(p Point) bool {
	if !s.tabled() {
		return true
	}
	_, found := s.Index(p)
	return found
}

func (s *Space) tabled() bool { return len(s.definition.Table) > 0 }
