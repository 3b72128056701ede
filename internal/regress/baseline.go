// Package regress compares a job with a stored baseline, as a gate for CI.
package regress

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// Format is the version of baseline files and of history lines.
const Format = 1

// maxFileSize bounds a baseline file and a history.
const maxFileSize = 1 << 30

var byteOrderMark = []byte("\uFEFF")

// Baselines is the content of a baseline file.
type Baselines struct {
	Format int        `json:"format"`
	Jobs   []Baseline `json:"jobs"`
	// Files holds the content of the jobs' files, so that they can be built again.
	Files map[core.Digest][]byte `json:"files"`
}

// Baseline is one job's winner on one kind of device, as it was when saved.
type Baseline struct {
	Name   string    `json:"name"`
	Device string    `json:"device"`
	Saved  time.Time `json:"saved"`
	Label  string    `json:"label,omitempty"`

	Config space.Config `json:"config"`
	// Anchor is the configuration whose reference judged the winner.
	Anchor    space.Config `json:"anchor"`
	Objective string       `json:"objective"`
	Maximize  bool         `json:"maximize"`
	// Values holds the objective of each sample.
	Values  []float64          `json:"values"`
	Metrics map[string]float64 `json:"metrics"`
	// Environment names the driver, the compiler and the like.
	Environment map[string]string `json:"environment"`
	Workloads   []workload        `json:"workloads"`
}

type workload struct {
	Name   string      `json:"name,omitempty"`
	Weight float64     `json:"weight,omitempty"`
	Target core.Target `json:"target"`
}

// readText reads a file of ours that an editor or git may have saved again.
func readText(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileSize {
		return nil, core.BadInput(path, "it is over the limit of 1 GB")
	}
	text, err := os.ReadFile(path)
	return bytes.TrimPrefix(text, byteOrderMark), err
}

// Load reads a baseline file. One that does not exist holds no jobs.
func Load(path string) (*Baselines, error) {
	all := &Baselines{Format: Format, Files: map[core.Digest][]byte{}}
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil
	} else if err != nil {
		return nil, err
	}
	all.Format = 0
	err = json.Unmarshal(text, all)
	switch {
	case all.Format > Format:
		return nil, core.BadInput(path, "a newer tunerd wrote it, in format %d; this one reads format %d", all.Format, Format)
	case err != nil:
		return nil, core.BadInput(path, "not a baseline file: %v", err)
	case all.Format < 1 || all.Files == nil:
		return nil, core.BadInput(path, `not a baseline file: it lacks "format" or "files"`)
	}
	for _, b := range all.Jobs {
		if len(b.Values) < leastSamples || len(b.Values) > mostSamples || slices.Min(b.Values) <= 0 || len(b.Workloads) == 0 {
			return nil, core.BadInput(path, "the baseline of %s is damaged: it needs a workload and %d to %d positive values", b.Name, leastSamples, mostSamples)
		}
	}
	return all, nil
}

// Find returns a job's baseline on that device, or else its newest on another, or nil.
func (all *Baselines) Find(name, device string) *Baseline {
	var found *Baseline
	for i := range all.Jobs {
		switch b := &all.Jobs[i]; {
		case b.Name != name:
		case b.Device == device:
			return b
		case found == nil || b.Saved.After(found.Saved):
			found = b
		}
	}
	return found
}

func (all *Baselines) put(b Baseline) {
	i := slices.IndexFunc(all.Jobs, func(old Baseline) bool { return old.Name == b.Name && old.Device == b.Device })
	if i < 0 {
		all.Jobs = append(all.Jobs, b)
	} else {
		all.Jobs[i] = b
	}
}

// Write replaces the file whole, or not at all. It drops the files that no job uses.
func (all *Baselines) Write(path string) error {
	used := map[core.Digest][]byte{}
	for _, b := range all.Jobs {
		for _, w := range b.Workloads {
			for _, digest := range w.Target.Files {
				if content, kept := all.Files[digest]; kept {
					used[digest] = content
				}
			}
		}
	}
	all.Files = used
	text, err := json.MarshalIndent(all, "", " ")
	if err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = partial.Write(append(text, '\n'))
	if err := errors.Join(err, partial.Chmod(0o644), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
