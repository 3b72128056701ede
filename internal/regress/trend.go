package regress

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/tunerd/tunerd/core/stats"
)

const (
	// A trend is of the latest records, and needs a few.
	mostRecords  = 200
	leastRecords = 3
	// A shift lasts this many records, is at least this large, and adds up to this many
	// times their noise.
	leastLasting = 2
	leastShift   = 0.03
	shiftToNoise = 5
)

// Trend sums up a job's history.
type Trend struct {
	Since time.Time `json:"since"`
	// Levels are the records', oldest first.
	Levels []float64 `json:"levels"`
	// Slope is the fitted share by which each record is worse than the one before.
	Slope float64 `json:"slope"`
	// Shifts are in order of time. It is never nil.
	Shifts []Shift `json:"shifts"`
}

// Shift is a lasting step in the level.
type Shift struct {
	// Index is that of the first record on the new level. Time and Label are its own.
	Index int       `json:"index"`
	Time  time.Time `json:"time"`
	Label string    `json:"label,omitempty"`
	// Change is the share by which the level got worse.
	Change float64 `json:"change"`
}

// TrendOf follows one job on one device up to its latest record, or is nil while there are too few.
func TrendOf(history []Record, latest Record) *Trend {
	records := append(slices.DeleteFunc(slices.Clone(history), func(r Record) bool {
		return r.Name != latest.Name || r.Device != latest.Device || r.Objective != latest.Objective || r.Maximize != latest.Maximize
	}), latest)
	if records = records[max(0, len(records)-mostRecords):]; len(records) < leastRecords {
		return nil
	}
	trend := &Trend{Since: records[0].Time, Shifts: []Shift{}}
	var places []float64
	for i, r := range records {
		trend.Levels, places = append(trend.Levels, r.Level), append(places, float64(i))
	}
	series := badness(trend.Levels, latest.Maximize)
	_, slope := stat.LinearRegression(places, series, nil, false)
	trend.Slope = math.Expm1(slope)

	noise := stats.Jitter(series) / math.Sqrt2
	cuts := levels(series, max(leastShift, shiftToNoise*noise))
	for i := 1; i+1 < len(cuts); i++ {
		at := cuts[i]
		change := math.Expm1(stats.Median(series[at:cuts[i+1]]) - stats.Median(series[cuts[i-1]:at]))
		if math.Abs(change) >= leastShift {
			trend.Shifts = append(trend.Shifts, Shift{Index: at, Time: records[at].Time, Label: records[at].Label, Change: change})
		}
	}
	return trend
}

// levels divides a series into the stretches that best fit a level each, where a further
// stretch costs a penalty. It returns their starts, and then the series' length.
func levels(series []float64, penalty float64) []int {
	cost, start := make([]float64, len(series)+1), make([]int, len(series)+1)
	for end := 1; end <= len(series); end++ {
		cost[end] = math.Inf(1)
		for from := 0; from+leastLasting <= end; from++ {
			if total := cost[from] + scatter(series[from:end]) + penalty; total < cost[end] {
				cost[end], start[end] = total, from
			}
		}
	}
	cuts := []int{len(series)}
	for cuts[0] > 0 {
		cuts = slices.Insert(cuts, 0, start[cuts[0]])
	}
	return cuts
}

// scatter is about the median, so that nothing is gained by giving an outlier a stretch.
func scatter(values []float64) (sum float64) {
	middle := stats.Median(values)
	for _, value := range values {
		sum += math.Abs(value - middle)
	}
	return sum
}
