package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/sdk/lookup"
)

// bySize has another winner for each size: the cost that is 1.
const bySize = priced + `flags = ["-Dcost=${1 + abs(tile - N // 64)}"]
[space.params]
tile = [1, 2, 8]
[search]
strategy = "grid"
`

const twoSizes = "[matrix]\nN = [64, 512]\n"

// exported returns the table on standard output.
func (r *process) exported() *lookup.Table {
	r.Helper()
	table, err := lookup.Parse(r.stdout.Bytes())
	r.must(err)
	return table
}

func (r *process) ships(kernel string, size, tile int64) *process {
	r.Helper()
	entry, err := r.exported().Find(kernel, "cpu", size)
	r.must(err)
	got, _ := entry.Config.Int("tile")
	equal(r, "tile", got, tile)
	return r
}

func (r *process) silent() *process {
	r.Helper()
	equal(r, "standard error", r.stderr.String(), "")
	return r
}

func TestExportSelectsRunsAndKnowsStaleOnes(t *testing.T) {
	t.Parallel()
	p := newProject(t, bySize+twoSizes)
	p.tunerd(2, "export", "tune.toml").says("has no run of tune.toml")
	label := p.tune().Device

	byFile := p.tunerd(0, "export", "tune.toml").silent().ships("priced", 100, 1).ships("priced", 300, 8)
	if entry, _ := byFile.exported().Find("priced", label, 512); entry.Value == nil || *entry.Value != 1 || !entry.Verified {
		t.Errorf("the device's own entry is %+v", entry)
	}
	for _, words := range [][]string{{}, {"priced"}, {"2", "1"}, {"priced N=64", "priced N=512"}} {
		same := p.tunerd(0, append([]string{"export", "--cache", "trials.db"}, words...)...).silent()
		equal(t, "the table of "+strings.Join(words, " "), same.stdout.String(), byFile.stdout.String())
	}
	p.tunerd(0, "export", "1", "--cache", "trials.db", "--json").ships("priced", 512, 1).prints(`^.*\n$`)
	for _, input := range []string{"tune.toml", "./trials.db"} {
		p.tunerd(2, "export", "tune.toml", "-o", input).says("one of the files that are read")
	}
	p.tunerd(2, "export", "9", "--cache", "trials.db").says("no run 9")
	p.tunerd(2, "export", "price", "--cache", "trials.db").says(`no run named "price"`)

	p.tunerd(2, "export", "tune.toml", "--format", "csv").says("run 2 is priced N=512", "give the id")
	for _, format := range []string{"t4", "kernel-tuner"} {
		text := p.tunerd(0, "export", "2", "--cache", "trials.db", "--format", format).prints(`"tile"`).stdout.Bytes()
		equal(t, format+" is JSON", json.Valid(text), true)
	}
	p.tunerd(0, "export", "2", "--cache", "trials.db", "-o", "trials.csv").prints("Wrote 3 trials")
	equal(t, "lines", strings.Count(p.read("trials.csv"), "\n"), 4)

	header := p.read("weight.h")
	p.write("weight.h", header+"\n")
	p.write("tuned.h", "as it was")
	p.tunerd(2, "export", "tune.toml", "-o", "tuned.h").says("weight.h has changed", "no winner is left")
	equal(t, "the output after a failure", p.read("tuned.h"), "as it was")
	p.tunerd(0, "export", "tune.toml", "--allow-stale").prints(`"stale":true`).says("is stale")

	p.write("tune.toml", bySize+"[matrix]\nN = [512]\n")
	p.tune()
	p.tunerd(0, "export", "priced", "--cache", "trials.db").ships("priced", 64, 8).says(`left out run 1 .*weight.h had changed by run 3`)
	p.tunerd(0, "export", "1", "--cache", "trials.db").prints(`"stale":true`).says("is stale")

	// Going back makes the old runs the current ones.
	p.write("weight.h", header)
	p.write("tune.toml", bySize+twoSizes)
	equal(t, "the table by file", p.tunerd(0, "export", "tune.toml").silent().stdout.String(), byFile.stdout.String())
	p.tune()
	equal(t, "the table by name", p.tunerd(0, "export", "--cache", "trials.db").silent().stdout.String(), byFile.stdout.String())

	p.write("tune.toml", strings.Replace(bySize, "[1, 2, 8]", "[1, 2]", 1)+"[matrix]\nN = [64, 512, 1024]\n")
	p.tunerd(0, "export", "tune.toml").ships("priced", 512, 1).says("no longer holds the winner", "priced N=1024 has not been tuned")
	p.write("tune.toml", strings.Replace(bySize, "flags = [", `flags = ["-O1", `, 1)+twoSizes)
	p.tunerd(2, "export", "tune.toml").says(`\[kernel\] has changed`)
}

func TestExportGivesEachWorkloadTheOneWinner(t *testing.T) {
	t.Parallel()
	p := newProject(t, bySize+"[workloads]\ncases = [{ N = 64 }, { N = 512, weight = 3 }]\n")
	p.tune()
	entries := p.tunerd(0, "export", "tune.toml").ships("priced", 64, 8).ships("priced", 512, 8).exported().Kernels[0].Entries
	equal(t, "the first workload's value", *entries[0].Value, 8)
	equal(t, "the second's", *entries[1].Value, 1)
}

