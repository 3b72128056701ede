package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/tunerd/tunerd/core/stats"
)

const (
	// hopeless is how many times worse than the best one sample must be to drop a trial.
	hopeless = 2
	// leastSamples is what every other trial gets.
	leastSamples = 3
	// contending is how close to the best a trial's best sample must come to earn more.
	contending = 1.05
	// A contender is sampled until its interval is tight, or these limits are reached.
	tight       = 0.03
	mostSamples = 15
	raceTime    = time.Second

	// The best is timed again after this many trials and this long, if that takes no
	// more than a share of the time.
	retimeTrials   = 8
	retimeInterval = time.Second
	retimeShare    = 0.05
)

// race is the state of the contest for the best so far.
type race struct {
	best *trial
	// bar is its latest loss, which follows the device's drift.
	bar float64
	// opener is a fleet's first trial to run, which stands in while there is no best.
	opener *trial
	// drift is the most times by which timing the best again has moved the bar.
	drift float64
	// rebuilding is the last best that came from the cache and was sent to be built.
	rebuilding *trial
	rebuilder  *worker
}

// challenge takes in a finished trial, and reports whether it is the new best.
func (s *scheduler) challenge(t *trial) bool {
	if !t.eligible() || s.best != nil && (t.score.loss >= s.bar || t.Reused && t.score.loss >= s.best.score.loss) {
		return false
	}
	s.best = t
	s.setBar(t.score.loss)
	return true
}

func (s *scheduler) setBar(loss float64) {
	s.bar = loss
	for _, w := range s.workers {
		w.barTime, w.sinceBar = s.loop.now(), 0
	}
}

// openDevice opens that of the finals.
func (s *scheduler) openDevice() { s.openDeviceOf(s.workers[0]) }

// openDeviceOf has a device start up while a worker's first builds run.
func (s *scheduler) openDeviceOf(w *worker) {
	if d := w.devices[0]; !d.opened && !d.Host && w.building > 0 {
		s.startMeasure(d, MeasureRequest{}, []batch{{}}, func(measured) {})
	}
}

// startMeasuring gives each free device of a worker its next trial that can be verified.
func (s *scheduler) startMeasuring(w *worker) {
	for _, d := range w.devices {
		if d.measuring {
			continue
		}
		if !s.paced(w) && !s.findPace(d) {
			return
		}
		i := slices.IndexFunc(s.ready, func(t *trial) bool {
			return t.worker == w && t.Failure == nil && s.mayFinish(t) && s.twins[t.twinKey()] == nil && !t.group.trying && s.canVerify(t)
		})
		if i < 0 {
			return
		}
		switch t := s.ready[i]; {
		case s.job.Description.Reference == ReferenceFunction && !t.group.settled:
			s.tryReference(d, t.group)
		case s.retimeDue(w) && s.best.artifacts != nil && s.canVerify(s.best):
			s.retime(d)
		default:
			s.ready = slices.Delete(s.ready, i, i+1)
			if key := t.twinKey(); key != "" {
				s.twins[key] = t
			}
			if !s.paced(w) {
				w.pace, s.opener = 1, cmp.Or(s.opener, t)
			}
			w.sinceBar++
			t.running = true
			s.sample(d, t, max(1, s.job.Measure.Samples))
		}
	}
}

