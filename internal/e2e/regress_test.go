package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/internal/regress"
)

// scalable has a kernel that reports its own time: cost times the SCALE in a header.
func scalable(t *testing.T) *project {
	p := newProject(t, strings.Replace(priced, `name = "priced"`, `name = "scaled"`, 1)+"[space.params]\ncost = [4, 2, 3]\n")
	p.write("blend.c", p.read("blend.c")+`#include "scale.h"
float scaled(float *out, const float *in, int n) { return SCALE * priced(out, in, n); }`)
	p.scale("1")
	return p
}

func (p *project) scale(by string) { p.write("scale.h", "#define SCALE "+by+"\n") }

func (p *project) regress(status int, args ...string) regress.Comparison {
	p.Helper()
	var document struct{ Jobs []regress.Comparison }
	p.tunerd(status, append([]string{"regress", "tune.toml", "--json"}, args...)...).decode(&document)
	return document.Jobs[0]
}

func changed(c regress.Comparison) string {
	var names []string
	for _, d := range c.Differences {
		if d.Kind != regress.KindMetric {
			names = append(names, d.Name)
		}
	}
	return strings.Join(names, " ")
}

func TestRegressGradesTodaysSource(t *testing.T) {
	t.Parallel()
	p := scalable(t)
	p.tunerd(2, "regress", "tune.toml").says(`tune.baseline.json: there is no baseline of scaled; make one with --save`)
	p.tunerd(0, "regress", "tune.toml", "--save").prints(`Baseline +cost=2`, `Measured +2 ms`)
	for _, c := range []struct {
		scale  string
		status int
		grade  regress.Grade
	}{
		{"1", 0, regress.Unchanged}, {"0.5", 0, regress.Improved}, {"1.03", 0, regress.Minor},
		{"1.1", 3, regress.Moderate}, {"1.2", 3, regress.Major}, {"2", 3, regress.Critical},
	} {
		p.scale(c.scale)
		got := p.regress(c.status, "--history=")
		equal(t, c.scale, fmt.Sprintf("%s %.4g %v %v", got.Grade, 1+got.Change.Estimate, got.Interleaved, got.Verified), fmt.Sprint(c.grade, " ", c.scale, " true true"))
		equal(t, "what changed", changed(got) == "scale.h", c.scale != "1")
	}

	p.scale("1")
	p.regress(0)
	p.regress(0)
	p.scale("1.1")
	p.regress(3, "--label", "slow\x1b]0;one")
	p.tunerd(3, "regress", "tune.toml").prints(`Verdict +moderate regression`, `10.0% worse +\(95% interval \+10.0% to \+10.0%`,
		`Changed +scale.h`, `▁▁▁██ +5 runs`, `10.0% worse from run 4, .* at slow\x{FFFD}`)
}

func TestRegressRefusesWhatItCannotCompare(t *testing.T) {
	t.Parallel()
	p := scalable(t)
	p.tunerd(0, "regress", "tune.toml", "--save")
	pipeline, source, saved := p.read("tune.toml"), p.read("blend.c"), p.read("tune.baseline.json")

	// Only the baseline's configuration goes wrong, and the default shows it.
	p.write("blend.c", "#define fault (cost == 2 ? 4 : 0)\n"+source)
	p.tunerd(1, "regress", "tune.toml").says(`today's source fails in the baseline's configuration, cost=2: .*out`)
	p.write("blend.c", "not C")
	p.tunerd(1, "regress", "tune.toml").says(`today's source fails`, `error`)
	p.tunerd(1, "regress", "tune.toml", "--save").says(`nothing was saved`)
	equal(t, "the baseline", p.read("tune.baseline.json"), saved)
	p.write("blend.c", source)

	p.write("tune.toml", strings.Replace(pipeline, "[4, 2, 3]", "[4, 3]", 1))
	p.tunerd(2, "regress", "tune.toml").says(`tune.toml:\d+: space: the baseline's configuration, cost=2, is no longer in the space`)
	p.write("tune.toml", pipeline+"[objective]\nmaximize = \"1 / time\"\n")
	p.tunerd(2, "regress", "tune.toml").says(`another objective`)
	p.write("tune.toml", strings.Replace(pipeline, "4096", "512", 1)+"passes = [2, 1]\n")
	c := p.regress(0)
	equal(t, "what changed", changed(c), "constants.N space.params.passes")
	equal(t, "the work is doubted", strings.Contains(strings.Join(c.Notes, " "), "may not do the same work"), true)
}

func TestRegressFallsBackOnStoredSamples(t *testing.T) {
	t.Parallel()
	p := scalable(t)
	padding := "/*" + strings.Repeat(" ", 9<<20) + "*/\n"
	p.write("scale.h", padding+"#define SCALE 1\n")
	p.tunerd(0, "regress", "tune.toml", "--save")
	equal(t, "interleaved while the large file is unchanged", p.regress(0).Interleaved, true)
	p.scale("1.2")
	c := p.regress(3)
	equal(t, "the comparison", fmt.Sprint(c.Grade, " ", c.Interleaved), "major false")
	equal(t, "the reason", strings.Contains(c.Notes[0], "scale.h has changed, and was too large to keep"), true)
}

// The stored files are of format 1, from another machine. Every release must read them.
func TestRegressReadsFormat1(t *testing.T) {
	t.Parallel()
	p := scalable(t)
	p.must(os.CopyFS(p.dir, os.DirFS("testdata/baseline1")))
	p.scale("1.1")
	c := p.regress(3)
	equal(t, "the comparison", fmt.Sprint(c.Config, " ", c.Grade, " ", c.Interleaved, " ", c.Baseline), "cost=2 moderate true 2")
	history, err := regress.ReadHistory(filepath.Join(p.dir, "tune.history.jsonl"))
	p.must(err)
	equal(t, "records", len(history), 3)
}
