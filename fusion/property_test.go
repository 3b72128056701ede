package fusion_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/tunerd/tunerd/backends/cuda"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/fusion"
	"github.com/tunerd/tunerd/fusion/codegen"
	"github.com/tunerd/tunerd/fusion/internal/graphtest"
	"github.com/tunerd/tunerd/fusion/planner"
	"github.com/tunerd/tunerd/pipeline"
)

var (
	firstSeed  = flag.Uint64("seed", 1, "the seed of the first random graph")
	graphs     = flag.Uint64("graphs", 2, "how many random graphs each dialect gets")
	statements = flag.Int("statements", 4, "how many statements a random graph has")
)

// eachGraph gives each dialect other graphs.
func eachGraph(t *testing.T, dialect uint64, test func(*testing.T, graphtest.Source)) {
	for i := range *graphs {
		seed := (*firstSeed+i)*3 + dialect
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			source := graphtest.Random(seed, *statements)
			defer func() {
				if t.Failed() {
					t.Log(source)
				}
			}()
			test(t, source)
		})
	}
}

func TestRandomGraphsAreRight(t *testing.T) {
	for i, executor := range []string{"cpu", "opencl"} {
		t.Run(executor, func(t *testing.T) {
			if executor == "opencl" {
				needOpenCL(t)
			}
			eachGraph(t, uint64(i), func(t *testing.T, source graphtest.Source) {
				got := run(t, t.TempDir(), source.String(), pipeline.Options{Executor: executor})
				must(t, got.Err)
				for _, k := range slices.Concat(got.Report.Plan, got.Others) {
					if k.Error != "" {
						t.Errorf("%v: %s", k.Chain, k.Error)
					}
				}
				t.Log(got.Kernels, "kernels for", got.Operators, "operators; verified:", got.Verified, got.Notes)
			})
		})
	}
}

func TestRandomGraphsCompileWithNVRTC(t *testing.T) {
	if os.Getenv("CUDA_HOME") == "" {
		t.Skip("missing tool: a CUDA toolkit in CUDA_HOME")
	}
	names, models := cuda.Models()
	device, backend := models[slices.Index(names, "sm_90")], cuda.New()
	eachGraph(t, 2, func(t *testing.T, source graphtest.Source) {
		plan, err := fusion.Plan(source.Graph(t), device, kernel.LimitsSpec{})
		must(t, err)
		for _, top := range plan.Choices {
			top.Walk(func(choice *planner.Choice) {
				code, err := codegen.Generate(choice.Group, codegen.CUDA, device)
				must(t, err)
				unit := kernel.Unit{Language: kernel.CUDA, Source: code.Source, Name: code.Spec.Name, Dir: ".", Scratch: t.TempDir()}
				for _, arg := range code.Spec.Args {
					unit.Params = append(unit.Params, kernel.Param{Name: arg.Name, Type: kernel.Type(arg.Type), Array: true})
				}
				_, err = backend.Compile(t.Context(), unit, device)
				must(t, err)
			})
		}
	})
}

func TestTheUsersLimitsSplitAGroup(t *testing.T) {
	_, models := cuda.Models()
	g := graphtest.Parse("a 99, b 99, c 99; y = (exp(a) + exp(b) * (exp(c) + sin(a) * (sin(b) + sin(c) * cos(a)))); y").Graph(t)
	free, err := fusion.Plan(g, models[0], kernel.LimitsSpec{})
	must(t, err)
	most := float64(codegen.Estimate(free.Choices[0].Group, codegen.CUDA, models[0]).Registers - 1)
	held, err := fusion.Plan(g, models[0], kernel.LimitsSpec{MaxRegisters: &most})
	if must(t, err); len(free.Choices) != 1 || len(held.Choices) < 2 || len(held.Rejections) == 0 {
		t.Errorf("got %d kernels, and %d within %g registers", len(free.Choices), len(held.Choices), most)
	}
}
