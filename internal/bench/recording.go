package bench

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/replay"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/formats"
)

// serialRuns is how often a tuner without a race runs each configuration.
const serialRuns = 7

// Recording is a file to replay, with what is needed to judge a run of it.
type Recording struct {
	// Name is the path, less its extensions and the folders that all have in common.
	Name           string  `json:"name"`
	File           string  `json:"file"`
	Configurations int     `json:"configurations"`
	OptimumMS      float64 `json:"optimum_ms"`
	// MissS is what a miss counts as: MaxTrials average trials, one after another.
	MissS float64 `json:"miss_s"`
	// Sources are what its hints came from.
	Sources []core.HintSource `json:"hints,omitempty"`

	executor *replay.Executor
	hints    []core.Hint
}

func load(ctx context.Context, paths []string, settings Settings) ([]*Recording, error) {
	recordings := make([]*Recording, len(paths))
	group, _ := newGroup(ctx)
	for i, name := range shortNames(paths) {
		recordings[i] = &Recording{Name: name, File: paths[i]}
		group.Go(func() error { return recordings[i].open(settings.MaxTrials) })
	}
	if err := group.Wait(); err != nil || settings.Hints == HintsNone {
		return recordings, err
	}
	return recordings, gatherHints(ctx, recordings)
}

func (r *Recording) open(maxTrials int) (err error) {
	if r.executor, err = replay.Open(r.File); err != nil {
		return core.BadInput("", "%v", err)
	}
	entries := r.executor.Recording().Entries
	r.Configurations, r.OptimumMS = len(entries), math.Inf(1)
	var totalMS float64
	for _, entry := range entries {
		totalMS += entry.CompileMS
		if time, ran := entry.Metrics[formats.TimeMetric]; ran {
			r.OptimumMS, totalMS = min(r.OptimumMS, time), totalMS+serialRuns*time
		}
	}
	if r.OptimumMS == 0 || math.IsInf(r.OptimumMS, 1) {
		return core.BadInput("", "%s: it has no best time over zero to compare with", r.File)
	}
	r.MissS = float64(maxTrials) * totalMS / float64(len(entries)) / 1000
	return nil
}

func shortNames(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = replay.Stem(filepath.ToSlash(filepath.Clean(path)))
	}
	for {
		folder, _, found := strings.Cut(names[0], "/")
		if !found || slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(name, folder+"/") }) {
			return names
		}
		for i := range names {
			names[i] = names[i][len(folder)+1:]
		}
	}
}
