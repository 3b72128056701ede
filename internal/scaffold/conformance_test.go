package scaffold_test

import (
	"path/filepath"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/internal/scaffold"
	"github.com/tunerd/tunerd/internal/scaffold/scaffoldtest"
	"github.com/tunerd/tunerd/plugins"
	"github.com/tunerd/tunerd/sdk/conformance"
)

// conforms runs the suite on a built project's executor, with a [target] given as JSON.
func conforms(t *testing.T, p *scaffoldtest.Project, spec string, subject conformance.Subject) {
	subject.New = conformance.Plugin(t, plugins.Command{Path: filepath.Join(p.Dir, "executor"), Env: p.Env})
	subject.Target = core.Target{Kind: "target", Spec: []byte(spec), Dir: p.Dir, Constants: map[string]expr.Value{"N": expr.Int(64)}}
	unknownKey := subject.Target
	unknownKey.Spec = []byte(`{"unknown": 1}`)
	subject.BadTargets = []core.Target{unknownKey}
	conformance.Executor(t, subject)
}

func TestGoExecutorConforms(t *testing.T) {
	t.Parallel()
	p := scaffoldtest.New(t, scaffold.Executor, "go")
	p.Make()
	conforms(t, p, `{"size": "N"}`, conformance.Subject{
		Working: []map[string]any{{"rows": 1, "columns": 8}, {"rows": 8, "columns": 32}},
		Failing: []map[string]any{{"rows": 0, "columns": 8}},
	})
}

func TestPythonExecutorConforms(t *testing.T) {
	conforms(t, pythonExecutor(t), `{"source": "polynomial.py", "function": "evaluate", "arguments": "make_arguments"}`, conformance.Subject{
		Working: []map[string]any{{"chunk": 64, "in_place": false}, {"chunk": 32, "in_place": true}},
		// The first raises an exception, and the second computes nothing.
		Failing: []map[string]any{{"chunk": 0, "in_place": false}, {"chunk": -1, "in_place": false}},
	})
}
