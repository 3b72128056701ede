package replay

import (
	"strconv"

	"github.com/tunerd/tunerd/core"
)

// Spread has a replayed job run on a cluster of like workers, each with one device and the
// job's number of builds. Its messages take no time.
func Spread(job core.Job, workers int) core.Job {
	f := fleet{Executor: job.Executor}
	for i := range workers {
		device := job.Description.Devices[0]
		device.Worker = strconv.Itoa(i + 1)
		f.workers = append(f.workers, core.Worker{ID: device.Worker, Name: device.Worker, Builds: job.Builds, Devices: []core.Device{device}})
	}
	job.Executor = f
	return job
}

type fleet struct {
	core.Executor
	workers []core.Worker
}

func (f fleet) Workers() []core.Worker { return f.workers }
func (fleet) Wanted() string           { return "a worker" }
