package core

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
)

// runInfo derives a job's cache keys, for a device that stands for all of its own.
func (j *Job) runInfo(device Device) (RunInfo, error) {
	info := RunInfo{Family: j.family(), Name: j.Name, Executor: j.Description.Name, Device: device.Label}
	// Identical devices share results.
	device.ID, device.Worker, device.Busy = "", "", false
	setup, setupErr := json.Marshal(map[string]any{
		"executor": j.Description.Name, "identity": j.Description.Identity, "device": device,
		"workloads": j.Workloads, "measure": j.Measure,
	})
	info.Setup, info.Scope = setup, digest(setup)

	var weights, stages []any
	for _, w := range j.Workloads {
		weights = append(weights, w.Weight)
	}
	for _, s := range j.Stages {
		stages = append(stages, []any{s.Strategy.Identity(), string(s.Options), s.Seed, s.MaxTrials, s.TimeLimit})
	}
	// The modelled time of a repeatable job follows the number of builds.
	var builds int
	if j.Repeatable {
		builds = j.Builds
	}
	search, searchErr := json.Marshal([]any{info.Scope, j.Space.Definition(), j.Objective, weights, stages, j.NoDefault, j.ChargeCached, j.NoHints, builds})
	info.Key = digest(search)
	return info, errors.Join(setupErr, searchErr)
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
