package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const ownCache = "--cache=trials.db"

func newSwitcher(t *testing.T) *project {
	t.Parallel()
	p := newProject(t, "")
	p.must(os.Remove(filepath.Join(p.dir, "tune.toml")))
	p.must(os.CopyFS(p.dir, os.DirFS("testdata/switching")))
	return p
}

func (p *project) edit(name, old, replacement string) {
	p.Helper()
	if !strings.Contains(p.read(name), old) {
		p.Fatalf("%s has no %s", name, old)
	}
	p.write(name, strings.Replace(p.read(name), old, replacement, 1))
}

func TestSharedT1FilesAreCountedAndImported(t *testing.T) {
	shared := os.Getenv("TUNERD_SHARED")
	if shared == "" {
		t.Skip("no shared files: TUNERD_SHARED is not set")
	}
	p := newSwitcher(t)
	for name, valid := range map[string]int{"convolution": 4362, "dedispersion": 11130, "gemm": 116928, "hotspot": 82984} {
		path, count := filepath.Join(shared, "t1", name+"_milo.json"), fmt.Sprintf(`"valid":%d}`, valid)
		p.tunerd(0, "space", path, "--json").prints(count)
		p.tunerd(0, "import", path, "-o", name+".toml").says(`KernelSpecification.GlobalSize: not used`)
		p.tunerd(0, "space", name+".toml", "--json").prints(count)
		p.tunerd(2, "check", path).says(`_milo.json:\d+: KernelSpecification.KernelFile: .*no such file`)
	}
}

func TestAT1FileRunsAndIsTheJobThatItImportsTo(t *testing.T) {
	p := newSwitcher(t)
	if !strings.Contains(p.tunerd(0, "devices", "--json").stdout.String(), `"label":"opencl/`) {
		t.Skip("missing tool: OpenCL")
	}
	first := p.tunerd(0, "run", "smooth.json", "--json", ownCache).says(`note: smooth.json:16: KernelSpecification.GlobalSize: not used`).jobs()[0]
	equal(t, "statuses", first.statuses(), "ok ok wrong_result ok")
	equal(t, "verified", first.Best.Verified, true)

	p.tunerd(0, "import", "smooth.json").prints("tunerd run smooth.toml")
	equal(t, "a hit", p.tunerd(0, "run", "smooth.toml", "--json", ownCache).jobs()[0].CacheHit, true)
	p.tunerd(2, "import", "smooth.json").says("already there")

	p.edit("smooth.json", `"int32"`, `"int64"`)
	p.tunerd(2, "run", "smooth.json", "--no-cache").says(`tunerd: smooth.json:23: KernelSpecification.Arguments\[3\]`)
}

func TestAT1FileIsNeverExecutedAndItsFaultsHavePlaces(t *testing.T) {
	p := newSwitcher(t)
	p.tunerd(0, "check", "smooth.json").prints("smooth.json: ok")
	original := p.read("smooth.json")
	for _, c := range [][3]string{
		{"* tile <=", "* tlie <=", `smooth.json:8: ConfigurationSpace.Conditions\[0\].Expression: .*did you mean "tile"`},
		{"range(1, 4)", "open('ran', 'w')", `smooth.json:5: ConfigurationSpace.TuningParameters\[1\].Values: `},
		{`"Size": "max(width)"`, `"Size": "depth"`, `smooth.json:22: KernelSpecification.Arguments\[2\].Size: .*"depth"`},
		{`"Random"`, `"Script", "DataSource": "touch ran"`, `smooth.json:21: KernelSpecification.Arguments\[1\].FillType: "touch ran" is not run`},
	} {
		p.write("smooth.json", strings.Replace(original, c[0], c[1], 1))
		p.tunerd(2, "run", "smooth.json", "--no-cache").says(c[2])
	}
	p.tunerd(0, "space", "smooth.json", "--json").prints(`"valid":4`)
	p.tunerd(0, "import", "smooth.json").prints("TO DO").says("is not run")
	p.tunerd(0, "space", "smooth.toml")
	p.tunerd(2, "run", "smooth.toml", "--no-cache").says(`smooth.toml:\d+: KernelSpecification.Arguments\[1\].FillType: .*delete this "TO DO" line`)
	p.edit("smooth.toml", "TO DO", "Done")
	p.tunerd(0, "check", "smooth.toml")
	if _, err := os.Stat(filepath.Join(p.dir, "ran")); err == nil {
		t.Error("something was executed")
	}
}

