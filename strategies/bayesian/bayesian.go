// Package bayesian fits a Gaussian process to the trials so far, and proposes the
// point with the most expected improvement.
package bayesian

import (
	"errors"
	"math"
	"slices"

	"github.com/tunerd/tunerd/sdk/strategy"
	"github.com/tunerd/tunerd/strategies/internal/terrain"
)

type trial struct {
	point strategy.Point
	// loss is +Inf for a failure.
	loss, seconds float64
	// number counts trials in the order they were told.
	number int
}

type search struct {
	*terrain.Terrain
	opening    int
	costWeight float64
	wide       bool

	// Each fit sorts trials, best first.
	trials    []trial
	finished  map[uint64]struct{}
	pending   []strategy.Point
	proposed  int
	anyWorked bool

	model
}

// New is a [strategy.Factory].
func New(p strategy.Problem) (strategy.Strategy, error) {
	s := &search{Terrain: terrain.New(p), finished: map[uint64]struct{}{}}
	s.wide = isWide(s.Varying)
	s.encoder = newEncoder(s.Terrain, readHints(s.Terrain))
	s.process = newProcess(s.encoder)
	if s.wide {
		s.process.tail = wideTail
	}
	var errs [2]error
	s.opening, errs[0] = strategy.IntOption(p, "initial_trials", defaultOpening, 1, 1e6)
	s.costWeight, errs[1] = strategy.FloatOption(p, "cost_weight", defaultCostWeight, 0, 1)
	return s, errors.Join(errs[:]...)
}

// isWide reports whether a space has a permutation, a long range or very many flags.
func isWide(axes []*terrain.Axis) bool {
	var neighbours int64
	for _, a := range axes {
		if a.Kind == strategy.Permutation {
			return true
		}
		neighbours += min(a.Count-1, mostNeighbours+1)
	}
	return neighbours > mostNeighbours || len(axes) > manyAxes
}

func (s *search) Tell(o strategy.Outcome) {
	key := o.Point.Hash()
	if _, again := s.finished[key]; again {
		return
	}
	s.stale = true
	if s.Ledger.Take(o.Point) {
		s.pending = append(s.pending, o.Point)
	}
	if o.Status == strategy.Pending {
		return
	}
	s.finished[key] = struct{}{}
	s.pending = slices.DeleteFunc(s.pending, func(p strategy.Point) bool { return slices.Equal(p, o.Point) })
	loss := terrain.Loss(o.Loss, o.Status != strategy.OK)
	s.trials = append(s.trials, trial{o.Point, loss, o.BuildSeconds + o.MeasureSeconds, len(s.trials)})
	s.anyWorked = s.anyWorked || !math.IsInf(loss, 1)
}

func (s *search) Ask() (strategy.Point, bool) {
	p, found := s.take()
	if found {
		s.proposed++
		s.pending = append(s.pending, p)
	}
	return p, found
}

func (s *search) take() (strategy.Point, bool) {
	const hintedTrials = 3
	// It takes two outcomes to compare anything.
	blind := len(s.trials) < 2
	if h := s.encoder.hints; h != nil && (blind || s.proposed < hintedTrials) {
		for _, p := range h.favourites {
			if s.Ledger.Take(p) {
				return p, true
			}
		}
	}
	if blind || len(s.trials)+len(s.pending) < s.opening {
		return s.TakeOpening()
	}
	if s.anyWorked {
		s.update()
		if p := s.newAcquisition().find(); p != nil && s.Ledger.Take(p) {
			return p, true
		}
	}
	return s.Ledger.TakeRandom()
}
