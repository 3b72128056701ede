package lookup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// Config is a value for each parameter. Each method reports whether the parameter is
// there and has that type. Its JSON is one object, in the pipeline's order.
type Config struct {
	text   json.RawMessage
	values map[string]any
}

// number is parsed once, so that reading it allocates nothing.
type number struct {
	float     float64
	integer   int64
	isInteger bool
}

// Int returns an integer.
func (c Config) Int(name string) (int64, bool) {
	n, _ := c.values[name].(number)
	return n.integer, n.isInteger
}

// Float returns any number.
func (c Config) Float(name string) (float64, bool) {
	n, ok := c.values[name].(number)
	return n.float, ok
}

// Bool returns a boolean.
func (c Config) Bool(name string) (value, ok bool) {
	value, ok = c.values[name].(bool)
	return value, ok
}

// Text returns a string.
func (c Config) Text(name string) (string, bool) {
	value, ok := c.values[name].(string)
	return value, ok
}

// Ints returns a copy of a list of integers, such as a permutation.
func (c Config) Ints(name string) ([]int64, bool) {
	value, ok := c.values[name].([]int64)
	return slices.Clone(value), ok
}

// MarshalJSON implements [json.Marshaler].
func (c Config) MarshalJSON() ([]byte, error) { return c.text.MarshalJSON() }

// UnmarshalJSON implements [json.Unmarshaler]. [Parse] then reads the values, since it
// can say which entry is at fault.
func (c *Config) UnmarshalJSON(text []byte) error { return c.text.UnmarshalJSON(text) }

func (c *Config) read() error {
	decoder := json.NewDecoder(bytes.NewReader(c.text))
	decoder.UseNumber()
	if decoder.Decode(&c.values) != nil || len(c.values) == 0 {
		return errors.New("expected an object with at least one parameter")
	}
	for name, value := range c.values {
		var ok bool
		if c.values[name], ok = readValue(value); !ok {
			return fmt.Errorf("%q is not a finite number, a boolean, a string or a list of integers", name)
		}
	}
	return nil
}

func readValue(value any) (any, bool) {
	switch value := value.(type) {
	case bool, string:
		return value, true
	case json.Number:
		float, err := value.Float64()
		if integer, notInteger := value.Int64(); notInteger == nil {
			return number{float, integer, true}, true
		}
		return number{float: float}, err == nil
	case []any:
		integers := make([]int64, len(value))
		for i, item := range value {
			text, _ := item.(json.Number)
			var err error
			if integers[i], err = text.Int64(); err != nil {
				return nil, false
			}
		}
		return integers, true
	}
	return nil, false
}
