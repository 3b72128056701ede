package regress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/core/stats"
)

// Comparison is today's source against one job's baseline.
type Comparison struct {
	Name      string       `json:"name"`
	Device    string       `json:"device"`
	Config    space.Config `json:"config"`
	Objective string       `json:"objective"`
	Maximize  bool         `json:"maximize"`
	Grade     Grade        `json:"grade"`
	Change    Change       `json:"change"`
	// Interleaved is set when the baseline was built again and measured in turn with today's.
	Interleaved bool `json:"interleaved"`
	Samples     int  `json:"samples"`
	Verified    bool `json:"verified"`
	// Unmet is a requirement of the objective that today's source misses and the baseline meets.
	Unmet string `json:"unmet,omitempty"`
	// Value is today's median, and Baseline the one that it was compared with.
	Value    float64 `json:"value"`
	Baseline float64 `json:"baseline"`
	Saved    Saved   `json:"saved"`
	// Differences lists what else changed. It is never nil.
	Differences []Difference `json:"differences"`
	Notes       []string     `json:"notes,omitempty"`
	Trend       *Trend       `json:"trend,omitempty"`
}

// Saved says when a baseline was made, and its median then.
type Saved struct {
	Time  time.Time `json:"time"`
	Label string    `json:"label,omitempty"`
	Value float64   `json:"value"`
}

func (b *Baseline) saved() Saved { return Saved{b.Saved, b.Label, stats.Median(b.Values)} }

// Compare measures today's source in the baseline's configuration. The baseline is built
// again on the executor apart, and if that fails its stored samples serve.
func (all *Baselines) Compare(ctx context.Context, job core.Job, apart core.Executor, settings Settings) (Comparison, error) {
	c := Comparison{
		Name: job.Name, Device: job.Description.Devices[0].Label,
		Objective: cmp.Or(job.Objective.Expression, "time"), Maximize: job.Objective.Maximize,
	}
	b := all.Find(c.Name, c.Device)
	if b == nil {
		return c, core.BadInput("", "%s has no baseline; make one with --save", c.Name)
	} else if b.Objective != c.Objective || b.Maximize != c.Maximize {
		return c, core.BadInput("objective", "the baseline was saved under another objective, %q; make a new one with --save", b.Objective)
	}
	if !slices.EqualFunc(b.Workloads, job.Workloads, func(old workload, w core.Workload) bool { return old.Name == w.Name && old.Weight == w.Weight }) {
		return c, core.BadInput("workloads", "the baseline was saved for other workloads or weights; make a new one with --save")
	}
	var fits bool
	if c.Config, fits = fit(job.Space, b.Config); !fits {
		return c, core.BadInput("space", "the baseline's configuration, %s, is no longer in the space; make a new one with --save", b.Config)
	}
	anchor, fits := fit(job.Space, b.Anchor)
	if !fits {
		anchor, _ = fit(job.Space, space.Config{})
	}
	root, err := os.MkdirTemp("", "tunerd-baseline-")
	if err != nil {
		return c, err
	}
	defer os.RemoveAll(root)

	old := job
	old.Executor = apart
	rebuilt, cause := all.rebuild(ctx, b, old, root)
	for {
		if cause != nil && b.Device != c.Device && ctx.Err() == nil {
			return c, core.BadInput("", "the baseline of %s is from %s and cannot be built again (%v); make one for this device with --save", c.Name, b.Device, cause)
		}
		today, err := core.NewSampler(ctx, job, c.Config, anchor)
		if err == nil {
			err = c.measure(ctx, b, &sampling{today: today, baseline: rebuilt}, job, settings.TimeLimit)
		}
		if broken, is := errors.AsType[baselineError](err); is && ctx.Err() == nil {
			rebuilt, cause = nil, broken.error
			continue
		}
		if cause != nil {
			c.Notes = append(c.Notes, fmt.Sprintf("The baseline could not be built again: %v. Its stored samples served, so a change in the machine counts too.", cause))
		}
		return c, err
	}
}