func TestExportOfACommand(t *testing.T) {
	t.Parallel()
	for _, inputs := range []string{"", `inputs = ["weight.h"]`} {
		p := newProject(t, twoSizes+`[cache]
path = "trials.db"
[space.params]
tile = [1, 8]
[objective]
minimize = "cost"
[search]
strategy = "grid"
[command]
name = "app"
run = ["echo", "cost ${1 + abs(tile - N // 64)}"]
metrics = { cost = { regex = 'cost (\d+)' } }
`+inputs)
		p.tune()
		p.tunerd(0, "export", "tune.toml").ships("app", 100, 1).ships("app", 300, 8).prints(`"verified":false`).says("is UNVERIFIED")
		warnings := p.tunerd(0, "export", "tune.toml", "-o", "tuned.json").stderr.String()
		equal(t, "doubt of the version", strings.Contains(warnings, `has no "inputs"`), inputs == "")
		p.tunerd(0, "lookup", "tuned.json", "--device", "cpu", "--size", "400").prints("^tile=8\n$").says("UNVERIFIED")
	}
}

func TestExportJoinsTheCachesOfSeveralDevices(t *testing.T) {
	t.Parallel()
	p := newProject(t, "[replay]\nfile = \"sweep.json\"\n[search]\nstrategy = \"grid\"\n")
	for device, times := range map[string][]any{"A": {1, 1.1, 5}, "B": {50, 11, 10}} {
		p.write("sweep.json", fmt.Sprintf(`{"device_name":"`+device+`","kernel_name":"k","tune_params_keys":["tile"],"tune_params":{"tile":[1,2,3]},
"cache":{"1":{"tile":1,"time":%v},"2":{"tile":2,"time":%v},"3":{"tile":3,"time":%v}}}`, times...))
		p.tune("--cache", device+".db")
	}
	p.tunerd(2, "export", "1", "--cache", "A.db", "--cache", "B.db").says("each cache has its own ids")
	p.tunerd(0, "export", "k", "--cache", "A.db", "--cache", "B.db", "-o", "tuned.json")
	for device, want := range map[string]string{"replay/A": "tile=1", "replay/B": "tile=3", "replay/C": "tile=2"} {
		p.tunerd(0, "lookup", "tuned.json", "--device", device).prints(want)
	}
}

func exampleProject(t *testing.T, name string) *project {
	p := newProject(t, "")
	p.must(os.Remove(filepath.Join(p.dir, "tune.toml")))
	p.must(os.CopyFS(p.dir, os.DirFS("../../examples/"+name)))
	p.write("tune.toml", p.read("tune.toml")+"[cache]\npath = \"trials.db\"\n[search]\nstrategy = \"grid\"\nmax_trials = 2\n")
	return p
}

func TestExampleProgramUsesTheHeader(t *testing.T) {
	t.Parallel()
	needTool(t, "make")
	p := exampleProject(t, "ship-c")
	p.start("make", "--always-make", "TUNERD="+binary).exits(0)
	p.tunerd(0, "export", "tune.toml", "-o", "tuned.json")
	want := p.tunerd(0, "lookup", "tuned.json", "--device", "cpu", "--size", "rows=700,columns=900").stdout.String()
	equal(t, "the program's choice", p.start("./transpose", "700", "900").exits(0).stdout.String(), want)
}

// printsVPSets stands in for CMSSW's configuration module, and prints what a file defines with it.
const printsVPSets = `import sys, types
cms = types.SimpleNamespace(PSet=dict, VPSet=lambda *sets: list(sets), string=str, vuint32=lambda *n: list(n))
sys.modules.update({"FWCore": types.SimpleNamespace(ParameterSet=types.SimpleNamespace(Config=cms)), "FWCore.ParameterSet.Config": cms})
exec(open("kernels_cfi.py").read())
print(kernels)`

func TestExampleTemplateWritesAVPSet(t *testing.T) {
	t.Parallel()
	needTool(t, "python3")
	p := exampleProject(t, "cmssw-opencl")
	const table = `{"tunerd_table":1,"kernels":[{"name":"find hits","dimensions":["N"],"entries":[
{"device":"cuda/sm_75/T4 \\(\"x\"\\)","size":[9],"config":{"threads":128,"blocks":40},"verified":true},
{"device":"","size":[9],"config":{"threads":64,"blocks":1}}]}]}`
	args := []string{"export", "table.json", "--template", "kernels_cfi.py.tmpl", "-o", "kernels_cfi.py"}
	p.write("table.json", table)
	p.tunerd(0, args...).says("UNVERIFIED")
	equal(t, "the sets", p.start("python3", "-c", printsVPSets).exits(0).stdout.String(),
		`{'find_hits': [{'device': 'cuda/sm_75/T4 \\("x"\\)', 'threads': [128], 'blocks': [40]}, {'device': '', 'threads': [64], 'blocks': [1]}]}`+"\n")
	p.write("table.json", strings.Replace(table, "[9]", "[8]", 1))
	p.tunerd(2, args...).says(`kernels_cfi.py.tmpl:\d+:.*a VPSet holds one size`)
}

func TestExportRefusesAGraph(t *testing.T) {
	t.Parallel()
	p := newProject(t, graphPipeline)
	p.tune()
	for _, words := range [][]string{{"tune.toml"}, {"graph"}, {}} {
		p.tunerd(2, append([]string{"export", "--cache", "trials.db"}, words...)...).says("--emit", "no winner is left")
	}
	p.tunerd(0, "export", "tune.toml", "--format", "csv").prints("status,value")
}
