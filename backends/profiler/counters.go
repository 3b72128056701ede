package profiler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tunerd/tunerd/backends/cuda"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/lazy"
	"github.com/tunerd/tunerd/internal/nsight"
)

const (
	// launchFlag has the profiler's binary launch a kernel once, for Nsight Compute to watch.
	launchFlag = "--launch"

	launchesItself = "a host function launches its own kernels; profile it with ncu, and give the CSV to `tunerd analyze`"
	notPermitted   = "the driver keeps its counters to administrators (ERR_NVGPUCTRPERM); " +
		"see https://developer.nvidia.com/ERR_NVGPUCTRPERM"
)

// launchOrder is what the launching process is told.
type launchOrder struct {
	Target    core.Target
	Dir       string
	Device    core.Device
	Candidate core.Candidate
	Timeout   time.Duration
}

// launch returns the process's exit status.
func launch(backends Backends, path string) int {
	var order launchOrder
	var s *session
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &order)
	}
	if order.Target.Dir = order.Dir; err == nil {
		s, err = backends.open(core.ProfileRequest{Target: order.Target, Device: order.Device, Candidate: order.Candidate, Timeout: order.Timeout})
	}
	if err == nil {
		err = s.probe.RunOnce(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "==ERROR== launching the kernel:", err)
		return 1
	}
	return 0
}

func (s *session) whyNoCounters() string {
	switch {
	case s.language != kernel.CUDA:
		return cudaOnly + "Nsight Compute's counters"
	case s.probe.Spec.Entry == kernel.EntryHost:
		return launchesItself
	case s.whyNoDevice() != "":
		return s.whyNoDevice()
	case cuda.NsightCompute() == "":
		return "Nsight Compute is not installed: there is no ncu on PATH or in the CUDA toolkit"
	}
	return ""
}

func (s *session) addCounters(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "ncu-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "launch.json")
	order, err := json.Marshal(launchOrder{s.Target, s.Target.Dir, s.Device, s.Candidate, s.Timeout})
	self, selfErr := os.Executable()
	if err := cmp.Or(err, selfErr, os.WriteFile(path, order, 0o600)); err != nil {
		return err
	}
	// The other figures need time too.
	limit := s.Timeout * 3 / 4
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// Clocks are left alone: they are the whole machine's.
	command := exec.CommandContext(ctx, cuda.NsightCompute(), "--csv", "--page", "raw", "--print-units", "base", "--config-file", "off",
		"--launch-count", "1", "--clock-control", "none", "--metrics", strings.Join(nsight.Counters(), ","), self, launchFlag, path)
	// A pipe would be held open by a kernel that outlives ncu.
	output, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return err
	}
	defer output.Close()
	command.Stdout, command.Stderr = output, output
	command.Env = append(os.Environ(), "LC_ALL=C")
	err = command.Run()
	printed, readErr := os.ReadFile(output.Name())
	text, err := string(printed), cmp.Or(err, readErr)
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("ncu took longer than %s; raise timeout in [profiler]", limit)
	case strings.Contains(text, "ERR_NVGPUCTRPERM"):
		return errors.New(notPermitted)
	}
	launches, readErr := nsight.Read(strings.NewReader(text))
	if err = cmp.Or(err, readErr); err != nil {
		return fmt.Errorf("ncu failed: %s", cmp.Or(strings.TrimSpace(strings.TrimPrefix(firstError().FindString(text), "==ERROR==")), err.Error()))
	}
	// Its time, and what follows from that, is not the kernel's usual one.
	found := launches[0].Profile
	for _, name := range nsight.Figures {
		if value, ok := found.Metrics[name]; ok {
			s.Metrics[name] = value
		} else if reason, ok := found.Missing[name]; ok {
			s.Lacks(reason, name)
		}
	}
	if found.Metrics[core.MetricCountedGflops] > 0 {
		s.Facts[core.FactPrecision] = found.Facts[core.FactPrecision]
	}
	return nil
}

var firstError = lazy.Regexp(`==ERROR==.*`)
