package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tunerd/tunerd/backends/command"
	"github.com/tunerd/tunerd/core"
)

// Comparison writes one line for each job of a matrix.
func Comparison(w io.Writer, style Style, results []core.Result) {
	var rows [][]string
	for _, r := range results {
		row := []string{cleanLine(r.Name), style.bad("no winner"), "-", comma(len(r.Trials)), "-", "-"}
		if best := r.Best; best != nil {
			row[1], row[5] = objective(r.Objective).named(best.Value), configText(best.Config)
			if !best.Verified {
				row[1] += " " + style.warning("UNVERIFIED")
			}
			if best.Speedup != nil {
				row[2] = times(*best.Speedup)
			}
			if i := indexOf(r.Trials, best.Config); i >= 0 {
				row[4] = fmt.Sprintf("trial %s, %s", comma(i+1), seconds(r.Trials[i].ElapsedS))
			}
		}
		rows = append(rows, row)
	}
	writeLines(w, style.table([]string{"job", "best", "speed-up", "trials", "found at", "winner"}, rows))
}

func (s Style) trialTable(of objective, trials []core.Trial) []string {
	rows := make([][]string, len(trials))
	for i, trial := range trials {
		value := "-"
		if trial.Value != nil {
			value = of.value(*trial.Value)
		}
		rows[i] = []string{s.verdict(trial), value, configText(trial.Config)}
	}
	return align(rows)
}

// Listing is a run as a cache lists it.
type Listing struct {
	core.Run
	TrialCount int `json:"trial_count"`
}

// Runs writes one line for each run in a cache.
func Runs(w io.Writer, style Style, runs []Listing) {
	rows := make([][]string, len(runs))
	for i, run := range runs {
		best := "unfinished"
		if r := run.Result; r != nil && r.Best != nil {
			best = objective(r.Objective).named(r.Best.Value) + "  " + configText(r.Best.Config)
		} else if r != nil {
			best = "no winner"
		} else if run.Imported() {
			best = "imported"
		}
		rows[i] = []string{
			strconv.FormatInt(run.ID, 10), date(run.Started), cleanLine(run.Name), cleanLine(run.Device),
			comma(run.TrialCount), comma(run.Hits), best,
		}
	}
	writeLines(w, style.table([]string{"id", "started", "job", "device", "trials", "hits", "best"}, rows))
}

func date(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// Run writes a cached run with all of its trials.
func Run(w io.Writer, style Style, run core.Run) {
	s := sheet{Style: style}
	if run.Result != nil {
		result := *run.Result
		result.Trials = run.Trials
		Summary(w, style, result, Context{})
	} else {
		s.lines = []string{style.title(run.Name, run.Device), ""}
		if run.Imported() {
			s.add("Winner", "none: "+onlyHints)
		} else if tuned := run.Workloads(); len(tuned) > 0 && command.InPlace(tuned[0].Target) {
			s.add("Winner", "none yet: the same command with --resume goes on with the job's last run")
		} else {
			s.add("Winner", "none yet: the same command resumes this run")
		}
	}
	s.add("Started", date(run.Started))
	s.add("Hits", comma(run.Hits))
	s.lines = append(s.lines, "")
	s.add("Tried", style.trialTable(objective(run.ValuesOf()), run.Trials)...)
	writeLines(w, s.lines)
}

// Devices writes what one executor found: its devices, or why there are none.
func Devices(w io.Writer, style Style, executor string, devices []core.Device, problem, remedy string) {
	lines := []string{style.bold(executor)}
	for i, device := range devices {
		lines = append(lines, fmt.Sprintf("  %d  %s", i, style.good(cleanLine(device.Label))))
		var facts []string
		if device.Driver != "" {
			facts = append(facts, "driver "+device.Driver)
		}
		for _, name := range slices.Sorted(maps.Keys(device.Limits)) {
			if name == "max_threads" || name == "max_shared_memory" {
				facts = append(facts, name+" "+comma(int(device.Limits[name])))
			}
		}
		if facts != nil {
			lines = append(lines, "     "+style.dim(cleanLine(strings.Join(facts, ", "))))
		}
	}
	if len(devices) == 0 {
		lines = append(lines, "  "+style.warning("unavailable")+strings.TrimSuffix(": "+cleanLine(problem), ": "))
	}
	if remedy != "" {
		lines = append(lines, "  "+cleanLine(remedy))
	}
	writeLines(w, lines)
}
