package cuda

import (
	"fmt"
	"strings"

	"github.com/tunerd/tunerd/backends/cuda/driver"
	"github.com/tunerd/tunerd/backends/cuda/internal/nvml"
)

// Visible returns the model of each GPU that a program started from here could use, and
// the driver's version. It opens no context. Without a working driver there are none.
func Visible() (models []string, version string, err error) {
	nvml.Preload()
	api, err := startDriver(driver.Load)
	if err != nil {
		return nil, "", nil //nolint:nilerr // the program would find none either
	}
	gpus, err := listGPUs(api)
	if err != nil {
		return nil, "", err
	}
	for _, g := range gpus {
		device, err := g.describe(api)
		if err != nil {
			return nil, "", err
		}
		models = append(models, strings.SplitN(device.Label, "/", 3)[2])
	}
	_, version, err = driverVersion(api)
	return models, version, err
}

// driverVersion returns the newest major version of CUDA that the driver runs, and its own in full.
func driverVersion(api *driver.API) (major int32, full string, err error) {
	var version int32
	err = api.Check("asking for the driver's version", api.Version(&version))
	major = version / 1000
	return major, strings.TrimSpace(fmt.Sprintf("%s CUDA %d.%d", nvml.DriverVersion(), major, version%1000/10)), err
}
