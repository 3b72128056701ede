package pipeline

import (
	"context"
	"errors"
	"os"
	"runtime"

	"github.com/tunerd/tunerd/core"
)

// Function is Go code to tune in this process. P is a struct with a field for each
// parameter, and for any constant that it needs, matched by name as by encoding/json.
// T is what the code computes.
//
// Its functions are called one at a time. An error or a panic in one costs a trial.
type Function[P, T any] struct {
	// Name is for people, and relates the job to earlier ones, whose trials are hints.
	Name string
	// Pipeline is the text of a pipeline file without a target, an executor or a
	// matrix. Its paths start from the current folder.
	Pipeline string
	// Prepare, if set, is called before each run and is not timed.
	Prepare func(params P) error
	// Run is what is timed. Its context ends at the timeout, but nothing can stop a
	// Run that ignores that.
	Run func(ctx context.Context, params P) (T, error)
	// Check returns an error for a wrong output. Without it no result is verified.
	Check func(output T) error
	// Metrics are measured beside "time", for the pipeline's expressions to use.
	Metrics map[string]func(output T) float64
	// Inputs stands for all that results depend on beyond this program's executable,
	// such as captured variables and files: a digest of them will do. While it is
	// empty, no earlier result is reused.
	Inputs string
}

// functionExecutorName is in cache keys and reports.
const functionExecutorName = "function"

// Tune returns the winner's parameters. It fails with [ErrNoWinner] if there is none,
// and returns the result so far beside any error.
func (f Function[P, T]) Tune(ctx context.Context, options Options) (best P, result core.Result, err error) {
	p, err := f.load(options)
	if err != nil {
		return best, result, err
	}
	outcomes, err := p.Run(ctx, Hooks{})
	if len(outcomes) == 0 {
		return best, result, err
	}
	if result = outcomes[0].Result; result.Best != nil {
		var decodeErr error
		best, decodeErr = decodeParams[P](p.Plans[0].workloads[0].all, result.Best.Config)
		err = errors.Join(err, decodeErr)
	}
	return best, result, err
}

func (f Function[P, T]) load(options Options) (*Pipeline, error) {
	if f.Name == "" || f.Run == nil || options.Executor != "" {
		return nil, core.BadInput("", "a Function needs a Name and a Run, and takes no Options.Executor")
	}
	doc, err := parseDocument("Function.Pipeline", []byte(f.Pipeline))
	if err != nil {
		return nil, err
	}
	for _, name := range (&reader{doc: doc}).root().names() {
		if _, isTarget := targetKinds[name]; isTarget || name == "executor" || name == "matrix" {
			return nil, doc.locate(core.BadInput(name, "a function's pipeline has no [%s]", name))
		}
	}
	if len(doc.values) == 0 {
		return nil, doc.errorAt(0, "there is nothing to tune; add [space.params]")
	}
	doc.values[freeFormKind] = map[string]any{"name": f.Name}
	options.Executor, options.Executors = functionExecutorName, map[string]core.Executor{functionExecutorName: newFunctionExecutor(f)}
	return loadDocument(doc, options)
}

// thisProgram returns the path of the running executable.
func thisProgram() string {
	// By now the file at its own path may be a newer build.
	if runtime.GOOS == "linux" {
		return "/proc/self/exe"
	}
	path, err := os.Executable()
	if err != nil {
		return os.Args[0]
	}
	return path
}
