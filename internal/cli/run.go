package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/internal/report"
	"github.com/tunerd/tunerd/pipeline"
	"github.com/tunerd/tunerd/strategies/wasm"
)

func (a *app) runCommand() *cobra.Command {
	var options pipeline.Options
	var seed uint64
	var view dashboardOptions
	var graphs graphOptions
	command := &cobra.Command{
		Use:   "run FILE",
		Short: "Tune the jobs of a pipeline",
		Long: `Tune the jobs of a pipeline, or a T1 file. Flags override the file.

Results go to standard output, and progress to standard error. Ctrl-C prints the
best so far. Every finished trial is saved, and the same command resumes (with
--resume, for a [command] that has no inputs).`,
		Example: `  tunerd run tune.toml
  tunerd run tune.toml --strategy grid --time-limit 10m
  tunerd run tune.toml --only tile=4,unroll=2
  tunerd run tune.toml --json | jq '.jobs[0].best'`,
		Args:              oneFile,
		ValidArgsFunction: files("toml", "json"),
		RunE: func(command *cobra.Command, args []string) error {
			flags := command.Flags()
			for name, positive := range map[string]bool{
				"max-trials": options.MaxTrials > 0, "time-limit": options.TimeLimit > 0, "jobs": options.Builds > 0,
			} {
				if flags.Changed(name) && !positive {
					return core.BadInput("--"+name, "must be over zero")
				}
			}
			if flags.Changed("seed") {
				options.Seed = &seed
			}
			options.Log = a.log
			view.wanted = view.wanted || flags.Changed("dashboard-port")
			return a.run(command.Context(), args[0], options, view, graphs)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.Strategy, "strategy", "", "search with `NAME`: "+strings.Join(wasm.Builtins(), ", ")+" or a .wasm file")
	flags.StringVar(&options.Executor, "executor", "", "run on `NAME`: "+strings.Join(pipeline.Executors(), ", ")+", cluster or a program's path")
	flags.IntVar(&options.MaxTrials, "max-trials", 0, "end each stage after `N` trials")
	flags.DurationVar(&options.TimeLimit, "time-limit", 0, "end each stage after `TIME`, such as 90s or 1h")
	flags.Uint64Var(&seed, "seed", 0, "seed the search with `N`")
	flags.IntVarP(&options.Builds, "jobs", "j", 0, "run `N` builds at once (default: one for each CPU)")
	flags.StringVar(&options.CachePath, "cache", "", "keep trials in the SQLite file `PATH`")
	flags.BoolVar(&options.NoCache, "no-cache", false, "neither read nor write a cache")
	flags.BoolVar(&options.NoHints, "no-hints", false, "start cold, whatever the cache holds of related jobs")
	flags.BoolVar(&options.Resume, "resume", false, "trust the last search's trials of a [command] that has no inputs")
	flags.StringVar(&options.Only, "only", "", "try just the default and `a=1,b=2`, and print whole failure logs")
	graphs.addFlags(flags)
	flags.BoolVar(&view.wanted, "dashboard", false, "serve a live report on this machine, and print its address")
	flags.Uint16Var(&view.port, "dashboard-port", 0, "serve it on port `N` (default: a free one)")
	a.clusterFlags(flags, &options)
	complete(command, "strategy", wasm.Builtins(), cobra.ShellCompDirectiveDefault)
	complete(command, "executor", append(pipeline.Executors(), "cluster"), cobra.ShellCompDirectiveDefault)
	return command
}

// hideRunFlags keeps the flags of the short form out of the first help page.
func hideRunFlags(root *cobra.Command) {
	root.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
}

func (a *app) run(ctx context.Context, path string, options pipeline.Options, view dashboardOptions, graphs graphOptions) error {
	p, err := a.load(path, options)
	if err == nil {
		err = graphs.check(p)
	}
	if err != nil {
		return err
	}
	contextOf := func(plan *pipeline.Plan) report.Context {
		known := report.Context{Space: plan.Space, Only: options.Only != "", Combine: plan.Combine(), Unclosed: plan.Unclosed(), NoMacros: plan.FreeForm()}
		if plan.IsCommand() {
			known.NoMacros, known.CommandLines = true, plan.CommandLines
		}
		if plan.Part() != "" {
			return known // No command runs one kernel of a graph.
		}
		known.Reproduce = func(config space.Config) string {
			argv := []string{"tunerd", "run", path}
			if options.Executor != "" {
				argv = append(argv, "--executor", options.Executor)
			}
			if only := plan.Only(config); only != "" {
				argv = append(argv, "--only", only)
			}
			return shellescape.QuoteCommand(argv)
		}
		return known
	}
	hooks := pipeline.Hooks{
		Setup: func(argv []string) { fmt.Fprintln(a.progress, "setup:", shellescape.QuoteCommand(argv)) },
		Before: func(plan *pipeline.Plan, job *core.Job) {
			position := plan.Part()
			if len(p.Plans) > 1 && position == "" {
				position = fmt.Sprintf("job %d of %d", slices.Index(p.Plans, plan)+1, len(p.Plans))
			}
			job.Skim = !a.json && !view.wanted && plan.Part() == ""
			job.Observe = a.progress.Follow(*job, position, contextOf(plan))
		},
		After: func(outcome pipeline.Outcome) {
			a.progress.End()
			a.conclude(outcome, contextOf(outcome.Plan), len(p.Plans) > 1)
		},
	}
	if view.wanted {
		dashboard, err := a.serveDashboard(view.port, &hooks, contextOf)
		if err != nil {
			return err
		}
		defer dashboard.Close()
	}
	outcomes, err := p.Run(ctx, hooks)
	if len(outcomes) == 0 {
		return err
	}
	if a.json {
		if err := a.printJSON(runDocument(outcomes)); err != nil {
			return err
		}
	} else if len(outcomes) > 1 {
		results := make([]core.Result, len(outcomes))
		for i, outcome := range outcomes {
			results[i] = outcome.Result
		}
		report.Comparison(a.stdout, a.style, results)
	}
	if err := graphs.write(outcomes, len(p.Plans) > 1); err != nil {
		return err
	}
	if err != nil {
		return shown{err}
	}
	return nil
}

// conclude shows how one job ended, as soon as it has.
func (a *app) conclude(outcome pipeline.Outcome, context report.Context, several bool) {
	if !a.json && len(outcome.Trials) > 0 {
		if !report.Graph(a.stdout, a.style, outcome.Result) {
			report.Summary(a.stdout, a.style, outcome.Result, context)
		}
		if several {
			fmt.Fprintln(a.stdout)
		}
	}
	_, located := errors.AsType[*pipeline.Error](outcome.Err)
	switch {
	case outcome.Err == nil:
	case several && !located:
		a.complain(fmt.Errorf("%s: %w", outcome.Name, outcome.Err))
	default:
		a.complain(outcome.Err)
	}
}
