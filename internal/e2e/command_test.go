package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
)

// scored is the end of a [command] whose run prints "score N".
const scored = "metrics = { score = { regex = 'score (\\S+)' } }\n[objective]\nmaximize = \"score\"\n"

// newProgram returns a project whose commands can append to the file $TALLY, outside their folder.
func newProgram(t *testing.T, params, command string) *project {
	t.Helper()
	t.Parallel()
	p := newProject(t, "cache.path = \"../trials.db\"\nsearch.strategy = \"grid\"\n[space.params]\n"+params+"\n[command]\n"+command)
	p.env = append(p.env, "TALLY="+filepath.Join(p.dir, "../tally"))
	p.write("../tally", "")
	return p
}

func (p *project) tally() int { return strings.Count(p.read("../tally"), "\n") }

func (p *project) executable(name, body string) {
	p.Helper()
	p.must(os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o755))
	p.must(os.WriteFile(filepath.Join(p.dir, name), []byte("#!/bin/sh\nset -e\n"+body), 0o755))
}

func (p *project) lacks(name string) {
	p.Helper()
	if found, _ := filepath.Glob(filepath.Join(p.dir, name)); found != nil {
		p.Errorf("%q should not exist", found)
	}
}

func TestOnlyWhatABuildReadsCausesOne(t *testing.T) {
	for _, inputs := range []string{`inputs = ["build", "bench"]`, ""} {
		t.Run(fmt.Sprint("in place: ", inputs == ""), func(t *testing.T) {
			p := newProgram(t, "a = [1, 2]\nb = [10, 20]\nc = [100, 200]\nd = [1000, 2000]", inputs+`
build = ["./build", "${a}"]
run = ["./bench"]
templates = { "gen/b.h" = "b.in", "c.cfg" = "c.in" }
env = { OMP_NUM_THREADS = "${d}" }
`+scored)
			p.write("b.in", "\uFEFF${b}")
			p.write("c.in", "${c}")
			p.executable("build", `echo >>"$TALLY"; echo $(($1 + $(cat gen/b.h))) >built; ln -sf "$PWD/built" link`)
			p.executable("bench", `echo score $(($(cat link) + $(cat c.cfg) + OMP_NUM_THREADS))`)
			j := p.tune()
			equal(t, "the winner", j.winner(), "a=2 b=20 c=200 d=2000")
			equal(t, "right scores", j.count(func(trial core.Trial) bool {
				var sum float64
				for _, value := range trial.Config.Values {
					x, _ := value.Float()
					sum += x
				}
				return trial.Value != nil && *trial.Value == sum
			}), 16)
			// In place, each of the finals' six rounds goes through the builds that the folder lacks.
			if builds := p.tally(); inputs != "" && builds != 4 || builds > 4+6*3 {
				t.Errorf("got %d builds", builds)
			}
		})
	}
}

func TestTrialsNeverSeeEachOthersFiles(t *testing.T) {
	p := newProgram(t, "x = [1, 2, 3]", `run = ["bin/bench", "${x}"]
inputs = ["bin", "data/**", "../beside.txt", "result.json"]
metrics = { score = { file = "result.json", json = "runs[-1].score" } }
[objective]
maximize = "score"
`)
	p.executable("bin/bench", `test ! -e left; test ! -e "$TMPDIR/left"; test ! -e blend.c; test -z "$TUNERD_BUILTIN$TUNERD_PLUGIN"
test "$(cat data/linked/n ../beside.txt)" = ab
printf c >data/linked/n; rm ../beside.txt; touch left "$TMPDIR/left"; mkdir -p sealed/in; chmod 0 sealed
[ $1 = 3 ] || echo "{\"runs\": [{\"score\": $1}]}" >result.json`)
	p.must(os.Mkdir(filepath.Join(p.dir, "data"), 0o755))
	p.must(os.Mkdir(filepath.Join(p.dir, "real"), 0o755))
	p.must(os.Symlink("../real", filepath.Join(p.dir, "data/linked")))
	p.must(os.Symlink("..", filepath.Join(p.dir, "real/loop")))
	p.write("real/n", "a")
	p.write("../beside.txt", "b")
	p.write("result.json", `{"runs": [{"score": 99}]}`)
	j := p.tune()
	equal(t, "statuses", j.statuses(), "ok ok run_failed")
	equal(t, "the winner", j.winner(), "x=2")
	equal(t, "the user's file", p.read("real/n"), "a")
	equal(t, "a repeat is cached", p.tune().CacheHit, true)
	p.write("real/more", "")
	equal(t, "a changed input is cached", p.tune().count(isCached), 0)
}

func TestTheCacheIsNoInput(t *testing.T) {
	p := newProgram(t, "x = [1, 2]", `run = ["echo", "score", "${x}"]`+"\ninputs = [\"**\"]\n"+scored)
	p.tune("--cache", "own.db")
	equal(t, "a repeat is cached", p.tune("--cache", "own.db").CacheHit, true)
	p.tunerd(0, "export", "tune.toml", "--cache", "own.db").prints(`"x":2`)
}

