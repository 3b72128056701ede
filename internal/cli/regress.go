package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/regress"
	"github.com/tunerd/tunerd/internal/report"
	"github.com/tunerd/tunerd/pipeline"
)

var errRegression = errors.New("a regression was found")

// gate is one use of the regress command.
type gate struct {
	*app
	regress.Settings
	baselinePath, historyPath string
	options                   pipeline.Options
	pipeline                  *pipeline.Pipeline
	baselines                 *regress.Baselines
}

func (a *app) regressCommand() *cobra.Command {
	g := &gate{app: a}
	var save bool
	command := &cobra.Command{
		Use:   "regress FILE",
		Short: "Compare today's source with a saved baseline",
		Long: `Compare today's source with a saved baseline, as a gate for CI.

With --save, tune the pipeline and store each winner, with its sources, as the baseline.
Without, build the baseline and today's source in that configuration and time them in
turn. A slowdown of 5% or more exits with status 3.`,
		Example: `  tunerd regress tune.toml --save
  tunerd regress tune.toml`,
		Args:              oneFile,
		ValidArgsFunction: files("toml"),
		RunE: func(command *cobra.Command, args []string) error {
			if err := g.open(command, args[0]); err != nil {
				return err
			}
			if save {
				return g.save(command.Context())
			}
			return g.compare(command.Context())
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.BoolVar(&save, "save", false, "tune, and store the winner as the baseline")
	flags.StringVar(&g.baselinePath, "baseline", "", "keep the baseline in `PATH` (default: tune.baseline.json beside tune.toml)")
	flags.StringVar(&g.historyPath, "history", "", "add the outcome to `PATH`, or \"\" for none (default: tune.history.jsonl)")
	flags.StringVar(&g.Label, "label", "", "call today's source `NAME` (default: its git commit)")
	flags.DurationVar(&g.TimeLimit, "time-limit", regress.DefaultTimeLimit, "sample each job for at most `TIME`, but at least 6 times")
	flags.StringVar(&g.options.Executor, "executor", "", "run on `NAME`, as for run")
	flags.StringVar(&g.options.CachePath, "cache", "", "with --save, keep trials in the SQLite file `PATH`")
	flags.BoolVar(&g.options.NoCache, "no-cache", false, "with --save, neither read nor write a cache")
	return command
}

func (g *gate) open(command *cobra.Command, path string) (err error) {
	flags, stem := command.Flags(), strings.TrimSuffix(path, filepath.Ext(path))
	if g.TimeLimit <= 0 {
		return core.BadInput("--time-limit", "must be over zero")
	}
	if g.baselinePath == "" {
		g.baselinePath = stem + ".baseline.json"
	}
	if !flags.Changed("history") {
		g.historyPath = stem + ".history.jsonl"
	}
	if !flags.Changed("label") {
		// Outside a repository there is no label.
		commit, _ := exec.CommandContext(command.Context(), "git", "-C", filepath.Dir(path), "rev-parse", "--short", "HEAD").Output()
		g.Label = strings.TrimSpace(string(commit))
	}
	g.options.Log = g.log
	if g.pipeline, err = g.load(path, g.options); err != nil {
		return err
	}
	if err := g.pipeline.CheckVisit(); err != nil {
		return err
	}
	g.baselines, err = regress.Load(g.baselinePath)
	return err
}

func (g *gate) save(ctx context.Context) error {
	var job core.Job
	var records []regress.Record
	var failures []error
	_, err := g.pipeline.Run(ctx, pipeline.Hooks{
		Before: func(plan *pipeline.Plan, prepared *core.Job) {
			prepared.Observe = g.progress.Follow(*prepared, "", report.Context{Space: plan.Space})
			job = *prepared
		},
		After: func(outcome pipeline.Outcome) {
			if g.progress.End(); outcome.Err != nil {
				return
			}
			baseline, err := g.baselines.Save(ctx, job, outcome.Result, g.Settings)
			if err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", job.Name, err))
				return
			}
			if records = append(records, baseline.Record()); !g.json {
				report.Baseline(g.stdout, g.style, baseline, outcome.Best.Verified, g.baselinePath)
			}
		},
	})
	// A baseline of some jobs only would pass for one of all.
	if err := errors.Join(append(failures, err)...); err != nil {
		return fmt.Errorf("%w\nnothing was saved", err)
	}
	if err := g.baselines.Write(g.baselinePath); err != nil {
		return fmt.Errorf("writing %s: %w", g.baselinePath, err)
	}
	for _, record := range records {
		g.record(record)
	}
	if g.json {
		return g.printJSON(map[string]any{"jobs": records})
	}
	return nil
}

func (g *gate) compare(ctx context.Context) error {
	for _, plan := range g.pipeline.Plans {
		if g.baselines.Find(plan.Name, "") == nil {
			return core.BadInput(g.baselinePath, "there is no baseline of %s; make one with --save", plan.Name)
		}
	}
	history, err := regress.ReadHistory(g.historyPath)
	if err != nil {
		return err
	}
	comparisons := []regress.Comparison{}
	var failures []error
	err = g.pipeline.Visit(ctx, pipeline.Hooks{}, func(job pipeline.Prepared) error {
		c, err := g.baselines.Compare(ctx, job.Job, job.Apart, g.Settings)
		if failure, is := errors.AsType[*core.Failure](err); is {
			failures = append(failures, fmt.Errorf("%s: today's source fails in the baseline's configuration, %s: %w%s",
				c.Name, c.Config, failure, strings.TrimRight("\n"+failure.Log, "\n")))
			return nil
		} else if err != nil {
			return err
		}
		if c.Unmet != "" && !c.Grade.Fails() {
			failures = append(failures, fmt.Errorf("%s: today's source misses the requirement %s in the baseline's configuration", c.Name, c.Unmet))
		}
		record := c.Record(g.Label)
		c.Trend = regress.TrendOf(history, record)
		g.record(record)
		if comparisons = append(comparisons, c); !g.json {
			report.Regression(g.stdout, g.style, c)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if g.json {
		failures = append(failures, g.printJSON(map[string]any{"jobs": comparisons}))
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	for _, c := range comparisons {
		if c.Grade.Fails() {
			return shown{errRegression}
		}
	}
	return nil
}

// record adds to the history. The verdict stands without it, as in a read-only checkout.
func (g *gate) record(record regress.Record) {
	if g.historyPath == "" {
		return
	}
	if err := regress.Append(g.historyPath, record); err != nil {
		g.complain(fmt.Errorf("the history was not kept: %w", err))
	}
}
