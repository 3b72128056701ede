package core

import "encoding/json"

// Workloads returns the targets that a stored run tuned, without their folder and
// weights. It is empty if the run was not made by [Tune].
func (r RunInfo) Workloads() []Workload {
	var setup struct{ Workloads []Workload }
	if json.Unmarshal(r.Setup, &setup) != nil {
		return nil
	}
	return setup.Workloads
}

// InFamily reports whether a stored run has the job's family and objective.
func (j *Job) InFamily(run RunInfo) bool { return j.family() == run.Family }
