package formats

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tunerd/tunerd/core"
)

var invalidities = map[string]core.Status{
	"constraints": core.StatusOverLimit, "compile": core.StatusBuildFailed, "runtime": core.StatusRunFailed,
	"timeout": core.StatusTimeout, "correctness": core.StatusWrongResult,
}

// timeUnits are in milliseconds. Real files have the spelling with one l.
var timeUnits = map[string]float64{
	"": 1, "milliseconds": 1, "miliseconds": 1, "seconds": 1e3, "microseconds": 1e-3, "nanoseconds": 1e-6,
}

// readMetadata returns a T4 file's unit of time.
func (c *collector) readMetadata(text jsontext.Value) (float64, error) {
	var metadata struct {
		Unit   string `json:"timeunit"`
		Kernel string `json:"kernel_name"`
		Device string `json:"device_name"`
	}
	if text != nil && json.Unmarshal(text, &metadata) != nil {
		return 0, errors.New("in /metadata: expected an object whose unit and names are strings")
	}
	unit, known := timeUnits[metadata.Unit]
	if !known {
		return 0, fmt.Errorf("in /metadata/timeunit: unknown unit %.60q", metadata.Unit)
	}
	c.Kernel, c.Device = metadata.Kernel, metadata.Device
	return unit, nil
}

func (c *collector) readResults(s scanner) error {
	return s.items(func() error {
		d := c.newDraft()
		var invalidity string
		var incorrect bool
		err := s.members(func(name []byte) error {
			switch string(name) {
			case "configuration":
				return c.readConfiguration(s, &d)
			case "times":
				return s.fields(d.readTime)
			case "measurements":
				return s.items(func() error { return c.readMeasurement(s, &d) })
			}
			value, err := s.value()
			switch string(name) {
			case "invalidity":
				invalidity = string(unquote(value))
			case "correctness":
				incorrect = number(value) == 0 || value.Kind() == 'f'
			}
			return err
		})
		if err != nil {
			return err
		}
		if invalidity != "" && invalidity != "correct" {
			d.Failure = nil
			d.fail(cmp.Or(invalidities[invalidity], failureWords[invalidity], core.StatusRunFailed), "invalid: "+invalidity)
		} else if incorrect {
			d.fail(core.StatusWrongResult, "incorrect")
		}
		return c.add(d)
	})
}

// readConfiguration takes the parameters from the first result.
func (c *collector) readConfiguration(s scanner, d *draft) error {
	return s.fields(func(name []byte, value jsontext.Value) (err error) {
		if c.byName[string(name)] == nil {
			if len(c.Entries) > 0 {
				return errors.New("the first result has no such parameter")
			}
			if err := c.addColumn(string(name)); err != nil {
				return err
			}
			d.Point = append(d.Point, missing)
		}
		column := c.byName[string(name)]
		d.Point[column.slot], err = column.index(value)
		return err
	})
}

func (d *draft) readTime(name []byte, value jsontext.Value) (err error) {
	switch string(name) {
	case "compilation", "compilation_time":
		d.CompileMS, err = cost(value)
	case "validation":
		d.RunMS, err = cost(value)
	case "runtimes":
		d.samples = value
	}
	return err
}

func (c *collector) readMeasurement(s scanner, d *draft) error {
	var name []byte
	var value jsontext.Value
	if err := s.fields(func(key []byte, field jsontext.Value) error {
		switch string(key) {
		case "name":
			name = unquote(field)
		case "value":
			value = field
		}
		return nil
	}); err != nil {
		return err
	}
	if name == nil {
		return errors.New("the measurement has no name")
	}
	return c.measure(d, name, value)
}
