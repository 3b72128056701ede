package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tunerd/tunerd/internal/analysis"
)

const threeCosts = "[space.params]\ncost = [4, 2, 8]\n[search]\nstrategy = \"grid\"\n"

func (p *project) analyze(args ...string) analysis.Kernel {
	p.Helper()
	var found analysis.Report
	p.tunerd(0, append([]string{"analyze", "--json"}, args...)...).decode(&found)
	return found.Kernels[0]
}

func TestStatingWorkKeepsTrialsAndGivesRates(t *testing.T) {
	t.Parallel()
	p := newProject(t, priced+threeCosts)
	first := p.tune()
	equal(t, "estimated bandwidth", first.Best.Metrics["estimated_bandwidth"], 2*4*4096/2e6)
	if missing := first.Best.Profile.Missing; !strings.Contains(missing["gflops"], "flops") || !strings.Contains(missing["l2_hit_rate"], "CUDA") {
		t.Errorf("the reasons are %v", missing)
	}

	p.write("tune.toml", priced+"bytes = \"N * 1000\"\nflops = 8e6\n"+threeCosts+"[metrics]\ngflops = \"power * cost\"\npower = 5\n")
	stated := p.tune()
	equal(t, "cached trials", stated.count(isCached), 3)
	for _, trial := range stated.Trials {
		equal(t, "bandwidth", trial.Metrics["bandwidth"], 4096*1000 / *trial.Value / 1e6)
		equal(t, "the pipeline's own gflops", trial.Metrics["gflops"], 5**trial.Value)
		equal(t, "estimated bandwidth", trial.Metrics["estimated_bandwidth"], 0)
	}
	equal(t, "the profile's gflops", stated.Best.Profile.Metrics["gflops"], 4)

	p.write("tune.toml", priced+"bytes = \"M\"\n"+threeCosts)
	p.tunerd(2, "check", "tune.toml").says(`tune.toml:\d+: kernel.bytes: .*"M"`)
	p.write("tune.toml", priced+threeCosts+"[objective]\nminimize = \"energy\"\n")
	p.tunerd(2, "run", "tune.toml").says(`tune.toml:\d+: .*NVML.*the cpu executor does not`)
}

func TestPeaksAreMeasuredOnceAndKeptWithTheRun(t *testing.T) {
	p := newProject(t, priced+"flops = \"2 * N\"\n"+threeCosts)
	p.env = append(p.env, "OMP_NUM_THREADS=1") // which gives this test peaks of its own
	measured := p.analyze("tune.toml")
	if r := measured.Roofline; r.PeakBandwidth < 0.1 || r.PeakBandwidth > 1e3 || r.PeakGflops < 0.1 || r.PeakGflops > 1e3 || !r.Estimated {
		t.Fatalf("got %+v, and missing are %v", r, measured.Profile.Missing)
	}
	equal(t, "the parameter that mattered", measured.Effects[0].Parameter, "cost")
	stored, other := p.tune(), p.tune("--cache", "other.db")
	equal(t, "cache hit", stored.CacheHit, true)
	equal(t, "the stored run's peak", stored.Best.Profile.Metrics["peak_gflops"], measured.Roofline.PeakGflops)
	equal(t, "a new run's peak", other.Default.Profile.Metrics["peak_bandwidth"], measured.Roofline.PeakBandwidth)
	if reason := p.tune("--no-cache").Best.Profile.Missing["peak_gflops"]; !strings.Contains(reason, "tunerd analyze") {
		t.Errorf("without a cache, the peak is missing because %q", reason)
	}
	p.tunerd(0, "analyze", "tune.toml").prints(`Config +cost=2`, `Time +2 ms \(default 4\)`, `GB/s.*an estimate`, `Missing +energy`)
}

func TestLowPeaksHeal(t *testing.T) {
	p := newProject(t, priced+"flops = 2000\nbytes = 2000\n"+threeCosts)
	home := t.TempDir()
	p.env = append(p.env, "XDG_CACHE_HOME="+home, "OMP_NUM_THREADS=1")
	p.analyze("tune.toml")
	files, err := filepath.Glob(filepath.Join(home, "tunerd/peaks/*"))
	if p.must(err); len(files) != 1 {
		t.Skip("missing tool: a cache folder that follows XDG_CACHE_HOME, and OpenMP")
	}
	// The kernel does 0.001 GFLOP/s.
	for _, c := range []struct {
		peak  float64
		age   time.Duration
		heals bool
	}{{0.01, time.Hour, false}, {0.0001, time.Hour, true}, {0.01, 48 * time.Hour, true}} {
		p.must(os.WriteFile(files[0], fmt.Appendf(nil, `{"metrics": {"peak_bandwidth": 5000, "float32": %g}}`, c.peak), 0o600))
		p.must(os.Chtimes(files[0], time.Time{}, time.Now().Add(-c.age)))
		r := p.analyze("tune.toml").Roofline
		equal(t, fmt.Sprint("healed from ", c), r.PeakGflops > c.peak, c.heals)
		equal(t, "the higher peak", r.PeakBandwidth, 5000)
	}
}

