package e2e

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/internal/browsertest"
	"github.com/tunerd/tunerd/internal/report"
)

const reportMarkup = `<img src=x onerror=alert(1)></script>`

func TestAReportInEveryFormat(t *testing.T) {
	t.Parallel()
	p := newProject(t, priced+`[search]
strategy = "grid"
[space.params]
cost = [3, 1]
fault = [0, 1]
[metrics]
price = "10 - cost"
[workloads]
cases = [{ N = 64 }, { N = 128 }]
`)
	p.write("blend.c", regexp.MustCompile(`#error .*`).ReplaceAllString(p.read("blend.c"), `#error "`+reportMarkup+`"`))
	p.tune()
	p.tunerd(0, "report", "tune.toml").prints("Winner +-Dcost=1 -Dfault=0", `3.00× over`, "2 build failed where fault is 1", reportMarkup[:20], "Workloads\n")
	p.tunerd(0, "report", "tune.toml", "--format", "markdown").prints(`(?m)^# priced$`, "`#error \"<img src=x onerror=alert")

	var document struct{ Runs []report.Document }
	p.tunerd(0, "report", "1", "--cache", "trials.db", "--json", "--front", "objective,N=64: price").decode(&document)
	run := document.Runs[0]
	equal(t, "the winner", run.Best.Config.String(), "cost=1 fault=0")
	equal(t, "trials on the front", len(run.Front.Points), 2)
	equal(t, "steps", len(run.Progress), 2)

	p.tunerd(2, "report", "tune.toml", "--front", "time,prize").says(`no metric "prize"; it has time, `)
	p.tunerd(2, "report", "tune.toml", "--front", "time").says("two metrics")
	p.tunerd(2, "report", "tune.toml", "-o", "blend.c").says("give --format")
	p.tunerd(2, "report", "tune.toml", "--format", "pdf").says("one of text, json")
	p.tunerd(2, "report", "tune.toml", "-o", "nowhere/r.html").says("no such file")

	p.tunerd(0, "report", "tune.toml", "-o", "r.html")
	tab := browsertest.New(t)
	tab.OpenFile(filepath.Join(p.dir, "r.html"))
	tab.Shows("#overview", "3.00×", "Verified", "-Dcost=1 -Dfault=0")
	tab.Shows("#failures pre", reportMarkup)
	tab.Shows("#tables", "N=128")

	old, err := os.ReadFile("../../cache/testdata/format1.sqlite")
	p.must(err)
	p.write("old.db", string(old))
	p.tunerd(0, "report", "--cache", "old.db").prints("größer", "a.c:1: error")
	p.tunerd(0, "report", "--cache", "old.db", "-o", "old.html")
	tab.OpenFile(filepath.Join(p.dir, "old.html"))
	tab.Shows("h1", `it's "größer"; --`)
	tab.Shows("#trials", "3 trials")
}

func TestTheDashboardFollowsAMatrixToItsEnd(t *testing.T) {
	t.Parallel()
	p := newProject(t, strings.Replace(priced, "N = 4096\n", "", 1)+`[search]
strategy = "grid"
[space.params]
cost = [3, 1]
[measure]
timeout = "3m"
[matrix]
N = [64, 128]
`)
	// Each job's second configuration waits for a file, so that the page is seen mid-run.
	p.write("blend.c", "#include <stdio.h>\n"+strings.Replace(p.read("blend.c"), "  return cost;", `  char gate[4096];
  snprintf(gate, sizeof gate, "`+p.scratch+`/go%d", n);
  while (cost == 1 && access(gate, F_OK)) usleep(10000);
  return cost;`, 1))
	tab := browsertest.New(t)
	command := exec.CommandContext(t.Context(), binary, "tune.toml", "--dashboard")
	command.Dir, command.Env = p.dir, p.env
	stderr, err := command.StderrPipe()
	p.must(err)
	p.must(command.Start())
	first, err := bufio.NewReader(stderr).ReadString('\n')
	p.must(err)
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	address, found := strings.CutPrefix(strings.TrimSpace(first), "dashboard: ")
	if !found {
		t.Fatalf("the first line is %q", first)
	}

	tab.Open(address)
	for _, size := range []string{"64", "128"} {
		tab.Await("h1", "N="+size+"running")
		p.must(os.WriteFile(filepath.Join(p.scratch, "go"+size), nil, 0o600))
	}
	tab.Await("nav", "The run has ended")
	p.must(command.Wait())
	tab.Shows("#overview", "N=128", "Winner's time", "3.00×")
	tab.Set("nav select", "1. priced N=64")
	tab.Shows("#overview", "N=64", "Winner's time", "Verified")
}
