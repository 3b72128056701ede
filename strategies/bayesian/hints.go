package bayesian

import (
	"math"
	"slices"
	"sort"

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

// readHints returns nil if there are none. It reads them three times and keeps few of
// their points, which together might not fit in memory.
func readHints(t *terrain.Terrain) *hints {
	sources := map[int]span{}
	for hint := range t.Hints() {
		if loss := terrain.Loss(hint.Loss, hint.Failed); !math.IsInf(loss, 1) {
			s, seen := sources[hint.Source]
			if !seen {
				s = span{loss, loss}
			}
			sources[hint.Source] = span{min(s.best, loss), max(s.worst, loss)}
		}
	}
	if len(sources) == 0 {
		return nil
	}
	h := &hints{terrain: t, known: map[uint64]average{}, byValue: make([][bins]average, len(t.Varying))}
	for hint := range t.Hints() {
		var speed float64
		if loss := terrain.Loss(hint.Loss, hint.Failed); !math.IsInf(loss, 1) {
			speed = sources[hint.Source].speed(loss)
		}
		h.add(hint.Point, speed)
	}
	h.pickFavourites()
	return h
}

func (h *hints) add(p strategy.Point, speed float64) {
	key := p.Hash()
	h.known[key] = h.known[key].with(speed)
	h.overall = h.overall.with(speed)
	for j, a := range h.terrain.Varying {
		value := &h.byValue[j][bin(a, p)]
		*value = value.with(speed)
	}
}

func (h *hints) pickFavourites() {
	var speeds []float64
	for hint := range h.terrain.Hints() {
		p, speed := hint.Point, h.speed(hint.Point)
		at := sort.Search(len(speeds), func(i int) bool { return speeds[i] < speed })
		same := func(q strategy.Point) bool { return slices.Equal(p, q) }
		if hint.Failed || at == mostFavourites || slices.ContainsFunc(h.favourites, same) {
			continue
		}
		kept := min(len(speeds)+1, mostFavourites)
		speeds, h.favourites = slices.Insert(speeds, at, speed)[:kept], slices.Insert(h.favourites, at, p)[:kept]
	}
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
