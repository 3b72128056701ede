package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
)

// A Table is a part of the report, in plain text.
type Table struct {
	Title string
	// Header is nil for a table of names and values.
	Header []string
	Rows   [][]string
}

// Duration shows milliseconds in a unit that suits them.
func Duration(ms float64) string {
	switch {
	case ms >= 999.5:
		return fmt.Sprintf("%.2f s", ms/1000)
	case ms >= 0.9995:
		return fmt.Sprintf("%.3g ms", ms)
	}
	return fmt.Sprintf("%.3g µs", ms*1000)
}

func times(ratio *float64) string {
	if ratio == nil {
		return "-"
	}
	return fmt.Sprintf("%.2f×", *ratio)
}

// chain shows operators and their results, less the middle of a long chain.
func chain(kinds, results []string) string {
	shorten := func(words []string, ends int) []string {
		if hidden := len(words) - 2*ends; hidden > 1 {
			return slices.Concat(words[:ends], []string{fmt.Sprintf("(%d more)", hidden)}, words[len(words)-ends:])
		}
		return words
	}
	return strings.Join(shorten(kinds, 5), " ") + " → " + strings.Join(shorten(results, 2), ", ")
}

func (d Decision) verdict() string {
	if d.Fused {
		return "fused"
	}
	return "rejected"
}

func (d Decision) String() string {
	return fmt.Sprintf("%s %s (%s): %s", d.verdict(), chain(d.Chain, d.Results), d.Pattern, d.Reason)
}

func (t Tuned) launch() string {
	extent := func(sizes [3]int64) string { return fmt.Sprintf("%d×%d×%d", sizes[0], sizes[1], sizes[2]) }
	if t.Launch == nil {
		return t.Config.String()
	}
	return fmt.Sprintf("grid %s, block %s, %s", extent(t.Launch.Grid), extent(t.Launch.Block), t.Config)
}

// Tables returns the whole report. A table without rows is left out.
func (r *Report) Tables() []Table {
	patterns := Table{Title: "Patterns", Header: []string{"pattern", "count", "total", "mean", "least", "greatest", "speed-up"}}
	for _, p := range r.Patterns {
		patterns.Rows = append(patterns.Rows, []string{
			p.Pattern, strconv.Itoa(p.Count), Duration(p.Total), Duration(p.Mean), Duration(p.Least), Duration(p.Greatest), times(p.Speedup),
		})
	}
	decisions := Table{Title: "Decisions", Header: []string{"decision", "pattern", "chain", "reason"}}
	for _, d := range r.Decisions {
		decisions.Rows = append(decisions.Rows, []string{d.verdict(), d.Pattern, chain(d.Chain, d.Results), d.Reason})
	}
	tables := []Table{r.summary(), patterns, decisions, r.slowest(), kernels("Kernels of the plan", r.Plan), kernels("Kernels that it was compared with", r.Others)}
	return slices.DeleteFunc(tables, func(t Table) bool { return t.Rows == nil })
}

func (r *Report) summary() Table {
	speedup := "not measured, since not every operator could be tuned on its own"
	if r.Speedup != nil {
		speedup = fmt.Sprintf("%s over the tuned unfused kernels, which take %s", times(r.Speedup), Duration(*r.UnfusedTime))
	}
	verified := "UNVERIFIED"
	if r.Verified {
		verified = "against a float64 evaluation of the graph"
	}
	return Table{Title: "Fusion", Rows: [][]string{
		{"Time", Duration(r.Time)},
		{"Speed-up", speedup},
		{"Verified", verified},
		{"Kernels", strconv.Itoa(r.Kernels)},
		{"Fused groups", strconv.Itoa(r.Groups)},
		{"Operators", fmt.Sprintf("%d, of which %d fused: a fusion rate of %.0f%%", r.Operators, r.FusedOperators, 100*r.FusionRate)},
		{"Bytes saved", fmt.Sprintf("%s of %s, estimated from the tensors' sizes", humanize.Bytes(uint64(r.BytesSaved)), humanize.Bytes(uint64(r.Bytes+r.BytesSaved)))},
	}}
}

func (r *Report) slowest() Table {
	table := Table{Title: "Slowest kernels", Header: []string{"kernel", "time", "share", "speed-up", "chain"}}
	for _, name := range r.Slowest {
		if i := slices.IndexFunc(r.Plan, func(k Kernel) bool { return k.Name == name }); i >= 0 {
			k := r.Plan[i]
			share := fmt.Sprintf("%.0f%%", 100*k.Median/cmp.Or(r.Time, 1))
			table.Rows = append(table.Rows, []string{name, Duration(k.Median), share, times(k.Speedup), chain(k.Chain, k.Outputs)})
		}
	}
	return table
}

func kernels(title string, list []Kernel) Table {
	table := Table{Title: title, Header: []string{"kernel", "chain", "runs", "mean", "deviation", "launch"}}
	for _, k := range list {
		figures := []string{strconv.Itoa(k.Runs), Duration(k.Mean), Duration(k.Deviation), k.launch()}
		if k.Error != "" {
			figures = []string{"0", "-", "-", k.Error}
		}
		table.Rows = append(table.Rows, append([]string{k.Name, chain(k.Chain, k.Outputs)}, figures...))
	}
	return table
}

// Text writes the report in aligned columns.
func (r *Report) Text(w io.Writer) {
	for i, table := range r.Tables() {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintln(w, table.Title)
		columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		for _, row := range append([][]string{table.Header}, table.Rows...) {
			if row != nil {
				fmt.Fprintln(columns, "  "+strings.Join(row, "\t"))
			}
		}
		_ = columns.Flush()
	}
}
