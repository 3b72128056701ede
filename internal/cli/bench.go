package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/bench"
	"github.com/tunerd/tunerd/internal/report"
	"github.com/tunerd/tunerd/pipeline"
	"github.com/tunerd/tunerd/plugins"
	"github.com/tunerd/tunerd/strategies/wasm"
)

const mostSeeds = 10_000

var hintKinds = []string{string(bench.HintsNone), string(bench.HintsOthers), string(bench.HintsShuffled)}

type benchFlags struct {
	bench.Settings
	strategies []string
	plot       string
}

func (a *app) benchCommand() *cobra.Command {
	var given benchFlags
	command := &cobra.Command{
		Use:   "bench FILE...",
		Short: "Compare strategies on recordings",
		Long: `Compare strategies by replaying Kernel Tuner caches or T4 files.

It gives the trials and the modelled seconds until a search is within 5% of the
optimum, and the share of the optimum by budget. It needs no device and no cache.`,
		Example: `  tunerd bench recordings/*.json.gz
  tunerd bench A100.json.gz --strategy bayesian,./mine.wasm --plot mine.svg
  tunerd bench gemm/*.json.gz --hints --jobs 15 --json`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: files("json", "gz"),
		RunE: func(command *cobra.Command, args []string) error {
			if err := given.check(); err != nil {
				return err
			}
			return a.bench(command.Context(), args, given)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&given.strategies, "strategy", []string{"random", "bayesian"}, "compare `A,B`: "+strings.Join(wasm.Builtins(), ", ")+" or .wasm files")
	flags.IntVar(&given.Seeds, "seeds", 20, "run each strategy `N` times on each recording")
	flags.IntVarP(&given.Builds, "jobs", "j", 1, "model `N` builds at once")
	flags.IntVar(&given.MaxTrials, "max-trials", 400, "count a run as a miss after `N` trials")
	flags.IntSliceVar(&given.Budgets, "budgets", []int{10, 25, 50, 100}, "take the share of the optimum after `N,M` trials")
	flags.StringVar((*string)(&given.Hints), "hints", string(bench.HintsNone), "start warm from the kernel's other recordings; `KIND` is "+strings.Join(hintKinds, ", "))
	flags.Lookup("hints").NoOptDefVal = string(bench.HintsOthers)
	flags.IntVar(&given.Workers, "workers", 0, "model a cluster of `N` machines, each with a device and --jobs builds")
	flags.StringVar(&given.plot, "plot", "", "also draw the figures in `FILE.svg`")
	complete(command, "strategy", wasm.Builtins(), cobra.ShellCompDirectiveDefault)
	complete(command, "hints", hintKinds, cobra.ShellCompDirectiveNoFileComp)
	return command
}

// check also puts the budgets in order, and within the most trials.
func (f *benchFlags) check() error {
	for i := range f.Budgets {
		f.Budgets[i] = min(f.Budgets[i], f.MaxTrials)
	}
	slices.Sort(f.Budgets)
	switch f.Budgets = slices.Compact(f.Budgets); {
	case f.Seeds < 1 || f.Seeds > mostSeeds:
		return core.BadInput("--seeds", "must be from 1 to %d", mostSeeds)
	case f.Builds < 1:
		return core.BadInput("--jobs", "must be over zero")
	case f.Workers < 0 || f.Workers > f.MaxTrials:
		return core.BadInput("--workers", "must be from 0 to --max-trials")
	case f.MaxTrials < 1:
		return core.BadInput("--max-trials", "must be over zero")
	case f.Budgets[0] < 1:
		return core.BadInput("--budgets", "must be over zero")
	case len(f.strategies) == 0:
		return core.BadInput("--strategy", "name at least one")
	case !slices.Contains(hintKinds, string(f.Hints)):
		return core.BadInput("--hints", "it is one of %s, not %q", strings.Join(hintKinds, ", "), f.Hints)
	case f.plot == "":
		return nil
	case !strings.EqualFold(filepath.Ext(f.plot), ".svg"):
		return core.BadInput("--plot", "the plot is SVG, so its name must end in .svg")
	}
	if _, err := os.Stat(filepath.Dir(f.plot)); err != nil {
		return core.BadInput("--plot", "%v", err)
	}
	return nil
}

func (a *app) bench(ctx context.Context, paths []string, given benchFlags) error {
	host, err := plugins.NewHost(a.log)
	if err != nil {
		return err
	}
	defer host.Close()
	contenders := make([]bench.Contender, len(given.strategies))
	for i, name := range given.strategies {
		contenders[i].Name = name
		if contenders[i].Strategy, err = pipeline.LoadStrategy(host, name); err != nil {
			return err
		}
	}
	const quietFor = 10 * time.Second
	lastLine := time.Now()
	figures, err := bench.Run(ctx, paths, contenders, given.Settings, func(done, of int) {
		if time.Since(lastLine) >= quietFor {
			lastLine = time.Now()
			fmt.Fprintf(a.progress, "%d of %d runs done\n", done, of)
		}
	})
	switch {
	case ctx.Err() != nil:
		return core.ErrInterrupted
	case err != nil:
		return err
	case a.json:
		err = a.printJSON(figures)
	default:
		report.Bench(a.stdout, a.style, figures)
	}
	if err == nil && given.plot != "" {
		err = os.WriteFile(given.plot, report.Plot(figures), 0o666)
	}
	return err
}
