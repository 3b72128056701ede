package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/tunerd/tunerd/backends/command"
	"github.com/tunerd/tunerd/backends/cpu"
	"github.com/tunerd/tunerd/backends/cuda"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/backends/local"
	"github.com/tunerd/tunerd/backends/opencl"
	"github.com/tunerd/tunerd/backends/profiler"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/plugins"
	"github.com/tunerd/tunerd/strategies/wasm"
)

var backends = map[string]func() kernel.Backend{
	"cpu":    func() kernel.Backend { return cpu.Backend{} },
	"cuda":   cuda.New,
	"opencl": opencl.New,
}

// Executors returns the names of the built-in executors.
func Executors() []string { return append(slices.Sorted(maps.Keys(backends)), command.Kind) }

func isBuiltin(executor string) bool { return backends[executor] != nil || executor == command.Kind }

// ServeIfPlugin must be the first call in main or TestMain. Built-in executors and
// strategies run in the same binary, started again. In such a process it serves
// the plugin and exits, and in any other it does nothing.
func ServeIfPlugin() {
	switch name := plugins.Requested(); {
	case name == "":
		return
	case name == wasm.PluginName:
		wasm.Serve()
	case name == command.Kind:
		if err := command.Serve(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	case name == profiler.PluginName:
		profiler.Serve(backends)
	case backends[name] != nil:
		kernel.Serve(backends[name](), cpu.Backend{})
	default:
		fmt.Fprintf(os.Stderr, "tunerd: there is no built-in plugin %q\n", name)
		os.Exit(1)
	}
	os.Exit(0)
}

// Inventory is what one executor finds on this machine.
type Inventory struct {
	Executor string `json:"name"`
	// Devices is never nil.
	Devices []core.Device `json:"devices"`
	// Error says why there are no devices, and Remedy what to install.
	Error  string `json:"error,omitempty"`
	Remedy string `json:"remedy,omitempty"`
}

// Devices asks every executor, built in or on PATH, for its devices.
func Devices(ctx context.Context, log hclog.Logger) ([]Inventory, error) {
	host, err := plugins.NewHost(log)
	if err != nil {
		return nil, err
	}
	defer host.Close()
	names := knownExecutors()
	inventories := make([]Inventory, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		group.Go(func() {
			found, err := findDevices(ctx, host, name)
			inventories[i] = Inventory{Executor: name, Devices: append([]core.Device{}, found...)}
			if missing, ok := errors.AsType[*core.UnavailableError](err); ok {
				inventories[i].Error, inventories[i].Remedy = missing.Cause, missing.Remedy
			} else if err != nil {
				inventories[i].Error = err.Error()
			}
		})
	}
	group.Wait()
	return inventories, ctx.Err()
}

func findDevices(ctx context.Context, host *plugins.Host, name string) ([]core.Device, error) {
	executor, err := local.New(host, executorSpec{choice: choice{word: name}}.command())
	if err != nil {
		return nil, err
	}
	defer executor.Close()
	description, err := executor.Describe(ctx, core.Target{})
	return description.Devices, err
}
