package core

import (
	"fmt"

	"github.com/tunerd/tunerd/core/space"
)

// Status says how a trial ended.
type Status string

// The statuses of a trial.
const (
	StatusOK          Status = "ok"
	StatusOverLimit   Status = "over_limit"
	StatusBuildFailed Status = "build_failed"
	StatusRunFailed   Status = "run_failed"
	StatusTimeout     Status = "timeout"
	StatusWrongResult Status = "wrong_result"
	// StatusPending is only ever told to a strategy.
	StatusPending Status = "pending"
)

// Failure is a fault of one configuration.
type Failure struct {
	Status Status `json:"status"`
	// Message is one line.
	Message string `json:"message"`
	// Log is the compiler's or program's output, capped in size.
	Log string `json:"log,omitempty"`
	// Transient is set for what might not happen again, such as running out of
	// memory. It is not held against the configuration in a later search.
	Transient bool `json:"transient,omitempty"`
	// Outrun is set for a run that was stopped because it could no longer win.
	Outrun bool `json:"outrun,omitempty"`
	// InputKey is set when the job's description is to blame, as in an
	// [InputError]. Such a failure of the default configuration stops the job.
	InputKey string `json:"input_key,omitempty"`
	// Signature sums up outputs that differ from the reference. Outputs that agree
	// with each other have close signatures.
	Signature []float64 `json:"signature,omitempty"`
}

// Fail returns a failure with a formatted message.
func Fail(status Status, format string, args ...any) *Failure {
	return &Failure{Status: status, Message: fmt.Sprintf(format, args...), Transient: status == StatusTimeout}
}

func (f *Failure) Error() string { return f.Message }

// Trial is the record of one configuration.
type Trial struct {
	Config space.Config `json:"config"`
	Status Status       `json:"status"`
	// Value is the median of the objective over the samples, or nil after a failure.
	Value  *float64 `json:"value"`
	Cached bool     `json:"cached"`
	// ElapsedS counts from the job's start to the trial's end.
	ElapsedS float64 `json:"elapsed_s"`
	// Stage is the index of the search stage that tried it.
	Stage int `json:"stage"`

	Failure *Failure `json:"failure,omitempty"`
	// Unmet is the first requirement that the trial misses. It then cannot win.
	Unmet string `json:"unmet,omitempty"`
	// Metrics holds the median of each measured and derived metric.
	Metrics map[string]float64 `json:"metrics,omitempty"`
	// Samples are as the executor gave them, with the artifact's metrics in Built.
	// In a job of several workloads each name starts with its index, as in "1/time".
	Samples []Sample           `json:"samples,omitempty"`
	Built   map[string]float64 `json:"built,omitempty"`

	Verified bool `json:"verified"`
	// Reference is the key of the configuration whose reference judged this one.
	Reference string `json:"reference,omitempty"`
	// Artifact is the identity of its binary and launch. Twins share one.
	Artifact string `json:"artifact,omitempty"`
	// Reused is set when the samples are those of a twin.
	Reused bool `json:"reused,omitempty"`
	// Worker names the machine of a cluster that tried it. Value and Metrics are as they
	// were there, and Pace, where it is set, makes them compare with those of others.
	Worker string `json:"worker,omitempty"`
	Pace   *Pace  `json:"pace,omitempty"`
	// DeviceID says where it was measured.
	DeviceID  string  `json:"device_id,omitempty"`
	Contended bool    `json:"contended,omitempty"`
	Retried   int     `json:"retried,omitempty"`
	Throttled int     `json:"throttled,omitempty"`
	BuildMS   float64 `json:"build_ms"`
	MeasureMS float64 `json:"measure_ms"`
}
