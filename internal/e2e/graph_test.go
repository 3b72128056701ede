package e2e

import (
	"strings"
	"testing"

	"github.com/tunerd/tunerd/fusion/report"
)

const graphPipeline = `
[cache]
path = "trials.db"
[constants]
N = 37
[executor]
name = "cpu"
[search]
strategy = "random"
max_trials = 2
[graph]
inputs = { x = { type = "float32", shape = [5, "N"] }, b = { type = "float32", shape = ["N"] } }
ops = ["y = relu(x + b)"]
outputs = ["y"]
`

func TestGraphIsTunedReportedAndEmitted(t *testing.T) {
	p := newProject(t, graphPipeline)
	p.tunerd(0, "check", "tune.toml").prints("graph: 2 operators")
	var document struct {
		Jobs   []job
		Fusion report.Report
	}
	p.tunerd(0, "run", "tune.toml", "--json", "--log-level", "info", "--decisions", "notes/decisions.txt").
		says(`kernel 3 of 3`, `fusion: (fused|rejected) add relu → y`).decode(&document)
	if found, best := document.Fusion, document.Jobs[0].Best; found.Operators != 2 || found.Time != best.Value || *found.Speedup < 1 || !best.Verified {
		t.Errorf("got %+v and %+v", found, best)
	}
	if decisions := p.read("notes/decisions.txt"); !strings.Contains(decisions, "add relu → y (elementwise_chain): measured") {
		t.Errorf("got the decisions %q", decisions)
	}
	p.tunerd(0, "tune.toml", "--emit", "kernels").prints("Speed-up", "Decisions", "Answered from the cache")
	if source := p.read("kernels/k1.c"); !strings.Contains(source, "#define vector_width") || !strings.Contains(p.read("kernels/graph.json"), `"graph_k1"`) {
		t.Errorf("got the source\n%s", source)
	}
	p.tunerd(0, "report", "tune.toml", "--format", "markdown").prints(`# Fusion: decisions`, `\| *k1 *\|`)
}

func TestGraphFaultsAreBadInput(t *testing.T) {
	newProject(t, strings.Replace(graphPipeline, `["N"]`, "[4]", 1)).tunerd(2, "tune.toml").
		says(`tune.toml:13: graph.ops\[0\]: add: x \[5, 37\] and b \[4\] do not fit`)
	newProject(t, timed).tunerd(2, "tune.toml", "--emit", "kernels").says(`--emit: this is for a \[graph\]`)
}
