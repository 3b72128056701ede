package bayesian

import (
	"github.com/tunerd/tunerd/sdk/strategy"
	"github.com/tunerd/tunerd/strategies/internal/terrain"
)

// A group is features that share a length scale.
type group struct {
	// first and count place it in a feature vector.
	first, count int
	// labels is set if the features can only be equal or differ.
	labels bool
	// share is its expected part in the distance between points, where an ordinary
	// parameter's is 1.
	share float64
	fill  func(p strategy.Point, features []float64)
}

// An encoder turns points into what the model sees of them.
type encoder struct {
	terrain *terrain.Terrain
	hints   *hints // nil without any
	groups  []group
	width   int
}

// encoded is a point with its features.
type encoded struct {
	point    strategy.Point
	features []float64
	// promise is how good the point looks before any trial, in units of the target.
	promise float64
}

func newEncoder(t *terrain.Terrain, h *hints) *encoder {
	e := &encoder{terrain: t, hints: h}
	for _, a := range t.Varying {
		if a.Kind == strategy.Permutation {
			e.addPermutation(a)
		} else {
			e.addValues(a)
		}
	}
	if h != nil {
		e.addOne(hintShare, false, h.speed)
	}
	return e
}

func (e *encoder) encode(p strategy.Point, features []float64) encoded {
	for i := range e.groups {
		g := &e.groups[i]
		g.fill(p, features[g.first:g.first+g.count])
	}
	promise := roundPromise * e.terrain.Roundness(p)
	if e.hints != nil {
		promise += hintPromise * features[e.width-1]
	}
	return encoded{p, features, promise}
}

func (e *encoder) add(g group) {
	g.first = e.width
	e.width += g.count
	e.groups = append(e.groups, g)
}

func (e *encoder) addOne(share float64, label bool, feature func(strategy.Point) float64) {
	e.add(group{count: 1, labels: label, share: share, fill: func(p strategy.Point, out []float64) { out[0] = feature(p) }})
}

func (e *encoder) addValues(a *terrain.Axis) {
	const fewValues = 64
	index := func(p strategy.Point) float64 { return float64(p[a.Slot]) }
	if a.Count == 2 || !a.Ordered {
		e.addOne(choiceShare, a.Count > 2, index)
		return
	}
	e.addOne(1, false, func(p strategy.Point) float64 { return a.Place(p[a.Slot]) })
	// Numbers often name methods, and neighbouring sizes can behave very differently.
	if a.Count <= fewValues {
		e.addOne(identityShare, true, index)
	}
	if a.SomeRound {
		e.addOne(roundShare, false, func(p strategy.Point) float64 {
			if a.Round(p[a.Slot]) {
				return 1
			}
			return 0
		})
	}
}

// addPermutation describes an order both by where each item is, as matters for
// nested loops, and by what is next to it, as matters for a route.
func (e *encoder) addPermutation(a *terrain.Axis) {
	n := int(a.Count)
	e.add(group{count: n, share: 1, fill: func(p strategy.Point, out []float64) {
		for place, item := range a.Slots(p) {
			out[item] = float64(place) / float64(n-1)
		}
	}})
	e.add(group{count: 2 * n, labels: true, share: adjacencyShare, fill: func(p strategy.Point, out []float64) {
		items := a.Slots(p)
		for place, item := range items {
			before, after := items[(place+n-1)%n], items[(place+1)%n]
			out[2*item], out[2*item+1] = float64(min(before, after)), float64(max(before, after))
		}
	}})
}
