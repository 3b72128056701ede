package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
)

const (
	// mostCells bounds trials times parameters. Larger runs are thinned evenly.
	mostCells = 4 << 20
	// mostLevels is how many values a parameter may have before they are grouped.
	mostLevels = 32
	// fittingRounds is how often each parameter is fitted to what the others leave.
	fittingRounds = 6
)

// Effect is what one parameter did to the objective.
type Effect struct {
	Parameter string `json:"parameter"`
	// Share is the part of the objective's variance, from 0 to 1, that the parameter
	// explains by itself. What parameters do only together is in no one's share.
	Share float64 `json:"share"`
	// Levels are in the order of their values.
	Levels []Level `json:"levels"`
}

// Level sums up the working trials with one value of a parameter, or a range of them.
type Level struct {
	// Label is the value, or a range such as "16 to 48".
	Label  string `json:"label"`
	Trials int    `json:"trials"`
	// Best and Median are of the objective.
	Best   float64 `json:"best"`
	Median float64 `json:"median"`
}

// Effects returns the effect of each parameter that took several values in working
// trials, the largest first. A search tries good values together, so all parameters are
// fitted at once, as factors of the objective.
func Effects(trials []core.Trial, maximize bool) []Effect {
	ranked := rank(trials, maximize)
	if len(ranked.values) < 2 {
		return nil
	}
	var effects []Effect
	var columns []column
	for i, name := range ranked.trials[0].Config.Names {
		if c := newColumn(ranked.trials, i, name); len(c.labels) > 1 {
			columns, effects = append(columns, c), append(effects, Effect{Parameter: name, Levels: c.levels(ranked.values)})
		}
	}
	for i, share := range explained(columns, responses(ranked.values)) {
		effects[i].Share = share
	}
	slices.SortStableFunc(effects, func(a, b Effect) int { return cmp.Compare(b.Share, a.Share) })
	return effects
}

// Caveat returns a sentence if there are too few trials to tell the effects apart, or else "".
func Caveat(effects []Effect) string {
	var fitted, trials int
	for _, e := range effects {
		fitted, trials = fitted+len(e.Levels)-1, 0
		for _, level := range e.Levels {
			trials += level.Trials
		}
	}
	// A lone parameter has none to be confused with.
	if len(effects) < 2 || trials >= 2*fitted {
		return ""
	}
	return fmt.Sprintf("With %d working trials the parameters cannot be told apart, so small shares mean little.", trials)
}

// ranking holds the working trials of a run.
type ranking struct {
	// values are the objective's, best first.
	values []float64
	// trials are in the run's order, in which they lie in memory and are quick to read.
	trials []rankedTrial
}

type rankedTrial struct {
	*core.Trial
	rank int
}

func rank(trials []core.Trial, maximize bool) (r ranking) {
	type entry struct {
		value float64
		index int
	}
	var working []entry
	for i := range trials {
		if trials[i].Value != nil {
			working = append(working, entry{*trials[i].Value, i})
		}
	}
	if len(working) == 0 {
		return r
	}
	slices.SortFunc(working, func(a, b entry) int { return cmp.Compare(a.value, b.value) })
	if maximize {
		slices.Reverse(working)
	}
	r.trials = make([]rankedTrial, len(trials))
	for i, step := 0, 1+len(working)*len(trials[working[0].index].Config.Names)/mostCells; i < len(working); i += step {
		e := working[i]
		r.trials[e.index], r.values = rankedTrial{&trials[e.index], len(r.values)}, append(r.values, e.value)
	}
	r.trials = slices.DeleteFunc(r.trials, func(t rankedTrial) bool { return t.Trial == nil })
	return r
}

// responses returns the objective's logarithms, or the values if some have none.
func responses(sorted []float64) []float64 {
	values := slices.Clone(sorted)
	if sorted[0] > 0 && sorted[len(sorted)-1] > 0 {
		for i, value := range sorted {
			values[i] = math.Log(value)
		}
	}
	return values
}

// A column holds one parameter's level in each trial.
type column struct {
	level  []uint8
	labels []string
}

// setting is a parameter's value in a form that can be ordered and be a map's key.
type setting struct {
	number float64
	text   string
}

