package e2e

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/bench"
)

func TestAChangedSizeOrSourceStartsWarm(t *testing.T) {
	t.Parallel()
	pipeline := priced + "[space.params]\ncost = [6, 5, 4, 3, 2, 1]\n[search]\n"
	p := newProject(t, pipeline)
	equal(t, "sources of the first run", len(p.tune("--strategy", "grid").Hints), 0)

	p.write("tune.toml", strings.Replace(pipeline, "N = 4096", "N = 2048", 1))
	const warm = "started warm from 6 trials of priced on cpu/"
	p.tunerd(0, "tune.toml", "--max-trials", "3").says(warm).prints(warm, "Trials +3 of 6: 3 ok\n", "Winner +-Dcost=1\n")

	p.write("blend.c", strings.Replace(p.read("blend.c"), "return cost;", "return 10 * cost;", 1))
	j := p.tune("--max-trials", "2")
	own := j.count(func(trial core.Trial) bool { return !trial.Cached && *trial.Value >= 10 })
	if len(j.Hints) != 2 || len(j.Trials) != 2 || own != 2 || j.Best.Value < 10 {
		t.Errorf("a changed source has the hints %v and the trials %+v", j.Hints, j.Trials)
	}

	equal(t, "sources with the flag", len(p.tune("--max-trials", "1", "--no-hints").Hints), 0)
	p.write("tune.toml", pipeline+"hints = false\n")
	equal(t, "sources with the key", len(p.tune("--max-trials", "1").Hints), 0)
}

// bowl is an unclosed Kernel Tuner cache in which x=7 y=2 is best.
func bowl(device string) string {
	text := `{"kernel_name": "bowl", "device_name": "` + device + `", "tune_params_keys": ["x", "y"], "tune_params": {}, "cache": {`
	for x := range 12 {
		for y := range x {
			text += fmt.Sprintf("\n"+`"%d,%d": {"x": %[1]d, "y": %[2]d, "time": %d.1, "compile_time": %d},`, x, y, 1+(x-7)*(x-7)+(y-2)*(y-2), 100+37*x)
		}
	}
	return text
}

func TestASeedReproducesAReplay(t *testing.T) {
	t.Parallel()
	p := newProject(t, "[replay]\nfile = 'a.json'\n[cache]\npath = 'trials.db'\n[space]\nconstraints = ['y != 2']\n")
	p.write("a.json", bowl("A"))
	course := func(args ...string) (text string) {
		for _, trial := range p.tune(append([]string{"--jobs", "4", "--max-trials", "20"}, args...)...).Trials {
			text += fmt.Sprintln(trial.Config, *trial.Value, trial.ElapsedS)
		}
		return text
	}
	first := course("--no-cache")
	if course("--seed", "2") == first || strings.Contains(first, "y=2 ") {
		t.Errorf("the seed or the constraint is ignored:\n%s", first)
	}
	equal(t, "beside another seed's trials", course(), first)
	equal(t, "from the cache", course(), first)

	p.tunerd(0, "tune.toml", "--strategy", "grid").prints(`on replay/A`, `2.100 ms +\(as recorded\)`, "UNVERIFIED", "interrupted run", "57 of 57", "modelled time")
	p.tunerd(2, "tune.toml", "--executor", "cpu").says("no executor but its own")
}

func TestBench(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.write("a.json", bowl("A"))
	p.write("b<&.json", bowl("B"))
	module, err := filepath.Abs("../../strategies/wasm/modules/random.wasm")
	p.must(err)
	args := []string{"bench", "a.json", "b<&.json", "--seeds", "2", "--strategy"}

	var figures bench.Report
	p.tunerd(0, append(args, "bayesian,random,"+module, "--hints", "--json", "--plot", "plot.svg")...).decode(&figures)
	warm, builtin, loaded := figures.Strategies[0].Overall, figures.Strategies[1].Overall, figures.Strategies[2].Overall
	if warm.Trials.Value > 3 || builtin.Trials != loaded.Trials || builtin.Seconds != loaded.Seconds || builtin.Runs != 4 {
		t.Errorf("got %+v", figures)
	}
	p.must(xml.Unmarshal([]byte(p.read("plot.svg")), new(any)))

	// Grid order comes to the best at the 24th trial.
	p.tunerd(0, append(args, "grid")...).prints(`\na +grid +24 \(24–24\) `, `\ngrid +24 \(24–24\) .* 0/4\n`)
	p.tunerd(2, append(args, "gird")...).says(`--strategy: unknown strategy "gird"; did you mean "grid"`)
	p.tunerd(2, "bench", "a.json", "--hints").says("two recordings")
	p.tunerd(2, "bench", "blend.c").says("blend.c: line 1, column 1")
}
