package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/tunerd/tunerd/internal/regress"
)

const smoothing = `
void f(float *out, const float *in) {
  for (int pass = 0; pass < %d; pass++) {
    for (int i = 0; i < 65536; i++) out[i] = (in[i] + in[i + 1] + in[i + 2]) / 3;
    __asm__ volatile("" : : "r"(out) : "memory");
  }
}`

// BenchmarkRegress makes 50 comparisons of an unchanged C kernel, and 50 with a tenth more work.
func BenchmarkRegress(b *testing.B) {
	const comparisons = 50
	path := project(b, `
[kernel]
source = "kernel.c"
name = "f"
args = [{ name = "out", type = "float32", size = 65536, access = "write" }, { name = "in", type = "float32", size = 65538 }]
`, fmt.Sprintf(smoothing, 40))
	tunerd(b, "regress", path, "--save", "--no-cache")
	compare := func(passes int) (failed, changed float64) {
		if err := os.WriteFile(filepath.Join(filepath.Dir(path), "kernel.c"), fmt.Appendf(nil, smoothing, passes), 0o600); err != nil {
			b.Fatal(err)
		}
		for range comparisons {
			command := exec.Command(binary, "regress", path, "--json")
			output, err := command.Output()
			var document struct{ Jobs []regress.Comparison }
			if json.Unmarshal(output, &document) != nil || len(document.Jobs) != 1 {
				b.Fatal(err, string(output))
			}
			if command.ProcessState.ExitCode() == 3 {
				failed++
			}
			if document.Jobs[0].Grade != regress.Unchanged {
				changed++
			}
		}
		return failed, changed
	}
	for b.Loop() {
		start := time.Now()
		alarms, changed := compare(40)
		caught, _ := compare(44)
		b.ReportMetric(alarms, "false-alarms/50")
		b.ReportMetric(changed, "called-changed/50")
		b.ReportMetric(caught, "caught/50")
		b.ReportMetric(time.Since(start).Seconds()/(2*comparisons), "s/comparison")
	}
}
