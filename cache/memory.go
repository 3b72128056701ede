package cache

import (
	"context"
	"slices"
	"sync"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// Memory is a [core.Cache] that lasts as long as the process.
type Memory struct {
	mu sync.Mutex
	// runs are in order of their IDs, which start at 1.
	runs   []*memoryRun
	byKey  map[string]*memoryRun
	latest map[fingerprint]record
}

type memoryRun struct {
	core.Run
	result  string
	records []record
	places  map[fingerprint]int
}

// NewMemory returns an empty cache.
func NewMemory() *Memory {
	return &Memory{byKey: map[string]*memoryRun{}, latest: map[fingerprint]record{}}
}

// Open implements [core.Cache].
func (m *Memory) Open(_ context.Context, info core.RunInfo) (run core.Run, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	stored := m.byKey[info.Key]
	if stored == nil {
		info.Setup = slices.Clone(info.Setup)
		stored = &memoryRun{Run: core.Run{ID: int64(len(m.runs) + 1), RunInfo: info, Started: now()}, places: map[fingerprint]int{}}
		m.runs, m.byKey[info.Key] = append(m.runs, stored), stored
	}
	run = stored.Run
	run.Setup = slices.Clone(run.Setup)
	for _, r := range stored.records {
		trial, err := r.trial()
		if err != nil {
			return core.Run{}, err
		}
		run.Trials = append(run.Trials, trial)
	}
	run.Result, err = decodeResult(stored.result)
	return run, err
}

func (m *Memory) update(id int64, change func(*memoryRun)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if id < 1 || id > int64(len(m.runs)) {
		return noRun(id)
	}
	change(m.runs[id-1])
	return nil
}

// Hit implements [core.Cache].
func (m *Memory) Hit(_ context.Context, run int64) error {
	return m.update(run, func(stored *memoryRun) { stored.Hits++ })
}

// Save implements [core.Cache].
func (m *Memory) Save(_ context.Context, run int64, trial core.Trial) error {
	r, err := newRecord(trial)
	if err != nil {
		return err
	}
	return m.update(run, func(stored *memoryRun) {
		key := fingerprintOf(stored.Scope, trial.Config)
		if place, known := stored.places[key]; known {
			stored.records[place] = r
		} else {
			stored.places[key], stored.records = len(stored.records), append(stored.records, r)
		}
		m.latest[key] = r
	})
}

// Find implements [core.Cache].
func (m *Memory) Find(_ context.Context, scope string, config space.Config) (*core.Trial, error) {
	m.mu.Lock()
	r, known := m.latest[fingerprintOf(scope, config)]
	m.mu.Unlock()
	if !known {
		return nil, nil
	}
	trial, err := r.trial()
	return &trial, err
}

// Finish implements [core.Cache].
func (m *Memory) Finish(_ context.Context, run int64, result core.Result) error {
	text, err := encodeResult(result)
	if err != nil {
		return err
	}
	return m.update(run, func(stored *memoryRun) { stored.result, stored.Finished = text, now() })
}
