package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tunerd/tunerd/core/stats"
)

const (
	// The finals take at least this many of the best, and as many more as are close
	// and as there is time for.
	leastFinalists = 4
	mostFinalists  = 32
	closeToBest    = 1.2
	// doubtfulFinalists replaces the least where the race could hardly tell the best from the default.
	doubtfulFinalists = 12
	// unsteady is the change between the race and the finals that is worth a warning.
	unsteady = 1.3
)

// twinsOf returns the finished trials that ran as t's artifact, t among them.
func (s *scheduler) twinsOf(t *trial) []*trial {
	return slices.DeleteFunc(slices.Clone(s.finished), func(other *trial) bool {
		return other != t && (t.Artifact == "" || other.Artifact != t.Artifact || other.group != t.group)
	})
}

// sameEntry reports whether measuring one trial in the finals does for both.
func sameEntry(a, b *trial) bool {
	return a == b || a.Artifact != "" && a.twinKey() == b.twinKey() && a.score.loss == b.score.loss && a.eligible() == b.eligible()
}

// pickFinalists returns the field, and the best of the race. Both are nil if no trial can win.
func (s *scheduler) pickFinalists(budget time.Duration) (field []*finalist, favourite *trial) {
	ranked := slices.DeleteFunc(slices.Clone(s.finished), func(t *trial) bool { return !t.eligible() })
	if len(ranked) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(ranked, func(a, b *trial) int { return cmp.Compare(a.score.loss, b.score.loss) })
	enter := func(t *trial) {
		if t != nil && t.Status == StatusOK && !slices.ContainsFunc(field, func(f *finalist) bool { return sameEntry(f.trial, t) }) {
			field = append(field, &finalist{trial: t, isDefault: t == s.baseline})
		}
	}
	enter(s.baseline)
	besides := len(field)
	enter(s.best)
	for w := range s.job.Workloads {
		enter(slices.MinFunc(ranked, func(a, b *trial) int { return cmp.Compare(a.score.byWorkload[w], b.score.byWorkload[w]) }))
	}
	noise := s.noise(ranked)
	reach := closeToBest * noise
	// Where the whole gain is within the noise, the race's order says little.
	doubtful := besides > 0 && noise > 1+2*sameWithin && stats.TimesWorse(s.baseline.score.loss, ranked[0].score.loss) < min(closeToBest, noise*noise*noise)
	for _, t := range ranked {
		behind, count := stats.TimesWorse(slices.Min(t.score.losses), ranked[0].score.loss), len(field)
		cost := (1 + leastRounds) * t.runCost()
		if t.artifacts == nil {
			cost += duration(t.BuildMS / float64(s.job.Builds))
		}
		owed := count-besides < leastFinalists || doubtful && count-besides < doubtfulFinalists && stats.TimesWorse(t.score.loss, ranked[0].score.loss) < noise*noise
		if count >= mostFinalists || !owed && cost > budget {
			break
		}
		if behind > reach && (behind > hopeless || count-besides >= leastFinalists) {
			continue
		}
		if enter(t); len(field) > count {
			budget -= cost
		}
	}
	return field, ranked[0]
}

// noise is how many times the race may have misjudged a trial: by the drift of the
// best, or by the usual spread within the samples of the best few.
func (s *scheduler) noise(ranked []*trial) float64 {
	var spreads []float64
	for _, t := range ranked[:min(len(ranked), 2*leastFinalists)] {
		if spread := stats.TimesWorse(slices.Max(t.score.losses), slices.Min(t.score.losses)); len(t.Samples) > 1 && finite(spread) {
			spreads = append(spreads, spread)
		}
	}
	if spreads == nil {
		return max(1, s.drift)
	}
	return max(stats.Median(spreads), s.drift)
}

// decide writes the outcome of the finals into the result, if they have a winner.
func (s *scheduler) decide(field []*finalist) bool {
	field = slices.DeleteFunc(slices.Clone(field), func(f *finalist) bool { return f.Status != StatusOK })
	// Medians compare only over the same rounds, so those who lasted longer come first.
	slices.SortStableFunc(field, func(a, b *finalist) int { return cmp.Or(len(b.samples)-len(a.samples), byFreshLoss(a, b)) })
	tied := slices.DeleteFunc(slices.Clone(field), func(f *finalist) bool { return !f.canWin() })
	if len(tied) == 0 {
		return false
	}
	winner := tied[0]
	var base *Standing
	if i := slices.IndexFunc(field, func(f *finalist) bool { return f.trial == s.baseline }); i >= 0 {
		// Nobody should change a configuration for a gain that is not proved.
		if field[i].canWin() {
			winner = field[i]
		} else if field[i].out {
			// One that rested nearer to the beaten default than to the winner is no match for it.
			halfway := (winner.fresh.loss + field[i].fresh.loss) / 2
			tied = slices.DeleteFunc(tied, func(f *finalist) bool { return f.resting && f.fresh.loss > halfway })
		}
		base = new(s.standing(s.baseline, field[i].fresh))
	}
	s.crown(winner.trial, s.standing(winner.trial, winner.fresh), base)
	s.result.Finalists = []Standing{s.result.Best.Standing}
	for _, f := range field {
		if f != winner && f.fresh.unmet == "" {
			s.result.Finalists = append(s.result.Finalists, s.standing(f.trial, f.fresh))
		}
	}
	for _, f := range tied {
		for _, t := range s.twinsOf(f.trial) {
			if t != winner.trial && sameEntry(t, f.trial) {
				s.result.Best.Ties = append(s.result.Best.Ties, t.Config)
			}
		}
	}
	s.noteDrift(field)
	if len(s.job.Workloads) > 1 {
		s.compareWorkloads(winner, field)
	}
	return true
}

// noteDrift warns when the finalists as a whole ran unlike they did in the race.
func (s *scheduler) noteDrift(field []*finalist) {
	var changes []float64
	for _, f := range field {
		if change := stats.TimesWorse(f.fresh.loss, f.score.loss); finite(change) {
			changes = append(changes, change)
		}
	}
	if len(changes) == 0 {
		return
	}
	if change := stats.Median(changes); max(change, 1/change) > unsteady {
		s.result.Notes = append(s.result.Notes, fmt.Sprintf("The finalists' figures changed %.1f times between the search and the finals. "+
			"The machine was busy or unsteady, so the search may have passed over a better configuration.", max(change, 1/change)))
	}
}

func (s *scheduler) compareWorkloads(winner *finalist, field []*finalist) {
	for w, workload := range s.job.Workloads {
		best := winner
		for _, f := range field {
			if f.fresh.unmet == "" && f.fresh.byWorkload[w] < best.fresh.byWorkload[w] {
				best = f
			}
		}
		result := WorkloadResult{
			Name: workload.Name, Value: s.scorer.sign * winner.fresh.byWorkload[w],
			Best: best.Config, BestValue: s.scorer.sign * best.fresh.byWorkload[w],
		}
		if times := stats.TimesWorse(winner.fresh.byWorkload[w], best.fresh.byWorkload[w]); finite(times) {
			result.Loss = times - 1
		}
		s.result.Workloads = append(s.result.Workloads, result)
	}
}