// sample takes more samples of a trial, and goes on until the race is done with it.
func (s *scheduler) sample(d *device, t *trial, rounds int) {
	own := t.subject()
	request := MeasureRequest{Verify: t.Samples == nil, Rounds: rounds, Timeout: s.patience(t)}
	if pace := d.worker.pace; pace > 1 {
		request.Timeout = min(time.Duration(pace*float64(request.Timeout)).Round(time.Millisecond), s.job.Measure.Timeout)
	}
	s.startMeasure(d, request, []batch{{t.group.reference, []*subject{own}}}, func(m measured) {
		got := m.results[own]
		t.DeviceID, t.Contended, t.MeasureMS = d.ID, t.Contended || m.contended, t.MeasureMS+milliseconds(m.cost)
		t.Failure, t.Retried, t.Throttled = outrun(got.Failure, request.Timeout), t.Retried+got.Retried, t.Throttled+got.Throttled
		if got.Failure == nil {
			t.Samples, t.Verified = append(t.Samples, got.Samples...), t.Verified || got.Verified
		}
		s.notePace(t)
		if s.judge(t); t.Status == StatusOK && s.samplesWanted(t) > 0 {
			s.sample(d, t, s.samplesWanted(t))
			return
		}
		// A would-be anchor that fails has failed by itself.
		if s.needsReference() && (t.Status == StatusOK || t.group.settled && (t.Status == StatusWrongResult || t.group.anchor == t)) {
			t.Reference = t.group.anchor.Config.Key()
		}
		s.duel(d, t, func() { s.finish(t) })
	})
}

func (s *scheduler) samplesWanted(t *trial) int {
	n, behind := len(t.Samples), 1.0
	if s.best != nil {
		behind = stats.TimesWorse(slices.Min(t.score.losses), s.bar)
	}
	switch {
	case s.job.Measure.Samples > 0 || behind > hopeless:
		return 0
	case n < leastSamples:
		return leastSamples - n
	case behind > contending || t.Unmet != "" || n >= mostSamples || duration(t.MeasureMS) > raceTime || stats.Summarize(t.score.losses).Tight(tight):
		return 0
	}
	return 4
}

// runCost estimates one run of a trial from its samples' times, or from what it cost.
func (t *trial) runCost() time.Duration {
	var total float64
	for w := range t.score.byWorkload {
		// A program that times a part of itself also gives the time of the whole.
		prefix := workloadPrefix(w, len(t.score.byWorkload))
		total += max(t.score.metrics[prefix+timeMetric], t.score.metrics[prefix+"wall_time"])
	}
	if total == 0 {
		total = t.MeasureMS / float64(len(t.Samples))
	}
	return duration(total)
}

func (s *scheduler) retimeDue(w *worker) bool {
	since := s.loop.now() - w.barTime
	return s.best != nil && w.sinceBar >= retimeTrials && since >= retimeInterval &&
		float64(leastSamples*s.best.runCost()) <= retimeShare*float64(since)
}

// retime follows a device's drift. On one machine that moves the bar, and in a fleet the
// worker's pace. A failure here is left for the finals to find.
func (s *scheduler) retime(d *device) {
	best, own, w := s.best, s.best.subject(), d.worker
	w.barTime, w.sinceBar = s.loop.now(), 0
	if s.fleet != nil {
		s.timeYardstick(d, best, false, func(pace float64, failure *Failure) {
			if failure == nil && w.pace != 0 {
				s.drift, w.pace = max(s.drift, pace/w.pace, w.pace/pace), pace
			}
		})
		return
	}
	s.startMeasure(d, MeasureRequest{Rounds: leastSamples}, []batch{{best.group.reference, []*subject{own}}}, func(m measured) {
		if got := m.results[own]; got.Failure == nil && s.best == best {
			if fresh, err := s.scorer.score(best.Config, best.Built, got.Samples); err == nil {
				if change := stats.TimesWorse(fresh.loss, best.score.loss); finite(change) {
					s.drift = max(s.drift, change, 1/change)
				}
				s.setBar(fresh.loss)
			}
		}
	})
}

// rebuildBest builds a best that came from the cache, so that it can be timed again.
func (s *scheduler) rebuildBest(w *worker) {
	best := s.best
	if best == nil || best.artifacts != nil || s.rebuilding == best || w.building >= w.Builds {
		return
	}
	if s.retimeDue(w) || !s.paced(w) && len(w.trials) > 0 {
		s.rebuilding, s.rebuilder = best, w
		s.startBuildOn(w, best.Config, false, func(b built) { best.artifacts, best.unbuildable = b.artifacts, b.failure != nil })
	}
}
