package page

import (
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/analysis"
	"github.com/tunerd/tunerd/internal/report"
)

// mostLogBytes bounds the distinct logs of a run's trials in a page.
const mostLogBytes = 4 << 20

// view is one run as the page's script takes it. web/types.d.ts has the same types.
type view struct {
	Name      string                 `json:"name"`
	Origin    string                 `json:"origin"`
	State     report.State           `json:"state"`
	Objective string                 `json:"objective"`
	Maximize  bool                   `json:"maximize"`
	Replayed  bool                   `json:"replayed"`
	Brief     report.Brief           `json:"brief"`
	Progress  []report.Step          `json:"progress"`
	Standings []report.Standing      `json:"standings"`
	Effects   []analysis.Effect      `json:"effects"`
	Caveat    string                 `json:"effectsCaveat"`
	Roofline  []report.RooflinePoint `json:"roofline"`
	RoofNotes []string               `json:"roofNotes"`
	Front     []report.Goal          `json:"front,omitempty"`
	Failures  []report.Cause         `json:"failures"`
	Tables    []report.Table         `json:"tables"`
	Trials    columns                `json:"trials"`
}

func viewOf(d *report.Document) view {
	v := view{
		Name: report.Clean(d.Name), Origin: d.Origin(), State: d.State, Objective: d.Objective, Maximize: d.Maximize,
		Replayed: d.Replayed(), Brief: d.Brief(), Progress: d.Progress, Standings: d.Standings, Effects: d.Effects, Caveat: analysis.Caveat(d.Effects),
		Roofline: d.Roofline.Points, RoofNotes: d.Roofline.Sentences(), Failures: d.Failures, Tables: d.Tables(), Trials: columnsOf(d),
	}
	if d.Front != nil {
		v.Front = d.Front.Goals[:]
	}
	return v
}

// columns holds trials in a fraction of the space that rows would take.
type columns struct {
	Status  *coded[core.Status] `json:"status"`
	Metrics []report.Metric     `json:"metrics"`
	Elapsed []float32           `json:"elapsed"`
	Params  []*coded[string]    `json:"params"`
	Remarks *coded[remark]      `json:"remarks"`
	Unmet   []int               `json:"unmet"`
}

// coded is a column of few distinct values. An index of -1 is no value.
type coded[T comparable] struct {
	Name   string  `json:"name,omitempty"`
	Values []T     `json:"values"`
	Index  []int32 `json:"index"`
	codes  map[T]int32
}

func newCoded[T comparable](name string, rows int) *coded[T] {
	return &coded[T]{name, []T{}, slices.Repeat([]int32{-1}, rows), map[T]int32{}}
}

func (c *coded[T]) set(row int, value T) {
	code, known := c.codes[value]
	if !known {
		code = int32(len(c.Values))
		c.codes[value], c.Values = code, append(c.Values, value)
	}
	c.Index[row] = code
}

type remark struct {
	Message string `json:"message"`
	Log     string `json:"log"`
}

func columnsOf(d *report.Document) columns {
	rows := len(d.Trials)
	c := columns{
		Status: newCoded[core.Status]("", rows), Metrics: d.Metrics, Elapsed: make([]float32, rows),
		Params: paramColumns(d.Trials), Remarks: remarkColumn(d.Trials), Unmet: []int{},
	}
	for i := range d.Trials {
		trial := &d.Trials[i]
		c.Status.set(i, report.ShownStatus(trial))
		if c.Elapsed[i] = float32(trial.ElapsedS); trial.Unmet != "" {
			c.Unmet = append(c.Unmet, i+1)
		}
	}
	return c
}

func paramColumns(trials []core.Trial) []*coded[string] {
	params, byName := []*coded[string]{}, map[string]*coded[string]{}
	for i := range trials {
		config := trials[i].Config
		for j, name := range config.Names {
			column := byName[name]
			if column == nil {
				column = newCoded[string](name, len(trials))
				params, byName[name] = append(params, column), column
			}
			column.set(i, config.Values[j].Macro())
		}
	}
	for _, column := range params {
		for i, value := range column.Values {
			column.Values[i] = report.Clean(value)
		}
	}
	return params
}

func remarkColumn(trials []core.Trial) *coded[remark] {
	column, logged := newCoded[remark]("", len(trials)), 0
	for i := range trials {
		r := remarkOn(&trials[i])
		if _, known := column.codes[r]; !known && logged+len(r.Log) > mostLogBytes {
			r.Log = "This log is left out to keep the page small. tunerd report --json has it."
		} else if !known {
			logged += len(r.Log)
		}
		if r != (remark{}) {
			column.set(i, r)
		}
	}
	for i, r := range column.Values {
		column.Values[i] = remark{report.Clean(r.Message), report.CleanLog(r.Log)}
	}
	return column
}

func remarkOn(trial *core.Trial) remark {
	if trial.Failure != nil {
		return remark{trial.Failure.Message, trial.Failure.Log}
	}
	var sentences []string
	say := func(when bool, sentence string) {
		if when {
			sentences = append(sentences, sentence)
		}
	}
	say(trial.Unmet != "", "It misses the requirement "+trial.Unmet+".")
	say(trial.Worker != "", "The worker "+trial.Worker+" measured it.")
	say(trial.Cached, "It came from the cache.")
	say(trial.Reused, "It has the same code as another trial, whose samples it shares.")
	say(trial.Contended, "Another process was using the device.")
	return remark{Message: strings.Join(sentences, " ")}
}
