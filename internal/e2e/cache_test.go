package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tunerd/tunerd/internal/report"
)

const twoCosts = priced + "[space.params]\ncost = [2, 1]\n[search]\nstrategy = 'grid'\n"

func TestCacheAnswersUntilAFileChanges(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoCosts)
	expect := func(when string, hit bool, cached int, args ...string) {
		t.Helper()
		j := p.tune(args...)
		if j.CacheHit != hit || j.count(isCached) != cached || j.winner() != "cost=1" {
			t.Errorf("%s: hit %t, %d cached trials, winner %s", when, j.CacheHit, j.count(isCached), j.winner())
		}
	}
	expect("first run", false, 0)
	expect("second run", true, 2)
	expect("another seed", false, 2, "--seed", "2")
	expect("no cache", false, 0, "--no-cache")

	p.must(os.Rename(p.dir, p.dir+" moved"))
	p.dir += " moved"
	expect("moved folder", true, 2)

	p.write("blend.c", p.read("blend.c")+"int unused;\n")
	expect("changed source", false, 0)
	p.write("weight.h", "#define WEIGHT 0.5f\n")
	expect("changed header", false, 0)
}

func (p *project) runs() []report.Listing {
	p.Helper()
	var document struct{ Runs []report.Listing }
	p.tunerd(0, "cache", "list", "--json", "--cache", "trials.db").decode(&document)
	return document.Runs
}

func TestCacheCommands(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoCosts)
	cache := func(status int, args ...string) *process {
		t.Helper()
		return p.tunerd(status, append([]string{"cache", "--cache", "trials.db"}, args...)...)
	}
	cache(2, "list").says("trials.db")
	p.tune()
	p.tune()
	p.tune("--seed", "2")
	runs := p.runs()
	equal(t, "runs", len(runs), 2)
	equal(t, "hits of the older", runs[1].Hits, 1)
	id := strconv.FormatInt(runs[1].ID, 10)

	cache(0, "list").prints(`id +started +job`, `priced +cpu/.* 2 +1 +1 ms +cost=1`)
	cache(0, "show", id).prints(`Winner +-Dcost=1`, `ok +2 ms +cost=2`)
	cache(0, "show", id, "--json").prints(`"samples":\[\{"time":2\}`)
	cache(2, "show", "999").says("999")
	cache(2, "show", "first").says("not a run's id")
	cache(0, "clear", id).prints("Removed 1 run")
	equal(t, "runs left", len(p.runs()), 1)
	cache(0, "clear", "--json").prints(`"removed":1`)
	cache(0, "list").prints("empty")
	equal(t, "hit after clearing", p.tune().CacheHit, false)
}

// gated is a kernel of which one configuration hangs for as long as a file exists.
const gated = `#include <stdlib.h>
#include <unistd.h>
#include "blend.c"
float gated(float *out, const float *in, int n) {
  while (cost == 1 && access(GATE, F_OK) == 0) usleep(1000);
  return priced(out, in, n);
}
`

func TestResumeAfterASignal(t *testing.T) {
	t.Parallel()
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 130, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, strings.NewReplacer("blend.c", "gated.c", `"priced"`, `"gated"`).Replace(priced)+
				"[space.params]\ncost = [4, 3, 2, 1]\n[search]\nstrategy = 'grid'\n[measure]\ntimeout = '1h'\n")
			gate := filepath.Join(p.dir, "gate")
			p.write("gate", "")
			p.write("gated.c", "#define GATE \""+gate+"\"\n"+gated)
			p.write("trials.db", "")

			first := p.start(binary, "tune.toml", "--json", "--jobs", "1")
			eventually(t, "three trials are saved", func() bool {
				runs := p.runs()
				return len(runs) == 1 && runs[0].TrialCount == 3
			})
			if _, err := os.Stat("/proc/self/environ"); err == nil && len(p.processes()) < 2 {
				t.Error("no child of tunerd is seen while it runs")
			}
			p.must(first.command.Process.Signal(signal))
			if first.exits(status); status == 130 {
				j := first.jobs()[0]
				equal(t, "best so far", j.winner(), "cost=2")
				equal(t, "error", j.Error, "interrupted")
				left, _ := os.ReadDir(p.scratch)
				equal(t, "files left in the scratch folder", len(left), 0)
			}
			eventually(t, "no process is left", func() bool { return len(p.processes()) == 0 })

			p.must(os.Remove(gate))
			j := p.tunerd(0, "tune.toml", "--json", "--jobs", "1").says("resumed after 3 trials").jobs()[0]
			equal(t, "winner", j.winner(), "cost=1")
			equal(t, "trials", len(j.Trials), 4)
			equal(t, "trials kept", j.count(isCached), 3)
		})
	}
}

// processes lists those that inherited the project's scratch folder.
func (p *project) processes() []string {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	var found []string
	for _, path := range paths {
		if environment, _ := os.ReadFile(path); strings.Contains(string(environment), "TMPDIR="+p.scratch) {
			found = append(found, path)
		}
	}
	return found
}
