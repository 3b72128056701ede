package scaffold_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/scaffold"
	"github.com/tunerd/tunerd/internal/scaffold/scaffoldtest"
	"github.com/tunerd/tunerd/sdk/executor/executorpb"
)

func tuneOnGrid(p *scaffoldtest.Project) core.Result {
	p.Helper()
	var run struct{ Jobs []core.Result }
	p.Tunerd(0, "run", "tune.toml", "--strategy", "grid", "--cache", "trials.db", "--json").Decode(&run)
	return run.Jobs[0]
}

// proveExecutor requires that the template's own pipeline works, and is then cached.
func proveExecutor(p *scaffoldtest.Project) {
	p.Helper()
	job := tuneOnGrid(p)
	if len(job.Trials) < 10 || !job.Best.Verified || slices.ContainsFunc(job.Trials, func(t core.Trial) bool { return t.Status != core.StatusOK }) {
		p.Errorf("the winner is %+v among %+v", job.Best, job.Trials)
	}
	if !tuneOnGrid(p).CacheHit {
		p.Error("a second run is no cache hit")
	}
}

func TestGoExecutor(t *testing.T) {
	t.Parallel()
	p := scaffoldtest.New(t, scaffold.Executor, "go")
	p.Make()
	p.Make("lint")
	proveExecutor(p)

	p.Edit("transpose.go", "min(top+rows, n)", "min(top+rows, top+64, n)")
	p.Make()
	for _, trial := range tuneOnGrid(p).Trials {
		if wrong := strings.HasPrefix(trial.Config.String(), "rows=128 "); trial.Cached || wrong != (trial.Status == core.StatusWrongResult) {
			t.Errorf("after an edit that breaks tall tiles: %+v", trial)
		}
	}
	p.Edit("tune.toml", `size = "N"`, `size = "N - N"`)
	p.Tunerd(2, "check", "tune.toml").Says("tune.toml:11: target.size: expected a whole number")
}

func pythonExecutor(t *testing.T) *scaffoldtest.Project {
	t.Helper()
	t.Parallel()
	if exec.Command("python3", "-c", "import grpc, google.protobuf, numpy, mypy, ruff").Run() != nil {
		t.Skip("missing tool: python3 with grpcio, protobuf, numpy, mypy and ruff")
	}
	p := scaffoldtest.New(t, scaffold.Executor, "python")
	p.Make("PYTHON=python3")
	return p
}

func TestPythonExecutor(t *testing.T) {
	p := pythonExecutor(t)
	p.Make("lint", "PYTHON=python3")
	proveExecutor(p)

	var files descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal([]byte(p.Read("tunerd_executor/executor.binpb")), &files); err != nil {
		t.Fatal(err)
	}
	want := protodesc.ToFileDescriptorProto(executorpb.File_sdk_executor_executorpb_executor_proto)
	if diff := cmp.Diff(want, files.File[0], protocmp.Transform(), protocmp.IgnoreFields(want, "name")); diff != "" {
		t.Errorf("run make generate:\n%s", diff)
	}
}

// tuneMine points the project at mine.py, with one parameter. The keys end [target].
func tuneMine(p *scaffoldtest.Project, source, values, keys string) {
	p.Write("mine.py", "import ctypes, os, sys, time\nimport numpy as np\n"+
		"def make(seed): return np.random.default_rng(seed).random((4, 5), np.float32)\n"+source)
	p.Write("tune.toml", "[executor]\npath = 'executor'\n[measure]\ntimeout = '2s'\n[space.params]\nhow = "+values+
		"\n[target]\nsource = 'mine.py'\nfunction = 'f'\narguments = 'make'\n"+keys)
}

func TestAPythonFaultCostsOneTrial(t *testing.T) {
	p := pythonExecutor(t)
	tuneMine(p, `
def plain(x):
    x += 1
    return {"twice": 2 * x, "sum": float(x.sum())}
def f(x, how):
    print("noise" * 20000)
    if how == "skips": return {"twice": np.empty_like(x), "sum": plain(x)["sum"]}
    result = plain(x)
    if how == "raises": raise ValueError("not\nthis")
    if how == "exits": sys.exit(4)
    if how == "crashes": ctypes.string_at(0)
    if how == "memory": raise MemoryError
    while how == "hangs": pass
    if how == "rounds": result["twice"] *= 1 + 1e-6
    if how == "nan": result["twice"][2, 3] = np.nan
    if how == "shape": result["twice"] = result["twice"].T
    if how == "scalar": result["sum"] += 1
    if how == "argument": x[1, 0] = 7
    return result
`, "['right', 'skips', 'raises', 'exits', 'crashes', 'memory', 'hangs', 'rounds', 'nan', 'shape', 'scalar', 'argument']", "reference = 'plain'")
	want := map[string]string{
		"right": "ok", "rounds": "ok", "hangs": "timeout: took longer than 2s",
		"raises": "run_failed: ValueError: not this", "exits": "run_failed: SystemExit: 4",
		"crashes": "run_failed: crashed", "memory": "run_failed: MemoryError",
		"skips": "wrong_result: result['twice'][", "nan": "wrong_result: result['twice'][2, 3] is nan",
		"shape": "wrong_result: result['twice'] has the shape (5, 4)", "scalar": "wrong_result: result['sum'] is",
		"argument": "wrong_result: arguments[0][1, 0] is 7.0",
	}
	job := tuneOnGrid(p)
	for _, trial := range job.Trials {
		how, got := strings.TrimPrefix(trial.Config.String(), "how="), string(trial.Status)
		if failure := trial.Failure; failure != nil {
			got += ": " + failure.Message
			if failure.Transient != (how == "memory" || how == "hangs") || how == "raises" && !strings.Contains(failure.Log, `mine.py", line 12`) {
				t.Errorf("%s: %+v", how, *failure)
			}
		}
		if !strings.HasPrefix(got, want[how]) {
			t.Errorf("%s is %q, want %q", how, got, want[how])
		}
	}
	if len(job.Trials) != len(want) || !job.Best.Verified {
		t.Errorf("%d trials, and the winner %+v", len(job.Trials), job.Best)
	}
}

