package space

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core/expr"
)

// A Point has one slot for each parameter, holding the index of its value, and n
// slots for a permutation of 0 to n-1.
type Point []int64

// Key is equal for equal points. It is binary, for use in maps.
func (p Point) Key() string {
	key := make([]byte, 0, 64)
	for _, index := range p {
		key = binary.AppendUvarint(key, uint64(index))
	}
	return string(key)
}

// Config is a value for each parameter, in declared order.
type Config struct {
	Names  []string
	Values []expr.Value
}

// Get returns a parameter's value.
func (c Config) Get(name string) (expr.Value, bool) {
	if i := slices.Index(c.Names, name); i >= 0 {
		return c.Values[i], true
	}
	return expr.Value{}, false
}

// Key is the configuration as JSON, with its names sorted. Caches store it, so
// its form must never change.
func (c Config) Key() string {
	order := sequence(len(c.Names))
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(c.Names[a], c.Names[b]) })
	return string(c.encode(order))
}

// String reads "a=1 b=2".
func (c Config) String() string {
	pairs := make([]string, len(c.Names))
	for i, name := range c.Names {
		value := c.Values[i].Macro()
		if value == "" || strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' }) {
			value = c.Values[i].Quoted()
		}
		pairs[i] = name + "=" + value
	}
	return strings.Join(pairs, " ")
}

// MarshalJSON writes one plain object, in declared order.
func (c Config) MarshalJSON() ([]byte, error) { return c.encode(sequence(len(c.Names))), nil }

func (c Config) encode(order []int) []byte {
	data := append(make([]byte, 0, 2+24*len(order)), '{')
	for n, i := range order {
		if n > 0 {
			data = append(data, ',')
		}
		name, _ := json.Marshal(c.Names[i])
		value, err := c.Values[i].MarshalJSON()
		if err != nil {
			// No space holds infinity or NaN, and JSON cannot.
			value = []byte("null")
		}
		data = append(append(append(data, name...), ':'), value...)
	}
	return append(data, '}')
}

// UnmarshalJSON reads one plain object, and keeps its order. If c has those names already
// it keeps that slice, so that many configurations can share one.
func (c *Config) UnmarshalJSON(data []byte) error {
	if data = bytes.TrimSpace(data); string(data) == "null" {
		return nil
	}
	if !json.Valid(data) || data[0] != '{' {
		return errors.New("a configuration must be a JSON object")
	}
	members := splitObject(data)
	names, values := c.Names, slices.Grow([]expr.Value(nil), len(members)/2)
	known := areNamed(members, names)
	if !known {
		names = slices.Grow([]string(nil), len(members)/2)
	}
	for ; len(members) > 1; members = members[2:] {
		var name, value expr.Value
		err := value.UnmarshalJSON(members[1])
		if err == nil && !known {
			err = name.UnmarshalJSON(members[0])
			names = append(names, name.String())
		}
		if err != nil {
			return fmt.Errorf("parameter %s: %w", members[0], err)
		}
		values = append(values, value)
	}
	*c = Config{names, values}
	return nil
}

// areNamed reports whether an object's members have just these names, with no escapes.
func areNamed(members [][]byte, names []string) bool {
	if len(members) != 2*len(names) {
		return false
	}
	for i, name := range names {
		if quoted := members[2*i]; string(quoted[1:len(quoted)-1]) != name || strings.Contains(name, `\`) {
			return false
		}
	}
	return true
}

// splitObject returns a valid object's names and values in turn. A json.Decoder's
// tokens would take half the time of reading a cached run.
func splitObject(data []byte) (members [][]byte) {
	members = make([][]byte, 0, 2*bytes.Count(data, []byte(":")))
	start, depth, quoted := 1, 0, false
	for i := start; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case depth == 0 && (c == ':' || c == ',' || c == '}'):
			members, start = append(members, bytes.TrimSpace(data[start:i])), i+1
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return members
}

// sequence returns 0 to n-1.
func sequence(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
