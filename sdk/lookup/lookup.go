// Package lookup picks a tuned configuration at run time, from a table that
// `tunerd export` wrote. It imports only the standard library.
//
// The first device pattern that matches wins. Among its entries, the one of the
// nearest size is the answer. An exported C header gives the same answers.
package lookup

import (
	"errors"
	"fmt"
)

// ErrNoDevice is returned when no pattern matches a device. An exported table ends
// with the empty pattern, which matches all.
var ErrNoDevice = errors.New("no entry matches the device")

// Table holds tuned configurations. It is made by [Parse], must not be changed, and is
// safe for concurrent use.
type Table struct {
	// Version is that of the file's format.
	Version int       `json:"tunerd_table"`
	Kernels []*Kernel `json:"kernels"`

	byName map[string]*Kernel
}

// Kernel holds the entries of one kernel or program.
type Kernel struct {
	Name string `json:"name"`
	// Dimensions names the numbers of a size, in order.
	Dimensions []string `json:"dimensions"`
	// Objective is the expression that values are of.
	Objective string `json:"objective,omitempty"`
	Maximize  bool   `json:"maximize,omitempty"`
	// Entries go from the most specific device pattern to the least.
	Entries []Entry `json:"entries"`

	groups []group
}

// Entry is the configuration for some devices at one size.
type Entry struct {
	Device Pattern `json:"device"`
	Size   []int64 `json:"size"`
	Config Config  `json:"config"`
	// Value is the objective in the finals. A fallback has none.
	Value *float64 `json:"value,omitempty"`
	// Verified is set if the configuration's output was checked.
	Verified bool `json:"verified"`
	// Stale is set if the source had changed between tuning and export.
	Stale bool `json:"stale,omitempty"`
	// MeasuredOn lists the devices that the configuration ran on.
	MeasuredOn []string `json:"measured_on,omitempty"`
}

// group is the entries that share a pattern.
type group struct {
	matcher
	entries []Entry
	// positions holds the [Position] of each entry's dimensions, one entry after another.
	positions []int64
}

// Find returns a kernel's entry for a device, such as "cuda/sm_75/Tesla T4", and a size
// with one number for each of the kernel's dimensions. A kernel without dimensions
// takes any size. Find allocates nothing unless it fails.
func (t *Table) Find(kernel, device string, size ...int64) (*Entry, error) {
	k := t.byName[kernel]
	if k == nil {
		return nil, fmt.Errorf("the table has no kernel %q", kernel)
	}
	if len(k.Dimensions) == 0 {
		size = nil
	} else if len(size) != len(k.Dimensions) {
		return nil, fmt.Errorf("a size of %s gives %q, but this one has a length of %d", kernel, k.Dimensions, len(size))
	}
	for i := range k.groups {
		if g := &k.groups[i]; g.matches(device) {
			return g.nearest(size), nil
		}
	}
	return nil, fmt.Errorf("%s: %w %q", kernel, ErrNoDevice, device)
}

// Groups returns the entries, split wherever the pattern changes.
func (k *Kernel) Groups() (groups [][]Entry) {
	start := 0
	for i, entry := range k.Entries {
		if i+1 == len(k.Entries) || k.Entries[i+1].Device != entry.Device {
			groups, start = append(groups, k.Entries[start:i+1]), i+1
		}
	}
	return groups
}
