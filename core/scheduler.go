package core

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"math"
	"runtime"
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

	// model stands for all of the job's devices.
	model Device
	crew
	building int
	costs    costs
	search   *stageSearch
	hints    []Hint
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
	worker            *worker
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
	// worker builds and measures it, and running is set while it does either.
	worker  *worker
	running bool
	// losses counts the workers that were lost while they ran it.
	losses int
	// failedOn is the worker on which it failed as the default, before another tried.
	failedOn *worker
	// unbuildable is set for one from the cache that has failed to build again.
	unbuildable bool
}

func (t *trial) eligible() bool { return t.Status == StatusOK && t.Unmet == "" }

func newScheduler(job Job, result Result) (*scheduler, error) {
	mostBuilds := job.Builds
	job.Builds = cmp.Or(job.Builds, runtime.NumCPU())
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
	s.model, s.met, s.mostBuilds = usable(job.Description.Devices)[0], map[string]*worker{}, mostBuilds
	s.result.Device = s.model.Label
	if s.fleet, _ = job.Executor.(Fleet); s.fleet == nil {
		s.enlist(Worker{Builds: job.Builds, Devices: job.Description.Devices})
	}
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
		s.muster()
		step()
		if starved := s.starve(s.pending > 0 || s.seeking); s.err != nil || s.loop.running() == 0 && !starved {
			break
		}
		s.loop.next(ctx, deadline)
		s.showWaiting()
	}
	cancel()
	s.loop.abandon()
	s.starve(false)
	s.showWaiting()
	s.dropUnfinished()
	return cmp.Or(ctx.Err(), s.err)
}

func (s *scheduler) showWaiting() {
	if _, current := s.waits.read(); s.shownWaiting != (current >= pollEvery) {
		s.shownWaiting = !s.shownWaiting
		event := Waiting{Over: !s.shownWaiting}
		if s.shownWaiting && s.fleet != nil {
			event.For = s.fleet.Wanted()
		}
		s.emit(event)
	}
}

func (s *scheduler) dropUnfinished() {
	if s.pending > 0 {
		for key, t := range s.trials {
			if !t.done {
				s.used[t.Stage]--
				delete(s.trials, key)
				s.forgetOpener(t)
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
	for _, w := range s.workers {
		w.building, w.trials, w.timing, w.turns = 0, nil, false, turns{turnStart: s.loop.now()}
	}
	if !s.baselineKnown {
		s.baseline = nil
	}
	s.recalled, s.toBuild, s.ready, s.wantedGroups = nil, nil, nil, nil
	s.pending, s.building, s.rebuilding = 0, 0, nil
}
