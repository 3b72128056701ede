package space

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"sort"
)

// A group is slots that constraints or a permutation tie together. Groups are
// independent of each other. A row is the indices of one group's slots.
type group struct {
	space     *Space
	slots     []int
	terms     []*term
	solutions solutions
}

// solutions are a group's valid rows, of which there is at least one. Methods that
// take a point touch only the group's slots.
type solutions interface {
	count() (rows *big.Int, exact bool)
	sample(rng *rand.Rand, p Point) error
	first(p Point)
	// advance keeps the slots before level, and moves to the first row whose index
	// at level is least or more. If there is none, it leaves p as it is.
	advance(p Point, level int, least int64) bool
	// nearest returns a source of rows in order of their distance from home.
	nearest() func() (ranked, bool)
}

// effort holds budgets, in a cursor's units of work.
type effort struct {
	// diagrams is for those of all groups, and smallDiagram is each one's at least.
	diagrams, smallDiagram int
	// trying is for blind draws, and searching for each other way to find rows.
	trying, searching int
}

var usualEffort = effort{diagrams: 20 << 20, smallDiagram: 128 << 10, trying: 2 << 20, searching: 6 << 20}

var (
	errEmpty    = errors.New("no configuration meets it")
	errNotFound = errors.New("a search found no configuration that meets it")
	errTooLarge = errors.New("the diagram is over its budget")
)

func (s *Space) formGroups() {
	// Terms that read no slot form a group of none.
	s.groups = []*group{{space: s}}
	for i := range s.slots {
		if s.slots[i].group != nil {
			continue
		}
		g := &group{space: s, slots: s.traverse(i, false)}
		slices.Sort(g.slots)
		for _, member := range g.slots {
			s.slots[member].group = g
		}
		s.groups = append(s.groups, g)
	}
	for _, t := range s.terms {
		g := s.groups[0]
		if len(t.slots) > 0 {
			g = s.slots[t.slots[0]].group
		}
		g.terms = append(g.terms, t)
	}
	s.order = make([]int, len(s.slots))
	for _, g := range s.groups {
		places := g.slots
		g.slots = g.cheapestOrder()
		for level, member := range g.slots {
			s.order[places[level]], s.slots[member].level = member, level
		}
	}
}

// logVolume is the logarithm of the number of combinations of some slots.
func (s *Space) logVolume(slots ...int) (volume float64) {
	for _, slot := range slots {
		volume += math.Log(float64(s.slots[slot].count))
	}
	return volume
}

func (s *Space) solve(left effort) error {
	// A space that could still be listed is worth a longer try.
	if s.logVolume(s.order...) < math.Log(1e12) {
		left.diagrams *= 4
	}
	groups := slices.Clone(s.groups)
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(s.logVolume(a.slots...), s.logVolume(b.slots...)) })
	hard := 0
	for _, g := range groups {
		if len(g.terms) > 0 && s.logVolume(g.slots...) > math.Log(1e5) {
			hard++
		}
	}
	left.trying, left.searching = left.trying/min(max(hard, 1), 32), left.searching/min(max(hard, 1), 32)

	var failure error
	for _, g := range groups {
		share := left
		if hard > 1 {
			share.diagrams /= 2
		}
		work, err := g.solve(share)
		left.diagrams -= work
		if errors.Is(err, errEmpty) || errors.Is(err, errNotFound) {
			return g.blame(share, err)
		}
		// A later group may be empty, and so rule out the point where this one fails.
		failure = cmp.Or(failure, err)
	}
	return failure
}

// solve returns the work spent on a diagram.
func (g *group) solve(effort effort) (work int, err error) {
	g.solutions, work, err = buildDiagram(g, max(effort.diagrams, effort.smallDiagram))
	if errors.Is(err, errTooLarge) {
		g.solutions, err = newSearch(g, effort)
	}
	return work, err
}

// blame names the first constraint that, with those before it, leaves no row.
func (g *group) blame(effort effort, cause error) error {
	last := sort.Search(len(g.terms)-1, func(last int) bool {
		_, err := (&group{space: g.space, slots: g.slots, terms: g.terms[:last+1]}).solve(effort)
		return errors.Is(err, errEmpty) || errors.Is(err, errNotFound)
	})
	culprit, others := g.terms[last].constraint, ""
	if len(g.slots) > 0 && g.terms[0].constraint < culprit {
		others = " and the constraints before it"
	}
	return g.space.definition.constraintError(culprit, "it leaves the space empty: %v%s", cause, others)
}

// cursor returns one that has the group's slots unset, and heeds only its terms.
func (g *group) cursor() *cursor {
	c := g.space.cursor(g.slots)
	if len(g.terms) > 0 {
		c.ignored = g.terms[len(g.terms)-1].id + 1
	}
	return c
}

func (g *group) slot(level int) *slot { return &g.space.slots[g.slots[level]] }

func (g *group) row(p Point) []int64 {
	row := make([]int64, len(g.slots))
	for level, slot := range g.slots {
		row[level] = p[slot]
	}
	return row
}

func (g *group) put(row []int64, p Point) {
	for level, slot := range g.slots {
		p[slot] = row[level]
	}
}

// permutations returns those among the group's parameters.
func (g *group) permutations() (axes []*Axis) {
	for level, slot := range g.slots {
		if at := g.slot(level); at.permuted() && at.axis.Slot == slot {
			axes = append(axes, at.axis)
		}
	}
	return axes
}

// choices is how many indices a slot has, once those before it in its permutation are set.
func (s *Space) choices(slot int) int64 {
	return s.slots[slot].count - int64(slot-s.slots[slot].axis.Slot)
}

func (g *group) cartesian() *big.Int {
	product := big.NewInt(1)
	for _, slot := range g.slots {
		product.Mul(product, big.NewInt(g.space.choices(slot)))
	}
	return product
}
