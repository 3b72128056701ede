package core

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tunerd/tunerd/core/space"
)

const forever time.Duration = math.MaxInt64

// The scheduler is a state machine. It starts tasks, and only their events change
// its state, so it behaves alike on the wall clock and on a virtual one.
//
// A trial passes through recalled or toBuild, then ready, and ends in finished.
type scheduler struct {
	job    Job
	scorer *scorer
	run    Run
	result Result

	loop  loop
	waits waits
	// ctx ends when the running tasks are no longer wanted.
	ctx context.Context
	// deadline is when that will be, by the loop's clock.
	deadline     time.Duration
	err          error
	shownWaiting bool

	trials                   map[string]*trial // by the key of their point
	recalled, toBuild, ready []*trial
	finished                 []*trial
	pending                  int
	// used counts each stage's trials, pending ones included.
	used []int
	// twins holds the trial that is measured for each artifact.
	twins map[string]*trial

	building int
	devices  []*device
	turns
	search *stageSearch
	hints  []Hint
	defaults
	groups map[string]*group
	// wantedGroups wait for their reference to be built.
	wantedGroups []*group
	race
	// finalsBroke is set when the finals ended in an error, as they do if the reference
	// proves unfit on other data.
	finalsBroke bool
}

type device struct {
	Device
	measuring, opened bool
}

// trial is a [Trial] in progress.
type trial struct {
	Trial
	point space.Point
	// record is what the cache holds, and resumed says that this very run stored it.
	record  *Trial
	resumed bool
	// artifacts has one for each workload, once built in this process.
	artifacts []Artifact
	group     *group
	score     score
	done      bool
}

func (t *trial) eligible() bool { return t.Status == StatusOK && t.Unmet == "" }

func newScheduler(job Job, result Result) (*scheduler, error) {
	if len(job.Workloads) == 0 || len(job.Stages) == 0 || len(job.Description.Devices) == 0 || job.Builds < 1 {
		return nil, errors.New("a job needs a workload, a stage, a device and at least one build at a time")
	}
	scorer, err := newScorer(&job)
	if err != nil {
		return nil, err
	}
	s := &scheduler{
		job: job, scorer: scorer, result: result, used: make([]int, len(job.Stages)),
		trials: map[string]*trial{}, twins: map[string]*trial{}, groups: map[string]*group{},
	}
	for _, d := range usable(job.Description.Devices) {
		s.devices = append(s.devices, &device{Device: d})
	}
	s.result.Device = s.devices[0].Label
	if s.loop = new(virtualLoop); !job.VirtualClock {
		s.loop = &liveLoop{origin: time.Now(), waits: &s.waits, events: make(chan func())}
	}
	s.baselineKnown = job.NoDefault
	s.nextDefault, s.stopDefaults = iter.Pull(job.Space.Defaults())
	return s, nil
}

func (s *scheduler) emit(event Event) {
	if s.job.Observe != nil {
		s.job.Observe(event)
	}
}

func (s *scheduler) fail(err error) { s.err = cmp.Or(s.err, err) }

// drive calls step after each event, until no task is running. The deadline, an
// error or the end of ctx cancels the tasks and drops the unfinished trials.
func (s *scheduler) drive(ctx context.Context, deadline time.Duration, step func()) error {
	var cancel context.CancelFunc
	s.ctx, cancel = context.WithCancel(ctx)
	s.deadline = deadline
	for s.err == nil && ctx.Err() == nil && s.loop.now() < deadline {
		if step(); s.err != nil || s.loop.running() == 0 {
			break
		}
		s.loop.next(ctx, deadline)
		s.showWaiting()
	}
	cancel()
	s.loop.abandon()
	s.showWaiting()
	s.dropUnfinished()
	return cmp.Or(ctx.Err(), s.err)
}

func (s *scheduler) showWaiting() {
	if _, current := s.waits.read(); s.shownWaiting != (current >= pollEvery) {
		s.shownWaiting = !s.shownWaiting
		s.emit(Waiting{Over: !s.shownWaiting})
	}
}

func (s *scheduler) dropUnfinished() {
	if s.pending > 0 {
		for key, t := range s.trials {
			if !t.done {
				s.used[t.Stage]--
				delete(s.trials, key)
			}
		}
		maps.DeleteFunc(s.twins, func(_ string, t *trial) bool { return !t.done })
	}
	for _, g := range s.groups {
		g.abandon()
	}
	for _, d := range s.devices {
		d.measuring = false
	}
	if !s.baselineKnown {
		s.baseline = nil
	}
	s.recalled, s.toBuild, s.ready, s.wantedGroups = nil, nil, nil, nil
	s.pending, s.building, s.rebuilding, s.turns = 0, 0, nil, turns{turnStart: s.loop.now()}
}

// turns is the state of a host CPU's alternation between building and measuring.
type turns struct {
	measuringTurn bool
	turnStart     time.Duration
}

// dispatch starts all the work that can start.
func (s *scheduler) dispatch() {
	s.settle()
	if !s.devices[0].Host {
		s.startMeasuring()
		s.supply(true)
		s.openDevice()
		return
	}
	// The host's cores do one thing at a time, so that nothing disturbs a timing.
	if s.measuringTurn {
		if s.startMeasuring(); s.loop.running() > 0 {
			return
		}
		s.turns = turns{turnStart: s.loop.now()}
	}
	// A turn ends early to show the default, or to leave time for what was built.
	enough := len(s.ready) > 0 && (!s.baselineKnown && slices.Contains(s.ready, s.baseline) ||
		s.loop.now()-s.turnStart > (s.deadline-s.turnStart)/3)
	if s.supply(!enough); s.loop.running() == 0 {
		s.measuringTurn = true
		if s.startMeasuring(); s.loop.running() == 0 {
			s.turns = turns{turnStart: s.loop.now()}
			s.supply(true)
		}
	}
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
func (s *scheduler) window() int {
	switch builds := s.job.Builds; {
	case builds == 1:
		return len(s.devices)
	case s.devices[0].Host:
		// A long turn wastes less on its last build.
		return builds * min(4, 2+len(s.finished)/32)
	default:
		return builds + len(s.devices) + builds/4
	}
}

// supply starts builds, and asks for more trials where cores would be idle.
func (s *scheduler) supply(more bool) {
	s.buildReferences()
	if !more {
		return
	}
	s.rebuildBest()
	for len(s.toBuild) > 0 && s.building < s.job.Builds {
		t := s.toBuild[0]
		s.toBuild = s.toBuild[1:]
		s.startBuild(t.Config, false, func(b built) {
			t.BuildMS, t.artifacts, t.Built, t.Artifact = milliseconds(b.cost), b.artifacts, b.metrics, b.identity
			t.Failure, s.ready = b.failure, append(s.ready, t)
		})
	}
	s.ask(min(s.window()-s.pending, s.job.Builds-s.building-len(s.toBuild)))
}