func TestPythonIsImportedOnceAndKeyedByItsFiles(t *testing.T) {
	p := pythonExecutor(t)
	tuneMine(p, `
import helper
print("imported", file=open("imports.log", "a"))
def f(x, how):
    global cost
    cost = how * helper.scale * float(open("data/deep/scale").read())
    return x + 1
def timer(run):
    run()
    return cost
`, "[3, 2, 4]", "timer = 'timer'\ninputs = 'data'")
	if err := os.MkdirAll(filepath.Join(p.Dir, "data/deep"), 0o755); err != nil {
		t.Fatal(err)
	}
	for i, step := range []struct {
		helper, data string
		best         float64
	}{{"1", "1", 2}, {"10", "1", 20}, {"10", "5", 100}} {
		p.Write("helper.py", "scale = "+step.helper)
		p.Write("data/deep/scale", step.data)
		p.Tunerd(0, "check", "tune.toml")
		if best, imports := tuneOnGrid(p).Best, strings.Count(p.Read("imports.log"), "\n"); best.Value != step.best || imports != i+1 {
			t.Errorf("step %d: the best is %g ms, after %d imports", i, best.Value, imports)
		}
	}
}

func TestPythonRefusesWhatItCannotVerifyOrRead(t *testing.T) {
	p := pythonExecutor(t)
	const fine = "def f(x, how): return x"
	for _, c := range []struct {
		source, keys string
		status       int
		says         string
	}{
		{"def f(x, how): pass", "", 1, "changes none of its arguments"},
		{"def f(x, how): pass", "verify = false", 0, "UNVERIFIED"},
		{fine, "", 0, "Winner     how="},
		{"def f(x, how): return 0 * x", "", 1, "all zero"},
		{"def f(x, how): return np.nan * x", "", 1, "result holds NaN"},
		{"def f(x, how): return np.random.random(9)", "", 1, "a second run"},
		{"def f(:", "", 2, "tune.toml:8: target.source: "},
		{fine + "\nimport absent", "", 2, "No module named 'absent'"},
		{fine, "referenc_ = 'f'", 2, `tune.toml:11: target.referenc_: unknown key; did you mean "reference"?`},
		{fine, "timer = 'make2'", 2, `tune.toml:11: target.timer: mine.py has no "make2"; did you mean "make"?`},
		{fine, "rtol = true", 2, "tune.toml:11: target.rtol: expected a number"},
		{fine, "[executor.options]\nfast = 1", 2, "tune.toml:12: executor.options.fast: "},
	} {
		tuneMine(p, c.source, "[1, 2]", c.keys)
		p.Tunerd(c.status, "run", "tune.toml", "--strategy", "grid", "--no-cache").Says(c.says)
	}
}

func TestTheCompareExample(t *testing.T) {
	t.Parallel()
	p := scaffoldtest.Empty(t, "make", "cc", "clang")
	for _, name := range []string{"compare/tune.toml", "matmul-c/matmul.c"} {
		text, err := os.ReadFile("../../examples/" + name)
		if err == nil {
			err = os.Mkdir(filepath.Join(p.Dir, filepath.Dir(name)), 0o755)
		}
		if err != nil {
			t.Fatal(err)
		}
		p.Write(name, string(text))
	}
	p.Tunerd(0, "new", "strategy", "--lang", "c", "compare/mine")
	p.Make("-C", "compare/mine")
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	p.Run(0, "go", "-C", here, "build", "-o", filepath.Join(p.Dir, "compare/clang-executor"), "../../examples/compare/clang")

	var run struct{ Jobs []core.Result }
	p.Tunerd(0, "run", "compare/tune.toml", "--max-trials", "4", "--cache", "trials.db", "--json").Decode(&run)
	if len(run.Jobs) != 4 {
		t.Fatalf("%d jobs", len(run.Jobs))
	}
	for i, job := range run.Jobs {
		// The second strategy on each executor finds the default in the cache.
		if len(job.Trials) != 4 || !job.Best.Verified || job.Trials[0].Cached != (i%2 == 1) {
			t.Errorf("%s: the winner is %+v among %+v", job.Name, job.Best, job.Trials)
		}
	}
}
