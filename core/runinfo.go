package core

// RunInfo returns the keys and the description under which a cache holds the job, for
// a layer that stores a result made of several jobs. The job must have a device.
func (j *Job) RunInfo() (RunInfo, error) { return j.runInfo(usable(j.Description.Devices)[0]) }
