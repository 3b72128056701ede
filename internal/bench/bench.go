// Package bench compares strategies by replaying recordings.
package bench

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tunerd/tunerd/core"
)

// Hints says what a search knows at its start.
type Hints string

// The kinds of hints.
const (
	HintsNone Hints = "none"
	// HintsOthers are the other recordings of the same kernel, whole.
	HintsOthers Hints = "others"
	// HintsShuffled are those, with each value moved to a random configuration.
	HintsShuffled Hints = "shuffled"
)

// Settings say how each strategy is run. Every number is over zero.
type Settings struct {
	// Seeds counts the runs on each recording, which have the seeds 1, 2 and so on.
	Seeds int `json:"seeds"`
	// Builds is how many run at once, on the virtual clock.
	Builds int `json:"jobs"`
	// Workers is how many machines share a run, each with Builds and a device. 0 is no cluster.
	Workers int `json:"workers,omitempty"`
	// MaxTrials ends a run, which is a miss unless it has come near the optimum.
	MaxTrials int `json:"max_trials"`
	// Budgets are the numbers of trials at which the share of the optimum is taken, in order.
	Budgets []int `json:"budgets"`
	Hints   Hints `json:"hints"`
}

// Contender is a strategy under the user's name for it.
type Contender struct {
	Name     string
	Strategy core.Strategy
}

// Report is the outcome of a comparison.
type Report struct {
	Settings
	Recordings []*Recording `json:"recordings"`
	Strategies []Standing   `json:"strategies"`
}

// Standing is one strategy's figures.
type Standing struct {
	Name    string  `json:"name"`
	Overall Figures `json:"overall"`
	// Recordings follows the report's.
	Recordings []Figures `json:"recordings"`
}

// Run runs every contender on every recording with every seed, on all cores.
// Progress is called, one call at a time, after each run.
func Run(ctx context.Context, paths []string, contenders []Contender, settings Settings, progress func(done, of int)) (Report, error) {
	report := Report{Settings: settings}
	var err error
	if report.Recordings, err = load(ctx, paths, settings); err != nil {
		return report, err
	}
	group, ctx := newGroup(ctx)
	var counting sync.Mutex
	var done int
	runs := make([][][]run, len(contenders))
	for c, contender := range contenders {
		for _, recording := range report.Recordings {
			seeded := make([]run, settings.Seeds)
			runs[c] = append(runs[c], seeded)
			for i := 0; i < len(seeded) && ctx.Err() == nil; i++ {
				group.Go(func() (err error) {
					if seeded[i], err = recording.run(ctx, contender, uint64(i+1), settings); err != nil {
						return fmt.Errorf("%s, seed %d: %w", recording.Name, i+1, err)
					}
					counting.Lock()
					defer counting.Unlock()
					done++
					progress(done, len(contenders)*len(paths)*len(seeded))
					return nil
				})
			}
		}
	}
	stopped := ctx.Err()
	if err := group.Wait(); err != nil {
		return report, err
	} else if stopped != nil {
		return report, stopped
	}
	for c, contender := range contenders {
		standing := Standing{Name: contender.Name, Overall: summarize(runs[c], settings.Budgets)}
		for r, one := range slices.Collect(slices.Chunk(runs[c], 1)) {
			standing.Recordings = append(standing.Recordings, summarize(one, settings.Budgets))
			standing.Recordings[r].Recording = report.Recordings[r].Name
		}
		report.Strategies = append(report.Strategies, standing)
	}
	return report, nil
}

func newGroup(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	return group, ctx
}
