package core

import (
	"math"
	"slices"

	"github.com/tunerd/tunerd/core/stats"
)

// The default wins unless another finalist is proved better. While that is in doubt the finals
// go into overtime, for only those that may still be.
const (
	// falseClaim is the risk of a job claiming a gain where there is none. It is shared among the
	// challengers, and among the looks at their growing samples. Those overlap, so they count as few.
	falseClaim = 0.01
	looks      = 5
	// obvious is a gain that needs no more than to show in every round.
	obvious = 0.1
	// Overtime seeks a gain of this many jitters, which is 1.3 times the noise of one run.
	soughtGain = 0.9
	// A challenger rests once the logarithm of the odds against its having that gain reaches this.
	oddsToRest     = 4
	overtimeRounds = 60
)

// proved reports whether a leader, picked from some challengers, surely beats the default.
func proved(leader, plain *finalist, margin float64, challengers int) bool {
	// A figure such as a size or an accuracy has no noise for a small gain to hide in.
	if exact(plain.fresh.losses) && exact(leader.fresh.losses) {
		return leader.fresh.loss < plain.fresh.loss
	}
	if stats.TimesWorse(plain.fresh.loss, leader.fresh.loss) <= 1+sameWithin {
		return false
	}
	return stats.Exceeds(plain.fresh.losses, leader.fresh.losses, margin+obvious) ||
		stats.Above(plain.fresh.losses, leader.fresh.losses, falseClaim/looks/float64(challengers))
}

func exact(losses []float64) bool { return slices.Min(losses) == slices.Max(losses) }

// stillInDoubt rests the challengers that more samples are unlikely to prove, or to put ahead
// of the leading one. It reports whether the default still stands, and still has a challenger.
func stillInDoubt(field []*finalist) bool {
	field = slices.DeleteFunc(slices.Clone(field), func(f *finalist) bool { return !f.canWin() })
	at := slices.IndexFunc(field, func(f *finalist) bool { return f.isDefault })
	if at < 0 || len(field) == 1 {
		return false
	}
	var series [][]float64
	for _, f := range field {
		series = append(series, f.fresh.losses, f.score.losses)
	}
	plain, jitter := field[at], stats.Jitter(series...)
	if jitter == 0 {
		return false
	}
	gap := max(soughtGain*jitter, 2*sameWithin*math.Abs(plain.fresh.loss))
	keepsUp := func(f, with *finalist) bool {
		f.resting = stats.Evidence(with.fresh.losses, f.fresh.losses, gap, jitter) < -oddsToRest
		return !f.resting
	}
	challengers := slices.DeleteFunc(field, func(f *finalist) bool { return f == plain || !keepsUp(f, plain) })
	if len(challengers) == 0 {
		return false
	}
	leader := slices.MinFunc(challengers, byFreshLoss)
	for _, f := range challengers {
		if f != leader {
			keepsUp(f, leader)
		}
	}
	return true
}
