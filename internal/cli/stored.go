package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/pipeline"
)

// runsHelp explains the arguments of a command that reads stored runs.
const runsHelp = `RUN is a pipeline file, a job's or kernel's name, or an id from "tunerd cache list".
A file or a name stands for the newest run of each of its jobs on each device.`

// selection picks runs from caches, for the commands that read them.
type selection struct {
	*app
	caches []string
	// read holds each cache's runs by its path.
	read map[string][]stored
}

// stored is a selected run, without its trials.
type stored struct {
	cache.Used
	path string
	// byID is set if the user asked for this very run, and checked if a pipeline's files
	// were compared with it. outdated then says what has changed.
	byID, checked bool
	outdated      string
}

// selectsRuns gives a command --cache, and returns what resolves its arguments.
func (a *app) selectsRuns(command *cobra.Command) *selection {
	s := &selection{app: a, read: map[string][]stored{}}
	command.Flags().StringArrayVar(&s.caches, "cache", nil,
		"read the SQLite file `PATH`; may be repeated (default: the pipeline's, or the one in the user's cache folder)")
	command.ValidArgsFunction = files("toml")
	return s
}

// runs returns the runs that the words select, or else the newest, with their trials.
// There is at least one. An unfinished run, whose Result is nil, is only selected by its
// id or for want of a finished one.
func (s *selection) runs(ctx context.Context, words []string) ([]core.Run, error) {
	selected, err := s.pick(ctx, words)
	if err != nil {
		return nil, err
	}
	runs := make([]core.Run, len(selected))
	for i, run := range selected {
		if run.outdated != "" {
			s.warnf("run %d, %s, is out of date: %s", run.ID, run.Name, run.outdated)
		}
		if runs[i], err = run.load(ctx, (*cache.SQLite).Run); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// load reads the run with its trials.
func (s stored) load(ctx context.Context, read func(*cache.SQLite, context.Context, int64) (core.Run, error)) (run core.Run, err error) {
	err = withCache(ctx, s.path, nil, func(ctx context.Context, store *cache.SQLite, _ []int64) (err error) {
		run, err = read(store, ctx, s.ID)
		return err
	})
	return run, err
}

func (a *app) warnf(format string, args ...any) {
	fmt.Fprintln(a.progress, "warning:", fmt.Sprintf(format, args...))
}

func (s *selection) pick(ctx context.Context, words []string) (selected []stored, err error) {
	if len(words) == 0 {
		all, err := s.all(ctx, "")
		if err == nil && len(all) == 0 {
			err = core.BadInput("", "the cache holds no run; name the pipeline file, or its cache with --cache")
		}
		return all[:min(1, len(all))], err
	}
	for _, word := range words {
		var found []stored
		if extension := strings.ToLower(filepath.Ext(word)); extension == ".toml" || extension == ".json" {
			found, err = s.ofPipeline(ctx, word)
		} else if id, notNumber := strconv.ParseInt(word, 10, 64); notNumber == nil {
			found, err = s.withID(ctx, id)
		} else {
			found, err = s.named(ctx, word)
		}
		if err != nil {
			return nil, err
		}
		for _, run := range found {
			if !slices.ContainsFunc(selected, func(other stored) bool { return other.ID == run.ID && other.path == run.path }) {
				selected = append(selected, run)
			}
		}
	}
	return selected, nil
}

// all returns the runs of the given caches, or else of the usual one: the finished ones
// first, and then by their last use.
func (s *selection) all(ctx context.Context, usual string) (all []stored, err error) {
	paths := s.caches
	if len(paths) == 0 {
		paths = []string{usual}
	}
	for _, path := range paths {
		if s.read[path] == nil {
			err = withCache(ctx, path, nil, func(ctx context.Context, store *cache.SQLite, _ []int64) error {
				runs, err := store.Recent(ctx)
				for _, run := range runs {
					s.read[path] = append(s.read[path], stored{Used: run, path: path})
				}
				return err
			})
		}
		if err != nil {
			return nil, err
		}
		all = append(all, s.read[path]...)
	}
	slices.SortStableFunc(all, func(a, b stored) int { return cmp.Or(trueFirst(a.Result != nil, b.Result != nil), lastUsedFirst(a, b)) })
	return all, nil
}

// history returns every run of the caches that have been read.
func (s *selection) history() (all []stored) {
	for _, path := range slices.Sorted(maps.Keys(s.read)) {
		all = append(all, s.read[path]...)
	}
	slices.SortStableFunc(all, lastUsedFirst)
	return all
}

func bare(selected []stored) []core.Run {
	runs := make([]core.Run, len(selected))
	for i, run := range selected {
		runs[i] = run.Run
	}
	return runs
}

func lastUsedFirst(a, b stored) int { return b.At.Compare(a.At) }

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (s *selection) withID(ctx context.Context, id int64) ([]stored, error) {
	if len(s.caches) > 1 {
		return nil, core.BadInput("", "each cache has its own ids, so %d needs one --cache", id)
	}
	all, err := s.all(ctx, "")
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(all, func(run stored) bool { return run.ID == id })
	if i < 0 {
		return nil, core.BadInput("", "the cache has no run %d; see `tunerd cache list`", id)
	}
	all[i].byID = true
	return all[i : i+1], nil
}

// named takes a whole name, as in "matmul N=512", or its first words.
func (s *selection) named(ctx context.Context, name string) ([]stored, error) {
	all, err := s.all(ctx, "")
	if err != nil {
		return nil, err
	}
	found := firstOfEach(slices.DeleteFunc(all, func(run stored) bool { return !strings.HasPrefix(run.Name+" ", name+" ") }), func(run stored) string {
		job := []any{run.Family, run.Name, run.Device}
		for _, w := range run.Workloads() {
			job = append(job, w.Target.Constants)
		}
		return fmt.Sprintf("%q", job)
	})
	if len(found) == 0 {
		return nil, core.BadInput("", "the cache has no run named %q; see `tunerd cache list`, or name the pipeline file", name)
	}
	slices.SortStableFunc(found, func(a, b stored) int { return cmp.Compare(a.ID, b.ID) })
	return found, nil
}

func (s *selection) ofPipeline(ctx context.Context, path string) (found []stored, err error) {
	p, err := pipeline.Load(path, pipeline.Options{Log: s.log})
	if err != nil {
		return nil, err
	}
	untuned := core.BadInput("", "the cache has no run of %s; tune it with `tunerd run`", path)
	all, err := s.all(ctx, p.CachePath())
	if len(s.caches) == 0 && isBadInput(err) {
		return nil, untuned
	} else if err != nil {
		return nil, err
	}
	var missing []string
	for n, matches := range p.Matches(bare(all), slices.Collect(maps.Keys(s.read))) {
		plan, owned := p.Plans[n], make([]stored, len(matches))
		for i, match := range matches {
			owned[i] = all[match.Index]
			owned[i].checked, owned[i].outdated = true, match.Outdated
		}
		slices.SortStableFunc(owned, func(a, b stored) int {
			return cmp.Or(trueFirst(a.Result != nil, b.Result != nil), trueFirst(a.outdated == "", b.outdated == ""),
				trueFirst(a.Name == plan.Name, b.Name == plan.Name))
		})
		if found = append(found, firstOfEach(owned, func(run stored) string { return run.Device })...); len(owned) == 0 {
			missing = append(missing, plan.Name)
		}
	}
	if len(found) == 0 {
		return nil, untuned
	}
	for _, name := range missing {
		s.warnf("%s has not been tuned", name)
	}
	return found, nil
}

func isBadInput(err error) bool {
	_, bad := errors.AsType[*core.InputError](err)
	return bad
}

func firstOfEach(runs []stored, key func(stored) string) []stored {
	seen := map[string]bool{}
	return slices.DeleteFunc(runs, func(run stored) (again bool) {
		k := key(run)
		again, seen[k] = seen[k], true
		return again
	})
}
