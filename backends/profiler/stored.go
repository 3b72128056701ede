package profiler

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/store"
)

// PeaksVariable names the folder in which the profiler keeps devices' peaks. Without
// one it keeps none.
const PeaksVariable = "TUNERD_PEAKS"

// peaksFile is the path of one device's peaks, or "".
type peaksFile string

func peaksFileOf(device core.Device) peaksFile {
	folder := os.Getenv(PeaksVariable)
	if folder == "" {
		return ""
	}
	var threads string
	if device.Host {
		threads = os.Getenv("OMP_NUM_THREADS")
	}
	key := store.Sum(fmt.Appendln(nil, device.Label, device.Driver, device.Limits, threads, peaksSource))
	return peaksFile(filepath.Join(folder, string(key[:16])+".json"))
}

// read takes a damaged file for none.
func (f peaksFile) read() (peaks core.Profile, found bool) {
	text, err := os.ReadFile(string(f))
	return peaks, err == nil && json.Unmarshal(text, &peaks) == nil && peaks.Metrics[core.MetricPeakBandwidth] > 0
}

// age is how long ago the peaks were last measured.
func (f peaksFile) age() time.Duration {
	info, err := os.Stat(string(f))
	if err != nil {
		return 0
	}
	return time.Since(info.ModTime()).Abs()
}

// write needs no lock of its own: the device's is held, and a torn file reads as none.
func (f peaksFile) write(device core.Device, peaks core.Profile) error {
	peaks.Facts = map[string]string{"device": device.Label}
	text, err := json.Marshal(peaks)
	return errors.Join(err, os.MkdirAll(filepath.Dir(string(f)), 0o700), os.WriteFile(string(f), text, 0o600))
}