const theirCache = `{"kernel_name": "cost", "device_name": "GPU", "tune_params_keys": ["x", "other"], "cache": {
"a": {"x": 1, "other": 0, "time": 0.001, "rate": 5}, "b": {"x": 2, "other": 0, "time": "InvalidConfig"},
"c": {"x": 3, "other": 0, "time": 7}, "d": {"x": 99, "other": 0, "time": 1, "rate": 1}}}`

func TestImportedResultsAreHintsAndNothingMore(t *testing.T) {
	p := newSwitcher(t)
	p.write("theirs.json", theirCache)
	p.tunerd(0, "import", "theirs.json", ownCache).prints("4 trials on GPU are now hints for cost, as run 1")
	p.tunerd(0, "import", "theirs.json", ownCache, "--json").prints(`"run":1,.*"added":false`)
	p.tunerd(0, "import", "theirs.json", ownCache, "--name", "another")
	p.tunerd(2, "import", "theirs.json", ownCache, "--metric", "speed").says("it has time, rate")
	p.tunerd(2, "import", "theirs.json", "-o", "x").says("--output: it does not apply")
	p.tunerd(2, "run", "theirs.json", ownCache).says("tunerd import")
	p.tunerd(2, "run", "theirs.json.gz", ownCache).says("tunerd import")
	p.tunerd(2, "export", "cost", ownCache)

	tuned := p.tune(ownCache)
	equal(t, "hints", fmt.Sprint(tuned.Hints), "[{cost imported/GPU 3}]")
	equal(t, "winner", tuned.winner(), "x=3 mode=fast")
	equal(t, "cached trials", tuned.count(isCached), 0)

	p.tunerd(0, "import", "theirs.json", ownCache, "--metric", "rate")
	p.write("tune.toml", p.read("tune.toml")+"[metrics]\nrate = \"x / time\"\n[objective]\nmaximize = \"rate\"\n")
	equal(t, "hints by time and by rate", fmt.Sprint(p.tune(ownCache).Hints), "[{cost imported/GPU 3} {cost imported/GPU 2}]")

	p.write("tune.toml", "[replay]\nfile = \"theirs.json\"\n[search]\nstrategy = \"grid\"\n")
	equal(t, "a replay's hints from its own file", len(p.tune(ownCache).Hints), 0)
}

func TestKernelTunerReadsOursAndWeReadItsOwn(t *testing.T) {
	p := newSwitcher(t)
	needTool(t, "g++")
	if exec.Command("python3", "-c", "import importlib.util as u; exit(not u.find_spec('kernel_tuner'))").Run() != nil {
		t.Skip("missing tool: python3 with kernel-tuner")
	}
	p.start("python3", "peer.py", "write").exits(0).prints(`6 3 fast 1.0`)
	p.tunerd(0, "import", "theirs.json", ownCache).prints("6 trials")
	p.tunerd(2, "import", "theirs_t4.json", ownCache).says("give --name")
	p.tunerd(0, "import", "theirs_t4.json", ownCache, "--name", "cost").prints("6 trials")

	p.write("cost.c", "#if x == 1 && !defined(__cplusplus)\n#error\n#endif\n"+p.read("cost.c"))
	tuned := p.tune(ownCache)
	equal(t, "sources of hints", len(tuned.Hints), 2)
	equal(t, "hints of each", tuned.Hints[0].Trials, 4)
	for format, name := range map[string]string{"kernel-tuner": "ours.json", "t4": "ours_t4.json"} {
		p.write(name, p.tunerd(0, "export", "tune.toml", ownCache, "--format", format).stdout.String())
	}
	// To go on from a cache, Kernel Tuner wants its own name for the device.
	device := regexp.MustCompile(`"device_name": ?"[^"]*"`)
	p.edit("ours.json", device.FindString(p.read("ours.json")), device.FindString(p.read("theirs.json")))
	p.start("python3", "peer.py", "read").exits(0).prints(`^8 3 fast 1.0\n3\n10 3 fast 1.0\n$`)
	p.tunerd(0, "import", "ours.json", ownCache).prints("10 trials")
}
