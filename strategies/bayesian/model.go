package bayesian

import (
	"cmp"
	"math"
	"slices"

	"github.com/tunerd/tunerd/sdk/strategy"
)

// model is what a search has learnt from its trials.
type model struct {
	encoder *encoder
	process *process
	// failures and logCosts reuse the process's covariances.
	failures, logCosts regression
	// incumbent is the target to beat.
	incumbent float64
	// stale is set when there are outcomes that the process has not seen.
	stale bool
	// modelled counts the pending points that it has seen.
	modelled int
}

// A regression predicts a second quantity. Its alpha is nil if that never varied.
type regression struct {
	mean  float64
	alpha []float64
}

func (m *process) regress(values []float64) regression {
	mean := centre(values)
	if dot(values, values) < 1e-9 {
		return regression{}
	}
	return regression{mean, m.factor.solve(values)}
}

func (r regression) at(covariances []float64) float64 { return r.mean + dot(r.alpha, covariances) }

// allowance scales the work of a proposal. A long search can afford more.
func (s *search) allowance() float64 { return max(1, min(4, float64(len(s.trials))/300)) }

// fitCost is the work of fitting n points and of one step of learning.
func (s *search) fitCost(n int) float64 {
	return float64(n*n) * (float64(n)/2 + float64(s.encoder.width) + 20)
}

// update brings the process up to date with the outcomes and the pending points.
func (s *search) update() {
	const mostPending = 32
	if crowded := len(s.process.promises)-len(s.process.alpha) >= 2*mostPending; s.stale || crowded {
		s.refit()
		s.stale, s.modelled = false, max(0, len(s.pending)-mostPending)
	}
	for _, p := range s.pending[s.modelled:] {
		s.process.add(s.encode(p))
	}
	s.modelled = len(s.pending)
}

func (s *search) encode(p strategy.Point) encoded {
	return s.encoder.encode(p, make([]float64, s.encoder.width))
}

func (s *search) refit() {
	slices.SortFunc(s.trials, func(a, b trial) int { return cmp.Or(cmp.Compare(a.loss, b.loss), a.number-b.number) })
	trials := s.subset()
	n := len(trials)
	points, losses := make([]encoded, n), make([]float64, n)
	failures := make([]float64, n)
	for i, t := range trials {
		points[i], losses[i] = s.encode(t.point), t.loss
		if math.IsInf(t.loss, 1) {
			failures[i] = 1
		}
	}
	y := targets(losses)
	// Learning goes on from the last proposal's values, so a few steps keep up.
	for range max(1, min(mostSteps, int(fitWork*s.allowance()/s.fitCost(n)))) {
		s.process.fit(points, y)
		s.process.learn()
	}
	s.incumbent = y[0]
	s.failures, s.logCosts = s.process.regress(failures), s.process.regress(logCosts(trials))
}

// logCosts takes no trial for a great bargain, and no failure for any: otherwise points
// that are refused at once would draw the search.
func logCosts(trials []trial) []float64 {
	const shortest, greatestBargain = 1e-3, 10
	var worked []float64
	for _, t := range trials {
		if !math.IsInf(t.loss, 1) {
			worked = append(worked, t.seconds)
		}
	}
	slices.Sort(worked)
	typical := max(worked[len(worked)/2], shortest)
	costs := make([]float64, len(trials))
	for i, t := range trials {
		least := typical
		if i < len(worked) {
			least /= greatestBargain
		}
		costs[i] = math.Log(max(t.seconds, least))
	}
	return costs
}

// subset picks as many trials as a fit can afford, best first: the best, the latest,
// and others at random, which differ from one fit to the next.
func (s *search) subset() []trial {
	const fewest = 12
	total, n := len(s.trials), fewest
	for n < total && s.fitCost(n+1) <= fitWork*s.allowance() {
		n++
	}
	if total <= n {
		return s.trials
	}
	third := n / 3
	certain := func(rank int) bool { return rank < third || s.trials[rank].number >= total-third }
	wanted, others := n, total
	for rank := range total {
		if certain(rank) {
			wanted, others = wanted-1, others-1
		}
	}
	picked := make([]trial, 0, n)
	for rank, t := range s.trials {
		if certain(rank) {
			picked = append(picked, t)
			continue
		}
		if s.Rand.IntN(others) < wanted {
			picked = append(picked, t)
			wanted--
		}
		others--
	}
	return picked
}
