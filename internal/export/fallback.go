package export

import (
	"cmp"
	"math"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/core/stats"
)

// record is what one device's search says of configurations.
type record struct {
	// trials and slowdowns are by key. A slowdown is the logarithm of how many times worse
	// than the best a trial was, and only one that could have won has any.
	trials    map[string]*core.Trial
	slowdowns map[string]float64
	// usual is the median slowdown.
	usual float64
}

func (r *Run) loss(value float64) float64 {
	if r.Result.Maximize {
		return -value
	}
	return value
}

func newRecord(run *Run) *record {
	r := &record{trials: map[string]*core.Trial{}, slowdowns: map[string]float64{}}
	losses, least := map[string]float64{}, math.Inf(1)
	for i := range run.Trials {
		trial := &run.Trials[i]
		key := trial.Config.Key()
		if r.trials[key] = trial; trial.Value != nil && trial.Unmet == "" {
			losses[key] = run.loss(*trial.Value)
			least = min(least, losses[key])
		}
	}
	// The finals have the last word on the best, whatever the race said.
	winner := run.Result.Best.Config.Key()
	losses[winner] = least
	var all []float64
	for key, loss := range losses {
		slowdown := math.Log(stats.TimesWorse(loss, least))
		if math.IsNaN(slowdown) {
			// Values on both sides of zero have no ratio.
			slowdown = math.Log1p(loss - least)
		}
		r.slowdowns[key], all = slowdown, append(all, slowdown)
	}
	r.usual = stats.Median(all)
	return r
}

// candidate is a configuration that could serve several devices.
type candidate struct {
	config space.Config
	// failures counts the devices that refused it, and slowdown sums over the rest.
	failures int
	slowdown float64
	// ran holds the points at which it worked.
	ran      []point
	verified bool
}

// compromise picks one configuration for several devices at one size: of those that failed
// on the fewest, the one with the least geometric mean of slowdowns. Where a configuration
// was not tried it counts as a median one, so that a slow default which every search tried
// does not win for that alone. Winners go first among equals.
func (b *builder) compromise(points []point) candidate {
	var configs []space.Config
	for _, p := range points {
		configs = append(configs, p.Result.Best.Config)
		if b.records[p.Run] == nil {
			b.records[p.Run] = newRecord(p.Run)
		}
	}
	for _, p := range points {
		for _, trial := range p.Trials {
			configs = append(configs, trial.Config)
		}
	}
	best := b.assess(configs[0], points)
	for _, config := range configs[1:] {
		if c := b.assess(config, points); c.ran != nil && cmp.Or(c.failures-best.failures, cmp.Compare(c.slowdown, best.slowdown)) < 0 {
			best = c
		}
	}
	return best
}

func (b *builder) assess(config space.Config, points []point) candidate {
	c, key := candidate{config: config, verified: true}, config.Key()
	for _, p := range points {
		r := b.records[p.Run]
		trial := r.trials[key]
		if slowdown, worked := r.slowdowns[key]; worked {
			c.slowdown, c.ran = c.slowdown+slowdown, append(c.ran, p)
			c.verified = c.verified && p.Result.Best.Verified && (trial == nil || trial.Verified)
		} else if trial != nil {
			c.failures++
		} else {
			c.slowdown += r.usual
		}
	}
	return c
}
