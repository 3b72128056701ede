package scaffold_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/internal/scaffold/scaffoldtest"
	"github.com/tunerd/tunerd/strategies/wasm"
)

func TestCheckFindsNoFaultInTheBuiltins(t *testing.T) {
	t.Parallel()
	p := scaffoldtest.Empty(t)
	for _, name := range wasm.Builtins() {
		path, err := filepath.Abs("../../strategies/wasm/modules/" + name + ".wasm")
		if err != nil {
			t.Fatal(err)
		}
		if printed := p.Tunerd(0, "check", path).Stdout; strings.Contains(printed, "warning ") {
			t.Error(printed)
		}
	}
}

func TestCheckNamesEachMistake(t *testing.T) {
	p := newC(t)
	source := testdata(t, "flawed.c")
	for _, flaw := range []struct {
		name, failed, says string
		// alone is whether every other case passes.
		alone bool
	}{
		{"NONE", "", "", true},
		{"NEEDS_A_NEIGHBOUR", "single", "assertion failed: tunerd_neighbours", true},
		{"READS_STRINGS", "tiny", "assertion failed: tunerd_value_number", true},
		{"IGNORES_CONSTRAINTS", "constrained", `x=1 y=1 layout=rows breaks the constraint "x * y % 64 == 0"`, true},
		{"NEEDS_A_SUCCESS", "failing", "failed in tunerd_ask", true},
		{"NEEDS_ROWS", "unlistable", "proposed nothing", true},
		{"SWAPS_BADLY", "permutation", "must hold each of 0 to 5 once", true},
		{"ONE_AT_A_TIME", "pending", "pending < 2", true},
		{"TRUSTS_OUTCOMES", "resumed", "failed in tunerd_tell", true},
		{"NEEDS_POSITIVE", "maximized", "loss > 0", true},
		{"MISCOUNTS_HINTS", "hints", "was given hint 30, but there are 30", true},
		{"PROPOSES_VALUES", "tiny", "slot 0 is 1, but must be an index of x, from 0 to 0", false},
		{"STUCK", "tiny", "proposed nothing new in 1000 asks, after 1 of 3 trials", false},
		{"FORGETS", "", "repeated a pending or finished point in", true},
		{"GIVES_UP", "", "ended the search after 5 of 60 trials", true},
	} {
		p.Write("strategy.c", "#define FLAW "+flaw.name+"\n"+source)
		p.Make("-B")
		status := 0
		if flaw.failed != "" {
			status = 2
		}
		var report struct {
			OK    bool
			Cases []wasm.Verdict
		}
		p.Tunerd(status, "check", "strategy.wasm", "--json").Decode(&report)
		var said string
		for _, verdict := range report.Cases {
			if verdict.Case == flaw.failed || flaw.failed == "" {
				said += verdict.Error + strings.Join(verdict.Warnings, "")
			} else if flaw.alone && verdict.Error != "" {
				t.Errorf("%s also failed %s: %s", flaw.name, verdict.Case, verdict.Error)
			}
		}
		if report.OK != (status == 0) || !strings.Contains(said, flaw.says) || flaw.says == "" && said != "" {
			t.Errorf("%s: ok is %v, and it said %q, not %q", flaw.name, report.OK, said, flaw.says)
		}
	}
	p.Tunerd(0, "check", "strategy.wasm").Says("ok       tiny", "warning  failing", "after 5 of 60", "strategy.wasm: ok")
}
