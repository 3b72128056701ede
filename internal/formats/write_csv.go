package formats

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
)

// WriteCSV writes a row for each trial: its parameters, status and value, its metrics, and the rest.
func WriteCSV(w io.Writer, run core.Run) error {
	l, err := newLedger(run)
	if err != nil {
		return err
	}
	found := map[string]bool{}
	for _, t := range run.Trials {
		for name := range t.Metrics {
			found[name] = true
		}
	}
	metrics := sortedNames(found)
	out := csv.NewWriter(w)
	var row []string
	for _, name := range slices.Concat(l.params, []string{"status", "value"}, metrics, strings.Fields("samples verified build_ms measure_ms unmet message")) {
		for slices.Contains(row, name) {
			name += "_"
		}
		row = append(row, textCell(name))
	}
	_ = out.Write(row) // Error reports the first failure.
	for _, t := range run.Trials {
		_ = out.Write(l.csvRow(row[:0], t, metrics))
	}
	out.Flush()
	return out.Error()
}

func (l *ledger) csvRow(row []string, t core.Trial, metrics []string) []string {
	for _, name := range l.params {
		value, _ := t.Config.Get(name)
		if value.Kind() == expr.KindString {
			row = append(row, textCell(value.String()))
		} else {
			row = append(row, value.String())
		}
	}
	var value, message string
	if t.Value != nil {
		value = numberCell(*t.Value)
	}
	row = append(row, string(t.Status), value)
	for _, name := range metrics {
		var cell string
		if x, ok := t.Metrics[name]; ok {
			cell = numberCell(x)
		}
		row = append(row, cell)
	}
	if t.Failure != nil {
		message = t.Failure.Message
	}
	return append(row, strconv.Itoa(len(t.Samples)), expr.Bool(t.Verified).String(),
		numberCell(t.BuildMS), numberCell(t.MeasureMS), textCell(t.Unmet), textCell(message))
}

func numberCell(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

// textCell puts an apostrophe before text that a spreadsheet would take for a formula, as it
// does "-O3". Text that starts with one gets another, so that a program can always take it off.
func textCell(text string) string {
	if strings.IndexAny(strings.TrimLeftFunc(text, unicode.IsSpace), "=+-@'＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
