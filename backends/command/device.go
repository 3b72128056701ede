package command

import (
	"fmt"

	"github.com/tunerd/tunerd/backends/cpu"
	"github.com/tunerd/tunerd/backends/cuda"
	"github.com/tunerd/tunerd/core"
)

// machine is a program's device. Nothing says which parts it uses, so it is the processor
// and every GPU in sight, as in "cpu/amd64/AMD EPYC + 2 x Tesla T4".
func machine() (core.Device, error) {
	device := cpu.Host()
	models, driver, err := cuda.Visible()
	counts := map[string]int{}
	for _, model := range models {
		counts[model]++
	}
	for _, model := range sortedKeys(counts) {
		if counts[model] > 1 {
			model = fmt.Sprint(counts[model], " x ", model)
		}
		device.Label += " + " + model
	}
	device.Driver = driver
	return device, err
}