// valueOf looks for a parameter at its usual index first, which saves a search.
func valueOf(t *core.Trial, index int, name string) expr.Value {
	if names := t.Config.Names; index < len(names) && names[index] == name {
		return t.Config.Values[index]
	}
	value, _ := t.Config.Get(name)
	return value
}

func newColumn(ranked []rankedTrial, index int, name string) column {
	seen := map[setting]int{}
	var settings []setting
	var values []expr.Value
	codes := make([]int, len(ranked))
	for _, t := range ranked {
		i, value := t.rank, valueOf(t.Trial, index, name)
		var key setting
		var numeric, known bool
		if key.number, numeric = value.Float(); !numeric {
			key.text = value.String()
		}
		if codes[i], known = seen[key]; !known {
			codes[i], seen[key] = len(values), len(values)
			settings, values = append(settings, key), append(values, value)
		}
	}
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(settings[a].number, settings[b].number), cmp.Compare(settings[a].text, settings[b].text))
	})
	// A range of a few trials would seem to explain them all.
	width := 1
	if len(order) > mostLevels || len(order) > max(8, len(ranked)/2) {
		ranges := min(mostLevels/2, max(2, len(ranked)/8))
		width = (len(order) + ranges - 1) / ranges
	}
	c := column{level: make([]uint8, len(ranked))}
	levelOf := make([]uint8, len(order))
	for group := range slices.Chunk(order, width) {
		label := values[group[0]].String()
		if len(group) > 1 {
			label += " to " + values[group[len(group)-1]].String()
		}
		for _, code := range group {
			levelOf[code] = uint8(len(c.labels))
		}
		c.labels = append(c.labels, label)
	}
	for i, code := range codes {
		c.level[i] = levelOf[code]
	}
	return c
}

func (c column) levels(ranked []float64) []Level {
	values := make([][]float64, len(c.labels))
	for i, level := range c.level {
		values[level] = append(values[level], ranked[i])
	}
	levels := make([]Level, len(c.labels))
	for i, sorted := range values {
		n := len(sorted)
		levels[i] = Level{Label: c.labels[i], Trials: n, Best: sorted[0], Median: sorted[(n-1)/2]/2 + sorted[n/2]/2}
	}
	return levels
}

// explained fits an additive model by backfitting, and returns each column's share of
// the variance, less what its number of levels would explain by chance.
func explained(columns []column, residuals []float64) []float64 {
	var mean float64
	for _, y := range residuals {
		mean += y / float64(len(residuals))
	}
	for i := range residuals {
		residuals[i] -= mean
	}
	total, freedom := sumOfSquares(residuals), len(residuals)-1
	fitted, squares := make([][mostLevels]float64, len(columns)), make([]float64, len(columns))
	for range fittingRounds {
		for j, c := range columns {
			squares[j] = c.fit(residuals, &fitted[j])
		}
	}
	for _, c := range columns {
		freedom -= len(c.labels) - 1
	}
	noise := sumOfSquares(residuals) / float64(max(freedom, 1))
	if freedom < 1 {
		// The model can fit anything, so its residuals say nothing of the noise.
		noise = total / float64(len(residuals)-1)
	}
	shares, sum := make([]float64, len(columns)), 0.0
	for j, c := range columns {
		shares[j] = max(0, squares[j]-float64(len(c.labels)-1)*noise)
		sum += shares[j]
	}
	for j := range shares {
		// Parameters that pull against each other can claim more than there is.
		shares[j] /= max(total, sum, math.SmallestNonzeroFloat64)
	}
	return shares
}

// fit moves each level's mean residual into its fitted value, and returns the sum of
// squares of those values over the trials.
func (c column) fit(residuals []float64, fitted *[mostLevels]float64) (squares float64) {
	var shift, counts [mostLevels]float64
	for i, level := range c.level {
		shift[level] += residuals[i]
		counts[level]++
	}
	for level := range c.labels {
		shift[level] /= counts[level]
		fitted[level] += shift[level]
		squares += counts[level] * fitted[level] * fitted[level]
	}
	for i, level := range c.level {
		residuals[i] -= shift[level]
	}
	return squares
}

func sumOfSquares(values []float64) (sum float64) {
	for _, x := range values {
		sum += x * x
	}
	return sum
}
