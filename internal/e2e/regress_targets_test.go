package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/internal/regress"
)

// catches wants work that takes twice as long to be found. An empty reason wants the baseline built again.
func (p *project) catches(reason string) regress.Comparison {
	p.Helper()
	c := p.regress(3, "--time-limit", "1ms")
	equal(p, "interleaved", c.Interleaved, reason == "")
	if notes := strings.Join(c.Notes, " "); c.Grade != regress.Critical || !strings.Contains(notes, reason) {
		p.Errorf("got %+v, and want the reason %q", c, reason)
	}
	return c
}

func (p *project) saveBaseline() {
	p.Helper()
	p.tunerd(0, "regress", "tune.toml", "--save", "--time-limit", "1ms")
}

func TestRegressSeesAHeaderOutsideTheFolder(t *testing.T) {
	for name, c := range map[string]struct{ key, include, reason string }{
		"relative":        {"", "../scale.h", ""},
		"include":         {`include = ["OUTSIDE"]`, "scale.h", ""},
		"absolute flag":   {`flags = ["-IOUTSIDE"]`, "scale.h", "scale.h has changed, and is read from outside"},
		"absolute header": {"", "OUTSIDE/scale.h", "scale.h has changed, and is read from outside"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := scalable(t)
			place := strings.NewReplacer("OUTSIDE", filepath.Dir(p.dir)).Replace
			p.must(os.Rename(filepath.Join(p.dir, "scale.h"), filepath.Join(p.dir, "../scale.h")))
			p.write("tune.toml", strings.NewReplacer("[space.params]", place(c.key)+"\n[space.params]", "4, 2, 3", "2").Replace(p.read("tune.toml")))
			p.write("blend.c", strings.Replace(p.read("blend.c"), "scale.h", place(c.include), 1))
			p.saveBaseline()
			equal(t, "interleaved while the header is unchanged", p.regress(0).Interleaved, true)
			p.write("../scale.h", "#define SCALE 2\n")
			p.catches(c.reason)
		})
	}
}

func TestRegressOfAProgram(t *testing.T) {
	for name, c := range map[string]struct{ keys, reason string }{
		"inputs":    {`run = ["./bench"]` + "\n" + `inputs = ["bench"]`, ""},
		"in place":  {`run = ["./bench"]`, `no "inputs"`},
		"templates": {`run = ["sh", "DIR/bench"]` + "\n" + `templates = { "w.h" = "weight.h" }`, `no "inputs"`},
		"absolute":  {`run = ["sh", "DIR/bench"]` + "\n" + `inputs = ["weight.h", "DIR/bench"]`, "bench has changed, and is read from outside"},
		"installed": {`run = ["DIR/bench"]` + "\n" + `inputs = ["weight.h"]`, "it runs the installed"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProgram(t, "x = [1]", c.keys+"\n"+scored)
			p.write("tune.toml", strings.ReplaceAll(p.read("tune.toml"), "DIR", p.dir))
			p.script("bench", "echo score 100")
			p.saveBaseline()
			p.script("bench", "echo score 50")
			got := p.catches(c.reason)
			equal(t, "the change", fmt.Sprintf("%.3g", got.Change.Estimate), "1")
			equal(t, "the search's mark is named", strings.Contains(changed(got), "attempt"), false)
		})
	}
}

func TestRegressOfAPythonFunction(t *testing.T) {
	serve, err := filepath.Abs("../../sdk/executor/python/serve.py")
	if err != nil || exec.Command("python3", "-c", "import grpc, google.protobuf, numpy").Run() != nil {
		t.Skip("missing tool: python3 with grpcio, protobuf and numpy")
	}
	for source, reason := range map[string]string{"work.py": "", "DIR/work.py": "pause.py was not kept"} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			p.write("tune.toml", fmt.Sprintf("cache.path = 'trials.db'\nsearch.strategy = 'grid'\nspace.params.x = [1]\nexecutor.path = %q\n"+
				"[target]\nsource = %q\nfunction = 'work'\ninputs = ['*.py']\n", serve, strings.Replace(source, "DIR", p.dir, 1)))
			p.write("work.py", "import time, pause\ndef work(*, x):\n    time.sleep(pause.SECONDS)\n    return 1.0\n")
			p.write("pause.py", "SECONDS = 0\n")
			p.saveBaseline()
			p.write("pause.py", "SECONDS = 0.2\n")
			p.catches(reason)
		})
	}
}

