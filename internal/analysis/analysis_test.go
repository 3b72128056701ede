package analysis

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/nsight"
)

type figures = map[string]float64

func gains(findings []Finding) string {
	var parts []string
	for _, f := range findings {
		parts = append(parts, fmt.Sprintf("%s %.2f", f.Kind, f.Gain))
	}
	return strings.Join(parts, ", ")
}

func TestRealCounters(t *testing.T) {
	for name, want := range map[string]string{
		"transposeCoalesced": "cache: bank_conflicts 0.35", "transposeNoBankConflicts": "memory: ",
		"addConstDouble3": "memory: uncoalesced 0.07", "addConstDouble": "memory: ",
	} {
		file, err := os.Open(filepath.Join(os.Getenv("TUNERD_SHARED"), "counters", name+".raw.csv"))
		if err != nil {
			t.Skip("no shared files")
		}
		defer file.Close()
		launches, err := nsight.Read(file)
		if err != nil {
			t.Fatal(err)
		}
		r := OfApplication(launches)
		r.Suggest(LeastGain)
		if got := r.Kernels[0].Bottleneck + ": " + gains(r.Suggestions); got != want || len(r.Kernels[0].Findings) != len(r.Suggestions) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestFindings(t *testing.T) {
	idle := figures{"dram_utilization": 0.095, "sm_utilization": 0.095}
	for _, c := range []struct {
		signature string
		figures   figures
		want      string
	}{
		{"", figures{"waves": 1.2}, "partial_wave 0.40"},
		{"", figures{"waves": 1.2, "dram_utilization": 0.855}, "partial_wave 0.10"},
		{"", figures{"waves": 40.1, "occupancy": 0.5, "achieved_occupancy": 0.47, "block_threads": 96, "spill_bytes": 0}, ""},
		{"", figures{"waves": 0.25, "achieved_occupancy": 0.2}, "partial_wave 0.75"},
		{"", figures{"occupancy": 0.125}, "occupancy 0.75"},
		{"", figures{"occupancy": 1, "achieved_occupancy": 0.25}, "occupancy 0.50"},
		{"", figures{"block_threads": 16, "warp_efficiency": 0.5}, "partial_warp 0.50"},
		{"", figures{"block_threads": 64, "warp_efficiency": 0.5}, "divergence 0.50"},
		{"", figures{"spill_bytes": 10, "blocks": 10, "block_threads": 32, "bytes": 9600}, "spills 0.25"},
		{"", figures{"spill_bytes": 10, "local_memory_share": 0.4}, "spills 0.40"},
		{"", figures{"local_memory_share": 0.4}, "local_memory 0.40"},
		{"", figures{"bank_conflicts": 50, "shared_wavefronts": 100, "cache_utilization": 0.2}, "bank_conflicts 0.10"},
		{"", figures{"bank_conflicts": 0, "shared_wavefronts": 0}, ""},
		// Waste that reaches DRAM is worth mending however busy that is.
		{"k(const float *)", figures{"sectors_per_load": 32, "dram_utilization": 0.95, "l1_hit_rate": 0, "l2_hit_rate": 0}, "uncoalesced 0.88"},
		{"k(float *)", figures{"sectors_per_store": 12}, "uncoalesced 0.67"},
		{"k(float *)", figures{"sectors_per_load": 16}, ""},
		{"k(float *)", figures{"sectors_per_load": 16, "load_efficiency": 0.25}, "uncoalesced 0.75"},
		{"k(float *, Particle *)", figures{"sectors_per_load": 12}, ""},
		{"k", figures{"sectors_per_load": 32}, "uncoalesced 0.50"},
		{"k", figures{"sectors_per_load": 1, "load_efficiency": 0.125}, ""},
	} {
		metrics := maps.Clone(idle)
		maps.Copy(metrics, c.figures)
		if got := gains(subjectOf(c.signature, &core.Profile{Metrics: metrics}).findings()); got != c.want {
			t.Errorf("%s %v: got %q, want %q", c.signature, c.figures, got, c.want)
		}
	}
}

func TestBottleneckByTheRoofline(t *testing.T) {
	for want, metrics := range map[string]figures{
		Memory: {"bandwidth": 80, "gflops": 10}, Compute: {"estimated_bandwidth": 1, "gflops": 900},
		Cache: {"bandwidth": 300}, Neither: {"bandwidth": 10, "gflops": 10}, "": {"bandwidth": 10},
		Latency: {"dram_utilization": 0.3, "sm_utilization": 0.2},
	} {
		metrics["peak_bandwidth"], metrics["peak_gflops"] = 100, 1000
		if got, verdict := subjectOf("", &core.Profile{Metrics: metrics}).bottleneck(); got != want {
			t.Errorf("%v: got %q (%s), want %q", metrics, got, verdict, want)
		}
	}
}

func application(kernels ...figures) (launches []*nsight.Launch) {
	for i, metrics := range kernels {
		name := fmt.Sprintf("void k%v(int)", metrics["kernel"])
		launches = append(launches, &nsight.Launch{Kernel: name, ID: int64(i), Count: 1, Queue: fmt.Sprint(metrics["stream"]), Profile: core.Profile{Metrics: metrics}})
	}
	return launches
}

func TestNeighboursWorthFusing(t *testing.T) {
	streaming := func(kernel, stream, dram float64) figures {
		return figures{"kernel": kernel, "stream": stream, "time": 1, "dram_utilization": dram, "sm_utilization": 0.1, "dram_read_bytes": 1e6, "dram_written_bytes": 1e6}
	}
	r := OfApplication(application(
		streaming(1, 0, 0.9), streaming(9, 5, 0.9), streaming(2, 0, 0.9), streaming(3, 0, 0.2),
		streaming(1, 0, 0.9), streaming(2, 0, 0.9), streaming(2, 0, 0.9), streaming(3, 0, 0.2),
	))
	if r.Suggest(LeastGain); gains(r.Suggestions) != "fusion 0.25" || r.Suggestions[0].Kernel != "k1 + k2" || r.Kernels[0].Launches != 3 {
		t.Errorf("got %+v", r)
	}
}

func TestSuggestionsKeepTheirPromises(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	names := slices.Concat(nsight.Figures, []string{"time", "waves", "occupancy", "spill_bytes", "blocks", "block_threads", "bandwidth", "peak_bandwidth"})
	capped := false
	for range 300 {
		var kernels []figures
		for range 1 + rng.IntN(12) {
			metrics := figures{"kernel": float64(rng.IntN(8))}
			for _, name := range names {
				if rng.IntN(3) > 0 {
					metrics[name] = []float64{0, rng.Float64(), rng.Float64() / 4, math.Round(rng.Float64() * 40)}[rng.IntN(4)]
				}
			}
			kernels = append(kernels, metrics)
		}
		r, least := OfApplication(application(kernels...)), rng.Float64()/50
		r.Suggest(least)
		capped = capped || len(r.Suggestions) == MostSuggestions
		_, err := json.Marshal(r)
		if text := r.Text(); err != nil || strings.Contains(text, "NaN") || strings.Contains(text, "%!") ||
			len(r.Suggestions) > MostSuggestions || !slices.IsSortedFunc(r.Suggestions, byReward) {
			t.Fatalf("%v in\n%s", err, text)
		}
		for _, f := range r.Suggestions {
			if f.Gain < least || f.Gain > 1 || f.Evidence == "" || f.Method == "" || f.Action == "" {
				t.Fatalf("got %+v", f)
			}
		}
	}
	if !capped {
		t.Error("no application had enough findings to test the cap")
	}
}

func TestWhatRestsOnAnEstimateSaysSo(t *testing.T) {
	profile := &core.Profile{Metrics: figures{"estimated_bandwidth": 80, "peak_bandwidth": 100, "gflops": 8, "peak_gflops": 1000, "waves": 1.1}}
	r := OfResults([]core.Result{{Best: &core.Winner{Standing: core.Standing{Profile: profile}}}})
	r.Suggest(LeastGain)
	for _, want := range []string{"an estimated 0.1 FLOP a byte", "that load is itself an estimate"} {
		if text := strings.Join(strings.Fields(r.Text()), " "); !strings.Contains(text, want) {
			t.Errorf("no %q in %s", want, text)
		}
	}
}
