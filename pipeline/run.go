package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/fusion"
)

// Hooks let a caller follow a run. Each may be nil.
type Hooks struct {
	// Setup is called before a job's setup command runs.
	Setup func(argv []string)
	// Before is called with each job just before it is tuned. It may change the job,
	// for instance to set Observe or to give it another cache. For a [graph] it is called
	// with the job of each kernel, whose [Plan.Part] is set.
	Before func(plan *Plan, job *core.Job)
	// After is called when a job has ended, whether or not it came to be tuned.
	After func(outcome Outcome)
}

// Outcome is how a job ended. Its JSON is the result's, with an "error" if there was one.
type Outcome struct {
	core.Result
	Plan *Plan
	// Err is nil only if the job ran to its end and has a winner.
	Err error

	graph *fusion.Result
}

// ErrNoWinner is the error of a job in which no configuration could win.
var ErrNoWinner = errors.New("no configuration worked")

// MarshalJSON implements [json.Marshaler].
func (o Outcome) MarshalJSON() ([]byte, error) {
	document := struct {
		core.Result
		Error string `json:"error,omitempty"`
	}{Result: o.Result}
	if o.Trials == nil {
		document.Trials = []core.Trial{}
	}
	if o.Err != nil {
		document.Error = o.Err.Error()
	}
	return json.Marshal(document)
}

// Run checks every job, and then tunes each in turn. A job that fails does not stop
// the others, but an interruption does. With no outcomes, the error is why nothing
// ran. Otherwise it joins those of the jobs.
func (p *Pipeline) Run(ctx context.Context, hooks Hooks) ([]Outcome, error) {
	if err := p.checkPlans(); err != nil {
		return nil, err
	}
	r, err := newRunner(ctx, p, hooks)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.preflight(ctx); err != nil {
		return nil, err
	}
	var outcomes []Outcome
	var failures []error
	for _, plan := range p.Plans {
		// An idle process that still holds a GPU would look like a rival to this job.
		r.stopExecutors()
		outcome := r.tune(ctx, plan)
		outcomes, failures = append(outcomes, outcome), append(failures, outcome.Err)
		if hooks.After != nil {
			hooks.After(outcome)
		}
		if errors.Is(outcome.Err, core.ErrInterrupted) {
			break
		}
	}
	return outcomes, errors.Join(failures...)
}

// preflight finds the faults that only an executor or a strategy can see, in all
// but the first job and stage, so that a run does not stop for bad input when half done.
// Any other error comes again when its job runs.
func (r *runner) preflight(ctx context.Context) error {
	for _, plan := range r.Plans[1:] {
		if plan.target.setup != nil || plan.IsGraph() {
			continue
		}
		if _, err := r.prepare(ctx, plan); isBadInput(err) {
			return r.blame(err, plan.label)
		}
	}
	if err := r.tryStrategies(ctx, r.host, true); isBadInput(err) {
		return err
	}
	return nil
}

func isBadInput(err error) bool {
	_, bad := errors.AsType[*core.InputError](err)
	return bad
}

func (r *runner) tune(ctx context.Context, plan *Plan) Outcome {
	outcome := Outcome{Plan: plan}
	var err error
	if plan.IsGraph() {
		var tuned fusion.Result
		tuned, err = r.tuneGraph(ctx, plan)
		outcome.Result, outcome.graph = tuned.Result, &tuned
	} else {
		var job core.Job
		if job, err = r.prepare(ctx, plan); err == nil {
			outcome.Result, err = r.tuneJob(ctx, plan, job)
		}
	}
	outcome.Name = plan.Name
	switch {
	case err != nil && ctx.Err() != nil:
		outcome.Err, outcome.Interrupted = core.ErrInterrupted, true
	case err != nil:
		outcome.Err = r.blame(err, plan.label)
	case outcome.Best == nil:
		outcome.Err = whyNoWinner(outcome.Trials)
	case plan.only != nil:
		outcome.Err = failureOf(*plan.only, outcome.Trials)
	}
	return outcome
}

func (r *runner) tuneJob(ctx context.Context, plan *Plan, job core.Job) (result core.Result, err error) {
	if job.Cache, err = r.cache(); err != nil {
		return result, err
	}
	if plan.target.replay != nil {
		job = plan.target.replay.Job(job)
	}
	if r.hooks.Before != nil {
		r.hooks.Before(plan, &job)
	}
	return core.Tune(ctx, job)
}

func whyNoWinner(trials []core.Trial) error {
	if len(trials) == 0 {
		return fmt.Errorf("%w: the budget ended before any trial did", ErrNoWinner)
	}
	for _, trial := range trials {
		if trial.Unmet != "" {
			return fmt.Errorf("%w: none that ran meets the requirements, such as %q", ErrNoWinner, trial.Unmet)
		}
	}
	if first := trials[0].Failure; first != nil {
		return fmt.Errorf("%w; the first said: %s", ErrNoWinner, first.Message)
	}
	return ErrNoWinner
}
