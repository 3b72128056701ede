package scaffold_test

import (
	"strings"
	"testing"

	"github.com/tunerd/tunerd/internal/scaffold/scaffoldtest"
)

func TestGoStrategy(t *testing.T) {
	t.Parallel()
	p := scaffoldtest.New(t, "strategy", "go", "gofmt")
	p.Env = []string{"GOPROXY=off"}
	p.ProveStrategy()
	log := p.Search(0, "temperature = 0.5").Says("annealing from temperature 0.5", "moved to loss 8").Stderr
	if strings.Contains(log, "plugin") {
		t.Errorf("the strategy's log is not alone:\n%s", log)
	}
	p.Search(2, "cooling = 2").Says("cooling: must be from 0 to 1")

	p.Edit("main.go", "a.temperature *= a.cooling", `panic(  "too cold")`)
	p.Run(2, "make", "lint").Says("main.go")
	p.Make()
	p.Tunerd(2, "check", "strategy.wasm").Says("FAILED   tiny", "in tunerd_tell: panic: too cold", `strategy.wasm, in the case "tiny": trapped`)
}
