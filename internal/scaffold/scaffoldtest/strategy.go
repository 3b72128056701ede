package scaffoldtest

import (
	"fmt"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/bench"
)

const module = "./strategy.wasm"

// ProveStrategy builds and lints a strategy's project, and requires that the module
// passes `tunerd check`, tries a small space whole and beats random search.
func (p *Project) ProveStrategy() {
	p.Helper()
	p.Make()
	p.Make("lint")
	p.Tunerd(0, "check", module)

	var run struct{ Jobs []core.Result }
	p.Search(0, "", "--json").Decode(&run)
	if job := run.Jobs[0]; len(job.Trials) != smallSpace || len(job.Notes) > 0 {
		p.Errorf("it tried %d of %d configurations, with the notes %q", len(job.Trials), smallSpace, job.Notes)
	}

	p.Write("large.json", landscape(12))
	var report bench.Report
	p.Tunerd(0, "bench", "large.json", "--json", "--strategy", "random,"+module,
		"--seeds", "12", "--jobs", "4", "--budgets", "150", "--max-trials", "150").Decode(&report)
	random, own := report.Strategies[0].Overall.Shares[0].Value, report.Strategies[1].Overall.Shares[0].Value
	p.Logf("share of the optimum: %.2f, and %.2f at random", own, random)
	if own < random+0.1 {
		p.Error("it does not clearly beat random search")
	}
}

// smallSpace counts the configurations of landscape(3).
const smallSpace = 81 - 9

// Search runs the module on a small replayed space, with its log on standard error.
// The options are the lines of [search.options].
func (p *Project) Search(status int, options string, args ...string) Output {
	p.Helper()
	p.Write("small.json", landscape(3))
	p.Write("small.toml", "[replay]\nfile = 'small.json'\n[search]\nstrategy = '"+module+"'\n[search.options]\n"+options)
	return p.Tunerd(status, append([]string{"run", "small.toml", "--no-cache", "--jobs", "4", "--log-level", "info"}, args...)...)
}

// landscape is a recording of a tilted bowl in four parameters of n values. One corner is
// outside the space, and scattered configurations fail.
func landscape(n int) string {
	var entries []string
	for i := range n * n * n * n {
		a, b, c, d := i%n, i/n%n, i/n/n%n, i/n/n/n
		if a+b > 2*n-3 {
			continue
		}
		square := func(x int) int { return x * x }
		time := fmt.Sprint(8 + square(a-n/3) + square(b-n/2) + square(c-2*n/3) + square(d-n/4) + square(a-n/3+d-n/4))
		if i%13 == 5 {
			time = `"RuntimeFailedConfig"`
		}
		entries = append(entries, fmt.Sprintf(`"%d": {"a": %d, "b": %d, "c": %d, "d": %d, "time": %s, "compile_time": 100}`, i, a, b, c, d, time))
	}
	return `{"tune_params_keys": ["a", "b", "c", "d"], "tune_params": {}, "cache": {` + strings.Join(entries, ",\n") + "}}"
}
