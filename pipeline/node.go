package pipeline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tunerd/tunerd/backends/replay"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
)

// constants maps names to the values that expressions see.
type constants map[string]expr.Value

func (c constants) lookup(name string) (expr.Value, bool) {
	value, ok := c[name]
	return value, ok
}

func (c constants) names() []string { return slices.Sorted(maps.Keys(c)) }

// with returns a copy in which overrides win.
func (c constants) with(overrides constants) constants {
	merged := constants{}
	maps.Copy(merged, c)
	maps.Copy(merged, overrides)
	return merged
}

// reader is one pass over a document. It keeps the first fault, so that reading
// code can run straight through on zero values.
type reader struct {
	doc       *document
	constants constants
	err       error
	// dir and recordings are the pipeline's.
	dir        string
	recordings map[string]*replay.Executor
}

func (r *reader) root() node { return node{r, "", r.doc.values} }

// node is the value at a key. An absent one is nil and reads as the zero value.
type node struct {
	*reader
	key   string
	value any
}

func (n node) present() bool { return n.value != nil }

func (n node) fail(format string, args ...any) {
	if n.err == nil {
		n.err = core.BadInput(n.key, format, args...)
	}
}

func is[T any](n node) bool {
	_, ok := n.value.(T)
	return ok
}

func (n node) isTable() bool { return is[map[string]any](n) }
func (n node) isList() bool  { return is[[]any](n) || is[[]map[string]any](n) }

// as returns the value if it has the type, and otherwise says what was wanted.
func as[T any](n node, wanted string) T {
	value, ok := n.value.(T)
	if !ok && n.present() {
		n.fail("expected %s, found %s", wanted, n.describe())
	}
	return value
}

func (n node) describe() string {
	switch {
	case n.isTable():
		return "a table"
	case n.isList():
		return "a list"
	case is[time.Time](n):
		return "a date or time"
	case is[string](n):
		return fmt.Sprintf("the string %.60q", n.value)
	}
	return fmt.Sprint(n.value)
}

func (n node) get(name string) node {
	return node{n.reader, childKey(n.key, name), as[map[string]any](n, "a table")[name]}
}

// mentions reports whether any string at or below n holds word, as an expression
// that uses a constant would.
func (n node) mentions(word string) bool {
	switch {
	case n.isTable():
		return slices.ContainsFunc(n.names(), func(name string) bool { return n.get(name).mentions(word) })
	case n.isList():
		return slices.ContainsFunc(n.items(), func(item node) bool { return item.mentions(word) })
	}
	text, _ := n.value.(string)
	return strings.Contains(text, word)
}

// need is get for a key that must be there.
func (n node) need(name string) node {
	child := n.get(name)
	if !child.present() {
		n.fail("%q is missing", name)
	}
	return child
}

// names returns a table's keys in the file's order.
func (n node) names() []string {
	return slices.SortedFunc(maps.Keys(as[map[string]any](n, "a table")), func(a, b string) int {
		return cmp.Compare(n.doc.offsets[childKey(n.key, a)], n.doc.offsets[childKey(n.key, b)])
	})
}

// items returns a list's elements. A single value stands for a list of one.
func (n node) items() []node {
	switch list := n.value.(type) {
	case nil:
		return nil
	case []any:
		return elements(n, list)
	case []map[string]any:
		return elements(n, list)
	}
	return []node{n}
}

func elements[T any](n node, list []T) []node {
	nodes := make([]node, len(list))
	for i, value := range list {
		nodes[i] = node{n.reader, itemKey(n.key, i), value}
	}
	return nodes
}

// filled is for lists that may be absent but not empty.
func (n node) filled() node {
	if n.present() && len(n.items()) == 0 {
		n.fail("the list is empty")
	}
	return n
}

// listOf reads each item. It returns nil only if the list is absent.
func listOf[T any](n node, read func(node) T) []T {
	if !n.present() {
		return nil
	}
	list := []T{}
	for _, item := range n.items() {
		list = append(list, read(item))
	}
	return list
}

// mapOf reads each value of a table whose keys are the user's own.
func mapOf[T any](n node, read func(node) T) map[string]T {
	if !n.present() {
		return nil
	}
	table := map[string]T{}
	for _, name := range n.names() {
		table[name] = read(n.get(name))
	}
	return table
}

// optional returns nil for an absent value.
func optional[T any](n node, read func(node) T) *T {
	if !n.present() {
		return nil
	}
	return new(read(n))
}

func (n node) text() string {
	text := as[string](n, "a string")
	if text == "" && n.present() {
		n.fail("the string is empty")
	}
	return text
}

func (n node) boolean(fallback bool) bool {
	return as[bool](n, "true or false") || (fallback && !n.present())
}

func (n node) choice(choices ...string) string {
	word := n.text()
	if n.present() && !slices.Contains(choices, word) {
		n.fail("unknown value %q; %s", word, nearest(word, choices))
	}
	return word
}

// plain returns a value as it is written: a string is not an expression.
func (n node) plain() expr.Value {
	value, err := expr.FromGo(n.value)
	if err != nil {
		n.fail("expected a number, boolean, string or list of those, found %s", n.describe())
	}
	return value
}

// macro returns a plain value as text.
func (n node) macro() string { return n.plain().Macro() }

// formula returns a number or an expression as source, to be evaluated later.
func (n node) formula() string {
	if is[int64](n) || is[float64](n) {
		return n.macro()
	}
	as[string](n, "a number or an expression")
	return n.text()
}

// evaluate returns a plain value, or that of an expression over the constants.
func (n node) evaluate() expr.Value {
	source, ok := n.value.(string)
	if !ok {
		return n.plain()
	}
	parsed, err := expr.Parse(source)
	if err == nil {
		err = parsed.CheckNames(n.constants.names())
	}
	var value expr.Value
	if err == nil {
		value, err = parsed.Eval(n.constants.lookup)
	}
	if err != nil {
		n.fail("%v", err)
	}
	return value
}

// number returns a finite number that is not negative.
func (n node) number() float64 {
	number, ok := n.evaluate().Float()
	if !ok || is[bool](n) || !(number >= 0) || math.IsInf(number, 0) {
		n.fail("expected a number that is 0 or more, found %s", n.describe())
	}
	return number
}

// whole returns a whole number of at least least, or fallback.
func (n node) whole(least, fallback int) int {
	if !n.present() {
		return fallback
	}
	number, ok := n.evaluate().Int()
	if !ok || is[bool](n) || number < int64(least) {
		n.fail("expected a whole number that is %d or more, found %s", least, n.describe())
	}
	return int(number)
}

func (n node) duration(fallback time.Duration) time.Duration {
	const wanted = `a time with its unit, such as "500ms", "10s" or "1h30m"`
	if !n.present() {
		return fallback
	}
	duration, err := time.ParseDuration(as[string](n, wanted))
	if err != nil {
		n.fail("expected %s, found %s", wanted, n.describe())
	} else if duration <= 0 {
		n.fail("the time must be over zero, found %s", n.describe())
	}
	return duration
}

// options returns a free-form table as a JSON object, or nil if it is absent or empty.
func (n node) options() json.RawMessage {
	table := as[map[string]any](n, "a table")
	if len(table) == 0 {
		return nil
	}
	encoded, err := json.Marshal(table)
	if err != nil {
		n.fail("options cannot hold inf or nan")
	}
	return encoded
}
