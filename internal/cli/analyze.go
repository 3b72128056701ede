package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/analysis"
	"github.com/tunerd/tunerd/internal/nsight"
	"github.com/tunerd/tunerd/internal/report"
	"github.com/tunerd/tunerd/pipeline"
)

func (a *app) analyzeCommand() *cobra.Command {
	var options pipeline.Options
	var arch string
	var leastPercent float64
	command := &cobra.Command{
		Use:   "analyze FILE",
		Short: "Explain why a kernel is slow, and suggest what to change",
		Long: `Explain why a kernel is slow, and suggest what to change.

FILE is a pipeline, or the CSV that Nsight Compute printed for an application ("-" reads
it from standard input). A pipeline is tuned first, unless the cache has its answer.
Its winner and its default are then profiled in full.`,
		Example: `  tunerd analyze tune.toml
  tunerd analyze tune.toml --arch sm_90
  ncu --set full --csv --page raw ./app > app.csv && tunerd analyze app.csv`,
		Args:              oneFile,
		ValidArgsFunction: files("toml", "csv"),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if !(leastPercent >= 0 && leastPercent <= 100) {
				return core.BadInput("--min-gain", "is a percentage, from 0 to 100")
			}
			if options.Only != "" && arch == "" {
				return core.BadInput("--only", "picks what --arch builds, so give that too")
			}
			options.Log = a.log
			var found *analysis.Report
			switch extension := strings.ToLower(filepath.Ext(args[0])); {
			case extension == ".toml" || extension == ".json":
				found, err = a.analyzePipeline(command.Context(), args[0], options, arch)
			case extension == ".ncu-rep":
				err = core.BadInput(args[0], "export it first, with: ncu --csv --page raw --import %s > app.csv", shellescape.Quote(args[0]))
			case arch != "" || options.Executor != "":
				err = core.BadInput(args[0], "--arch and --executor are for a pipeline, whose name ends in .toml or .json")
			default:
				found, err = analyzeExport(args[0])
			}
			if found == nil {
				return err
			}
			if found.Suggest(leastPercent / 100); a.json {
				return errors.Join(a.printJSON(found), err)
			}
			a.printf("%s", found.Text())
			return err
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.Float64Var(&leastPercent, "min-gain", 100*analysis.LeastGain, "suggest nothing that gains under `PERCENT`")
	flags.StringVar(&arch, "arch", "", "only build the default, for `sm_NN`; this takes no GPU")
	flags.StringVar(&options.Only, "only", "", "with --arch, build `a=1,b=2` in place of the default")
	flags.StringVar(&options.Executor, "executor", "", "run on `NAME`, as for run")
	flags.StringVar(&options.CachePath, "cache", "", "keep trials in the SQLite file `PATH`")
	flags.BoolVar(&options.NoCache, "no-cache", false, "neither read nor write a cache")
	return command
}

func analyzeExport(path string) (*analysis.Report, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, core.BadInput("", "%v", err)
		}
		defer file.Close()
	}
	launches, err := nsight.Read(file)
	if err != nil {
		return nil, core.BadInput(path, "%v", err)
	}
	return analysis.OfApplication(launches), nil
}

// analyzePipeline returns the report of the jobs that worked, if any did, beside the others' errors.
func (a *app) analyzePipeline(ctx context.Context, path string, options pipeline.Options, arch string) (*analysis.Report, error) {
	p, err := pipeline.Load(path, options)
	if err != nil {
		return nil, err
	}
	if p.Plans[0].IsGraph() {
		return nil, core.BadInput(path, "a [graph] has its own account of which operators are worth fusing, with measured gains: "+
			"`tunerd run %[1]s` makes it, and `tunerd report %[1]s` shows it again under Fusion", shellescape.Quote(path))
	}
	hooks := pipeline.Hooks{Setup: func(argv []string) { fmt.Fprintln(a.progress, "setup:", shellescape.QuoteCommand(argv)) }}
	var results []core.Result
	if arch != "" {
		results, err = p.ProfileBuilds(ctx, arch, hooks)
	} else {
		results, err = a.tuneAndExplain(ctx, p, hooks)
	}
	if len(results) == 0 || ctx.Err() != nil {
		return nil, err
	}
	return analysis.OfResults(results), err
}

func (a *app) tuneAndExplain(ctx context.Context, p *pipeline.Pipeline, hooks pipeline.Hooks) (results []core.Result, err error) {
	var current core.Job
	var failures []error
	hooks.Before = func(plan *pipeline.Plan, job *core.Job) {
		// The full profile follows, whether or not the cache answers.
		current, job.Profiler = *job, nil
		job.Observe = a.progress.Follow(*job, "", report.Context{Space: plan.Space, Combine: plan.Combine()})
	}
	hooks.After = func(outcome pipeline.Outcome) {
		if a.progress.End(); outcome.Err != nil {
			return
		}
		result := outcome.Result
		if current.Profiler != nil {
			fmt.Fprintln(a.progress, "profiling", outcome.Name)
			failures = append(failures, core.Explain(ctx, current, &result))
		}
		results = append(results, result)
	}
	_, err = p.Run(ctx, hooks)
	return results, errors.Join(append(failures, err)...)
}
