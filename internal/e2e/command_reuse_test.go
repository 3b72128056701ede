package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestABuildGetsItsEnvironment(t *testing.T) {
	p := newProgram(t, "tile = [1, 2, 3]", `inputs = ["build"]
build = ["./build"]
run = ["cat", "built"]
env = { TILE = "${tile}" }
`+scored)
	p.executable("build", `echo score ${TILE:-0} >built`)
	equal(t, "the winner", p.tune().winner(), "tile=3")
}

func TestAnotherCompilerOnThePathMakesTrialsStale(t *testing.T) {
	p := newProgram(t, "x = [1, 2]", `inputs = []
build = ["sh", "-c", "cc >built"]
run = ["cat", "built"]
`+scored)
	p.env = append(p.env, "PATH="+filepath.Join(p.dir, "tools")+":"+os.Getenv("PATH"))
	p.executable("tools/cc", "echo score 1")
	p.tune()
	equal(t, "a repeat is cached", p.tune().CacheHit, true)
	p.executable("tools/cc", "echo score 2")
	equal(t, "cached trials", p.tune().count(isCached), 0)
}

func TestACheckNeverJudgesAnOldOutputAmongTheInputs(t *testing.T) {
	p := newProgram(t, "x = [1, 2, 3]", `inputs = ["out", "golden"]
run = ["sh", "-c", "[ $0 = 3 ] || cp golden out; echo score $0", "${x}"]
check = ["cmp", "out", "golden"]
`+scored)
	p.write("out", "right")
	p.write("golden", "right")
	equal(t, "statuses", p.tune().statuses(), "ok ok wrong_result")
}

func TestInPlaceAFileWithTwoNamesIsPutBack(t *testing.T) {
	p := newProgram(t, "x = [1, 2]", `run = ["sh", "-c", "echo score $0 | tee real/log", "${x}"]
outputs = ["real/log", "link/log"]
`+scored)
	p.must(os.Mkdir(filepath.Join(p.dir, "real"), 0o755))
	p.must(os.Symlink("real", filepath.Join(p.dir, "link")))
	p.write("real/log", "mine")
	equal(t, "the winner", p.tune().winner(), "x=2")
	equal(t, "the user's file", p.read("real/log"), "mine")
}

func TestInPlaceARunMayClearItsOutputFolder(t *testing.T) {
	p := newProgram(t, "x = [1, 2]", `run = ["sh", "-c", "rm -r out; mkdir out; echo score $0 | tee out/log", "${x}"]
outputs = ["out/log"]
`+scored)
	p.must(os.Mkdir(filepath.Join(p.dir, "out"), 0o755))
	p.write("out/log", "from a run by hand")
	equal(t, "the winner", p.tune().winner(), "x=2")
}

func TestExportNamesABetterWinnerThanTheNewest(t *testing.T) {
	p := newProgram(t, "x = [1, 2]", `run = ["echo", "score", "${x}"]`+"\ninputs = []\n"+scored)
	p.tune()
	p.write("tune.toml", "search.max_trials = 1\n"+p.read("tune.toml"))
	p.tune()
	p.tunerd(0, "export", "tune.toml").says("worse than that of run 1")
}

func TestExportLeavesOutAWinnerThatBreaksANewRequirement(t *testing.T) {
	p := newProgram(t, "x = [1, 2]", `run = ["echo", "score", "${x}"]`+"\ninputs = []\n"+scored)
	p.tune()
	tuned := p.read("tune.toml")
	p.write("tune.toml", tuned+`require = ["score < 3"]`)
	p.tunerd(0, "export", "tune.toml")
	p.write("tune.toml", tuned+`require = ["score < 2"]`)
	p.tunerd(2, "export", "tune.toml").says("does not meet the requirement score < 2")
}
