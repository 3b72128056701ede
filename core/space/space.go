package space

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/tunerd/tunerd/core/expr"
)

// Space is the set of valid configurations. It is immutable, and safe for
// concurrent use.
type Space struct {
	definition Definition
	names      []string
	axisByName map[string]int
	axes       []Axis
	slots      []slot
	terms      []*term
	groups     []*group
	// order lists the slots from the slowest to the fastest in grid order.
	order []int
	// rows is the number of valid points if they are listed, or else 0.
	rows    int64
	size    func() Size
	cursors sync.Pool
}

type slot struct {
	*domain
	axis  *Axis
	terms []*term
	group *group
	// level is its place in its group.
	level int
	// home is the index of its declared default, or else of its first value.
	home     int64
	declared bool
}

func (s *slot) permuted() bool { return s.axis.Kind == AxisPermutation }

// of returns the axis's part of a point.
func (a *Axis) of(p Point) Point {
	if a.Kind == AxisPermutation {
		return p[a.Slot : a.Slot+int(a.Count)]
	}
	return p[a.Slot : a.Slot+1]
}

// Definition returns what the space was made from, which must not be changed.
func (s *Space) Definition() Definition { return s.definition }

// Names returns the parameters' names, in declared order.
func (s *Space) Names() []string { return slices.Clone(s.names) }

// Axes describes the parameters, in declared order.
func (s *Space) Axes() []Axis { return slices.Clone(s.axes) }

// Width is the length of a [Point].
func (s *Space) Width() int { return len(s.slots) }

// Value returns one value of a parameter, or for a permutation the index itself.
func (s *Space) Value(axis int, index int64) expr.Value {
	return s.slots[s.axes[axis].Slot].value(index)
}

// Size counts the points. The first call may take a moment to make an estimate.
func (s *Space) Size() Size {
	size := s.size()
	size.Cartesian, size.Valid = new(big.Int).Set(size.Cartesian), new(big.Int).Set(size.Valid)
	return size
}

func (s *Space) measure() Size {
	size := Size{Cartesian: big.NewInt(1), Valid: big.NewInt(1)}
	for _, g := range s.groups {
		cartesian := g.cartesian()
		valid, exact := cartesian, true
		if len(g.terms) > 0 || s.tabled() {
			valid, exact = g.solutions.count()
		}
		if valid.Cmp(cartesian) > 0 {
			valid = cartesian
		}
		size.Cartesian.Mul(size.Cartesian, cartesian)
		size.Valid.Mul(size.Valid, valid)
		size.Estimated = size.Estimated || !exact
	}
	return size
}

// Valid reports whether any slice is a point of the space that meets the constraints.
func (s *Space) Valid(p Point) bool {
	if s.tabled() {
		return s.inTable(p)
	}
	if len(p) != len(s.slots) {
		return false
	}
	for i, index := range p {
		if index < 0 || index >= s.slots[i].count {
			return false
		}
	}
	for i := range s.axes {
		if s.axes[i].Kind == AxisPermutation && repeats(s.axes[i].of(p)) {
			return false
		}
	}
	c := s.cursorAt(p)
	defer c.release()
	return c.meets(s.terms)
}

func repeats(items Point) bool {
	var seen [maxPermutation]bool
	for _, item := range items {
		if seen[item] {
			return true
		}
		seen[item] = true
	}
	return false
}

// Sample draws evenly from the valid points; on a log scale, evenly in the
// logarithm. The same sequence of calls on an equally seeded rng repeats exactly.
func (s *Space) Sample(rng *rand.Rand) (Point, error) {
	p := make(Point, len(s.slots))
	for _, g := range s.groups {
		if err := g.solutions.sample(rng, p); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Next returns the valid point after the valid point p in grid order, or the
// first for nil. Grid order is by index with the last parameter fastest, except
// that in a large space tied parameters may trade places. Where the size is
// estimated, it may skip points that are hard to find.
func (s *Space) Next(p Point) (Point, bool) {
	next := make(Point, len(s.slots))
	if p == nil {
		for _, g := range s.groups {
			g.solutions.first(next)
		}
		return next, true
	}
	copy(next, p)
	for i, changed := range slices.Backward(s.order) {
		at := &s.slots[changed]
		if p[changed]+1 == at.count || !at.group.solutions.advance(next, at.level, p[changed]+1) {
			continue
		}
		restarted := map[*group]bool{at.group: true}
		for _, later := range s.order[i+1:] {
			if g := s.slots[later].group; !restarted[g] {
				restarted[g] = true
				g.solutions.advance(next, s.slots[later].level, 0)
			}
		}
		return next, true
	}
	return nil, false
}

// Config returns the values at a point.
func (s *Space) Config(p Point) Config {
	config := Config{Names: slices.Clip(s.names), Values: make([]expr.Value, len(s.axes))}
	for i := range s.axes {
		config.Values[i] = s.valueAt(&s.axes[i], p)
	}
	return config
}

func (s *Space) valueAt(axis *Axis, p Point) expr.Value {
	if axis.Kind != AxisPermutation {
		return s.slots[axis.Slot].value(max(p[axis.Slot], 0))
	}
	items := make([]expr.Value, axis.Count)
	for i, item := range axis.of(p) {
		items[i] = expr.Int(item)
	}
	return expr.List(items...)
}

// Point finds a configuration, whose names may be in any order. It is false
// unless the configuration is valid here.
func (s *Space) Point(config Config) (Point, bool) {
	if len(config.Names) != len(s.axes) || len(config.Values) != len(s.axes) {
		return nil, false
	}
	p := slices.Repeat(Point{unset}, len(s.slots))
	for i, name := range config.Names {
		axis, known := s.axisByName[name]
		if !known || !s.locate(&s.axes[axis], config.Values[i], s.axes[axis].of(p)) {
			return nil, false
		}
	}
	if !s.Valid(p) {
		return nil, false
	}
	return p, true
}

// locate writes the indices of a parameter's value.
func (s *Space) locate(axis *Axis, value expr.Value, indices Point) bool {
	items := []expr.Value{value}
	if axis.Kind == AxisPermutation {
		items, _ = value.Items()
	}
	found := len(items) == len(indices)
	for i := 0; found && i < len(items); i++ {
		indices[i], found = s.slots[axis.Slot].index(items[i])
	}
	return found && (axis.Kind != AxisPermutation || !repeats(indices))
}

// saturated returns total + a*b for counts, or the largest integer if that is more.
func saturated(total, a, b int64) int64 {
	if a > (math.MaxInt64-total)/b {
		return math.MaxInt64
	}
	return total + a*b
}
