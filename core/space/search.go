package space

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"sync"
)

// A search stands in for the diagram of a group that is too large for one. It
// samples by blind draws, which is exact, unless too few of them are valid.
type search struct {
	*group
	effort effort
	// spans narrow each slot to what bounds allow.
	spans        []span
	permutations []*Axis
	// known is one valid row.
	known []int64
	// walk is nil if blind draws will do.
	walk *walk
}

// enoughHits valid rows within the budget for trying make blind draws cheap enough.
const enoughHits = 24

// fixedRandom makes the preparation of a space the same in every process.
func fixedRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func newSearch(g *group, effort effort) (*search, error) {
	s := &search{group: g, effort: effort, permutations: g.permutations()}
	c := g.cursor()
	defer c.release()
	for level, slot := range g.slots {
		allowed := g.slot(level).all()
		if !g.slot(level).permuted() {
			budget := c.work + effort.searching/len(g.slots)/4
			if low, ok := c.edge(slot, allowed, false, budget); ok {
				allowed.low = low
			}
			if high, ok := c.edge(slot, allowed, true, budget); ok {
				allowed.high = high
			}
		}
		s.spans = append(s.spans, allowed)
	}
	hits, _, err := s.try(c, enoughHits, func() { s.known = g.row(c.point) })
	if err != nil || hits == enoughHits {
		return s, err
	}
	s.walk = &walk{search: s, starts: sync.OnceValue(s.startingRows)}
	if s.known != nil {
		return s, nil
	}
	c.clear(g.slots...)
	if c.work = 0; c.complete(g.slots, 0, lowest, effort.searching) {
		s.known = g.row(c.point)
	} else if c.work <= effort.searching {
		return nil, errEmpty
	} else if rows := s.population(); rows != nil {
		s.known = rows[0]
	} else {
		return nil, errNotFound
	}
	return s, nil
}

func lowest(int) int64 { return 0 }

// try draws blindly until it has the wanted hits or its budget is spent.
func (s *search) try(c *cursor, wanted int, onHit func()) (hits, draws int, err error) {
	rng := fixedRandom()
	for c.work = 0; hits < wanted && (c.work < s.effort.trying || len(s.terms) == 0) && err == nil; draws++ {
		s.drawBlindly(c, rng)
		var valid bool
		if valid, err = c.check(s.terms); valid {
			hits++
			onHit()
		}
	}
	return hits, draws, err
}

func (s *search) drawBlindly(c *cursor, rng *rand.Rand) {
	for level, slot := range s.slots {
		if !s.slot(level).permuted() {
			c.set(slot, c.draw(rng, slot, s.spans[level]))
		}
	}
	for _, axis := range s.permutations {
		for i, item := range rng.Perm(int(axis.Count)) {
			c.set(axis.Slot+i, int64(item))
		}
	}
	c.work += 3 * len(s.slots)
}

// logVolume is that of the rows which blind draws choose from.
func (s *search) logVolume() (volume float64) {
	for level, slot := range s.slots {
		volume += math.Log(float64(min(s.spans[level].size(), s.space.choices(slot))))
	}
	return volume
}

func (s *search) sample(rng *rand.Rand, p Point) error {
	if s.walk != nil {
		s.put(s.walk.next(rng), p)
		return nil
	}
	c := s.cursor()
	defer c.release()
	for c.work <= 64*s.effort.trying {
		if s.drawBlindly(c, rng); c.meets(s.terms) {
			s.put(s.row(c.point), p)
			return nil
		}
	}
	return errors.New("found no valid configuration to sample")
}

func (s *search) count() (*big.Int, bool) {
	c := s.cursor()
	defer c.release()
	c.flat = true
	hits, draws, _ := s.try(c, 10_000, func() {})
	logRows := s.logVolume() + math.Log(float64(hits)/float64(max(draws, 1)))
	if hits < enoughHits && s.walk != nil {
		if estimate, ok := s.walk.logRows(); ok {
			logRows = estimate
		}
	}
	bits := max(logRows, 0) / math.Ln2
	exact := new(big.Float).SetMantExp(big.NewFloat(math.Exp2(bits-math.Floor(bits))), int(bits))
	// More digits would claim a precision that is not there.
	rounded, _ := new(big.Rat).SetString(exact.Text('e', 1))
	return new(big.Int).Quo(rounded.Num(), rounded.Denom()), false
}

func (s *search) first(p Point) {
	s.put(s.known, p)
	s.advance(p, 0, 0)
}

func (s *search) advance(p Point, level int, least int64) bool {
	c := s.cursor()
	defer c.release()
	c.load(s.slots, s.row(p)[:level])
	found := c.complete(s.slots[level:], least, lowest, s.effort.searching)
	if found {
		s.put(s.row(c.point), p)
	}
	return found
}

// nearest starts from a greedy answer, and spreads through valid rows a step apart.
func (s *search) nearest() func() (ranked, bool) {
	var open queue[[]int64]
	seen := map[string]bool{}
	offer := func(row []int64) {
		if key := Point(row).Key(); !seen[key] {
			seen[key] = true
			distance := 0.0
			for level, index := range row {
				distance += s.slot(level).distance(index)
			}
			open.push(row, distance)
		}
	}
	offer(s.greedyRow())
	var last []int64
	return func() (ranked, bool) {
		for _, row := range s.adjacent(last) {
			offer(row)
		}
		if open.Len() == 0 {
			return ranked{}, false
		}
		row, distance := open.pop()
		last = row
		return ranked{row, distance}, true
	}
}

// greedyRow keeps each slot in turn as near home as it can, declared defaults first.
func (s *search) greedyRow() []int64 {
	c := s.cursor()
	defer c.release()
	slots, order := s.space.slots, slices.Clone(s.slots)
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(slots[b].distance(slots[b].home+1), slots[a].distance(slots[a].home+1))
	})
	if c.complete(order, 0, func(slot int) int64 { return slots[slot].home }, s.effort.searching) {
		return s.row(c.point)
	}
	return s.known
}

// adjacent returns the valid rows that differ by one in a slot, where an item of a
// permutation swaps with the one whose index it takes.
func (s *search) adjacent(row []int64) (rows [][]int64) {
	c := s.cursor()
	defer c.release()
	for level, index := range row {
		at := s.slot(level)
		for _, next := range []int64{index + 1, index - 1} {
			if next < 0 || next >= at.count {
				continue
			}
			if c.load(s.slots, row); at.permuted() {
				c.set(at.axis.Slot+slices.Index(at.axis.of(c.point), next), index)
			}
			if c.set(s.slots[level], next); c.meets(s.terms) {
				rows = append(rows, s.row(c.point))
			}
		}
	}
	return rows
}
