package core

import (
	"context"
	"slices"

	"github.com/tunerd/tunerd/core/space"
)

// admit makes a point a pending trial. A record stands in for building and measuring.
func (s *scheduler) admit(point space.Point, stage int, record *Trial) *trial {
	t := &trial{Trial: Trial{Config: s.job.Space.Config(point), Stage: stage}, point: point, record: record}
	t.group = s.groupOf(t.Config)
	s.trials[point.Key()] = t
	s.pending++
	s.used[stage]++
	if record != nil {
		s.recalled = append(s.recalled, t)
	} else {
		s.toBuild = append(s.toBuild, t)
	}
	return t
}

// admitNew admits a point to the current stage, with what the cache knows of it.
func (s *scheduler) admitNew(point space.Point) *trial {
	var record *Trial
	if s.job.Cache != nil && !s.job.Repeatable {
		var err error
		record, err = s.job.Cache.Find(context.WithoutCancel(s.ctx), s.run.Scope, s.job.Space.Config(point))
		if s.fail(err); record != nil && !s.reusable(record) {
			record = nil
		}
	}
	return s.admit(point, s.search.index, record)
}

// reusable reports whether trying a stored trial again could not give better. A
// contended one is as good as can be had while the device is still shared.
func (s *scheduler) reusable(record *Trial) bool {
	return (record.Failure == nil || !record.Failure.Transient) && (!record.Contended || s.model.Busy)
}

// recall finishes a trial from its record, or sends it to be built if another
// reference judged that. It returns false while it is too early to tell.
func (s *scheduler) recall(t *trial) bool {
	judge, g := t.record.Reference, t.group
	if !s.mayFinish(t) || judge != "" && g.anchor != nil && !g.settled {
		return false
	}
	// The default is its own group's anchor, whatever was before.
	if judge != "" && g.anchor == nil && (t != s.baseline || judge == t.Config.Key()) {
		s.adoptAnchor(g, judge)
	}
	if judge != "" && (g.anchor == nil || judge != g.anchor.Config.Key()) {
		t.record, t.resumed, s.toBuild = nil, false, append(s.toBuild, t)
		return true
	}
	config, stage := t.Config, t.Stage
	t.Trial = *t.record
	t.Config, t.Stage, t.Cached, t.record = config, stage, true, nil
	if s.job.ChargeCached && !t.resumed {
		s.loop.skip(duration(t.BuildMS/float64(s.job.Builds) + t.MeasureMS))
	}
	s.finish(t)
	return true
}

func (t *trial) twinKey() string {
	if t.Artifact == "" {
		return ""
	}
	return t.group.key + t.Artifact
}

// copyTwin finishes a built trial that needs no measuring: its build failed, or
// another with the same binary and launch is finished.
func (s *scheduler) copyTwin(t *trial) bool {
	twin := s.twins[t.twinKey()]
	if t.Failure == nil && (twin == nil || !twin.done) || !s.mayFinish(t) {
		return false
	}
	// A worker's failures count once it has shown that it can run what others can.
	if t.Failure != nil && t.worker != nil && !s.paced(t.worker) && s.best != nil && !s.best.unbuildable {
		return false
	}
	if t.Failure == nil {
		t.Failure, t.Samples, t.Verified, t.Reference = twin.Failure, slices.Clip(twin.Samples), twin.Verified, twin.Reference
		t.DeviceID, t.Contended, t.Reused = twin.DeviceID, twin.Contended, true
		t.Worker, t.Pace = twin.Worker, twin.Pace
	}
	s.finish(t)
	return true
}

// judge sets a trial's status and value from its failure or its samples.
func (s *scheduler) judge(t *trial) {
	t.Value, t.Metrics, t.Unmet = nil, nil, ""
	if t.Failure == nil {
		var err error
		if t.score, err = s.scorer.score(t.Config, t.Built, t.Samples); err != nil {
			// Another objective may well have a value.
			t.Failure = &Failure{Status: StatusRunFailed, Message: err.Error(), Transient: true}
		}
	}
	if t.Failure != nil {
		t.Status, t.Verified = t.Failure.Status, false
		return
	}
	t.Status, t.Value, t.Metrics, t.Unmet = StatusOK, new(s.scorer.sign*t.score.loss), t.score.metrics, t.score.unmet
	if t.Pace != nil && t.Pace.Objective == s.result.Objective {
		t.score.level(t.Pace.Times)
	}
}

// finish stores a trial, and only then makes it known.
func (s *scheduler) finish(t *trial) {
	if s.judge(t); s.seekSecondOpinion(t) {
		return
	}
	t.done = true
	s.pending--
	s.finished = append(s.finished, t)
	if w := t.worker; w != nil {
		w.release(t)
		s.costs.buildMS, s.costs.measureMS = s.costs.buildMS+t.BuildMS, s.costs.measureMS+t.MeasureMS
	}
	if t.Status != StatusOK {
		s.forgetOpener(t)
	}
	if !t.resumed {
		t.ElapsedS = s.loop.now().Seconds()
		s.save(t)
	}
	// A failure of the objective, or a passing one, says nothing about a twin.
	if key := t.twinKey(); key != "" && t.Failure != nil && t.Failure.Transient && t.Status != StatusTimeout {
		if s.twins[key] == t {
			delete(s.twins, key)
		}
	} else if key != "" && s.twins[key] == nil {
		s.twins[key] = t
	}
	isDefault := s.noteDefault(t)
	s.noteVerdict(t)
	s.search.tell(t)
	s.emit(TrialFinished{Trial: t.Trial, Default: isDefault, Best: s.challenge(t)})
}

func (s *scheduler) save(t *trial) {
	if s.job.Cache != nil {
		s.fail(s.job.Cache.Save(context.WithoutCancel(s.ctx), s.run.ID, t.Trial))
	}
}
