package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	fusion "github.com/tunerd/tunerd/fusion/report"
	"github.com/tunerd/tunerd/internal/analysis"
)

// How much of a list text and Markdown give. The page and the JSON have it all.
const (
	mostRows     = 15
	mostLogLines = 12
)

// Table is a titled part of a report, all in plain text.
type Table struct {
	Title   string     `json:"title"`
	Heading []string   `json:"heading"`
	Rows    [][]string `json:"rows"`
}

// section is a table with what goes around it. Any part may be empty.
type section struct {
	Table
	notes  []string
	causes []Cause
}

// sections returns what text and Markdown say below the summary.
func (d *Document) sections() []section {
	all := []section{d.standingsSection()}
	for _, table := range d.Tables() {
		all = append(all, section{Table: table})
	}
	all = append(all, d.progressSection(), d.effectsSection(), d.rooflineSection(), d.frontSection(),
		section{Table: Table{Title: "Failures"}, causes: d.Failures}, d.trialsSection())
	return slices.DeleteFunc(all, func(s section) bool { return len(s.Rows)+len(s.notes)+len(s.causes) == 0 })
}

// Tables returns the parts that every format gives as they are.
func (d *Document) Tables() []Table {
	tables := []Table{}
	if len(d.Workloads) > 0 {
		tables = append(tables, workloadTable(d.Result))
	}
	if graph, ok := fusion.Of(d.Result); ok {
		for _, table := range graph.Tables() {
			tables = append(tables, fusionTable(table))
		}
	}
	return tables
}

func fusionTable(table fusion.Table) Table {
	for _, row := range table.Rows {
		for i, cell := range row {
			row[i] = cleanLine(cell)
		}
	}
	if table.Header == nil {
		table.Header = []string{"figure", "value"}
	}
	if !strings.HasPrefix(table.Title, "Fusion") {
		table.Title = "Fusion: " + strings.ToLower(cleanLine(table.Title))
	}
	return Table{table.Title, table.Header, table.Rows}
}

func (d *Document) value(x float64) string { return objective(d.Objective).value(x) }

func (d *Document) configOf(trial int) string { return configText(d.Trials[trial-1].Config) }

// cut keeps the first rows, of so many in all.
func (s *section) cut(of int) {
	if of > mostRows {
		s.Rows = s.Rows[:mostRows]
		s.notes = append(s.notes, fmt.Sprintf("These are %d of %s. The HTML and JSON reports have them all.", mostRows, comma(of)))
	}
}

func (d *Document) standingsSection() section {
	s := section{Table: Table{Title: "Winner, ties and default", Heading: []string{"role", cleanLine(d.Objective), "interval", "samples", "trial", "differs in"}}}
	if len(d.Standings) < 2 {
		return s
	}
	for _, standing := range d.Standings {
		s.Rows = append(s.Rows, []string{
			strings.Join(standing.Roles, ", "), d.value(standing.Value), objective(d.Objective).interval(standing.Value, standing.Interval),
			comma(standing.Samples), comma(standing.Trial), standing.Differences,
		})
		if standing.Roles[0] == "finalist" {
			s.notes = []string{"A finalist that is no tie lost the rounds that it shared with the winner."}
		}
	}
	return s
}

func (d *Document) progressSection() section {
	s := section{Table: Table{Title: "Best so far, latest first", Heading: []string{"trial", "after", cleanLine(d.Objective), "configuration"}}}
	for _, step := range slices.Backward(d.Progress[max(0, len(d.Progress)-mostRows):]) {
		s.Rows = append(s.Rows, []string{comma(step.Trial), seconds(step.ElapsedS), d.value(step.Value), d.configOf(step.Trial)})
	}
	s.cut(len(d.Progress))
	return s
}

func (d *Document) effectsSection() section {
	s := section{Table: Table{Title: "What each parameter does", Heading: []string{"parameter", "share", "best with", "median", "worst with", "median"}}}
	byMedian := func(a, b analysis.Level) int {
		return cmp.Compare(loss(a.Median, d.Maximize), loss(b.Median, d.Maximize))
	}
	for _, effect := range d.Effects {
		best, worst := slices.MinFunc(effect.Levels, byMedian), slices.MaxFunc(effect.Levels, byMedian)
		s.Rows = append(s.Rows, []string{
			cleanLine(effect.Parameter), percent(effect.Share),
			cleanLine(best.Label), d.value(best.Median), cleanLine(worst.Label), d.value(worst.Median),
		})
		s.notes = []string{"A share is that of the variation between trials which the parameter explains."}
	}
	if caveat := analysis.Caveat(d.Effects); caveat != "" {
		s.notes = append(s.notes, caveat)
	}
	return s
}

func (d *Document) rooflineSection() section {
	if len(d.Progress) == 0 {
		return section{}
	}
	return section{Table: Table{Title: "Roofline"}, notes: d.Roofline.Sentences()}
}

func (d *Document) frontSection() (s section) {
	if d.Front == nil {
		return s
	}
	s.Heading = []string{"trial"}
	var goals []string
	for _, goal := range d.Front.Goals {
		name := cleanLine(goal.Metric)
		s.Heading, goals = append(s.Heading, name), append(goals, map[bool]string{false: "least ", true: "most "}[goal.Maximize]+name)
	}
	s.Title, s.Heading = "Trade-off: "+strings.Join(goals, " and "), append(s.Heading, "configuration")
	for _, point := range d.Front.Points[:min(len(d.Front.Points), mostRows)] {
		row := []string{comma(point.Trial)}
		for i, goal := range d.Front.Goals {
			row = append(row, objective(goal.Metric).value(point.Values[i]))
		}
		s.Rows = append(s.Rows, append(row, d.configOf(point.Trial)))
	}
	s.notes = []string{"No trial beats one of these on both metrics."}
	if len(s.Rows) == 0 {
		s.notes = []string{"No trial that could win has both metrics."}
	}
	s.cut(len(d.Front.Points))
	return s
}

func (d *Document) trialsSection() section {
	s := section{Table: Table{Title: "Trials, best first", Heading: []string{"trial", "status", cleanLine(d.Objective), "configuration"}}}
	values := d.Metrics[0].Values
	order, losses := make([]int, len(d.Trials)), make([]float64, len(d.Trials))
	for i := range order {
		if order[i], losses[i] = i, math.Inf(1); values[i] != nil {
			losses[i] = loss(*values[i], d.Maximize)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(losses[a], losses[b]), a-b) })
	for _, i := range order[:min(len(order), mostRows)] {
		trial := d.Trials[i]
		row := []string{comma(i + 1), Style(false).verdict(trial), "-", configText(trial.Config)}
		if values[i] != nil {
			row[2] = d.value(*values[i])
		}
		if trial.Unmet != "" {
			row[1] = "misses a requirement"
		}
		s.Rows = append(s.Rows, row)
	}
	s.cut(len(order))
	return s
}
