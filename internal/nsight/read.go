// Package nsight reads the CSV that Nsight Compute prints, and turns its counters into
// the figures of a profile.
package nsight

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tunerd/tunerd/core"
)

const (
	longestLine  = 16 << 20
	mostLaunches = 1_000_000
)

// Launch is one run of a kernel or, in a summary, the mean of several.
type Launch struct {
	// Kernel is its name with its parameters' types, if the export has them.
	Kernel string
	// ID counts a process's profiled launches in order. It is -1 in a summary.
	ID    int64
	Count int64
	// Queue is equal for launches of one process, device and stream.
	Queue   string
	Profile core.Profile

	readings []reading
	// remarks holds what Nsight Compute's rules said of memory accesses.
	remarks     string
	block, grid string
}

// Read returns the launches on a raw or details page, or on several, in order. It passes
// over the lines of Nsight Compute's log and of the application.
func Read(from io.Reader) ([]*Launch, error) {
	// PowerShell saves redirected output as UTF-16.
	lines := bufio.NewScanner(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, longestLine)
	r := &reader{known: map[string]*Launch{}, buffer: bufio.NewReader(nil)}
	number := 0
	for lines.Scan() {
		number++
		if err := r.take(lines.Text()); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d is longer than %d MiB", number+1, longestLine>>20)
	case err != nil:
		return nil, err
	case len(r.launches) == 0 && r.complaint != "":
		return nil, fmt.Errorf("it has no kernels; Nsight Compute said: %.300s", r.complaint)
	case r.table == nil:
		return nil, errors.New(`no line has the columns of Nsight Compute's raw or details page; export with "ncu --csv --page raw"`)
	case len(r.launches) == 0:
		return nil, errors.New("it has a header and no kernels")
	}
	style, err := styleOf(r.launches)
	if err != nil {
		return nil, err
	}
	var missing map[string]string
	for _, l := range r.launches {
		l.Profile, l.readings = l.profile(style), nil
		// Most launches lack the same figures, and the reasons take more memory than the rest.
		if !maps.Equal(missing, l.Profile.Missing) {
			missing = l.Profile.Missing
		}
		l.Profile.Missing, l.Profile.Metrics = missing, maps.Collect(maps.All(l.Profile.Metrics))
	}
	return r.launches, nil
}

type reader struct {
	table     *table
	launches  []*Launch
	known     map[string]*Launch
	complaint string
	buffer    *bufio.Reader
}

// table is the meaning of the rows under one header.
type table struct {
	separator rune
	names     []string
	columns   map[string]int
	// counters lists the wanted columns of a raw page, and units is the row under its header.
	counters []int
	units    []string
}

func (t *table) cell(row []string, names ...string) string {
	for _, name := range names {
		if i, ok := t.columns[name]; ok && i < len(row) {
			return strings.TrimSpace(row[i])
		}
	}
	return ""
}

func (r *reader) split(line string, separator rune) []string {
	r.buffer.Reset(strings.NewReader(line))
	fields := csv.NewReader(r.buffer)
	fields.Comma, fields.LazyQuotes = separator, true
	row, _ := fields.Read() // A line that is no row is the application's.
	return row
}

func (r *reader) take(line string) error {
	if strings.HasPrefix(line, "==") {
		if strings.HasPrefix(line, "==ERROR==") || strings.HasPrefix(line, "==WARNING==") {
			r.complaint = cmp.Or(r.complaint, line)
		}
		return nil
	}
	if strings.Contains(line, "Kernel Name") && r.takeHeader(line) || r.table == nil {
		return nil
	}
	t := r.table
	row := r.split(line, t.separator)
	if len(row) <= t.columns["Kernel Name"] {
		return nil
	}
	id := t.cell(row, "ID", "Process ID")
	if id == "" && len(row) == len(t.names) && (t.units == nil || slices.Contains(row, "%")) {
		t.units = row
	}
	if _, err := strconv.ParseFloat(id, 64); err != nil {
		return nil
	}
	l, err := r.launchOf(row)
	if err != nil {
		return err
	}
	if _, details := t.columns["Metric Name"]; details {
		l.note(t.cell(row, "Metric Name"), t.cell(row, "Metric Unit"), t.cell(row, "Metric Value", "Average"))
		if rule := t.cell(row, "Rule Name"); slices.Contains(memoryRules, rule) {
			l.remarks += t.cell(row, "Rule Description")
		}
		return nil
	}
	if len(row) != len(t.names) {
		return fmt.Errorf("it has %d fields, and the header %d; was the file cut short?", len(row), len(t.names))
	} else if t.units == nil {
		return errors.New("the row of units is missing under the header")
	}
	for _, i := range t.counters {
		l.note(t.names[i], t.units[i], row[i])
	}
	return nil
}

func (r *reader) takeHeader(line string) bool {
	// A spreadsheet may have saved the file again, with a separator of its own.
	for _, separator := range ",;\t" {
		t := &table{separator: separator, names: r.split(line, separator), columns: map[string]int{}}
		for i, name := range t.names {
			name = strings.TrimSpace(name)
			if t.names[i], t.columns[name] = name, i; wanted[name] {
				t.counters = append(t.counters, i)
			}
		}
		if t.cell(t.names, "Kernel Name") != "" && t.cell(t.names, "ID", "Process ID") != "" {
			r.table = t
			clear(r.known)
			return true
		}
	}
	return false
}

func (r *reader) launchOf(row []string) (*Launch, error) {
	t := r.table
	id, name := t.cell(row, "ID"), t.cell(row, "Kernel Name")
	block, grid := t.cell(row, "Block Size"), t.cell(row, "Grid Size")
	queue := t.cell(row, "Process ID") + " " + t.cell(row, "Device") + " " + t.cell(row, "Stream")
	key := strings.Join([]string{id, name, block, grid, queue}, "\n")
	if l := r.known[key]; l != nil {
		return l, nil
	}
	if len(r.launches) == mostLaunches {
		return nil, fmt.Errorf("there are more than %d launches; profile fewer with --launch-count", mostLaunches)
	}
	// A field would keep its whole row in memory.
	l := &Launch{Kernel: strings.Clone(name), Queue: queue, block: strings.Clone(block), grid: strings.Clone(grid), ID: -1, Count: 1}
	if number, err := strconv.ParseFloat(id, 64); err == nil {
		l.ID = int64(number)
	}
	if count, err := strconv.ParseInt(strings.NewReplacer(",", "", ".", "").Replace(t.cell(row, "Invocations")), 10, 64); err == nil {
		l.Count = max(1, count)
	}
	r.known[key], r.launches = l, append(r.launches, l)
	return l, nil
}

// note keeps a counter if it is wanted. A details page has a label, a name, or both.
func (l *Launch) note(name, unit, value string) {
	if _, inner, both := strings.Cut(name, " ("); both && strings.Contains(inner, "__") {
		name = strings.TrimSuffix(name[strings.LastIndex(name, "(")+1:], ")")
	}
	// Two metrics are labelled "Memory Throughput".
	if name = cmp.Or(labels[name+" "+unit], labels[name], name); wanted[name] {
		l.readings = append(l.readings, reading{name: strings.Clone(name), text: strings.Clone(value), scale: scaleOf(unit)})
	}
}
