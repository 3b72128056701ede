package bench

import (
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkT1Space is the whole process of `tunerd space`, on each real T1 file.
func BenchmarkT1Space(b *testing.B) {
	shared := os.Getenv("TUNERD_SHARED")
	if shared == "" {
		b.Skip("no shared files: TUNERD_SHARED is not set")
	}
	for _, name := range []string{"convolution", "dedispersion", "gemm", "hotspot"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				tunerd(b, "space", filepath.Join(shared, "t1", name+"_milo.json"), "--json")
			}
			b.ReportMetric(b.Elapsed().Seconds()*1e3/float64(b.N), "ms/process")
		})
	}
}
