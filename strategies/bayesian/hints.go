package bayesian

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tunerd/tunerd/sdk/strategy"
	"github.com/tunerd/tunerd/strategies/internal/terrain"
)

// hints sums up related jobs as each point's mean relative speed in them.
type hints struct {
	terrain *terrain.Terrain
	known   map[uint64]average
	// A point that no job tried is judged by its values, each on its own.
	overall average
	byValue [][bins]average
	// favourites are the most promising points, best first.
	favourites []strategy.Point
}

const (
	bins           = 32
	mostFavourites = 64
)

type average struct{ sum, count float64 }

func (a average) with(x float64) average { return average{a.sum + x, a.count + 1} }
func (a average) mean() float64          { return a.sum / a.count }

// readHints returns nil if there are none.
func readHints(t *terrain.Terrain) *hints {
	sources := map[int][]strategy.Hint{}
	for hint := range t.Hints() {
		hint.Loss = terrain.Loss(hint.Loss, hint.Failed)
		if t.Valid(hint.Point) {
			sources[hint.Source] = append(sources[hint.Source], hint)
		}
	}
	if len(sources) == 0 {
		return nil
	}
	h := &hints{terrain: t, known: map[uint64]average{}, byValue: make([][bins]average, len(t.Varying))}
	for _, source := range slices.Sorted(maps.Keys(sources)) {
		h.addSource(sources[source])
	}
	h.favourites = h.best(h.favourites)
	return h
}

func (h *hints) addSource(trials []strategy.Hint) {
	slices.SortFunc(trials, func(a, b strategy.Hint) int { return cmp.Compare(a.Loss, b.Loss) })
	losses := make([]float64, len(trials))
	for i, trial := range trials {
		losses[i] = trial.Loss
	}
	for i, speed := range speeds(losses) {
		p := trials[i].Point
		if trials[i].Failed {
			speed = 0
		}
		key := p.Hash()
		if _, seen := h.known[key]; !seen && speed > 0 {
			h.favourites = append(h.favourites, p)
		}
		h.known[key] = h.known[key].with(speed)
		h.overall = h.overall.with(speed)
		for j, a := range h.terrain.Varying {
			value := &h.byValue[j][bin(a, p)]
			*value = value.with(speed)
		}
	}
}

func (h *hints) best(points []strategy.Point) []strategy.Point {
	type scored struct {
		point strategy.Point
		speed float64
	}
	all := make([]scored, len(points))
	for i, p := range points {
		all[i] = scored{p, h.speed(p)}
	}
	slices.SortFunc(all, func(a, b scored) int { return cmp.Compare(b.speed, a.speed) })
	best := make([]strategy.Point, min(len(all), mostFavourites))
	for i := range best {
		best[i] = all[i].point
	}
	return best
}

func bin(a *terrain.Axis, p strategy.Point) int {
	if a.Ordered && a.Count > bins {
		return min(int(a.Place(p[a.Slot])*bins), bins-1)
	}
	return int(p[a.Slot] % bins)
}

// speed is between 0 and 1.
func (h *hints) speed(p strategy.Point) float64 {
	if known, ok := h.known[p.Hash()]; ok {
		return known.mean()
	}
	mean := h.overall.mean()
	var effects float64
	for j, a := range h.terrain.Varying {
		value := h.byValue[j][bin(a, p)].with(mean)
		effects += value.mean() - mean
	}
	// A search tries good values together, so their effects overlap.
	return max(0, min(1, mean+effects/math.Sqrt(float64(len(h.byValue)))))
}
