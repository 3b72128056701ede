package core

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/core/stats"
)

// Tune runs a job. Beside any error comes the result so far, whose trials are all
// in the cache. If nothing worked, the result has no Best and the error is nil.
func Tune(ctx context.Context, job Job) (Result, error) {
	result := Result{
		Name: job.Name, Objective: job.Objective.expression(), Maximize: job.Objective.Maximize,
		Reference: job.Description.Reference, Grouped: len(job.Description.GroupBy) > 0, Trials: []Trial{},
	}
	job.Measure.Timeout = cmp.Or(job.Measure.Timeout, DefaultTimeout)
	job.Measure.BuildTimeout = cmp.Or(job.Measure.BuildTimeout, DefaultBuildTimeout)
	s, err := newScheduler(job, result)
	if err != nil {
		return result, err
	}
	defer s.stopDefaults()

	err = s.open(ctx)
	if err == nil && s.stands(s.run.Result) {
		return s.answerFromCache(ctx)
	}
	if err == nil {
		err = s.searchAndDecide(ctx)
	}
	s.conclude()
	if err != nil && ctx.Err() != nil {
		s.result.Interrupted, err = true, ErrInterrupted
	}
	if err == nil && job.Cache != nil && len(s.finished) > 0 {
		err = job.Cache.Finish(context.WithoutCancel(ctx), s.run.ID, s.result)
	}
	if _, unsound := errors.AsType[*DisagreementError](err); unsound {
		s.result.Best = nil
	}
	return s.result, err
}

// usable picks the devices that a job shares.
func usable(all []Device) []Device {
	alike := slices.DeleteFunc(slices.Clone(all), func(d Device) bool { return d.Label != all[0].Label })
	if free := slices.DeleteFunc(slices.Clone(alike), func(d Device) bool { return d.Busy }); len(free) > 0 {
		return free
	}
	return alike
}

func (s *scheduler) open(ctx context.Context) error {
	if s.job.Cache == nil {
		return nil
	}
	info, err := s.job.runInfo(s.model)
	if skimmer, ok := s.job.Cache.(Skimmer); err == nil && ok && s.job.Skim {
		// A search that goes on needs its earlier trials whole.
		if s.run, err = skimmer.Skim(ctx, info); s.stands(s.run.Result) {
			return err
		}
	}
	if err == nil {
		s.run, err = s.job.Cache.Open(ctx, info)
	}
	if s.job.Repeatable && s.run.Result == nil {
		s.run.Trials = nil
	}
	return err
}

// stands reports whether a stored result is still the job's answer. One with no winner
// never is, since the user will have been mending things.
func (s *scheduler) stands(stored *Result) bool {
	return stored != nil && stored.Best != nil && !stored.Unsettled && (!stored.Contended || s.model.Busy)
}

func (s *scheduler) answerFromCache(ctx context.Context) (Result, error) {
	result := *s.run.Result
	result.Name, result.CacheHit, result.Trials = s.job.Name, true, s.run.Trials
	if result.Trials == nil {
		result.Trials = []Trial{}
	}
	for i := range result.Trials {
		result.Trials[i].Cached = true
	}
	return result, s.job.Cache.Hit(context.WithoutCancel(ctx), s.run.ID)
}

func (s *scheduler) searchAndDecide(ctx context.Context) error {
	if err := s.gatherHints(ctx); err != nil {
		return err
	}
	s.muster()
	started := JobStarted{Name: s.job.Name, Resumed: len(s.run.Trials), Hints: s.result.Hints}
	for _, w := range s.workers {
		started.Builds += w.Builds
	}
	for _, d := range s.devices {
		started.Devices = append(started.Devices, d.Device)
	}
	s.emit(started)
	first, since, err := s.resume(ctx)
	for index := first; index < len(s.job.Stages) && err == nil; index++ {
		err = s.runStage(ctx, index, since)
		since = s.loop.now()
	}
	if err == nil {
		err = s.checkAgreement(true)
	}
	if err == nil {
		err = s.finalsOnOneWorker(ctx)
		s.finalsBroke = err != nil && ctx.Err() == nil
	}
	return err
}

// resume takes over the trials of an earlier attempt. It returns the stage to go on
// with, and when that began.
func (s *scheduler) resume(ctx context.Context) (stage int, since time.Duration, err error) {
	var elapsed time.Duration
	for _, record := range s.run.Trials {
		point, ok := s.job.Space.Point(record.Config)
		if !ok || record.Stage >= len(s.job.Stages) {
			continue
		}
		if record.Stage > stage {
			stage, since = record.Stage, elapsed
		}
		elapsed = max(elapsed, duration(record.ElapsedS*1000))
		// Within one search a timeout stands: trying it again would cost as much again.
		if s.reusable(&record) || record.Status == StatusTimeout && s.run.Result == nil {
			s.admit(point, record.Stage, &record).resumed = true
		} else {
			s.admit(point, record.Stage, nil)
		}
	}
	s.loop.skip(elapsed)
	if s.run.Result != nil {
		stage = len(s.job.Stages)
	}
	if s.pending > 0 {
		err = s.drive(ctx, forever, s.dispatch)
	}
	return stage, since, err
}

// conclude fills in the parts of the result that every ending has.
func (s *scheduler) conclude() {
	r := &s.result
	for _, t := range s.finished {
		r.Trials = append(r.Trials, t.Trial)
		r.Contended = r.Contended || t.Contended
		r.Retried, r.Throttled = r.Retried+t.Retried, r.Throttled+t.Throttled
		// A second attempt has the last word.
		r.Unsettled = r.Unsettled || t.Failure != nil && t.Failure.Transient && !t.Failure.Outrun && s.run.Result == nil
	}
	if r.Finalists == nil && s.best != nil && s.best.eligible() {
		var base *Standing
		if s.baselineKnown && s.baseline != nil && s.baseline.Status == StatusOK {
			base = new(s.standing(s.baseline, s.baseline.score))
		}
		s.crown(s.best, s.standing(s.best, s.best.score), base)
		if len(s.met) > 1 {
			r.Notes = append(r.Notes, "The figures are estimates: they come from several workers, and are scaled to one.")
		}
	}
	waited, _ := s.waits.read()
	r.Spent.TotalS, r.Spent.WaitS = s.loop.now().Seconds(), waited.Seconds()
}

func (s *scheduler) standing(t *trial, of score) Standing {
	summary := stats.Summarize(of.losses)
	ends := [2]float64{s.scorer.sign * summary.Low, s.scorer.sign * summary.High}
	slices.Sort(ends[:])
	return Standing{Config: t.Config, Value: s.scorer.sign * summary.Median, Interval: ends, Samples: len(of.losses), Metrics: of.metrics}
}

func (s *scheduler) crown(t *trial, standing Standing, base *Standing) {
	s.result.Best, s.result.Default = &Winner{Standing: standing, Ties: []space.Config{}, Verified: t.Verified}, base
	if doubt := s.doubt(t); t.Verified && doubt != "" {
		s.result.Best.Verified, s.result.Notes = false, append(s.result.Notes, doubt)
	}
	if base != nil && base.Value > 0 && standing.Value > 0 {
		s.result.Best.Speedup = new(stats.TimesWorse(s.scorer.sign*base.Value, s.scorer.sign*standing.Value))
	}
}

func duration(milliseconds float64) time.Duration {
	return time.Duration(milliseconds * float64(time.Millisecond))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