func TestArgumentsStayWhole(t *testing.T) {
	p := newProgram(t, `text = ["a b; $(touch x) '\"*"]
none = [""]
f_unroll_loops = [true]
f_inline = [false]
f_skipped = [0]
block_size = [64]`, `inputs = []
run = ["sh", "-c", 'printf "<%s>" "$@" "$E"; exit 3', "sh", "${text}", "${none}", "${switches}", "${rest}", "ALL=${switches}"]
env = { E = "${text}" }
flags.switches = { params = "f_*", format = "${'' if name == 'f_skipped' else '-f' + ('' if value else 'no-') + flag}" }
flags.rest = { params = ["block_size"], format = ["--${flag}", "${value}"] }
`)
	p.env = append(p.env, "SECRET_TOKEN=hunter2", "CFLAGS=hunter2")
	failure := p.tunerd(1, "run", "tune.toml", "--json").says("to reproduce: tunerd run").jobs()[0].Trials[0].Failure
	const want = `<a b; $(touch x) '"*><-funroll-loops><-fno-inline><--block-size><64><ALL=-funroll-loops -fno-inline><a b; $(touch x) '"*>`
	line, output, _ := strings.Cut(failure.Log, "\n")
	equal(t, "the output", output, want)
	equal(t, "the output of the logged command", p.start("sh", "-c", strings.TrimPrefix(line, "$ ")).exits(3).stdout.String(), want)
	equal(t, "the environment is stored", strings.Contains(p.read("../trials.db"), "hunter2"), false)
}

func TestAProgramsFaultCostsOneTrial(t *testing.T) {
	needTool(t, "setsid")
	p := newProgram(t, "x = [0, 1, 2, 3, 4, 5, 6, 7]", `inputs = ["bench"]
build = ["sh", "-c", "[ $0 = 0 ] || { echo 'a.c:1: error: no'; echo more; exit 1; }", "${x == 1}"]
run = ["./bench", "${x}", "${1 // (x - 7)}"]
check = ["grep", "-q", "right"]
`+scored+"[measure]\ntimeout = \"5s\"\n")
	p.executable("bench", `case $1 in
0) echo right, score 1 >&2; echo right ;;
2) echo right, score 99; kill -SEGV $$ ;;
3) echo wrong, score 99 ;;
4) echo right ;;
5) echo stuck; setsid sleep 600 ;;
6) sleep 600 & setsid sleep 600 & echo right, score 2; yes | head -c 9000000 ;;
esac`)
	j := p.tune()
	equal(t, "statuses", j.statuses(), "ok build_failed run_failed wrong_result run_failed timeout ok build_failed")
	equal(t, "the winner", j.winner(), "x=6")
	equal(t, "verified", j.Best.Verified, true)
	for _, trial := range j.Trials {
		want := map[string]string{"x=1": "status 1: a.c:1: error: no", "x=2": "segmentation", "x=4": "nothing in the output", "x=5": "stuck", "x=7": "command.run[2]"}[trial.Config.String()]
		if want != "" && !strings.Contains(trial.Failure.Message+trial.Failure.Log, want) {
			t.Errorf("%s: got %+v", trial.Config, trial.Failure)
		}
	}
	eventually(t, "no process is left", func() bool { return len(p.processes()) == 0 })
}

func TestASlowRunIsStoppedButNotASlowCheck(t *testing.T) {
	p := newProgram(t, `nap = ["0", "0.001", "600"]`, `inputs = []
run = ["sleep", "${nap}"]
check = ["sleep", "${1.5 if nap == '0.001' else 0}"]
`)
	j := p.tune()
	equal(t, "statuses", j.statuses(), "ok ok timeout")
	equal(t, "stopped early", j.Trials[2].Failure.Outrun, true)
}

func TestPeakMemoryIsTheProgramsOwn(t *testing.T) {
	p := newProgram(t, `mb = [12, 2]`, `inputs = []
run = ["dd", "if=/dev/zero", "of=/dev/null", "count=1", "bs=${mb}M"]
[objective]
minimize = "peak_memory"
`)
	j := p.tune()
	if gap := (j.Default.Value - j.Best.Value) / (1 << 20); gap < 9 || gap > 11 || j.Default.Metrics["cpu_time"] <= 0 {
		t.Errorf("got %+v and %+v", j.Default, j.Best)
	}
}

const inPlace = `run = ["./bench"]
check = ["cmp", "out", "golden"]
templates = { config = "config.in" }
metrics = { score = { file = "log", regex = '\d+' } }
[objective]
maximize = "score"
`