func TestRegressOfAnOpenCLHeader(t *testing.T) {
	t.Parallel()
	p := newProject(t, "cache.path = 'trials.db'\nsearch.strategy = 'grid'\nspace.params.block_size_x = [64]\n[kernel]\nsource = 'spin.cl'\nname = 'spin'\n"+
		"problem_size = 64\nargs = [{ name = 'out', type = 'float32', size = 64 }]\n")
	if !strings.Contains(p.tunerd(0, "devices").stdout.String(), "opencl/") {
		t.Skip("missing tool: an OpenCL driver")
	}
	p.write("spin.cl", "#include \"scale.h\"\n__kernel void spin(__global float *out) {\n"+
		"  float x = out[get_global_id(0)];\n  for (int i = 0; i < SCALE; i++) x = x * 0.5f + 1;\n  out[get_global_id(0)] = x;\n}\n")
	p.scale("1")
	p.saveBaseline()
	p.scale("1000000")
	p.catches("")
}

func TestRegressOfAMatrixWithWorkloadsAndAReference(t *testing.T) {
	t.Parallel()
	p := scalable(t)
	pipeline := strings.NewReplacer("N = 4096", "", "[space.params]", "reference = { source = 'right.c', name = 'right' }\ndefines = { M = '${M}' }\n[space.params]",
		"4, 2, 3", "2").Replace(p.read("tune.toml")) + "[matrix]\nM = [1, 2]\n[workloads]\ncases = [{ N = 64 }, { N = 128 }]\n"
	p.write("tune.toml", pipeline)
	p.write("right.c", "#include \"weight.h\"\nvoid right(float *out, const float *in, int n) { while (n--) out[n] = WEIGHT * in[n] + 1; }\n")
	p.saveBaseline()
	p.scale("(n == 128 ? M * M : 1)")
	p.tunerd(3, "regress", "tune.toml").prints(`(?s)M=1.*unchanged.*M=2.*critical regression.*100.0% worse.*in turn with the baseline`)
	p.write("tune.toml", strings.Replace(pipeline, ", { N = 128 }", "", 1))
	p.tunerd(2, "regress", "tune.toml").says(`other workloads`)
}

func TestRegressKeepsTheRequirements(t *testing.T) {
	p := newProgram(t, "x = [1]", "run = ['./bench']\ninputs = ['bench']\nmetrics = { score = { regex = 'score (\\S+)' }, recall = { regex = 'recall (\\S+)' } }\n"+
		"[objective]\nmaximize = 'score'\nrequire = ['recall > 0.9']\n")
	p.script("bench", "echo score 100 recall 0.95")
	p.saveBaseline()
	p.script("bench", "echo score 200 recall 0.5")
	p.tunerd(1, "regress", "tune.toml").prints(`Misses +recall > 0.9`).says(`misses the requirement recall > 0.9`)
	p.tunerd(2, "regress", "tune.toml", "--executor", "cluster").says(`not on a cluster`)
}

func TestRegressInterruptedKeepsItsFiles(t *testing.T) {
	p := newProgram(t, "x = [1]", "run = ['./bench']\ninputs = ['bench']\n"+scored)
	p.script("bench", `[ -e "$TALLY.hang" ] && echo >>"$TALLY" && sleep 100; echo score 100`)
	p.saveBaseline()
	before := p.read("tune.baseline.json") + p.read("tune.history.jsonl")
	p.write("../tally.hang", "")
	for i, flag := range []string{"--json", "--save"} {
		r := p.start(binary, "regress", "tune.toml", flag)
		eventually(t, "a run has begun", func() bool { return p.tally() > i })
		p.must(r.command.Process.Signal(os.Interrupt))
		r.exits(130)
		equal(t, "the files", p.read("tune.baseline.json")+p.read("tune.history.jsonl"), before)
	}
}
