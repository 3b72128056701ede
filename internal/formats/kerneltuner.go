package formats

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The members of a Kernel Tuner cache that declare its parameters.
const (
	keysMember   = "tune_params_keys"
	valuesMember = "tune_params"
)

func (c *collector) readCache(s scanner, known header) error {
	if err := c.declare(known); err != nil {
		return err
	}
	return s.members(func([]byte) error {
		d := c.newDraft()
		if err := s.fields(func(name []byte, value jsontext.Value) error { return c.readCacheField(&d, name, value) }); err != nil {
			return err
		}
		return c.add(d)
	})
}

func (c *collector) declare(known header) error {
	var names []string
	if json.Unmarshal(known[keysMember], &names) != nil {
		return fmt.Errorf("the cache needs %q, a list of names", keysMember)
	}
	var values map[string][]jsontext.Value
	if known[valuesMember] != nil && json.Unmarshal(known[valuesMember], &values) != nil {
		return fmt.Errorf("the cache's %q must give a list for each parameter", valuesMember)
	}
	for _, name := range names {
		if err := c.addColumn(name); err != nil {
			return err
		}
		column := c.byName[name]
		for _, value := range values[name] {
			if _, err := column.index(value); err != nil {
				return err
			}
		}
		column.declared = len(column.Values)
	}
	return nil
}

func (c *collector) readCacheField(d *draft, name []byte, value jsontext.Value) (err error) {
	if column := c.byName[string(name)]; column != nil {
		d.Point[column.slot], err = column.index(value)
		return err
	}
	switch string(name) {
	case "times":
		d.samples = value
	case "compile_time":
		d.CompileMS, err = cost(value)
	case "benchmark_time", "verification_time":
		var part float64
		part, err = cost(value)
		d.RunMS += part
	case "strategy_time", "framework_time", "timestamp":
	default:
		// Otherwise a lost brace would swallow the later entries, and pass for an interruption.
		if value.Kind() == '{' && len(c.columns) > 0 && bytes.Contains(value, []byte(`"`+c.columns[0].Name+`"`)) {
			return errors.New("one entry is inside another, so a closing brace is missing")
		}
		err = c.measure(d, name, value)
	}
	return err
}
