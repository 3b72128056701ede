package bayesian

import (
	"math"
	"slices"

	"github.com/tunerd/tunerd/sdk/strategy"
)

// An acquisition looks for the free point with the most expected improvement. It
// counts its work, roughly in multiplications, and stops when that is spent: the
// time is bounded whatever the space, and a seed still repeats a search.
type acquisition struct {
	*search
	work float64
	best candidate

	// Candidates are measured from a base, with which they share most features.
	base          encoded
	baseDistances []float64
	seen          map[uint64]struct{}
	// features and covariances are scratch.
	features, covariances []float64
}

type candidate struct {
	point strategy.Point
	score float64
}

func (s *search) newAcquisition() *acquisition {
	n := len(s.process.promises)
	return &acquisition{
		search: s, work: searchWork * s.allowance(), seen: map[uint64]struct{}{},
		baseDistances: make([]float64, n), covariances: make([]float64, n), features: make([]float64, s.encoder.width),
	}
}

// find climbs from the best trials, then from the best of random batches. It returns
// nil if it meets no free point.
func (a *acquisition) find() strategy.Point {
	half := a.work / 2
	for _, t := range a.trials[:min(len(a.trials), climbStarts)] {
		if a.work > half {
			a.climb(candidate{point: t.point})
		}
	}
	if h := a.encoder.hints; h != nil {
		a.climb(a.choose(a.trials[0].point, h.favourites))
	}
	// Two idle batches in a row mean that a small space has been covered.
	for idle := 0; a.work > 0 && idle < 2; idle++ {
		if start := a.choose(a.trials[0].point, a.samples()); start.point != nil {
			a.climb(start)
			idle = -1
		}
	}
	return a.best.point
}

func (a *acquisition) climb(at candidate) {
	for at.point != nil && a.work > 0 {
		next := a.choose(at.point, a.around(at.point))
		if next.score <= at.score {
			return
		}
		at = next
	}
}

func (a *acquisition) samples() []strategy.Point {
	var points []strategy.Point
	for range min(mostSamples, 1+int(a.work/a.pointCost())/8) {
		p, found := a.Sample()
		if !found {
			break
		}
		points = append(points, p)
	}
	return points
}

// around gives p's neighbours. A wide space has too many, so there it gives mutants,
// which know the scale of a range, reverse routes and change many flags at once.
func (a *acquisition) around(p strategy.Point) []strategy.Point {
	most := max(4, min(mostNeighbours, int(a.work/a.pointCost())/3))
	if !a.wide {
		return a.Neighbours(p, most)
	}
	most = min(most, mostMutants)
	var points []strategy.Point
	for range most {
		mutant := slices.Clone(p)
		a.Mutate(mutant, int(math.Pow(max(2, float64(len(a.Varying))/2), a.Rand.Float64())))
		if a.Valid(mutant) {
			points = append(points, mutant)
		}
	}
	if len(points) < most/4 { // The constraints are tight.
		points = append(points, a.Neighbours(p, most/2)...)
	}
	return points
}

// pointCost is the work of fetching and encoding a point, and of its mean.
func (a *acquisition) pointCost() float64 {
	return float64(500 + 30*len(a.features) + 12*len(a.covariances))
}

// choose returns the best of the points that are free and not yet seen, if any is.
func (a *acquisition) choose(base strategy.Point, points []strategy.Point) (best candidate) {
	a.base = a.encoder.encode(base, make([]float64, len(a.features)))
	a.process.distances(a.baseDistances, a.base)
	a.work -= a.pointCost() + float64(len(a.features)*len(a.covariances))
	for _, p := range points {
		key := p.Hash()
		if _, seen := a.seen[key]; seen || a.Ledger.Taken(p) {
			a.work -= float64(300 + 10*len(p))
			continue
		}
		a.seen[key] = struct{}{}
		if score := a.score(p, best.score); best.point == nil || score > best.score {
			best = candidate{p, score}
		}
	}
	if best.point != nil && (a.best.point == nil || best.score > a.best.score) {
		a.best = best
	}
	return best
}

// score is the expected improvement, weighed by the odds of working and by cost. It
// may give up, with any figure up to rival, once it knows that p cannot beat that.
func (a *acquisition) score(point strategy.Point, rival float64) float64 {
	m, k := a.process, a.covariances
	p := a.encoder.encode(point, a.features)
	copy(k, a.baseDistances)
	a.work -= a.pointCost() + float64(m.shift(k, a.base, p)*len(k))
	m.covariances(k, p)

	gain := p.promise + dot(m.alpha, k) - a.incumbent
	weight := 1.0
	if a.failures.alpha != nil {
		weight = max(0.01, min(1, 1-a.failures.at(k)))
	}
	if a.logCosts.alpha != nil {
		weight *= math.Exp(-a.costWeight * a.logCosts.at(k))
	}

	// The variance is the dear part, and each block of it can only lower the score.
	const block = 16
	unexplained := priorVariance(p)
	for done := 0; ; {
		end := min(done+block, len(k))
		m.factor.forward(k, done, end)
		unexplained -= dot(k[done:end], k[done:end])
		a.work -= float64(100 + (end-done)*(end+8))
		score := weight * improvement(gain, math.Sqrt(m.variance*max(unexplained, 1e-12)))
		if done = end; done == len(k) || score <= rival {
			return score
		}
	}
}

// improvement is the mean of max(0, x) for normal x.
func improvement(mean, deviation float64) float64 {
	z := mean / deviation
	return deviation*math.Exp(-z*z/2)/(math.Sqrt2*math.SqrtPi) + mean*math.Erfc(-z/math.Sqrt2)/2
}
