package core

import (
	"context"
	"encoding/json"
	"time"

	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// An Executor builds and measures configurations. Every request is complete, so
// a restarted or remote executor needs no history.
//
// A configuration's own fault is a [Failure] in the response. An error stops the
// job. Builds may be concurrent; measurements are too, on different devices.
type Executor interface {
	// Describe validates the target and says what would run it. A zero target
	// asks only for the devices.
	Describe(ctx context.Context, target Target) (Description, error)
	Build(ctx context.Context, request BuildRequest) (Build, error)
	Measure(ctx context.Context, request MeasureRequest) (Measurement, error)
}

// Digest is the SHA-256 of a file's content, in hexadecimal.
type Digest string

// Target is the thing to tune. Only its executor reads Spec and Options.
type Target struct {
	// Kind names the form of Spec, such as "kernel".
	Kind      string                `json:"kind"`
	Spec      json.RawMessage       `json:"spec,omitempty"`
	Options   json.RawMessage       `json:"options,omitempty"`
	Constants map[string]expr.Value `json:"constants,omitempty"`
	// Files holds every file that a result depends on, by its path from Dir.
	Files map[string]Digest `json:"files,omitempty"`
	// Dir is absolute. It is no part of a cache key, so a project can move.
	Dir string `json:"-"`
}

// ReferenceKind says what outputs are checked against.
type ReferenceKind string

// The kinds of reference.
const (
	// ReferenceNone leaves results unverified.
	ReferenceNone ReferenceKind = ""
	// ReferenceDefault is the output of the default configuration.
	ReferenceDefault ReferenceKind = "default"
	// ReferenceFunction is code of its own, built by a request with Reference set.
	ReferenceFunction ReferenceKind = "function"
	// ReferenceGiven is part of the target, such as a file of expected values.
	ReferenceGiven ReferenceKind = "given"
)

// Description is an executor's answer about one target.
type Description struct {
	Name string
	// Identity holds all else that could change a result, such as the compiler's
	// version. It is part of the cache key.
	Identity map[string]string
	Devices  []Device
	// Metrics names what samples and artifacts carry, beyond "time".
	Metrics   []string
	Reference ReferenceKind
	// GroupBy names the parameters that rightly change the output. Each
	// combination of their values has a reference of its own.
	GroupBy []string
	// EnforcesTimeout is set when the executor ends a run that passes its
	// deadline. Otherwise its process is killed once a request's runs must be over.
	EnforcesTimeout bool
}

// Device is one place to measure.
type Device struct {
	// ID is the same in every process on a machine, and unique to the hardware.
	ID string `json:"id"`
	// Worker is the ID of the [Worker] that has it, in a [Fleet].
	Worker string `json:"worker,omitempty"`
	// Label names the model, as in "cuda/sm_90/NVIDIA H100 80GB HBM3". Devices
	// with one label can share a job.
	Label  string `json:"label"`
	Driver string `json:"driver,omitempty"`
	// Host is set when the device is the CPU that also runs the compilers.
	Host bool `json:"host,omitempty"`
	// Busy is set when another process is computing on the device now.
	Busy bool `json:"busy,omitempty"`
	// Limits holds sizes and counts, such as "max_threads".
	Limits map[string]int64 `json:"limits,omitempty"`
}

// Waiter is called when a request starts to wait for another process to leave a
// device, and its result when the wait is over. It may be nil.
type Waiter func() (over func())

// BuildRequest asks for one configuration's artifact.
type BuildRequest struct {
	Target Target
	Device Device
	Config space.Config
	// Reference asks for the target's reference function in place of the target.
	Reference bool
	Timeout   time.Duration
	Waiting   Waiter `json:"-"`
}

// Build holds an artifact, or the reason for having none.
type Build struct {
	Artifact Artifact
	Failure  *Failure
	// Cost leaves out any wait for a device.
	Cost time.Duration
}

// Artifact is a configuration that is ready to measure.
type Artifact struct {
	// Digest names the binary in the store, if there is one.
	Digest Digest
	// Data is a small note from the executor's Build to its Measure.
	Data []byte
	// Identity is equal for artifacts that behave alike, so that only one of them
	// is measured. An empty one is like no other.
	Identity string
	// Metrics holds figures known from the build, such as "registers".
	Metrics map[string]float64
}

// Candidate is a built configuration.
type Candidate struct {
	Config   space.Config
	Artifact Artifact
}

// MeasureRequest asks for Rounds samples of each candidate, interleaved.
type MeasureRequest struct {
	Target     Target
	Device     Device
	Candidates []Candidate
	// Reference computes the right outputs, for ReferenceDefault and
	// ReferenceFunction. A request with no candidates only opens the device, and
	// tries the reference if it has one.
	Reference *Candidate
	// Verify asks for each candidate's outputs to be checked first.
	Verify   bool
	DataSeed uint64
	// Warmup counts untimed runs of each candidate, beyond the one that verifies.
	Warmup int
	Rounds int
	// Timeout bounds one run of one candidate.
	Timeout time.Duration
	Waiting Waiter `json:"-"`
}

// Sample holds one run's metrics by name. "time" is in milliseconds.
type Sample map[string]float64

// Measurement answers a [MeasureRequest].
type Measurement struct {
	// Results follows the order of the candidates. It is empty beside a Failure.
	Results []Measured
	// Failure ended the whole request, as a crash does.
	Failure *Failure
	// Contended is set when another process was using the device.
	Contended bool
	// Restart asks for a new process before the next request.
	Restart bool
	// Cost leaves out any wait for the device.
	Cost time.Duration
}

// Measured is one candidate's part of a [Measurement].
type Measured struct {
	Samples  []Sample
	Failure  *Failure
	Verified bool
	// Retried counts runs that were discarded because the device was throttled,
	// and Throttled those that were kept when the retries ran out.
	Retried, Throttled int
}