func TestAClusterJobsProfileGivesTheReason(t *testing.T) {
	f := newFarm(t, priced+"flops = 2000\n"+threeCosts, 1)
	profile := f.begin().jobs()[0].Best.Profile
	equal(t, "the reason", strings.Contains(profile.Missing["profile"], "ran on a cluster"), true)
	equal(t, "the job's own figure", profile.Metrics["gflops"], 0.001)
	f.tunerd(0, "report", "tune.toml").prints(`no roofline: the kernel ran on a cluster`)
	f.tunerd(0, "analyze", "tune.toml", "--executor", "cluster").prints(`Missing .*ran on a cluster`)
}

func TestAnalyzeSendsAGraphToItsOwnReport(t *testing.T) {
	t.Parallel()
	newProject(t, graphPipeline).tunerd(2, "analyze", "tune.toml").says("`tunerd report tune.toml` shows it again under Fusion")
}

func TestPeaksOfAnOpenCLDevice(t *testing.T) {
	p := newProject(t, "[kernel]\nsource = \"fill.cl\"\nname = \"fill\"\nproblem_size = 4096\nblock = 64\nflops = 4096\n"+
		"args = [{ name = \"out\", type = \"float64\", size = 4096, access = \"write\" }]\n")
	if !strings.Contains(p.tunerd(0, "devices").stdout.String(), "opencl/") {
		t.Skip("missing tool: an OpenCL driver")
	}
	p.write("fill.cl", "__kernel void fill(__global double *out) { out[get_global_id(0)] = get_global_id(0) * 0.5; }\n")
	k := p.analyze("tune.toml", "--no-cache")
	if m := k.Profile.Metrics; m["peak_bandwidth"] < 0.1 || m["peak_gflops"] < 0.1 || m["blocks"] != 64 || k.Profile.Facts["precision"] != "float64" {
		t.Errorf("got %+v", k.Profile)
	}
}

func TestAnotherProfiler(t *testing.T) {
	t.Parallel()
	p := newProject(t, priced+threeCosts+"[profiler]\npath = \"sizer\"\n")
	p.tunerd(2, "check", "tune.toml").says(`tune.toml:\d+: profiler.path: sizer: no such file`)
	if output, err := exec.Command("go", "build", "-o", filepath.Join(p.dir, "sizer"), "./testdata/profiler").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	p.tunerd(0, "analyze", "tune.toml").prints(`Other +binary_bytes = [1-9].*config = cost=2`)

	p.env = append(p.env, "BEHAVIOUR=crash")
	equal(t, "after a crash", p.tune("--no-cache").Best.Profile.Missing["profile"], "the profiler crashed (panic: on purpose)")
	p.env = append(p.env, "BEHAVIOUR=hang")
	p.write("tune.toml", p.read("tune.toml")+"timeout = \"200ms\"\n")
	equal(t, "after a hang", p.tune("--no-cache").Default.Profile.Missing["profile"], "the profiler took longer than 200ms; raise timeout in [profiler]")
	p.write("tune.toml", p.read("tune.toml")+"enabled = false\n")
	equal(t, "switched off", p.tune("--no-cache").Best.Profile, nil)
}

func TestAnalyzeAnExport(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.write("app.csv", "==PROF== Connected\nID,Kernel Name,gpu__time_duration.sum,launch__waves_per_multiprocessor\n,,us,\n"+
		"0,\x1b[2Jshort,10,0.4\n1,long,90,1.25\n")
	p.tunerd(0, "analyze", "app.csv").prints(`1\. long: partial wave, up to 34% gained, low effort`, `2\. [^\x1b]*short: .* 6% gained`)
	p.tunerd(0, "analyze", "app.csv", "--min-gain", "50").prints("No suggestion would gain 50% or more")
	p.tunerd(2, "analyze", "blend.c").says("blend.c: no line has the columns")
	p.tunerd(2, "analyze", "app.ncu-rep").says("--import app.ncu-rep")
	p.tunerd(2, "analyze", "app.csv", "--arch", "sm_90").says("for a pipeline")
}
