package report

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"github.com/tunerd/tunerd/backends/replay"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/core/stats"
	fusion "github.com/tunerd/tunerd/fusion/report"
	"github.com/tunerd/tunerd/internal/analysis"
	"github.com/tunerd/tunerd/internal/lazy"
)

// State says how far a run has come.
type State string

// The states of a run.
const (
	Finished   State = "finished"
	Unfinished State = "unfinished"
	Running    State = "running"
	Imported   State = "imported"
	// Stopped is a job of this process that ended in an error or an interruption.
	Stopped State = "stopped"
	// Searched is a job of this process whose result went into another's.
	Searched State = "searched"
)

// open reports whether there are trials but no result.
func (s State) open() bool { return s == Unfinished || s == Running || s == Searched }

// Document is all that a report says of one run. Its JSON is that of the result, with
// more keys. Trials are numbered from 1.
type Document struct {
	// ID is the run's in its cache. A job that is followed live has none.
	ID      int64     `json:"id"`
	State   State     `json:"state"`
	Started time.Time `json:"started"`

	Progress  []Step            `json:"progress"`
	Standings []Standing        `json:"standings"`
	Effects   []analysis.Effect `json:"effects"`
	Roofline  Roofline          `json:"roofline"`
	// Front is nil where no two metrics vary.
	Front    *Front  `json:"front"`
	Failures []Cause `json:"failures"`
	core.Result

	// Metrics has a column for each, the objective first.
	Metrics []Metric `json:"-"`
	context Context
}

// Step is a trial that beat all before it.
type Step struct {
	Trial    int     `json:"trial"`
	ElapsedS float64 `json:"elapsed_s"`
	Value    float64 `json:"value"`
}

// Describe explains a stored run, in whatever state.
func Describe(run core.Run) *Document {
	d := &Document{ID: run.ID, State: Finished, Started: run.Started}
	switch {
	case run.Result != nil:
		d.Result = *run.Result
	case run.Imported():
		d.State, d.Objective = Imported, run.ValuesOf()
		d.Maximize = moreIsBetter(d.Objective)
	default:
		d.State, d.Objective = Unfinished, run.ValuesOf()
		d.Maximize = strings.HasSuffix(run.Family, ", maximize "+d.Objective)
	}
	d.Name, d.Device, d.Trials = run.Name, run.Device, run.Trials
	workloads := run.Workloads()
	d.context.NoMacros = !d.Replayed() && (len(workloads) == 0 || workloads[0].Target.Kind != "kernel")
	return d.complete(workloads)
}

// DescribeJob explains a job that this process is running, or has run.
func DescribeJob(job *core.Job, result core.Result, state State, started time.Time, context Context) *Document {
	d := &Document{State: state, Started: started, Result: result, context: context}
	return d.complete(job.Workloads)
}

// Replayed reports whether the run's trials and clock come from a recording.
func (d *Document) Replayed() bool { return replay.Replayed(d.Device) }

func (d *Document) complete(workloads []core.Workload) *Document {
	d.Objective = cmp.Or(d.Objective, core.MetricTime)
	stored := orEmpty(d.Trials)
	d.Trials = d.levelledTrials()
	d.context.state = d.State
	var slow sync.WaitGroup
	slow.Go(func() { d.Effects = orEmpty(analysis.Effects(d.Trials, d.Maximize)) })
	d.Failures = causesOf(d.Trials)
	d.Metrics = d.metricColumns(workloads)
	d.Front = d.likelyFront()
	if d.Progress = []Step{}; d.State != Imported {
		d.Progress = d.steps()
	}
	if d.State.open() {
		d.leadBySearch()
	}
	d.Standings, d.Roofline = d.standings(), d.roofline()
	slow.Wait()
	d.Trials = stored
	if _, isGraph := d.Details[fusion.Detail]; isGraph {
		// Its trials are the plans that were compared, and no search.
		d.Progress, d.Effects, d.Front = []Step{}, []analysis.Effect{}, nil
	}
	return d
}

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// loss turns a value into one of which less is better.
func loss(value float64, maximize bool) float64 {
	if maximize {
		return -value
	}
	return value
}

func eligible(trial *core.Trial) bool { return trial.Value != nil && trial.Unmet == "" }

func (d *Document) steps() []Step {
	steps := []Step{}
	for i := range d.Trials {
		trial := &d.Trials[i]
		if eligible(trial) && (len(steps) == 0 || loss(*trial.Value, d.Maximize) < loss(steps[len(steps)-1].Value, d.Maximize)) {
			steps = append(steps, Step{i + 1, trial.ElapsedS, *trial.Value})
		}
	}
	return steps
}

// leadBySearch gives a run without finals its best trial. Only finals can vouch for one.
func (d *Document) leadBySearch() {
	for i := range d.Trials {
		d.Spent.TotalS = max(d.Spent.TotalS, d.Trials[i].ElapsedS)
	}
	if len(d.Progress) == 0 {
		return
	}
	leader := d.Trials[d.Progress[len(d.Progress)-1].Trial-1]
	d.Best = &core.Winner{Standing: StandingOf(leader), Ties: []space.Config{}}
	if d.Default != nil && d.Default.Value > 0 && d.Best.Value > 0 {
		d.Best.Speedup = new(stats.TimesWorse(loss(d.Default.Value, d.Maximize), loss(d.Best.Value, d.Maximize)))
	}
}

// StandingOf gives the figures of a trial that worked, which have no interval.
func StandingOf(trial core.Trial) core.Standing {
	value := *trial.Value
	return core.Standing{Config: trial.Config, Value: value, Interval: [2]float64{value, value}, Metrics: trial.Metrics}
}

var gains = lazy.Regexp(`(?i)flop[^_]*/s|[kmgt]flop|bandwidth|throughput|occupancy|accuracy|speed|score|per_s|[gm]bps|b/s`)

// moreIsBetter guesses from a metric's name. Reports say which way they took it.
func moreIsBetter(metric string) bool { return gains().MatchString(metric) }
