// Package cache remembers runs and their trials, in memory or in an SQLite file.
package cache

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// ErrNoRun is returned for a run that a cache does not hold, or no longer does.
var ErrNoRun = errors.New("no such run")

func noRun(id int64) error { return fmt.Errorf("%w: %d", ErrNoRun, id) }

// A record is a trial as it is stored. Its strings are JSON.
type record struct {
	config  string
	status  string
	value   *float64
	samples string
	details string
}

// details is the rest of a trial. Its own fields hide those that have a column.
type details struct {
	*core.Trial
	Config  struct{} `json:"config,omitzero"`
	Status  struct{} `json:"status,omitzero"`
	Value   struct{} `json:"value,omitzero"`
	Samples struct{} `json:"samples,omitzero"`
}

func newRecord(trial core.Trial) (record, error) {
	config, configErr := trial.Config.MarshalJSON()
	samples, samplesErr := json.Marshal(append([]core.Sample{}, trial.Samples...))
	rest, restErr := json.Marshal(details{Trial: &trial})
	_, valueErr := json.Marshal(trial.Value)
	if err := errors.Join(configErr, samplesErr, restErr, valueErr); err != nil {
		return record{}, fmt.Errorf("the trial of %s cannot be stored: %w", trial.Config, err)
	}
	return record{string(config), string(trial.Status), clone(trial.Value), string(samples), string(rest)}, nil
}

func (r record) trial() (core.Trial, error) {
	var trial [1]core.Trial
	r.value = clone(r.value)
	err := decodeAll([]record{r}, trial[:])
	return trial[0], err
}

func clone(value *float64) *float64 {
	if value == nil {
		return nil
	}
	return new(*value)
}

func encodeResult(result core.Result) (string, error) {
	data, err := json.Marshal(struct {
		core.Result
		Trials struct{} `json:"trials,omitzero"`
	}{Result: result})
	return string(data), err
}

// A fingerprint stands for one configuration in one scope.
type fingerprint [16]byte

// scopeBytes is how much of a fingerprint stands for the scope alone.
const scopeBytes = 4

// fingerprintOf is part of the file format. It starts with the scope, so that
// a job's entries lie together in the index however large the cache is.
func fingerprintOf(scope string, config space.Config) fingerprint {
	ofScope, ofBoth := sha256.Sum256([]byte(scope)), sha256.Sum256([]byte(scope+"\n"+config.Key()))
	return fingerprint(append(ofScope[:scopeBytes], ofBoth[:12]...))
}

// fingerprintsOf returns the bounds of a scope's. Another scope may share them.
func fingerprintsOf(scope string) (first, last fingerprint) {
	first = fingerprintOf(scope, space.Config{})
	last = first
	for i := scopeBytes; i < len(first); i++ {
		first[i], last[i] = 0, 0xff
	}
	return first, last
}

// now is as precise as the stored dates.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
