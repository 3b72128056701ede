package formats

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/internal/lazy"
)

const (
	maxParams  = 2048
	maxMetrics = 1024
	// longestMS is a day. It is also far below the 1e20 by which old caches mark a failure.
	longestMS = 24 * 3600e3
	missing   = -1
)

// A collector gathers a recording from either format.
type collector struct {
	Recording
	columns []*column
	byName  map[string]*column
	// places holds the index of each point's entry.
	places map[string]int
	// identifiers maps the file's names of metrics to ours.
	identifiers map[string]string
}

func newCollector() *collector {
	return &collector{byName: map[string]*column{}, places: map[string]int{}, identifiers: map[string]string{}}
}

// A column is a parameter whose values are still being found.
type column struct {
	space.Param
	slot int
	// declared counts the values that the file listed, in an order that may mean something.
	declared int
	// bySpelling and byValue give a value's index. 1 and 1.0 are one value.
	bySpelling, byValue map[string]int64
}

func (c *collector) addColumn(name string) error {
	switch {
	case c.byName[name] != nil:
		return fmt.Errorf("the parameter %.60q is named twice", name)
	case len(c.columns) == maxParams:
		return fmt.Errorf("a recording may have at most %d parameters", maxParams)
	}
	c.byName[name] = &column{
		Param: space.Param{Name: name}, slot: len(c.columns), bySpelling: map[string]int64{}, byValue: map[string]int64{},
	}
	c.columns = append(c.columns, c.byName[name])
	return nil
}

func (c *column) index(spelling jsontext.Value) (int64, error) {
	if index, known := c.bySpelling[string(spelling)]; known {
		return index, nil
	}
	value := expr.String("None")
	if spelling.Kind() != 'n' && (spelling.Kind() == '{' || value.UnmarshalJSON(spelling) != nil) {
		return 0, fmt.Errorf("a value of %.60s must be a finite number, a boolean, a string or a list of those", c.Name)
	}
	if value.Kind() == expr.KindList {
		value = expr.String(value.String())
	}
	key := value.Quoted()
	if whole, ok := value.Int(); ok {
		key = expr.Int(whole).Quoted()
	}
	index, known := c.byValue[key]
	if !known {
		index, c.Values = int64(len(c.Values)), append(c.Values, value)
	}
	c.byValue[key], c.bySpelling[string(spelling)] = index, index
	return index, nil
}

// A draft is an entry that is being read.
type draft struct {
	Entry
	// timed is set once it has a "time", even a useless one.
	timed bool
	// samples is the list of its runs' times, if it has one.
	samples jsontext.Value
}

func (c *collector) newDraft() draft {
	return draft{Entry: Entry{Point: slices.Repeat(space.Point{missing}, len(c.columns)), Metrics: core.Sample{}}}
}

// fail keeps the first failure.
func (d *draft) fail(status core.Status, word string) {
	d.Failure = cmp.Or(d.Failure, core.Fail(status, "recorded as %.100s", word))
}

// failureWords are what Kernel Tuner writes in place of its objective's value.
var failureWords = map[string]core.Status{
	"InvalidConfig": core.StatusOverLimit, "CompilationFailedConfig": core.StatusBuildFailed,
	"RuntimeFailedConfig": core.StatusRunFailed, "ErrorConfig": core.StatusRunFailed,
}

var notIdentifier = lazy.Regexp(`[^A-Za-z0-9_]+`)

// measure takes in a value that may be a metric, a failure, or neither.
func (c *collector) measure(d *draft, name []byte, value jsontext.Value) error {
	isTime := string(name) == TimeMetric
	d.timed = d.timed || isTime
	if word := unquote(value); word != nil {
		if status, known := failureWords[string(word)]; known || isTime {
			d.fail(cmp.Or(status, core.StatusRunFailed), string(word))
		}
	}
	x := number(value)
	if math.IsNaN(x) {
		return nil
	}
	identifier, known := c.identifiers[string(name)]
	if !known {
		if len(c.identifiers) == maxMetrics {
			return fmt.Errorf("a recording may have at most %d metrics", maxMetrics)
		}
		identifier = c.identify(string(name))
		c.identifiers[string(name)] = identifier
	}
	d.Metrics[identifier] = x
	return nil
}

