package kernel

import (
	"errors"
	"fmt"
	"time"

	"github.com/tunerd/tunerd/core"
)

// SensorMetrics names the figures that a [Meter] adds to a sample, if [Spec.Sensors] asks.
var SensorMetrics = []string{core.MetricEnergy, core.MetricPower, core.MetricSMClock, core.MetricMemoryClock}

// A Meter is a [Device] with sensors. Its methods may be called from any thread.
type Meter interface {
	// Energy counts millijoules from some time in the past. It rises in steps.
	Energy() (float64, error)
	// Clocks are in MHz.
	Clocks() (sm, memory float64, err error)
}

const (
	// senseWindow holds at least two steps of a counter that moves ten times a second.
	senseWindow   = 200 * time.Millisecond
	sensePoll     = 2 * time.Millisecond
	sensePatience = 3 * time.Second
)

// sense keeps a kernel running while the sensors are read, and adds them to its sample.
func (b *bench) sense(k *loaded, timeout time.Duration, sample core.Sample) error {
	meter, ok := b.device.(Meter)
	if !ok {
		return fmt.Errorf("%s has no sensors", b.info.Label)
	}
	var readings core.Sample
	done := make(chan error, 1)
	// A reading can take milliseconds, for which the device must not stand idle.
	go func() {
		var err error
		readings, err = readMeter(meter)
		done <- err
	}()
	for len(done) == 0 {
		if _, err := b.run(k, RunOptions{}, timeout); err != nil {
			return err
		}
	}
	if err := <-done; err != nil {
		return err
	}
	readings[core.MetricEnergy] = readings[core.MetricPower] * sample[core.MetricTime]
	for _, name := range k.project.spec.Sensors {
		sample[name] = readings[name]
	}
	return nil
}

// readMeter takes the mean power from one step of the energy counter to a later one.
func readMeter(meter Meter) (core.Sample, error) {
	first, err := nextStep(meter)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	time.Sleep(senseWindow)
	last, err := nextStep(meter)
	if err != nil {
		return nil, err
	}
	readings := core.Sample{core.MetricPower: (last - first) / 1e3 / time.Since(start).Seconds()}
	readings[core.MetricSMClock], readings[core.MetricMemoryClock], err = meter.Clocks()
	return readings, err
}

// nextStep waits for the energy counter to move, and returns its new value.
func nextStep(meter Meter) (float64, error) {
	before, err := meter.Energy()
	for start := time.Now(); err == nil && time.Since(start) < sensePatience; {
		time.Sleep(sensePoll)
		var now float64
		if now, err = meter.Energy(); err == nil && now != before {
			return now, nil
		}
	}
	if err == nil {
		err = errors.New("the device's energy counter stands still")
	}
	return 0, err
}
