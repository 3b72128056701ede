// Package genetic is a steady-state genetic algorithm: each proposal is one child
// of the best trials so far, so it never waits for a generation to finish.
package genetic

import (
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/tunerd/tunerd/sdk/strategy"
	"github.com/tunerd/tunerd/strategies/internal/terrain"
)

// The defaults of the options.
const (
	defaultPopulation = 10
	defaultCrossover  = 0.85
	defaultMutation   = 0.3
)

const (
	tournament = 4
	// attempts is how many children may be invalid or tried before breeding gives up.
	attempts = 64
	// A population is given up after patience outcomes with no new best, and more in
	// a space with many slots.
	patience        = 30
	patiencePerSlot = 3
)

type member struct {
	point strategy.Point
	loss  float64
}

type search struct {
	*terrain.Terrain
	size                int
	crossover, mutation float64

	// population is sorted, best first, and holds no failure.
	population []member
	// founders counts the trials started since the population was last emptied.
	founders int
	// stale counts the outcomes since its best member changed.
	stale int
}

// New is a [strategy.Factory].
func New(p strategy.Problem) (strategy.Strategy, error) {
	s := &search{Terrain: terrain.New(p)}
	var errs [3]error
	s.size, errs[0] = strategy.IntOption(p, "population", defaultPopulation, 2, 10000)
	s.crossover, errs[1] = strategy.FloatOption(p, "crossover", defaultCrossover, 0, 1)
	s.mutation, errs[2] = strategy.FloatOption(p, "mutation", defaultMutation, 0, 1)
	return s, errors.Join(errs[:]...)
}

func (s *search) Tell(o strategy.Outcome) {
	if s.Ledger.Take(o.Point) {
		s.founders++
	}
	if o.Status == strategy.Pending {
		return
	}
	s.stale++
	child := member{o.Point, terrain.Loss(o.Loss, o.Status != strategy.OK)}
	if math.IsInf(child.loss, 1) || slices.ContainsFunc(s.population, func(m member) bool { return slices.Equal(m.point, o.Point) }) {
		return
	}
	// A child goes before its equals, so that the search drifts across plateaus.
	at := sort.Search(len(s.population), func(i int) bool { return s.population[i].loss >= child.loss })
	if len(s.population) == 0 || child.loss < s.population[0].loss {
		s.stale = 0
	}
	s.population = slices.Insert(s.population, at, child)
	s.population = s.population[:min(len(s.population), s.size)]
}

func (s *search) Ask() (strategy.Point, bool) {
	if s.stale > patience+patiencePerSlot*s.Width()+s.size {
		s.population, s.founders, s.stale = nil, 0, 0
	}
	if s.founders < s.size {
		s.founders++
		return s.TakeOpening()
	}
	if len(s.population) == 0 || len(s.Varying) == 0 {
		return s.Ledger.TakeRandom()
	}
	for range attempts {
		if child := s.breed(); s.Valid(child) && s.Ledger.Take(child) {
			return child, true
		}
	}
	// The constraints are tight, or the population's surroundings are used up.
	for _, m := range s.population {
		for _, p := range s.Neighbours(m.point, attempts) {
			if s.Ledger.Take(p) {
				return p, true
			}
		}
	}
	return s.Ledger.TakeRandom()
}

// parent is the winner of a tournament.
func (s *search) parent() strategy.Point {
	best := len(s.population)
	for range tournament {
		best = min(best, s.Rand.IntN(len(s.population)))
	}
	return s.population[best].point
}

func (s *search) breed() strategy.Point {
	child := slices.Clone(s.parent())
	if s.Rand.Float64() < s.crossover {
		s.cross(child, s.parent())
	} else {
		s.mutate(child)
	}
	for range s.Width() + 1 {
		if s.Rand.Float64() >= s.mutation {
			break
		}
		s.mutate(child)
	}
	return child
}

// mutate changes one axis. Among hundreds few matter, so there it changes several.
func (s *search) mutate(p strategy.Point) {
	const axesPerChange = 25
	s.Mutate(p, 1+s.Rand.IntN(1+len(s.Varying)/axesPerChange))
}

// cross gives child each axis of other with even odds. Permutations are mixed.
func (s *search) cross(child, other strategy.Point) {
	for _, a := range s.Varying {
		if a.Kind == strategy.Permutation {
			s.crossOrders(a.Slots(child), a.Slots(other))
		} else if s.Rand.IntN(2) == 0 {
			child[a.Slot] = other[a.Slot]
		}
	}
}

// crossOrders puts one stretch of child into the order that its items have in other.
func (s *search) crossOrders(child, other []int64) {
	i, j := s.Rand.IntN(len(child)), s.Rand.IntN(len(child))
	stretch := child[min(i, j) : max(i, j)+1]
	inside := make([]bool, len(child))
	for _, item := range stretch {
		inside[item] = true
	}
	for _, item := range other {
		if inside[item] {
			stretch[0], stretch = item, stretch[1:]
		}
	}
}
