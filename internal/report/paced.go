package report

import (
	"slices"

	"github.com/tunerd/tunerd/core"
)

// levelledTrials returns the trials with their values as the search ranked them. They differ
// from the stored ones only where a cluster's workers differ in speed.
func (d *Document) levelledTrials() []core.Trial {
	paced := func(t core.Trial) bool { return t.Value != nil && t.Pace != nil && t.Pace.Objective == d.Objective }
	if !slices.ContainsFunc(d.Trials, paced) {
		return d.Trials
	}
	trials := slices.Clone(d.Trials)
	for i, trial := range trials {
		if paced(trial) {
			trials[i].Value = new(loss(trial.Pace.Level(loss(*trial.Value, d.Maximize)), d.Maximize))
		}
	}
	d.Notes = append(slices.Clip(d.Notes), "the search's figures for the objective are scaled by each worker's pace, so that they compare")
	return trials
}
