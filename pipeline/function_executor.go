package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	mathrand "math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tunerd/tunerd/backends/cpu"
	"github.com/tunerd/tunerd/backends/local"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// functionExecutor is the [core.Executor] of a [Function].
type functionExecutor[P, T any] struct{ Function[P, T] }

func newFunctionExecutor[P, T any](f Function[P, T]) core.Executor {
	f.Inputs = cmp.Or(f.Inputs, "unknown "+rand.Text())
	return functionExecutor[P, T]{f}
}

// Describe tells the function from others in the program. The program's own digest
// is added as for any executor that is not built in.
func (f functionExecutor[P, T]) Describe(_ context.Context, target core.Target) (core.Description, error) {
	if target.Kind != "" && target.Kind != freeFormKind {
		return core.Description{}, core.BadInput(target.Kind, "a Go function is no [%s]", target.Kind)
	}
	d := core.Description{
		Name: functionExecutorName, Devices: []core.Device{cpu.Host()}, Metrics: slices.Sorted(maps.Keys(f.Metrics)),
		Identity: map[string]string{
			"name": f.Name, "inputs": f.Inputs, "types": fmt.Sprintf("%T", f.Run),
			"prepare": symbol(f.Prepare), "run": symbol(f.Run), "check": symbol(f.Check),
			"GOMAXPROCS": strconv.Itoa(runtime.GOMAXPROCS(0)),
		},
	}
	for _, variable := range []string{"GOGC", "GOMEMLIMIT", "GODEBUG"} {
		d.Identity[variable] = os.Getenv(variable)
	}
	for name, metric := range f.Metrics {
		d.Identity["metric "+name] = symbol(metric)
	}
	if f.Check != nil {
		d.Reference = core.ReferenceGiven
	}
	return d, nil
}

// symbol is empty for a nil function.
func symbol(function any) string {
	return runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name()
}

// decodeParams refuses a parameter with no field, which would be tuned to no effect.
func decodeParams[P any](values constants, config space.Config) (params P, err error) {
	encoded, err := json.Marshal(values)
	if err == nil {
		err = json.Unmarshal(encoded, &params)
	}
	if err != nil {
		return params, core.BadInput("constants", "they do not fit %T: %v", params, err)
	}
	decoder := json.NewDecoder(bytes.NewBufferString(config.Key()))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&params); err != nil {
		return params, core.BadInput("space.params", "each needs an exported field of its name and type in %T: %v", params, err)
	}
	return params, nil
}

func (functionExecutor[P, T]) Build(_ context.Context, request core.BuildRequest) (core.Build, error) {
	_, err := decodeParams[P](request.Target.Constants, request.Config)
	return core.Build{}, err
}

func (f functionExecutor[P, T]) Measure(ctx context.Context, request core.MeasureRequest) (m core.Measurement, err error) {
	unlock, err := local.LockHost(ctx, request.Waiting)
	if err != nil {
		return m, err
	}
	defer unlock()
	start, untimed := time.Now(), request.Warmup
	if request.Verify {
		untimed++
	}
	m.Results = make([]core.Measured, len(request.Candidates))
	for round := range untimed + request.Rounds {
		// A run leaves caches and garbage behind it, so none keeps its predecessor.
		for _, i := range mathrand.Perm(len(m.Results)) {
			result := &m.Results[i]
			if result.Failure != nil {
				continue
			}
			params, err := decodeParams[P](request.Target.Constants, request.Candidates[i].Config)
			if err != nil {
				return core.Measurement{}, err
			}
			check := request.Verify && round == 0 && f.Check != nil
			sample, failure := f.run(ctx, params, cmp.Or(request.Timeout, core.DefaultTimeout), check)
			if ctx.Err() != nil {
				return core.Measurement{}, ctx.Err()
			}
			if result.Verified = result.Verified || check; failure != nil {
				*result = core.Measured{Failure: failure}
			} else if round >= untimed {
				result.Samples = append(result.Samples, sample)
			}
		}
	}
	m.Cost = time.Since(start)
	return m, nil
}

func (f functionExecutor[P, T]) run(ctx context.Context, params P, timeout time.Duration, check bool) (sample core.Sample, failure *core.Failure) {
	defer func() {
		if cause := recover(); cause != nil {
			failure = failureFrom(core.StatusRunFailed, fmt.Sprintf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	if f.Prepare != nil {
		if err := f.Prepare(params); err != nil {
			return nil, failureFrom(core.StatusBuildFailed, err.Error())
		}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	start := time.Now()
	output, err := f.Run(ctx, params)
	elapsed := time.Since(start)
	switch {
	case ctx.Err() != nil || elapsed > timeout:
		return nil, core.Fail(core.StatusTimeout, "a run took longer than %s", timeout)
	case err != nil:
		return nil, failureFrom(core.StatusRunFailed, err.Error())
	case check:
		if err := f.Check(output); err != nil {
			return nil, failureFrom(core.StatusWrongResult, err.Error())
		}
	}
	sample = core.Sample{"time": float64(elapsed) / float64(time.Millisecond)}
	for name, metric := range f.Metrics {
		if sample[name] = metric(output); math.IsNaN(sample[name]) || math.IsInf(sample[name], 0) {
			return nil, core.Fail(core.StatusRunFailed, "the metric %s is %v", name, sample[name])
		}
	}
	return sample, nil
}

// maxFailureBytes caps what is stored of an error, which may quote a whole output.
const maxFailureBytes = 8 << 10

func failureFrom(status core.Status, text string) *core.Failure {
	message, log, _ := strings.Cut(strings.ToValidUTF8(text[:min(len(text), maxFailureBytes)], ""), "\n")
	return &core.Failure{Status: status, Message: cmp.Or(message, string(status)), Log: log}
}
