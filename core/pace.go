package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tunerd/tunerd/core/stats"
)

// Workers of one kind still differ in speed. So each times the best so far for itself,
// and its trials are judged against that. A worker's pace is how many times worse it found
// that yardstick than the job's own scale has it, and levels its trials' losses.

// Pace says how a trial's worker compared with the others of its job.
type Pace struct {
	// Times is how many times worse the objective was there, for one configuration.
	Times     float64 `json:"times"`
	Objective string  `json:"objective"`
}

// Level returns a loss that was measured at this pace, on the job's own scale. A loss is
// the objective, negated if that is maximized.
func (p Pace) Level(loss float64) float64 { return levelled(loss, p.Times) }

// pacing is a worker's part in the race.
type pacing struct {
	// pace is 0 until it is known, and always on one machine.
	pace float64
	// timing is set while the worker finds its first pace, and misses counts the failures to.
	timing bool
	misses int
	// barTime is when it last timed the best, and sinceBar counts its trials since.
	barTime  time.Duration
	sinceBar int
}

// levelled returns a loss as it would be on a worker that many times faster.
func levelled(loss, times float64) float64 {
	if loss < 0 {
		return loss * times
	}
	return loss / times
}

func (of *score) level(times float64) {
	of.loss = levelled(of.loss, times)
	for _, losses := range [][]float64{of.losses, of.byWorkload} {
		for i := range losses {
			losses[i] = levelled(losses[i], times)
		}
	}
}

// notePace has a trial record the pace by which it is judged.
func (s *scheduler) notePace(t *trial) {
	if t.Pace = nil; t.worker.pace != 0 && t.worker.pace != 1 {
		t.Pace = &Pace{Times: t.worker.pace, Objective: s.result.Objective}
	}
}

func (s *scheduler) paced(w *worker) bool { return s.fleet == nil || w.pace != 0 }

// yardstick is what a new worker times first, or nil while no trial has run well.
func (s *scheduler) yardstick() *trial {
	if t := cmp.Or(s.best, s.opener); t != nil && t.Status == StatusOK {
		return t
	}
	return nil
}

// forgetOpener drops the scale that a trial was to set, once that has failed or been lost.
func (s *scheduler) forgetOpener(t *trial) {
	if s.opener != t {
		return
	}
	if s.opener = nil; s.best == nil {
		for _, w := range s.workers {
			w.pace = 0
		}
	}
}

// findPace sets about pacing the worker of a free device. It reports whether the worker
// can race now, as the first can, whose own figures are the scale.
func (s *scheduler) findPace(d *device) bool {
	w, t := d.worker, s.yardstick()
	switch {
	case w.timing || len(w.trials) == 0 || t == nil && s.opener != nil:
		return false
	case t == nil || t.unbuildable:
		return true
	case t.artifacts == nil || !s.canVerify(t):
		return false
	}
	w.timing = true
	s.timeYardstick(d, t, true, func(pace float64, failure *Failure) {
		w.timing = false
		switch {
		case s.yardstick() == nil:
		case failure == nil:
			w.pace = pace
		case w.misses < mostLosses-1:
			w.misses++
		case slices.ContainsFunc(s.workers, s.paced):
			// Left in, it would fail every trial, and faster than the others finish them.
			s.result.Notes = append(s.result.Notes, fmt.Sprintf("The worker %s was left out, since %s works on others and not there: %s", w.Name, t.Config, failure.Message))
			s.lose(w)
		default:
			w.pace = 1
		}
	})
	return false
}

// timeYardstick measures a trial that has run well before, to learn a worker's pace.
func (s *scheduler) timeYardstick(d *device, t *trial, verify bool, then func(pace float64, failure *Failure)) {
	// A slow one gets as many runs as are left of its own race after the first.
	rounds := leastSamples - 1
	if (leastSamples+2)*t.runCost() < raceTime {
		rounds = leastSamples + 2
	}
	own := t.subject()
	request := MeasureRequest{Verify: verify, Rounds: min(rounds, cmp.Or(s.job.Measure.Samples, rounds))}
	s.startMeasure(d, request, []batch{{t.group.reference, []*subject{own}}}, func(m measured) {
		d.worker.barTime, d.worker.sinceBar = s.loop.now(), 0
		got := m.results[own]
		if got.Failure != nil {
			then(0, got.Failure)
			return
		}
		fresh, err := s.scorer.score(t.Config, t.Built, got.Samples)
		if pace := stats.TimesWorse(fresh.loss, t.score.loss); err == nil && finite(pace) && pace > 0 {
			then(pace, nil)
		} else {
			then(1, nil) // such values have no ratio, and are compared as they are
		}
	})
}

// duel has the worker of a trial that looks clearly better than the best time that too.
// One disturbed pace could otherwise set a bar that drops every good configuration.
func (s *scheduler) duel(d *device, t *trial, then func()) {
	best, w := s.best, d.worker
	if len(s.met) < 2 || best == nil || !t.eligible() || !(stats.TimesWorse(s.bar, t.score.loss) > contending) ||
		best.artifacts == nil || !s.canVerify(best) {
		then()
		return
	}
	s.timeYardstick(d, best, false, func(pace float64, failure *Failure) {
		if failure == nil {
			w.pace = min(w.pace, pace)
			s.notePace(t)
		}
		then()
	})
}

func (s *scheduler) fastestWorker() *worker {
	if paced := slices.DeleteFunc(slices.Clone(s.workers), func(w *worker) bool { return !s.paced(w) }); len(paced) > 0 {
		return slices.MinFunc(paced, func(a, b *worker) int { return cmp.Compare(a.pace, b.pace) })
	}
	return s.workers[0]
}

// takeScaleOf makes the race's figures those of the worker that will run the finals.
func (s *scheduler) takeScaleOf(chosen *worker) {
	pace := cmp.Or(chosen.pace, 1)
	for _, t := range s.finished {
		t.score.level(1 / pace)
	}
	for _, w := range s.workers {
		w.pace /= pace
	}
	s.bar = levelled(s.bar, 1/pace)
}
