package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/tunerd/tunerd/sdk/lookup"
)

// The last tuned device, and one that only the last pattern matches, are the slowest to find.
var lookupDevices = map[string]string{"tuned": "cuda/sm_87/NVIDIA Model 7 80GB", "fallback": "rocm/gfx90a/MI250"}

// shippedTable has 8 devices with their fallbacks, and 27 sizes of 3 dimensions for each pattern.
func shippedTable(b *testing.B) []byte {
	var own, shared []string
	for i := range 8 {
		own, shared = append(own, fmt.Sprintf("cuda/sm_8%d/NVIDIA Model %[1]d 80GB", i)), append(shared, fmt.Sprint("cuda/sm_8", i))
	}
	var entries []map[string]any
	for _, pattern := range append(append(own, shared...), "cuda", "") {
		for i := range 27 {
			size := []int{64 << (3 * (i / 9)), 64 << (3 * (i / 3 % 3)), 64 << (3 * (i % 3))}
			entries = append(entries, map[string]any{"device": pattern, "size": size, "config": map[string]int{"tile": i}, "verified": true})
		}
	}
	text, err := json.Marshal(map[string]any{"tunerd_table": 1, "kernels": []any{
		map[string]any{"name": "matmul", "dimensions": []string{"M", "N", "K"}, "entries": entries},
	}})
	if err != nil {
		b.Fatal(err)
	}
	return text
}

// BenchmarkLookup finds an untuned size and reads a parameter. The target is under 1 µs.
func BenchmarkLookup(b *testing.B) {
	table, err := lookup.Parse(shippedTable(b))
	if err != nil {
		b.Fatal(err)
	}
	for name, device := range lookupDevices {
		b.Run(name, func(b *testing.B) {
			for n := int64(0); b.Loop(); n++ {
				entry, err := table.Find("matmul", device, 100+n%5000, 3000, 700)
				if err != nil {
					b.Fatal(err)
				}
				entry.Config.Int("tile")
			}
			b.ReportMetric(b.Elapsed().Seconds()*1e6/float64(b.N), "µs/lookup")
		})
	}
}

const lookupProgram = `#include <stdio.h>
#include <time.h>
#include "tuned.h"
int main(int argc, char **argv) {
    volatile int64_t tile, columns = 3000, depth = 700;
    const char *volatile device = argv[1];
    const clock_t start = clock();
    for (int n = 0; n < 1000000; n++) tile = tuned_matmul(device, 100 + n % 5000, columns, depth)->tile;
    printf("%f", (double)(clock() - start) / CLOCKS_PER_SEC);
}`

// BenchmarkLookupInHeader does the same in C, a million times.
func BenchmarkLookupInHeader(b *testing.B) {
	dir := b.TempDir()
	table, source, program := filepath.Join(dir, "table.json"), filepath.Join(dir, "main.c"), filepath.Join(dir, "main")
	if err := errors.Join(os.WriteFile(table, shippedTable(b), 0o600), os.WriteFile(source, []byte(lookupProgram), 0o600)); err != nil {
		b.Fatal(err)
	}
	tunerd(b, "export", table, "--output", filepath.Join(dir, "tuned.h"))
	if output, err := exec.Command("cc", "-O2", "-o", program, source).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	for name, device := range lookupDevices {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				output, err := exec.Command(program, device).Output()
				microseconds, notNumber := strconv.ParseFloat(string(output), 64)
				if err := errors.Join(err, notNumber); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(microseconds, "µs/lookup")
			}
		})
	}
}
