package regress

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/tunerd/tunerd/core"
)

// Record is one line of a history.
type Record struct {
	Format    int       `json:"format"`
	Time      time.Time `json:"time"`
	Label     string    `json:"label,omitempty"`
	Name      string    `json:"name"`
	Device    string    `json:"device"`
	Objective string    `json:"objective"`
	Maximize  bool      `json:"maximize"`
	// Value is the median as measured. Level is the baseline's saved median moved by the
	// change, so that the day's machine is left out.
	Value float64 `json:"value"`
	Level float64 `json:"level"`
	// Change is nil where a baseline was saved.
	Change *Change `json:"change,omitempty"`
}

// Record returns the history's line for a new baseline.
func (b *Baseline) Record() Record {
	value := b.saved().Value
	return Record{Format, b.Saved, b.Label, b.Name, b.Device, b.Objective, b.Maximize, value, value, nil}
}

// Record returns the history's line for a comparison.
func (c *Comparison) Record(label string) Record {
	level := c.Saved.Value * (1 + c.Change.Estimate)
	if c.Maximize {
		level = c.Saved.Value / (1 + c.Change.Estimate)
	}
	return Record{Format, time.Now().UTC(), label, c.Name, c.Device, c.Objective, c.Maximize, c.Value, level, &c.Change}
}

// ReadHistory reads a file with a record on each line. One that does not exist is empty.
func ReadHistory(path string) ([]Record, error) {
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var records []Record
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		var r Record
		switch err := json.Unmarshal(line, &r); {
		case r.Format > Format:
			return nil, core.BadInput(path, "line %d: a newer tunerd wrote it, in format %d", number, r.Format)
		case bytes.HasPrefix(line, []byte(`{"format":`)) && !json.Valid(line):
			// A full disk cut it short.
		case err != nil:
			return nil, core.BadInput(path, "line %d: %v", number, err)
		case r.Format < 1 || r.Level <= 0:
			return nil, core.BadInput(path, `line %d: a record needs a "format" and a positive "level"`, number)
		default:
			records = append(records, r)
		}
	}
	return records, err
}

// Append adds a record to a history, in one write, so that runs at once do not mix theirs.
func Append(path string, record Record) error {
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	last := []byte{'\n'}
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		_, _ = file.ReadAt(last, info.Size()-1) // At worst the line is not set apart.
	}
	if last[0] != '\n' {
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}
