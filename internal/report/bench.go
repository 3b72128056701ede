package report

import (
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/tunerd/tunerd/internal/bench"
)

// rough gives three significant digits, or a whole number.
func rough(x float64) string {
	if x >= 100 {
		return comma(int(math.Round(x)))
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

func share(x float64) string { return fmt.Sprintf("%.3f", x) }

func (s Style) estimate(e bench.Estimate, format func(float64) string) string {
	return format(e.Value) + s.dim(" ("+format(e.Interval[0])+"–"+format(e.Interval[1])+")")
}

func benchTitle(r bench.Report) string {
	title := fmt.Sprintf("%s, %s, %s at once", Count(len(r.Recordings), "recording"), Count(r.Seeds, "seed"), Count(r.Builds, "build"))
	return title + map[bench.Hints]string{
		bench.HintsOthers: ", hints from the other recordings", bench.HintsShuffled: ", shuffled hints",
	}[r.Hints]
}

// Bench writes a comparison of strategies: for each recording, and then over all.
func Bench(w io.Writer, style Style, r bench.Report) {
	last := len(r.Budgets) - 1
	heading := []string{"strategy", "trials to 5%", "seconds to 5%", "with computing", "misses", "share at " + comma(r.Budgets[last])}
	cells := func(name string, f bench.Figures) []string {
		return []string{
			cleanLine(name), style.estimate(f.Trials, rough), style.estimate(f.Seconds, rough), style.estimate(f.Charged, rough),
			comma(f.Misses) + "/" + comma(f.Runs), style.estimate(f.Shares[last].Estimate, share),
		}
	}
	lines := []string{style.bold(benchTitle(r)), ""}
	if len(r.Recordings) > 1 {
		var rows [][]string
		for i, recording := range r.Recordings {
			name := cleanLine(recording.Name)
			if r.Hints != bench.HintsNone && recording.Sources == nil {
				name += " (cold)"
			}
			for _, s := range r.Strategies {
				rows, name = append(rows, append([]string{name}, cells(s.Name, s.Recordings[i])...)), ""
			}
		}
		lines = append(append(lines, style.table(append([]string{"recording"}, heading...), rows)...), "", style.bold("Overall"))
	}
	var overall, shares [][]string
	for _, s := range r.Strategies {
		row := []string{cleanLine(s.Name)}
		for _, at := range s.Overall.Shares {
			row = append(row, style.estimate(at.Estimate, share))
		}
		overall, shares = append(overall, cells(s.Name, s.Overall)[:len(heading)-1]), append(shares, row)
	}
	budgets := []string{"share at"}
	for _, budget := range r.Budgets {
		budgets = append(budgets, Count(budget, "trial"))
	}
	lines = append(append(lines, style.table(heading[:len(heading)-1], overall)...), "")
	lines = append(append(lines, style.table(budgets, shares)...), "",
		style.dim("Seconds are modelled. A share is the optimum over the best time so far."),
		style.dim("Brackets hold 95% intervals over seeds. A miss counts as "+Count(r.MaxTrials, "trial")+"."))
	writeLines(w, lines)
}
