package kernel_test

import (
	"fmt"
	"testing"

	"github.com/tunerd/tunerd/pipeline"
)

// Arrays this large are compared by a kernel on the device, which must pass and fail
// what the host would, up to the last element of an odd size.
func TestLargeArraysAreComparedOnTheDevice(t *testing.T) {
	inventories, err := pipeline.Devices(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, inventory := range inventories {
		if inventory.Executor == "opencl" && len(inventory.Devices) == 0 {
			t.Skip("missing tool: OpenCL")
		}
	}
	for name, c := range map[string]struct {
		bits       string
		one, bytes int64
	}{"float16": {"ushort", 0x3c00, 2}, "bfloat16": {"ushort", 0x3f80, 2}, "float32": {"uint", 0x3f800000, 4}, "float64": {"ulong", 0x3ff0000000000000, 8}} {
		n := 33<<20/c.bytes + 1
		tune(t, files{
			"k.cl": fmt.Sprintf(`typedef %s bits;
__kernel void f(__global bits *out) {
  size_t i = get_global_id(0);
  if (i < %d) out[i] = (bits)%d + (m == 1) + (i == (m == 2 ? 7001 : m == 3 ? %[2]d - 1 : -1) ? (bits)%[3]d / 64 : 0);
}`, c.bits, n, c.one),
			"tune.toml": pipelineOf("k.cl", 4, fmt.Sprintf(`{ name = "out", type = %q, size = %d, access = "write" }`, name, n), fmt.Sprint("problem_size = ", n)),
		}).trials("ok", "ok", `wrong_result: out\[7001\]`, fmt.Sprintf(`wrong_result: out\[%d\]`, n-1))
	}
}
