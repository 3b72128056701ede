package cli

import (
	"context"
	"errors"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/report"
	"github.com/tunerd/tunerd/pipeline"
)

// cacheAction works on an open cache, with the runs that the arguments name.
type cacheAction func(ctx context.Context, store *cache.SQLite, ids []int64) error

func (a *app) cacheCommand() *cobra.Command {
	parent := groupCommand("cache", "List, show or clear saved runs")
	parent.Example = `  tunerd cache list
  tunerd cache show 3 --json
  tunerd cache clear 3 4 --cache tunerd.db`
	path := parent.PersistentFlags().String("cache", "", "use the SQLite file `PATH` (default: the one in the user's cache folder)")
	add := func(use, short string, args cobra.PositionalArgs, action cacheAction) {
		parent.AddCommand(&cobra.Command{
			Use: use, Short: short, Args: args, ValidArgsFunction: cobra.NoFileCompletions,
			RunE: func(command *cobra.Command, args []string) error {
				return withCache(command.Context(), *path, args, action)
			},
		})
	}
	add("list", "List the runs, newest first", cobra.NoArgs, a.listRuns)
	add("show ID", "Show one run and its trials", cobra.ExactArgs(1), a.showRun)
	add("clear [ID...]", "Remove the given runs, or all of them", cobra.ArbitraryArgs, a.clearRuns)
	return parent
}

func withCache(ctx context.Context, path string, args []string, action cacheAction) error {
	ids := make([]int64, len(args))
	for i, arg := range args {
		var err error
		if ids[i], err = strconv.ParseInt(arg, 10, 64); err != nil {
			return core.BadInput("", "%q is not a run's id; see `tunerd cache list`", arg)
		}
	}
	// Opening would create a mistyped file.
	if _, err := os.Stat(path); path != "" && err != nil {
		return core.BadInput("--cache", "%v", err)
	}
	store, err := pipeline.OpenCache(ctx, path)
	if err != nil {
		return err
	}
	defer store.Close()
	if err = action(ctx, store, ids); errors.Is(err, cache.ErrNoRun) {
		return core.BadInput("", "%v", err)
	}
	return err
}

func (a *app) listRuns(ctx context.Context, store *cache.SQLite, _ []int64) error {
	runs, err := store.Runs(ctx)
	if err != nil {
		return err
	}
	listings := make([]report.Listing, len(runs))
	for i, run := range runs {
		listings[i] = report.Listing{Run: run.Run, TrialCount: run.TrialCount}
	}
	switch {
	case a.json:
		return a.printJSON(map[string]any{"runs": listings})
	case len(runs) == 0:
		a.printf("The cache is empty.\n")
	default:
		report.Runs(a.stdout, a.style, listings)
	}
	return nil
}

func (a *app) showRun(ctx context.Context, store *cache.SQLite, ids []int64) error {
	run, err := store.Run(ctx, ids[0])
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(run)
	}
	report.Run(a.stdout, a.style, run)
	return nil
}

func (a *app) clearRuns(ctx context.Context, store *cache.SQLite, ids []int64) error {
	removed, err := store.Clear(ctx, ids...)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(map[string]any{"removed": removed})
	}
	a.printf("Removed %s.\n", report.Count(removed, "run"))
	return nil
}
