package bayesian

import (
	"math"
	"sort"
)

// A span is the range of the losses of a job's trials that worked.
type span struct{ best, worst float64 }

// speed maps a loss to between 0 and 1 for the best, and a failure like the worst.
// Unlike a time, a speed makes little of the differences among slow points.
func (s span) speed(loss float64) float64 {
	switch loss = min(loss, s.worst); {
	case loss == s.best:
		return 1
	case s.best > 0:
		return s.best / loss
	case s.worst <= 0: // a maximized objective is a speed already
		return loss / s.best
	}
	// In quarters, so that no difference overflows.
	return 1 / (1 + 4*(loss/4-s.best/4)/(s.worst/4-s.best/4))
}

// targets is what the model fits: speed, which singles out the best, plus rank, which
// keeps the order of the rest. The losses are sorted, and the first is no failure.
func targets(losses []float64) []float64 {
	n := len(losses)
	worked := span{losses[0], losses[sort.SearchFloat64s(losses, math.Inf(1))-1]}
	out := make([]float64, n)
	for i, loss := range losses {
		out[i] = worked.speed(loss)
	}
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
