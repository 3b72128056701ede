package bench

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tunerd/tunerd/core/stats"
)

const resamples = 1000

// Estimate is a figure with its 95% interval, from resampling the seeds.
type Estimate struct {
	Value    float64    `json:"value"`
	Interval [2]float64 `json:"interval"`
}

// Share is the optimum over the best time in the first so many trials.
type Share struct {
	Trials int `json:"trials"`
	Estimate
}

// Figures sum up a strategy's runs on one recording, or on all.
type Figures struct {
	Recording string   `json:"recording,omitempty"`
	Trials    Estimate `json:"trials_to_5pct"`
	Seconds   Estimate `json:"seconds_to_5pct"`
	// Charged adds all the wall-clock time that the strategy took, as if nothing overlapped it.
	Charged Estimate `json:"seconds_to_5pct_with_computing"`
	Shares  []Share  `json:"share_of_optimum"`
	Runs    int      `json:"runs"`
	Misses  int      `json:"misses"`
}

// summarize takes runs by recording and then by seed.
func summarize(runs [][]run, budgets []int) Figures {
	typical := func(of func(run) float64) Estimate { return estimate(runs, of, stats.Median, geometricMean) }
	figures := Figures{
		Trials:  typical(func(r run) float64 { return r.trials }),
		Seconds: typical(func(r run) float64 { return r.seconds }),
		Charged: typical(func(r run) float64 { return r.seconds + r.computing }),
	}
	for i, budget := range budgets {
		figures.Shares = append(figures.Shares, Share{budget, estimate(runs, func(r run) float64 { return r.shares[i] }, mean, mean)})
	}
	for _, r := range slices.Concat(runs...) {
		if figures.Runs++; !r.hit {
			figures.Misses++
		}
	}
	return figures
}

func mean(values []float64) float64 { return stat.Mean(values, nil) }

func geometricMean(values []float64) float64 {
	if len(values) == 1 {
		return values[0] // exactly
	}
	return stat.GeometricMean(values, nil)
}

func estimate(runs [][]run, of func(run) float64, overSeeds, overRecordings func([]float64) float64) Estimate {
	bySeed, byRecording := make([]float64, len(runs[0])), make([]float64, len(runs))
	statistic := func(pick func(seed int) int) float64 {
		for r, seeded := range runs {
			for seed := range bySeed {
				bySeed[seed] = of(seeded[pick(seed)])
			}
			byRecording[r] = overSeeds(bySeed)
		}
		return overRecordings(byRecording)
	}
	rng := rand.New(rand.NewPCG(1, 1))
	resampled := make([]float64, resamples)
	for i := range resampled {
		resampled[i] = statistic(func(int) int { return rng.IntN(len(bySeed)) })
	}
	slices.Sort(resampled)
	quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, resampled, nil) }
	const tail = (1 - stats.Confidence) / 2
	return Estimate{statistic(func(seed int) int { return seed }), [2]float64{quantile(tail), quantile(1 - tail)}}
}
