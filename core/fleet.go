package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// A Fleet is an [Executor] whose devices are on workers that come and go. A request goes
// to the worker of its device. Any worker can measure what another has built.
type Fleet interface {
	Executor
	// Workers returns those that match the job's description now. It is called after
	// every event, so it must be quick.
	Workers() []Worker
	// Wanted says what is waited for while there are none, as in "a worker with a GPU".
	Wanted() string
}

// Worker is one machine of a [Fleet].
type Worker struct {
	// ID is never used again once the worker is lost. Its devices hold it too.
	ID string
	// Name is for people.
	Name string
	// Builds is how many it runs at once.
	Builds  int
	Devices []Device
}

// ErrWorkerLost ends each request to a worker that has left its [Fleet].
var ErrWorkerLost = errors.New("the worker was lost")

const (
	// mostLosses is how many workers one piece of work may take with it.
	mostLosses = 3
	// mostFinalsLosses is higher, since the finals last longer than a trial.
	mostFinalsLosses = 5
)

// worker is a machine in the job. Without a fleet there is one, with no name.
type worker struct {
	Worker
	devices  []*device
	building int
	// trials are those that it has been given and has not finished.
	trials []*trial
	turns
	pacing
	lost bool
}

func (w *worker) host() bool { return w.devices[0].Host }

func (w *worker) release(t *trial) {
	w.trials = slices.DeleteFunc(w.trials, func(other *trial) bool { return other == t })
}

// crew is the state of a job's workers.
type crew struct {
	// fleet is nil on one machine.
	fleet   Fleet
	workers []*worker
	// devices are those of all the workers.
	devices []*device
	// met holds every worker that has been in the job, by its ID.
	met map[string]*worker
	// mostBuilds caps each worker's, unless it is 0.
	mostBuilds int
	// pinned is set while the finals keep to one worker.
	pinned bool
	// unproven is the finals' worker if nothing has run well on it yet, and another could take its place.
	unproven *worker
	// seeking is set while the finals have no worker.
	seeking bool
	// stopWaiting is set while the job waits for a worker.
	stopWaiting func()
}

func (c *crew) enlist(joined Worker) {
	w := &worker{Worker: joined}
	w.Builds = max(1, min(w.Builds, cmp.Or(c.mostBuilds, w.Builds)))
	for _, d := range usable(joined.Devices) {
		w.devices = append(w.devices, &device{Device: d, worker: w})
	}
	c.met[w.ID] = w
	c.setWorkers(append(c.workers, w))
}

func (c *crew) setWorkers(workers []*worker) {
	c.workers, c.devices = workers, nil
	for _, w := range workers {
		c.devices = append(c.devices, w.devices...)
	}
}

// muster brings the workers up to date with the fleet.
func (s *scheduler) muster() {
	if s.fleet == nil || s.pinned {
		return
	}
	present := map[string]bool{}
	for _, w := range s.fleet.Workers() {
		if present[w.ID] = true; s.met[w.ID] == nil {
			s.enlist(w)
		}
	}
	for _, w := range s.workers {
		if !present[w.ID] {
			s.lose(w)
		}
	}
}

// starve stops the job's clock while work is left and no worker is, and reports whether that is so.
func (s *scheduler) starve(wanted bool) bool {
	starved := wanted && len(s.workers) == 0
	if starved && s.stopWaiting == nil {
		s.stopWaiting = s.waits.begin()
	} else if !starved && s.stopWaiting != nil {
		s.stopWaiting()
		s.stopWaiting = nil
	}
	return starved
}

// heard takes in the end of a worker's task, and reports whether its outcome counts.
func (s *scheduler) heard(w *worker, err error) bool {
	if errors.Is(err, ErrWorkerLost) {
		s.lose(w)
	}
	if !w.lost {
		s.fail(err)
	}
	return !w.lost && err == nil
}

// lose takes a worker out of the job, and puts all that it held back in line.
func (s *scheduler) lose(w *worker) {
	if w.lost {
		return
	}
	w.lost = true
	s.setWorkers(slices.DeleteFunc(slices.Clone(s.workers), func(other *worker) bool { return other == w }))
	if s.pinned {
		s.fail(ErrWorkerLost)
	}
	if s.rebuilder == w {
		s.rebuilding = nil
	}
	s.reclaimReferences(w)
	for _, t := range slices.Backward(w.trials) {
		s.reclaim(t)
	}
	w.trials = nil
}

// forgetWork starts a trial afresh, since samples from two workers do not compare.
func (s *scheduler) forgetWork(t *trial) {
	if s.twins[t.twinKey()] == t {
		delete(s.twins, t.twinKey())
	}
	s.forgetOpener(t)
	t.Trial, t.worker, t.artifacts, t.running = Trial{Config: t.Config, Stage: t.Stage}, nil, nil, false
}

// seekSecondOpinion sends a default that has failed to another worker, once, and reports whether
// it did. Until something has run well, nothing else can show that a worker is broken.
func (s *scheduler) seekSecondOpinion(t *trial) bool {
	w := t.worker
	if t != s.baseline || t.Failure == nil || w == nil || t.failedOn != nil || len(s.workers) < 2 {
		return false
	}
	w.release(t)
	s.forgetWork(t)
	t.failedOn, s.toBuild = w, slices.Insert(s.toBuild, 0, t)
	return true
}

// reclaim takes back a lost worker's trial. One that was running may be what killed it,
// and is given up if that keeps happening.
func (s *scheduler) reclaim(t *trial) {
	s.ready = slices.DeleteFunc(s.ready, func(other *trial) bool { return other == t })
	if t.running {
		t.losses++
	}
	last := t.worker.Name
	if s.forgetWork(t); t.losses < mostLosses {
		s.toBuild = slices.Insert(s.toBuild, 0, t)
		return
	}
	t.Worker, t.Failure = last, Fail(StatusRunFailed, "given up: %d workers in turn were lost while they ran it", mostLosses)
	t.Failure.Transient = true
	s.ready = append(s.ready, t)
}

// finalsOnOneWorker runs the finals, from the start again if their worker is lost.
func (s *scheduler) finalsOnOneWorker(ctx context.Context) error {
	if s.fleet == nil || !slices.ContainsFunc(s.finished, (*trial).eligible) {
		return s.finals(ctx)
	}
	for attempt := range mostFinalsLosses {
		s.seeking = true
		err := s.drive(ctx, forever, func() {})
		if s.seeking = false; err != nil {
			return err
		}
		all, w := s.workers, s.fastestWorker()
		if s.unproven = nil; attempt == 0 && len(all) > 1 && !s.paced(w) {
			s.unproven = w
		}
		s.takeScaleOf(w)
		s.setWorkers([]*worker{w})
		s.pinned, s.job.Builds, s.result.FinalsWorker = true, w.Builds, w.Name
		if err = s.finals(ctx); !errors.Is(err, ErrWorkerLost) {
			return err
		}
		s.pinned, s.err, s.result.FinalsWorker = false, nil, ""
		s.setWorkers(slices.DeleteFunc(all, func(other *worker) bool { return other == w }))
	}
	return fmt.Errorf("%d workers in turn were lost during the finals; run the job again to go on", mostFinalsLosses)
}