func (all *Baselines) rebuild(ctx context.Context, b *Baseline, job core.Job, root string) (*core.Sampler, error) {
	job, err := all.restore(ctx, b, job, root)
	if err != nil {
		return nil, err
	}
	// It was verified when it was saved, so it can be its own reference.
	sampler, err := core.NewSampler(ctx, job, b.Config, b.Config)
	if err != nil {
		return nil, err
	}
	return sampler, nil
}

// fit returns a stored configuration in today's space. A new parameter takes its default.
func fit(sp *space.Space, stored space.Config) (space.Config, bool) {
	config, ok := sp.Default()
	if !ok {
		return stored, false
	}
	for i, name := range config.Names {
		if value, known := stored.Get(name); known {
			config.Values[i] = value
		}
	}
	_, valid := sp.Point(config)
	return config, valid
}

func (c *Comparison) measure(ctx context.Context, b *Baseline, s *sampling, job core.Job, limit time.Duration) error {
	before, beforeMetrics := b.Values, b.Metrics
	var metrics map[string]float64
	judge := func() (precise bool, err error) {
		test := unpaired
		if s.baseline != nil {
			test = paired
			if before, beforeMetrics, err = figures(s.baseline); err != nil {
				return false, baselineError{err}
			}
		}
		var after []float64
		if after, metrics, err = figures(s.today); err != nil {
			return false, err
		}
		c.Value, c.Baseline = stats.Median(after), stats.Median(before)
		c.Change = test(badness(before, c.Maximize), badness(after, c.Maximize))
		return (1+c.Change.Interval[1])/(1+c.Change.Interval[0]) <= 1+tight, nil
	}
	if err := s.run(ctx, limit, judge); err != nil {
		return err
	}
	if _, err := judge(); err != nil {
		return err
	}
	c.Grade, c.Interleaved, c.Samples, c.Verified, c.Saved = c.Change.Grade(), s.baseline != nil, s.rounds, s.today.Verified, b.saved()
	if c.Interleaved && b.Device == c.Device {
		if err := c.noteDrift(b, before, job.Description); err != nil {
			return err
		}
	}
	if !c.Interleaved || s.baseline.Unmet == "" {
		c.Unmet = s.today.Unmet
	}
	if b.Device == c.Device {
		s.today.AddEnergy(ctx, metrics)
		beforeMetrics = asSaved(beforeMetrics, b.Metrics)
	}
	c.Differences = slices.Concat([]Difference{}, metricDifferences(beforeMetrics, metrics, c.Objective),
		environmentDifferences(b.Environment, environment(job.Description, s.today.Device())),
		targetDifferences(b, job, c.Config))
	c.advise(s.today.Contended)
	return ctx.Err()
}

// noteDrift tells of what interleaving cancels: a slower compiler or driver, along with a slower machine.
func (c *Comparison) noteDrift(b *Baseline, rebuilt []float64, today core.Description) error {
	drift := unpaired(badness(b.Values, c.Maximize), badness(rebuilt, c.Maximize))
	if !drift.Grade().Fails() {
		return nil
	} else if program := b.replacedProgram(today); program != "" {
		return baselineError{fmt.Errorf("it runs the installed %s, which has changed", program)}
	}
	c.Notes = append(c.Notes, fmt.Sprintf("The baseline's own source does %.0f%% worse than when it was saved. That comes from "+
		"the machine, the driver, the compiler or another file that the baseline does not hold, and is not graded.", 100*drift.Estimate))
	return nil
}

// advise adds the notes that keep a reader from trusting the grade too far.
func (c *Comparison) advise(contended bool) {
	if slices.ContainsFunc(c.Differences, Difference.changesConstant) {
		c.Notes = append(c.Notes, "A constant has changed, so the two may not do the same work. If they do not, make a new baseline with --save.")
	}
	if c.Grade == Unchanged && c.Change.Interval[1] >= gate {
		c.Notes = append(c.Notes, "The samples are too noisy to rule out a regression. A longer --time-limit gives more.")
	}
	if contended {
		c.Notes = append(c.Notes, "Another process used the device meanwhile.")
	}
}
