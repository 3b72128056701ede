package space

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
)

// A diagram holds a group's valid rows as the paths from its root to its terminal,
// with one edge for each slot. Children come before their parents, and the root last.
type diagram struct {
	*group
	nodes []node
	// arena is where nodes keep their edges.
	arena   []edge
	weighed sync.Once
}

type node struct {
	level int
	edges []edge
	// rows counts the paths from here, up to the largest integer.
	rows int64
}

type edge struct {
	span
	// before counts the node's paths through its earlier edges.
	before int64
	// upTo is the chance that a sample takes this edge or an earlier one.
	upTo  float64
	child int32
}

const (
	terminal int32 = 0
	dead     int32 = -1
)

func newDiagram(g *group) *diagram {
	return &diagram{group: g, nodes: []node{{level: len(g.slots), rows: 1}}}
}

func (d *diagram) root() *node { return &d.nodes[len(d.nodes)-1] }

func (d *diagram) add(level int, edges []edge) int32 {
	if len(edges) == 0 {
		return dead
	}
	if len(edges) > cap(d.arena)-len(d.arena) {
		d.arena = make([]edge, 0, max(len(edges), min(2*cap(d.arena), 4096)))
	}
	d.arena = append(d.arena, edges...)
	n := node{level: level, edges: d.arena[len(d.arena)-len(edges):]}
	for i, e := range n.edges {
		n.edges[i].before, n.rows = n.rows, saturated(n.rows, e.size(), d.nodes[e.child].rows)
	}
	d.nodes = append(d.nodes, n)
	return int32(len(d.nodes) - 1)
}

// from returns the first edge with an index of least or more, or nil.
func (n *node) from(least int64) *edge {
	if i := sort.Search(len(n.edges), func(i int) bool { return n.edges[i].high >= least }); i < len(n.edges) {
		return &n.edges[i]
	}
	return nil
}

func (d *diagram) count() (*big.Int, bool) {
	if rows := d.root().rows; rows < math.MaxInt64 {
		return big.NewInt(rows), true
	}
	counts := make([]big.Int, len(d.nodes))
	counts[terminal].SetInt64(1)
	var size, paths big.Int
	for i, n := range d.nodes {
		for _, e := range n.edges {
			counts[i].Add(&counts[i], paths.Mul(size.SetInt64(e.size()), &counts[e.child]))
		}
	}
	return new(big.Int).Set(&counts[len(counts)-1]), true
}

// weigh works in logarithms, since a group may have more rows than a float can count.
func (d *diagram) weigh() {
	logMass := make([]float64, len(d.nodes))
	for i := 1; i < len(d.nodes); i++ {
		edges, domain := d.nodes[i].edges, d.slot(d.nodes[i].level)
		heaviest, total := math.Inf(-1), 0.0
		for _, e := range edges {
			heaviest = max(heaviest, logMass[e.child])
		}
		for j, e := range edges {
			total += domain.mass(e.span) * math.Exp(logMass[e.child]-heaviest)
			edges[j].upTo = total
		}
		for j := range edges {
			edges[j].upTo /= total
		}
		logMass[i] = heaviest + math.Log(total)
	}
}

func (d *diagram) sample(rng *rand.Rand, p Point) error {
	d.weighed.Do(d.weigh)
	n := d.root()
	for level, slot := range d.slots {
		e := &n.edges[0]
		if len(n.edges) > 1 {
			chance := rng.Float64()
			e = &n.edges[sort.Search(len(n.edges), func(i int) bool { return n.edges[i].upTo > chance })]
		}
		p[slot], n = d.slot(level).draw(rng, e.span), &d.nodes[e.child]
	}
	return nil
}

func (d *diagram) first(p Point) { d.advance(p, 0, 0) }

func (d *diagram) advance(p Point, level int, least int64) bool {
	n := d.root()
	for l, slot := range d.slots {
		floor := int64(0)
		if l < level {
			floor = p[slot]
		} else if l == level {
			floor = least
		}
		e := n.from(floor)
		if e == nil {
			return false
		}
		p[slot], n = max(floor, e.low), &d.nodes[e.child]
	}
	return true
}

// A path is a row's beginning, whose last index is the best of a span.
type path struct {
	parent *path
	edge   *edge
	level  int
	span   span
	index  int64
	// before is the distance from home of the indices before the last.
	before float64
}

// nearest searches best first. It knows each node's least distance to the
// terminal, so it goes straight to each row.
func (d *diagram) nearest() func() (ranked, bool) {
	closest := func(level int, s span) (int64, float64) {
		index := min(max(d.slot(level).home, s.low), s.high)
		return index, d.slot(level).distance(index)
	}
	remaining := make([]float64, len(d.nodes))
	for i := 1; i < len(d.nodes); i++ {
		remaining[i] = math.Inf(1)
		for _, e := range d.nodes[i].edges {
			_, distance := closest(d.nodes[i].level, e.span)
			remaining[i] = min(remaining[i], distance+remaining[e.child])
		}
	}
	var open queue[*path]
	offer := func(p path, s span) {
		if s.size() > 0 {
			var distance float64
			p.span = s
			p.index, distance = closest(p.level, s)
			open.push(&p, p.before+distance+remaining[p.edge.child])
		}
	}
	extend := func(parent *path, n *node, distance float64) {
		for i := range slices.Backward(n.edges) {
			offer(path{parent: parent, edge: &n.edges[i], level: n.level, before: distance}, n.edges[i].span)
		}
	}
	extend(nil, d.root(), 0)
	return func() (ranked, bool) {
		for open.Len() > 0 {
			p, total := open.pop()
			offer(*p, span{p.index + 1, p.span.high})
			offer(*p, span{p.span.low, p.index - 1})
			if p.edge.child != terminal {
				extend(p, &d.nodes[p.edge.child], p.before+d.slot(p.level).distance(p.index))
				continue
			}
			row := make([]int64, len(d.slots))
			for ; p != nil; p = p.parent {
				row[p.level] = p.index
			}
			return ranked{row, total}, true
		}
		return ranked{}, false
	}
}