func newInPlace(t *testing.T, bench string) *project {
	p := newProgram(t, "x = [1, 2, 3, 4]", inPlace)
	p.write("config.in", "${x}")
	p.write("config", "mine")
	p.write("log", "999")
	p.write("golden", "")
	p.executable("bench", bench)
	return p
}

func (p *project) isAsTheUserLeftIt() bool {
	config, _ := os.ReadFile(filepath.Join(p.dir, "config"))
	log, _ := os.ReadFile(filepath.Join(p.dir, "log"))
	return string(config) == "mine" && string(log) == "999"
}

func TestInPlaceOnlyATrialsOwnOutputCounts(t *testing.T) {
	p := newInPlace(t, `x=$(cat config); [ $x = 3 ] || echo $x >>log; [ $x = 4 ] || : >out`)
	equal(t, "statuses", p.tune().statuses(), "ok ok run_failed wrong_result")
	equal(t, "the files are back", p.isAsTheUserLeftIt(), true)
	p.lacks("*.tunerd-*")

	again := p.tune()
	equal(t, "cached trials", again.count(isCached), 0)
	equal(t, "sources of hints", len(again.Hints), 1)
	equal(t, "answered from the cache with --resume", p.tune("--resume").CacheHit, true)
}

func TestInPlaceSurvivesBeingKilled(t *testing.T) {
	needTool(t, "timeout")
	needTool(t, "setsid")
	p := newInPlace(t, `cat config >log; : >out; if [ $(cat config) = 3 ] && [ ! -s "$TALLY" ]; then setsid sh -c 'echo >"$TALLY"; sleep 600' & timeout 600 sleep 600; fi`)
	first := p.start(binary, "run", "tune.toml")
	eventually(t, "the third trial runs", func() bool { return p.tally() > 0 })
	second := *p
	second.env = append(slices.Clip(p.env), "TUNERD_LOCK_DIR="+t.TempDir())
	second.tunerd(1, "run", "tune.toml", "--no-cache").says("another tunerd is tuning in")
	p.must(first.command.Process.Kill())
	first.exits(-1)
	eventually(t, "the files are back and no process is left", func() bool { return p.isAsTheUserLeftIt() && len(p.processes()) == 0 })

	// A power cut would have left this.
	p.must(os.Rename(filepath.Join(p.dir, "config"), filepath.Join(p.dir, "config.tunerd-saved")))
	p.write("config", "edited since")
	resumed := p.tune("--resume")
	equal(t, "cached trials", resumed.count(isCached), 2)
	equal(t, "the files are back", p.isAsTheUserLeftIt(), true)
	left, _ := filepath.Glob(filepath.Join(p.dir, "config.tunerd-*"))
	if len(left) != 1 || p.read(filepath.Base(left[0])) != "edited since" {
		t.Errorf("got %q", left)
	}
}

func TestACommandsMistakesAreFoundBeforeAnythingRuns(t *testing.T) {
	p := newProgram(t, "", "")
	p.write("a.in", "fine\n${threds}\n")
	const run = `run = ["sh", "-c", "echo >>$TALLY"]` + "\n"
	for command, want := range map[string]string{
		run + `templates = { a = "a.in" }`:                    `tune.toml:5: .*a.in: line 2: .*did you mean "threads"`,
		run + `templates = { a = "none.in" }`:                 `tune.toml:5: .*none.in: no such file`,
		run + `templates = { "../a" = "a.in" }`:               `inside the pipeline's folder`,
		run + `env = { A = "${1 // (threads - 1)}" }`:         `tune.toml:5: .*zero`,
		run + `env = { "A;b" = "1" }`:                         `cannot name an environment variable`,
		run + `check = ["echo", "${HOME}"]`:                   `unknown name "HOME".*literal`,
		run + `metrics = { m = { regex = "(" } }`:             `missing closing`,
		run + `metrics = { m = { regexp = "a" } }`:            `did you mean "regex"`,
		run + `metrics = { threads = { json = "a" } }`:        `already a parameter`,
		run + `metrics = { m = { json = "a", file = "/a" } }`: `inside the pipeline's folder`,
		run + `flags.all = { params = "f_*" }`:                `matches no parameter`,
		run + `flags.all = { params = "*" }`:                  `nothing uses this group`,
		run + `inputs = ["src/**"]`:                           `matches no file`,
		run + "[objective]\nmaximize = \"rate\"":              `unknown name "rate"`,
		run + "[executor]\nname = \"cpu\"":                    `runs kernels`,
		`run = "./bench 1"`:                                   `expected a list of arguments`,
		`run = ["no-such-program"]`:                           `tune.toml:4: .*on PATH`,
		`run = ["./bench"]` + "\ninputs = [\"a.in\"]":         `not among the "inputs"`,
	} {
		p.write("tune.toml", "[space.params]\nthreads = [1, 2]\n[command]\n"+command+"\n")
		p.tunerd(2, "run", "tune.toml", "--no-cache").says(want)
	}
	equal(t, "runs", p.tally(), 0)
}