// identify makes a name such as "GFLOP/s" one that expressions can use, and that is free.
func (c *collector) identify(name string) string {
	if name == TimeMetric {
		return name
	}
	name = strings.Trim(notIdentifier().ReplaceAllString(name, "_"), "_")
	taken := slices.Collect(maps.Values(c.identifiers))
	for !expr.ValidName(name) || name == TimeMetric || c.byName[name] != nil || slices.Contains(taken, name) {
		name = "_" + name
	}
	return name
}

// cost reads a duration. One that is unknown costs nothing.
func cost(value jsontext.Value) (float64, error) {
	switch x := number(value); {
	case value.Kind() == 'n' || value.Kind() == '{':
		return 0, nil
	case x >= 0 && x < math.MaxFloat32:
		return x, nil
	}
	return 0, fmt.Errorf("expected a duration, found %.60s", value)
}

// add takes in a finished draft.
func (c *collector) add(d draft) error {
	if slot := slices.Index(d.Point, missing); slot >= 0 {
		return fmt.Errorf("the entry has no value for %.60s", c.columns[slot].Name)
	}
	if !d.timed && d.Failure == nil {
		if d.samples == nil {
			return errors.New("the entry has no time, and does not say that it failed")
		}
		d.Metrics[TimeMetric] = mean(d.samples)
	}
	key := d.Point.Key()
	if place, known := c.places[key]; known {
		c.Entries[place] = d.Entry
		return nil
	}
	if len(c.Entries) == space.MaxListed {
		return fmt.Errorf("a recording may have at most %d configurations", space.MaxListed)
	}
	c.places[key], c.Entries = len(c.Entries), append(c.Entries, d.Entry)
	return nil
}

// finish takes the file's unit of time, in milliseconds.
func (c *collector) finish(unit float64) (*Recording, error) {
	if len(c.Entries) == 0 || len(c.columns) == 0 {
		return nil, errors.New("it holds no configuration with parameters")
	}
	for i := range c.Entries {
		e := &c.Entries[i]
		e.CompileMS, e.RunMS = min(e.CompileMS*unit, longestMS), min(e.RunMS*unit, longestMS)
		time, timed := e.Metrics[TimeMetric]
		if time *= unit; e.Failure == nil && timed && time >= 0 && time <= longestMS {
			e.Metrics[TimeMetric] = time
			continue
		}
		// What a failed entry holds is left over from another.
		e.Failure, e.Metrics = cmp.Or(e.Failure, core.Fail(core.StatusRunFailed, "recorded without a usable time")), nil
	}
	for _, column := range c.columns {
		if column.declared < len(column.Values) {
			c.sortValues(column)
		}
		c.Params = append(c.Params, column.Param)
	}
	delete(c.identifiers, TimeMetric)
	c.Metrics = slices.Sorted(maps.Values(c.identifiers))
	return &c.Recording, nil
}

// sortValues puts values in order, since the order in which they were tried means nothing.
func (c *collector) sortValues(column *column) {
	order := make([]int64, len(column.Values))
	for i := range order {
		order[i] = int64(i)
	}
	found := slices.Clone(column.Values)
	slices.SortFunc(order, func(i, j int64) int { return compareValues(found[i], found[j]) })
	moved := make([]int64, len(order))
	for to, from := range order {
		column.Values[to], moved[from] = found[from], int64(to)
	}
	for _, e := range c.Entries {
		e.Point[column.slot] = moved[e.Point[column.slot]]
	}
}

func compareValues(a, b expr.Value) int {
	x, _ := a.Float()
	y, _ := b.Float()
	return cmp.Or(cmp.Compare(x, y), strings.Compare(a.Quoted(), b.Quoted()))
}
