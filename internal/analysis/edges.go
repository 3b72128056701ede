package analysis

import (
	"fmt"
	"math"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/stats"
)

// edges finds the parameters whose winning value is the largest that was tried, and which
// were still paying on the way there.
func edges(result core.Result) (found []Finding) {
	sign := 1.0
	if result.Maximize {
		sign = -1
	}
	for i, name := range result.Best.Config.Names {
		won, numeric := result.Best.Config.Values[i].Float()
		if !numeric {
			continue
		}
		// The best loss at each value. A value that only failed or missed a requirement has an infinite one.
		best, next := map[float64]float64{}, math.Inf(-1)
		for j := range result.Trials {
			t := &result.Trials[j]
			x, _ := valueOf(t, i, name).Float()
			if _, seen := best[x]; !seen {
				best[x] = math.Inf(1)
			}
			if t.Value != nil && t.Unmet == "" {
				best[x] = min(best[x], sign**t.Value)
			}
			if x != won {
				next = max(next, x)
			}
		}
		gain := 1 - 1/stats.TimesWorse(best[next], best[won])
		// After a leap, the best value may well lie in between.
		if len(best) < 3 || next > won || won > max(2*next, next+1) || math.IsInf(best[next], 0) || !(gain > 0 && gain < 1) {
			continue
		}
		found = append(found, Finding{
			Kind: "range_edge", Kernel: result.Name, Effort: Low, Gain: gain / 2,
			Evidence: fmt.Sprintf("%s = %g is the largest value tried, and its best trial beat that of %g by %s", name, won, next, percent(gain)),
			Action:   fmt.Sprintf("Try larger values of %s, if the kernel and the device allow them", name),
			Method:   "half the gain of that last step, since each step tends to give less",
		})
	}
	return found
}
