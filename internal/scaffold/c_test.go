package scaffold_test

import (
	"os"
	"testing"

	"github.com/tunerd/tunerd/internal/scaffold/scaffoldtest"
)

func newC(t *testing.T) *scaffoldtest.Project {
	t.Parallel()
	return scaffoldtest.New(t, "strategy", "c", "clang", "wasm-ld")
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestCStrategy(t *testing.T) {
	p := newC(t)
	p.ProveStrategy()
	p.Search(0, "patience = 2").Says("restarting after a climb to loss")
	p.Search(2, "patience = 0").Says("patience: must be at least 1")

	p.Edit("strategy.c", "ASSERT(tunerd_valid(top))", "ASSERT(!have_top)")
	p.Make("-B")
	p.Search(1, "").Says("strategy.c:27: assertion failed: !have_top")
}

func TestCStrategyIsAlsoCPlusPlus(t *testing.T) {
	p := newC(t)
	p.Run(0, "mv", "strategy.c", "strategy.cpp")
	p.ProveStrategy()

	p.Write("strategy.cpp", testdata(t, "probe.cpp"))
	p.Write("second.c", "#include \"tunerd.h\"\n")
	p.Make("-B", "strategy.wasm", "lint")
	p.Search(0, "word = 'café'").Says("café", "72 of 72", "number 0.00000e+00", "number -1.25000e-03", "number 1.00000e+01",
		"number 1.23457e+08", "number 1.00000e+300", "number -inf", "number nan")
	p.Search(1, "word = ''\ngreedy = true").Says("out of memory")
}
