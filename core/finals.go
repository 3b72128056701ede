package core

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tunerd/tunerd/core/stats"
)

const (
	// leastRounds is the fewest samples that give a 95% interval.
	leastRounds = 6
	mostRounds  = 100
	// sameWithin is a difference too small to prefer one configuration for.
	sameWithin = 0.01
	// The finals may take this long, or this share of the search, beyond what they need.
	finalsTime  = time.Second
	finalsShare = 0.1
)

// finalist is a trial in the finals, where only fresh samples count.
type finalist struct {
	*trial
	own     *subject
	samples []Sample
	fresh   score
	// out is set once it is surely worse than another, and resting once it is not worth more samples.
	out, resting bool
	isDefault    bool
}

func byFreshLoss(a, b *finalist) int { return cmp.Compare(a.fresh.loss, b.fresh.loss) }

// finals picks the winner by measuring the best few again, interleaved on one device,
// and verifying them on other data. If the favourite fails, those that it kept out
// get their chance.
func (s *scheduler) finals(ctx context.Context) error {
	start, measuredBefore := s.loop.now(), s.result.Spent.MeasureS
	defer func() {
		s.result.Spent.MeasureS, s.result.Spent.FinalsS = measuredBefore, (s.loop.now() - start).Seconds()
	}()
	budget := max(finalsTime, time.Duration(finalsShare*float64(start)))
	for {
		field, favourite := s.pickFinalists(budget)
		if field == nil {
			return nil
		}
		s.emit(FinalsStarted{Finalists: len(field)})
		if err := s.buildFinalists(ctx, field); err != nil {
			return err
		}
		if err := s.contest(ctx, field, budget); err != nil {
			return err
		}
		for _, f := range field {
			if f.Status == StatusOK && f.Unmet == "" && f.fresh.unmet != "" {
				f.Unmet = f.fresh.unmet
				s.save(f.trial)
			}
		}
		if favourite.eligible() && s.decide(field) {
			return s.profile(ctx, field)
		}
	}
}

// buildFinalists builds the finalists and references that came from the cache.
func (s *scheduler) buildFinalists(ctx context.Context, field []*finalist) error {
	left := field
	return s.drive(ctx, forever, func() {
		for s.buildReferences(); len(left) > 0 && s.building < s.job.Builds; s.buildReferences() {
			f := left[0]
			left = left[1:]
			if s.canVerify(f.trial); f.artifacts == nil {
				s.startBuild(f.Config, false, func(b built) {
					if f.artifacts = b.artifacts; b.failure != nil {
						s.disqualify(f, b.failure)
					}
				})
			}
		}
		s.openDevice()
	})
}

// disqualify fails a finalist and its twins.
func (s *scheduler) disqualify(f *finalist, failure *Failure) {
	// A broken worker would fail every trial of a resumed job in turn.
	if s.unproven != nil {
		s.lose(s.unproven)
		return
	}
	failure.Message = "in the finals: " + failure.Message
	for _, t := range s.twinsOf(f.trial) {
		t.Failure = failure
		s.judge(t)
		s.save(t)
	}
}

// contest samples the field until the leader stands alone, or nothing more is learnt.
func (s *scheduler) contest(ctx context.Context, field []*finalist, budget time.Duration) error {
	var start time.Duration
	challengers, overtime := len(field)-1, false
	for done, rounds := 0, leastSamples; ; {
		field = slices.DeleteFunc(slices.Clone(field), func(f *finalist) bool { return f.out || f.resting || f.Status != StatusOK })
		if len(field) == 0 {
			return nil
		}
		if err := s.sampleField(ctx, field, rounds, done == 0); err != nil {
			return err
		}
		// The first rounds also pay for new data, which says nothing about later ones.
		if done == 0 {
			start = s.loop.now()
		}
		done += rounds
		settled := eliminate(field, done, challengers)
		if rounds = min(max(leastSamples, done/2), mostRounds-done); done < leastRounds {
			continue
		}
		spent := s.loop.now() - start
		next := spent * time.Duration(rounds) / time.Duration(done-leastSamples)
		if overtime = overtime || settled || rounds == 0 || spent+next > budget; !overtime {
			continue
		}
		if rounds = min(max(leastSamples, done/4), overtimeRounds-done); rounds <= 0 || !stillInDoubt(field) {
			return nil
		}
	}
}

func (s *scheduler) sampleField(ctx context.Context, field []*finalist, rounds int, verify bool) error {
	var batches []batch
	for _, f := range field {
		i := slices.IndexFunc(batches, func(b batch) bool { return b.reference == f.group.reference })
		if i < 0 {
			i, batches = len(batches), append(batches, batch{reference: f.group.reference})
		}
		f.own = f.subject()
		batches[i].subjects = append(batches[i].subjects, f.own)
	}
	return s.drive(ctx, forever, sync.OnceFunc(func() {
		s.startMeasure(s.devices[0], MeasureRequest{Verify: verify, Rounds: rounds, DataSeed: 1}, batches, func(m measured) {
			s.result.Contended = s.result.Contended || m.contended
			for _, f := range field {
				s.takeFresh(f, m.results[f.own])
			}
		})
	}))
}

func (s *scheduler) takeFresh(f *finalist, got *Measured) {
	s.result.Retried, s.result.Throttled = s.result.Retried+got.Retried, s.result.Throttled+got.Throttled
	if got.Failure != nil {
		s.disqualify(f, got.Failure)
		return
	}
	var err error
	f.samples = append(f.samples, got.Samples...)
	if f.fresh, err = s.scorer.score(f.Config, f.Built, f.samples); err != nil {
		s.disqualify(f, &Failure{Status: StatusRunFailed, Message: err.Error(), Transient: true})
	}
}

func (f *finalist) canWin() bool { return f.Status == StatusOK && f.fresh.unmet == "" && !f.out }

// eliminate puts out those that are surely worse than the leader. It reports whether
// more samples could change nothing that matters.
func eliminate(field []*finalist, samples, challengers int) (settled bool) {
	rivals := slices.DeleteFunc(slices.Clone(field), func(f *finalist) bool { return !f.canWin() })
	if len(rivals) == 0 {
		return true
	}
	leader := slices.MinFunc(rivals, byFreshLoss)
	// The leader may lead by luck, and is judged again after every batch. So a rival must
	// trail by more than the leader's own figure is uncertain.
	margin := sameWithin + stats.Summarize(leader.fresh.losses).Width()/2
	for _, f := range field {
		switch {
		case f.Status != StatusOK:
		case samples < leastRounds:
			f.out = stats.TimesWorse(slices.Min(f.fresh.losses), leader.fresh.loss) > hopeless
		case f.isDefault:
			f.out = proved(leader, f, margin, challengers)
		default:
			f.out = stats.Exceeds(f.fresh.losses, leader.fresh.losses, margin)
		}
	}
	if rivals = slices.DeleteFunc(rivals, func(f *finalist) bool { return f.out }); len(rivals) == 1 {
		return stats.Summarize(leader.fresh.losses).Tight(tight)
	}
	return !slices.ContainsFunc(rivals, func(f *finalist) bool { return !stats.Summarize(f.fresh.losses).Tight(sameWithin) })
}
