package page

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/report"
)

// After describing a job, the dashboard rests this many times as long, and at least
// leastRest. So it takes at most a hundredth of a run's time, however many trials there are.
const (
	restFactor = 100
	leastRest  = 500 * time.Millisecond
)

// Dashboard serves the page of the jobs that this process runs.
type Dashboard struct {
	*server
	// job is the one that is running, or nil.
	job *liveJob
}

// Serve starts a dashboard on a port of the loopback interface, or on a free one for 0.
func Serve(port uint16) (*Dashboard, error) {
	s, err := newServer(port)
	if err != nil {
		return nil, err
	}
	return &Dashboard{server: s}, nil
}

// liveJob is what the dashboard knows of a running job.
type liveJob struct {
	job     core.Job
	context report.Context
	started time.Time
	// slot is its place among the server's runs.
	slot int

	// turns is read-locked by each measurement on this machine's CPU, and locked to describe the job.
	turns   sync.RWMutex
	changed chan struct{}
	stop    context.CancelFunc
	stopped sync.WaitGroup

	mu     sync.Mutex
	result core.Result
}

// Follow starts to show a job, and changes it so that the dashboard hears of its trials.
func (d *Dashboard) Follow(job *core.Job, known report.Context) {
	d.leave()
	ctx, stop := context.WithCancel(context.Background())
	live := &liveJob{
		job: *job, context: known, started: time.Now(), slot: d.nextSlot(), changed: make(chan struct{}, 1), stop: stop,
		result: core.Result{Name: job.Name, Objective: job.Objective.Expression, Maximize: job.Objective.Maximize},
	}
	if devices := job.Description.Devices; len(devices) > 0 {
		live.result.Device = devices[0].Label
	}
	d.job = live
	d.show(live, live.result, report.Running)
	observe := job.Observe
	job.Observe = func(event core.Event) {
		live.observe(event)
		if observe != nil {
			observe(event)
		}
	}
	// A fleet's CPUs are other machines', and the scheduler must still see that it is one.
	if _, remote := job.Executor.(core.Fleet); !remote {
		job.Executor = takingTurns{job.Executor, &live.turns}
	}
	live.stopped.Go(func() { d.refresh(ctx, live) })
}

// End shows how a job ended. One that failed before it could be followed is shown too.
func (d *Dashboard) End(result core.Result, failure error) {
	if d.job != nil && d.job.job.Name != result.Name {
		d.leave()
	}
	live := cmp.Or(d.release(), &liveJob{started: time.Now(), slot: d.nextSlot()})
	state := report.Finished
	if failure != nil {
		result.Notes = append(slices.Clip(result.Notes), failure.Error())
		state = report.Stopped
	}
	d.show(live, result, state)
}

// release stops following the running job, and returns it if there is one.
func (d *Dashboard) release() *liveJob {
	live := d.job
	if d.job = nil; live != nil {
		live.stop()
		live.stopped.Wait()
	}
	return live
}

// leave shows the search of a job whose result will not be told, as with a graph's kernels.
func (d *Dashboard) leave() {
	if live := d.release(); live != nil {
		d.show(live, live.result, report.Searched)
	}
}

// observe runs in the scheduler, so it only takes notes.
func (l *liveJob) observe(event core.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch event := event.(type) {
	case core.JobStarted:
		l.result.Hints = event.Hints
	case core.TrialFinished:
		l.result.Trials = append(l.result.Trials, event.Trial)
		if event.Default && event.Trial.Value != nil {
			l.result.Default = new(report.StandingOf(event.Trial))
		}
	default:
		return
	}
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

func (d *Dashboard) refresh(ctx context.Context, live *liveJob) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-live.changed:
		}
		live.turns.Lock()
		start := time.Now()
		live.mu.Lock()
		result := live.result
		live.mu.Unlock()
		d.show(live, result, report.Running)
		live.turns.Unlock()
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(leastRest, restFactor*time.Since(start))):
		}
	}
}

func (d *Dashboard) show(live *liveJob, result core.Result, state report.State) {
	// Only a figure that is not finite could fail, and the page then stays as it was.
	if run, err := json.Marshal(viewOf(report.DescribeJob(&live.job, result, state, live.started, live.context))); err == nil {
		d.publish(live.slot, run)
	}
}

// takingTurns keeps the dashboard's work out of timings on the CPU, as compilers are kept out.
type takingTurns struct {
	core.Executor
	turns *sync.RWMutex
}

func (t takingTurns) Measure(ctx context.Context, request core.MeasureRequest) (core.Measurement, error) {
	if request.Device.Host {
		t.turns.RLock()
		defer t.turns.RUnlock()
	}
	return t.Executor.Measure(ctx, request)
}
