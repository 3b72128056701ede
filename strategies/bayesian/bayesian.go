// Package bayesian fits a Gaussian process to the trials so far, and proposes the
// point with the most expected improvement.
package bayesian

import (
	"errors"
	"math"
	"slices"
	"sort"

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
	// wide is set if some axis has too many values or orders to try each.
	wide bool

	// trials is sorted, best first.
	trials   []trial
	finished map[uint64]struct{}
	pending  []strategy.Point
	proposed int

	model
}

// New is a [strategy.Factory].
func New(p strategy.Problem) (strategy.Strategy, error) {
	s := &search{Terrain: terrain.New(p), finished: map[uint64]struct{}{}}
	s.wide = slices.ContainsFunc(s.Varying, func(a *terrain.Axis) bool {
		return a.Kind == strategy.Permutation || a.Count > mostNeighbours
	})
	s.encoder = newEncoder(s.Terrain, readHints(s.Terrain))
	s.process = newProcess(s.encoder)
	var errs [2]error
	s.opening, errs[0] = strategy.IntOption(p, "initial_trials", int(defaultOpening), 1, 1e6)
	s.costWeight, errs[1] = strategy.FloatOption(p, "cost_weight", defaultCostWeight, 0, 1)
	return s, errors.Join(errs[:]...)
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
	t := trial{o.Point, terrain.Loss(o), o.BuildSeconds + o.MeasureSeconds, len(s.trials)}
	at := sort.Search(len(s.trials), func(i int) bool { return s.trials[i].loss > t.loss })
	s.trials = slices.Insert(s.trials, at, t)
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
	opening := s.opening
	if h := s.encoder.hints; h != nil {
		opening = min(opening, int(hintedOpening))
		if s.proposed < int(hintedOpening) || len(s.trials) < 2 {
			for _, p := range h.favourites {
				if s.Ledger.Take(p) {
					return p, true
				}
			}
		}
	}
	if len(s.trials)+len(s.pending) < opening || len(s.trials) < 2 || math.IsInf(s.trials[0].loss, 1) {
		return s.TakeOpening()
	}
	s.update()
	a := s.newAcquisition()
	if s.proposed%int(localEvery) == int(localEvery)-1 {
		a.nearBest()
	} else {
		a.anywhere()
	}
	if a.best.point != nil && s.Ledger.Take(a.best.point) {
		return a.best.point, true
	}
	return s.Ledger.TakeRandom()
}
