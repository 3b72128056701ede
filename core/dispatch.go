package core

import (
	"math"
	"slices"
	"time"
)

// turns is the state of a host CPU's alternation between building and measuring.
type turns struct {
	measuringTurn bool
	turnStart     time.Duration
}

// costs totals what the trials measured in this process have cost.
type costs struct{ buildMS, measureMS float64 }

// dispatch starts all the work that can start.
func (s *scheduler) dispatch() {
	s.settle()
	for _, w := range s.workers {
		s.employ(w)
	}
	if s.fleet != nil {
		s.ask(s.window() - s.pending)
	}
}

func (s *scheduler) employ(w *worker) {
	if !w.host() {
		s.startMeasuring(w)
		s.supply(w, true)
		s.openDeviceOf(w)
		return
	}
	// The host's cores do one thing at a time, so that nothing disturbs a timing.
	if w.measuringTurn {
		if s.startMeasuring(w); s.busy(w) {
			return
		}
		w.turns = turns{turnStart: s.loop.now()}
	}
	// A turn ends early to show the default, or to leave time for what was built.
	enough := slices.ContainsFunc(s.ready, func(t *trial) bool {
		return t.worker == w && (!s.baselineKnown && t == s.baseline || s.loop.now()-w.turnStart > (s.deadline-w.turnStart)/3)
	})
	if s.supply(w, !enough); !s.busy(w) {
		w.measuringTurn = true
		if s.startMeasuring(w); !s.busy(w) {
			w.turns = turns{turnStart: s.loop.now()}
			s.supply(w, true)
		}
	}
}

// busy reports whether a worker's cores are in use. On one machine the strategy shares them.
func (s *scheduler) busy(w *worker) bool {
	if s.fleet == nil {
		return s.loop.running() > 0
	}
	return w.building > 0 || slices.ContainsFunc(w.devices, func(d *device) bool { return d.measuring })
}

// settle finishes every trial that needs no device: those that the cache knows, and
// the twins of measured ones. Each may clear the way for others.
func (s *scheduler) settle() {
	for progress := true; progress && s.err == nil; {
		s.chooseDefault()
		before := len(s.finished)
		s.recalled = slices.DeleteFunc(s.recalled, s.recall)
		s.ready = slices.DeleteFunc(s.ready, s.copyTwin)
		progress = len(s.finished) > before
	}
}

// window is how many trials may be pending. More keep the cores busy; fewer let a
// strategy learn from each before it proposes the next.
func (s *scheduler) window() (trials int) {
	for _, w := range s.workers {
		trials += s.quota(w)
	}
	return max(1, trials)
}

// quota is a worker's part of the window.
func (s *scheduler) quota(w *worker) int {
	devices := len(w.devices)
	most := w.Builds + devices + w.Builds/4
	if w.Builds == 1 {
		most = devices
	} else if w.host() {
		// A long turn wastes less on its last build.
		most = w.Builds * min(4, 2+len(s.finished)/32)
	}
	if s.fleet == nil {
		return most
	}
	// All the cores of a fleet would take a whole budget at once, before the strategy has
	// learnt anything. So a worker builds only as far ahead as keeps its devices busy.
	const idleShare = 0.05
	var ahead float64
	if ratio := s.costs.buildMS / max(s.costs.measureMS, 1); w.host() {
		ahead = math.Floor(ratio / idleShare / 2)
	} else if ratio > idleShare {
		ahead = math.Ceil(ratio)
	}
	return int(min(float64(most), float64(devices)*(1+ahead)))
}

// supply starts builds, and on one machine asks for more trials where cores would be idle.
func (s *scheduler) supply(w *worker, more bool) {
	s.buildReferencesOn(w)
	if !more {
		return
	}
	s.rebuildBest(w)
	for w.building < w.Builds {
		t := s.nextFor(w)
		if t == nil {
			break
		}
		t.worker, t.Worker, t.running, w.trials = w, w.Name, true, append(w.trials, t)
		s.startBuildOn(w, t.Config, false, func(b built) {
			t.BuildMS, t.artifacts, t.Built, t.Artifact = milliseconds(b.cost), b.artifacts, b.metrics, b.identity
			t.Failure, t.running, s.ready = b.failure, false, append(s.ready, t)
		})
	}
	if s.fleet == nil {
		s.ask(min(s.window()-s.pending, w.Builds-w.building-len(s.toBuild)))
	}
}

// nextFor takes out of line the first trial that a worker should build, if any.
func (s *scheduler) nextFor(w *worker) *trial {
	room := s.fleet == nil || len(w.trials) < s.quota(w) && len(w.trials)*len(s.devices) < s.pending*len(w.devices)
	suspect := func(t *trial) bool { return t.losses > 0 }
	i := slices.IndexFunc(s.toBuild, func(t *trial) bool {
		if t.failedOn == w && len(s.workers) > 1 {
			return false
		}
		// The trials that fill a worker may be waiting for these. Those that were on a lost
		// worker go to different ones, so that one killer does not condemn its neighbours.
		return t == s.baseline || t == t.group.anchor || room && (!suspect(t) || !slices.ContainsFunc(w.trials, suspect))
	})
	if i < 0 {
		return nil
	}
	t := s.toBuild[i]
	copy(s.toBuild[1:], s.toBuild[:i])
	s.toBuild = s.toBuild[1:]
	return t
}
