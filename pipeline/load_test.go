package pipeline

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

func TestMain(m *testing.M) {
	ServeIfPlugin()
	os.Exit(m.Run())
}

// minimal is a whole pipeline that ends inside [kernel].
const minimal = `[kernel]
source = "k.c"
name = "k"
`

const oneArg = `args = [{ name = "x", type = "float32", size = 8 }]` + "\n"

func writePipeline(t testing.TB, text string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"tune.toml": text, "k.c": "void k(float *x) { x[0] = 1; }\n", "k.cu": ""} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "tune.toml")
}

func load(t *testing.T, text string, options Options) *Pipeline {
	t.Helper()
	p, err := Load(writePipeline(t, text), options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

const everyKey = `[constants]
N = 64

[space.params]
zeta = [1, 2]
alpha = { values = "[2**i for i in range(3)]", default = "N // 32" }
mode = { values = ["a", "b"], default = "b" }
width = { min = 2, max = "N", step = 2 }
order = { permutation = 3 }

[kernel]
source = ["util.cuh", "k.cu"]
name = "k"
problem_size = ["N", 2]
grid_div_y = []
grid_div_x = "zeta"
block = [32]
shared_memory = 1024
flags = ["-O${zeta}"]
include = "inc"
defines = { A = 1, B = true, C = "${N}" }
compiler = "nvcc"
entry = "host"
returns_time = true
reference = { source = "r.c", name = "r", block = 1 }
args = [
  { name = "a", type = "float32", size = "N", fill = "random", access = "read", symbol = "table" },
  { name = "b", type = "int32", size = 4, fill = { uniform = [0, "N"] } },
  { name = "c", type = "float32", size = 4, fill = 0.5, expect = "c.npy" },
  { name = "d", file = "d.npy" },
  { name = "s", type = "struct", fields = [{ name = "n", type = "int32", value = 3 }] },
]

[verify]
enabled = false
atol = 0
rtol = "1 / N"
reduce = { c = "sum" }
group_by = "mode"

[limits]
max_registers = "N * 2"
min_occupancy = 0.5

[measure]
timeout = "2s"
warmup = 2
samples = 5
flush_l2 = false
data_seed = 9

[executor]
device = [1, 0]
options = { depth = 2 }
`

func TestEveryKeyReachesTheJob(t *testing.T) {
	saved := map[string]string{"plain": everyKey, "from Windows": "\ufeff" + strings.ReplaceAll(everyKey, "\n", "\r\n")}
	for name, text := range saved {
		t.Run(name, func(t *testing.T) {
			plan := load(t, text, Options{}).Plans[0]
			same(t, plan.target.spec, &kernel.Spec{
				Sources: []string{"util.cuh", "k.cu"}, Name: "k", Flags: []string{"-O${zeta}"}, Include: []string{"inc"},
				Defines: map[string]string{"A": "1", "B": "1", "C": "${N}"}, Compiler: "nvcc", Entry: "host", ReturnsTime: true,
				ProblemSize: []string{"N", "2"}, GridDiv: [3][]string{{"zeta"}, {}, nil}, Block: []string{"32"}, SharedMemory: "1024",
				Args: []kernel.ArgSpec{
					{Name: "a", Type: "float32", Size: "N", Access: "read", Symbol: "table"},
					{Name: "b", Type: "int32", Size: "4", Uniform: []string{"0", "N"}},
					{Name: "c", Type: "float32", Size: "4", Fill: "0.5", Expect: "c.npy"},
					{Name: "d", File: "d.npy"},
					{Name: "s", Type: "struct", Fields: []kernel.ArgSpec{{Name: "n", Type: "int32", Value: "3"}}},
				},
				Reference: &kernel.ReferenceSpec{Source: "r.c", Name: "r", Block: []string{"1"}},
				Verify: kernel.VerifySpec{
					Disabled: true, Atol: new(0.0), Rtol: new(1.0 / 64), Reduce: map[string]string{"c": "sum"}, GroupBy: []string{"mode"},
				},
				Limits: kernel.LimitsSpec{MaxRegisters: new(128.0), MinOccupancy: new(0.5)},
				KeepL2: true,
			})
			same(t, plan.measure, core.Measure{
				Timeout: 2 * time.Second, BuildTimeout: core.DefaultBuildTimeout, Warmup: 2, Samples: 5, DataSeed: 9,
			})
			same(t, fmt.Sprint(plan.executor.word, plan.executor.devices, string(plan.executor.options)), `cuda[1 0]{"depth":2}`)
			same(t, plan.Space.Size().Valid.Int64(), int64(2*3*2*32*6))
			config, _ := chooseConfig(plan.Space, nil)
			same(t, config.Names, []string{"zeta", "alpha", "mode", "width", "order"})
			same(t, strings.HasPrefix(config.String(), "zeta=1 alpha=2 mode=b width=2"), true)
		})
	}
}

func TestStagesAndOverrides(t *testing.T) {
	const two = "[[search]]\nstrategy = 'genetic'\nmax_trials = 9\noptions = { a = 1 }\n[[search]]\ntime_limit = '1m'\nseed = 5\n"
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{"", Options{}, "bayesian 200 0s 1 "},
		{"", Options{Strategy: "grid"}, "grid 0 0s 1 "},
		{"[search]\nstrategy = 'grid'\nmax_trials = '2 * 4'", Options{}, "grid 8 0s 1 "},
		{"[search]\nmax_trials = inf\n[search.options]\nb = 2", Options{}, `bayesian 0 0s 1 {"b":2}`},
		{two, Options{}, `genetic 9 0s 1 {"a":1}; bayesian 200 1m0s 5 `},
		{two, Options{Strategy: "random"}, "random 9 0s 1 "},
		{two, Options{MaxTrials: 3, TimeLimit: time.Second, Seed: new(uint64(0))}, `genetic 3 1s 0 {"a":1}; bayesian 3 1s 0 `},
	} {
		var got []string
		for _, s := range load(t, minimal+c.text, c.options).Plans[0].stages {
			got = append(got, fmt.Sprint(s.Name, " ", s.MaxTrials, s.TimeLimit, s.Seed, " ", string(s.Options)))
		}
		same(t, strings.Join(got, "; "), c.want)
	}
}

func TestMatrixCombinations(t *testing.T) {
	const text = minimal + `[space.params]
a = "range(M)"
[matrix]
shape = [{ M = 2, T = "x" }, { M = 3, T = "y" }]
strategy = ["grid", "random"]
executor = ["cpu"]
`
	list := func(options Options) (jobs []string) {
		for _, plan := range load(t, text, options).Plans {
			jobs = append(jobs, fmt.Sprintf("%s: %d %s %t", plan.Name, plan.Space.Len(), plan.stages[0].Name, plan.compared))
		}
		return jobs
	}
	same(t, list(Options{}), []string{
		"k M=2 T=x strategy=grid executor=cpu: 2 grid true", "k M=2 T=x strategy=random executor=cpu: 2 random true",
		"k M=3 T=y strategy=grid executor=cpu: 3 grid true", "k M=3 T=y strategy=random executor=cpu: 3 random true",
	})
	same(t, list(Options{Strategy: "genetic", Executor: "opencl"}), []string{"k M=2 T=x: 2 genetic false", "k M=3 T=y: 3 genetic false"})
}

func TestConstraintsHoldForEveryWorkload(t *testing.T) {
	plan := load(t, minimal+`[space]
params = { tile = "range(1, 13)" }
constraints = ["height % tile == 0", "tile > 1"]
[workloads]
cases = [{ height = 12 }, { height = 18, weight = 2 }]
`, Options{}).Plans[0]
	same(t, plan.Space.Len(), 3) // 2, 3 and 6
	same(t, fmt.Sprint(plan.workloads[1].name, " ", plan.workloads[1].weight), "height=18 2")
}

func TestConstraintsNarrowTheDefaultSpace(t *testing.T) {
	const cuda = "[kernel]\nsource = 'k.cu'\nname = 'k'\nproblem_size = 4096\n"
	whole := load(t, cuda, Options{}).Plans[0].Space.Len()
	narrowed := load(t, cuda+"[space]\nconstraints = ['block_size_x > 64']", Options{}).Plans[0].Space.Len()
	if narrowed == 0 || narrowed >= whole {
		t.Errorf("%d of %d configurations are left", narrowed, whole)
	}
}

func TestOnlyNamesAnyConfiguration(t *testing.T) {
	const text = minimal + `[space.params]
flag = ["", "-Wl,-z,a=b", 'say "hi"', " x"]
on = [false, true]
rate = [0.5, 1.0, 1e-9]
wide = { min = -5, max = 1000000 }
real = { min = 0.001, max = 10.0, scale = "log" }
order = { permutation = 4 }
[matrix]
N = [1, 2]
`
	plan := load(t, text, Options{}).Plans[1]
	rng := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		point, err := plan.Space.Sample(rng)
		if err != nil {
			t.Fatal(err)
		}
		config := plan.Space.Config(point)
		picked := load(t, text, Options{Only: plan.Only(config)}).Plans
		same(t, fmt.Sprint(len(picked), picked[0].Name, picked[0].only.Key()), fmt.Sprint(1, "k N=2", config.Key()))
	}
	order, _ := load(t, text, Options{Only: "order=3,1,2,0,on=true"}).Plans[0].only.Get("order")
	same(t, order.Macro(), "3,1,2,0")
}

func TestOutcomeAlwaysListsTrials(t *testing.T) {
	encoded, err := json.Marshal(Outcome{Err: ErrNoWinner})
	if text := string(encoded); err != nil || !strings.Contains(text, `"trials":[],"error":"no configuration worked"`) {
		t.Errorf("got %s, %v", text, err)
	}
}

func BenchmarkLoad(b *testing.B) {
	path := writePipeline(b, everyKey)
	for b.Loop() {
		if _, err := Load(path, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
