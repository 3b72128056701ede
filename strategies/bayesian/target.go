package bayesian

import (
	"math"
	"sort"
)

// speeds maps sorted losses, of which failures are +Inf, to between 0 and 1 for the
// best. Unlike a time, a speed makes little of the differences among slow points.
func speeds(losses []float64) []float64 {
	out := make([]float64, len(losses))
	worked := sort.SearchFloat64s(losses, math.Inf(1))
	if worked == 0 {
		return out
	}
	best, worst := losses[0], losses[worked-1]
	for i, loss := range losses {
		loss = min(loss, worst)
		switch {
		case loss == best:
			out[i] = 1
		case best > 0:
			out[i] = best / loss
		case worst <= 0: // a maximized objective is a speed already
			out[i] = loss / best
		default: // in quarters, so that no difference overflows
			out[i] = 1 / (1 + 4*(loss/4-best/4)/(worst/4-best/4))
		}
	}
	return out
}

// targets is what the model fits, for sorted losses: speed, which singles out the
// best, plus rank, which keeps the order of the rest. Higher is better.
func targets(losses []float64) []float64 {
	n := len(losses)
	out := speeds(losses)
	standardize(out)
	for first, end := 0, 0; first < n; first = end {
		for end < n && losses[end] == losses[first] {
			end++
		}
		// Ties share their mean rank. The factor makes the variance 1.
		rank := math.Sqrt(3) * (1 - float64(first+end)/float64(n))
		for i := first; i < end; i++ {
			out[i] += rank
		}
	}
	standardize(out)
	return out
}

// centre subtracts the mean, and returns it.
func centre(x []float64) float64 {
	var mean float64
	for _, value := range x {
		mean += value / float64(len(x))
	}
	addLine(x, x, 0, -mean)
	return mean
}

func standardize(x []float64) {
	const negligible = 1e-12
	centre(x)
	deviation := max(math.Sqrt(dot(x, x)/float64(len(x))), negligible)
	for i := range x {
		x[i] /= deviation
	}
}
