package lookup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Version is the newest format of table that this package reads. It reads all older ones.
const Version = 1

// ErrNotTable is returned for JSON that has no "tunerd_table" key.
var ErrNotTable = errors.New(`not a table from "tunerd export": it has no "tunerd_table" key`)

// Parse reads a table. It ignores keys that it does not know, which later releases may add.
func Parse(text []byte) (*Table, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	// This much is read first, since a later format may have other types.
	var outline struct {
		Version *int `json:"tunerd_table"`
	}
	switch err := decode(text, &outline); {
	case err != nil:
		return nil, err
	case outline.Version == nil:
		return nil, ErrNotTable
	case *outline.Version < 1 || *outline.Version > Version:
		return nil, fmt.Errorf("the table has format %d, and this release reads 1 to %d", *outline.Version, Version)
	}
	// A misspelt "device" must not be taken for the empty pattern.
	var given struct {
		Kernels []struct{ Entries []struct{ Device *string } }
	}
	t := &Table{byName: map[string]*Kernel{}}
	if err := decode(text, t); err != nil {
		return nil, err
	} else if err := decode(text, &given); err != nil {
		return nil, err
	} else if len(t.Kernels) == 0 {
		return nil, errors.New("kernels: expected at least one")
	}
	for i, k := range t.Kernels {
		if k == nil || k.Name == "" || t.byName[k.Name] != nil {
			return nil, fmt.Errorf("kernels[%d].name: each kernel needs a name of its own", i)
		}
		t.byName[k.Name] = k
		for j, entry := range given.Kernels[i].Entries {
			if entry.Device == nil {
				return nil, fmt.Errorf(`kernels[%d].entries[%d].device: missing; "" matches every device`, i, j)
			}
		}
		if err := k.index(); err != nil {
			return nil, fmt.Errorf("kernels[%d].%w", i, err)
		}
	}
	return t, nil
}

// decode gives an error its line.
func decode(text []byte, into any) error {
	err := json.Unmarshal(text, into)
	line := func(offset int64) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field == "" {
		return ErrNotTable
	} else if ok {
		return fmt.Errorf("line %d: %s cannot be this %s", line(mismatch.Offset), mismatch.Field, mismatch.Value)
	}
	return err
}

// index checks the kernel and readies it for lookups.
func (k *Kernel) index() error {
	switch {
	case len(k.Dimensions) > MaxDimensions:
		return fmt.Errorf("dimensions: there may be at most %d", MaxDimensions)
	case len(slices.Compact(slices.Sorted(slices.Values(k.Dimensions)))) < len(k.Dimensions):
		return errors.New("dimensions: one is given twice")
	case len(k.Entries) == 0:
		return errors.New("entries: expected at least one")
	}
	patterns, first := map[Pattern]bool{}, 0
	for _, entries := range k.Groups() {
		pattern := entries[0].Device
		m, err := pattern.compile()
		if patterns[pattern] {
			err = fmt.Errorf("the entries of %q must follow each other", pattern)
		} else if patterns[""] {
			err = errors.New("it can never match, since the empty pattern comes before it")
		}
		if err != nil {
			return fmt.Errorf("entries[%d].device: %w", first, err)
		}
		g, sizes := group{matcher: m, entries: entries}, map[[MaxDimensions]int64]bool{}
		for i := range entries {
			if err := k.check(&entries[i], sizes); err != nil {
				return fmt.Errorf("entries[%d].%w", first+i, err)
			}
			for _, n := range entries[i].Size {
				g.positions = append(g.positions, Position(n))
			}
		}
		k.groups, patterns[pattern], first = append(k.groups, g), true, first+len(entries)
	}
	return nil
}

// check adds an entry's size to those of its pattern.
func (k *Kernel) check(entry *Entry, sizes map[[MaxDimensions]int64]bool) error {
	var size [MaxDimensions]int64
	copy(size[:], entry.Size)
	if len(entry.Size) != len(k.Dimensions) || slices.ContainsFunc(entry.Size, func(n int64) bool { return n < 1 }) {
		return fmt.Errorf("size: expected a positive integer for each of %q", k.Dimensions)
	} else if sizes[size] {
		return fmt.Errorf("size: %q already has an entry for %v", entry.Device, entry.Size)
	}
	sizes[size] = true
	if err := entry.Config.read(); err != nil {
		return fmt.Errorf("config: %w", err)
	}
	if first := k.Entries[0].Config.values; !maps.EqualFunc(entry.Config.values, first, func(_, _ any) bool { return true }) {
		return fmt.Errorf("config: expected the parameters of the first entry, %q", slices.Sorted(maps.Keys(first)))
	}
	return nil
}
