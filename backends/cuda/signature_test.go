package cuda

import (
	"strings"
	"testing"

	"github.com/tunerd/tunerd/backends/kernel"
)

func TestSignature(t *testing.T) {
	scalar := func(of kernel.Type) kernel.Param { return kernel.Param{Name: "x", Type: of, Size: of.Size()} }
	record := func(size int) kernel.Param { return kernel.Param{Name: "x", Size: size} }
	const types = `#include <cuda_fp16.h>
typedef float real; enum Mode { fast }; struct Pair { int a; double b; }; struct View { float *p; }; struct Big { char c[20000]; };`
	for _, c := range []struct {
		declared string
		given    kernel.Param
		// refusal is part of the message, or empty if the argument fits.
		refusal string
	}{
		{"const real", scalar(kernel.Float32), ""},
		{"real", scalar(kernel.Int32), "x is one int32, which does not fit parameter 2 (float, 4 bytes)"},
		{"int", scalar(kernel.Float32), "(int, 4 bytes)"},
		{"unsigned", scalar(kernel.Int32), ""},
		{"size_t", scalar(kernel.Int32), "(unsigned long, 8 bytes)"},
		{"bool", scalar(kernel.Int8), ""},
		{"Mode", scalar(kernel.Int32), ""},
		{"half", scalar(kernel.Float16), ""},
		{"half", scalar(kernel.BFloat16), "(__half, 2 bytes)"},
		{"float *", scalar(kernel.Int64), "(float*, 8 bytes)"},
		{"long", array("x", kernel.Int64), "an array of int64"},
		{"const real *__restrict__", array("x", kernel.Float32), ""},
		{"const real *__restrict__", array("x", kernel.Float64), "an array of float64"},
		{"int *", array("x", kernel.Int64), "(int*, 8 bytes)"},
		{"int *", array("x", kernel.Int8), ""},
		{"half *", array("x", kernel.Uint16), ""},
		{"half *", array("x", kernel.Float32), "(__half*, 8 bytes)"},
		{"unsigned *", array("x", kernel.Float32), ""},
		{"float4 *", array("x", kernel.Float32), ""},
		{"void *", array("x", kernel.Float64), ""},
		{"View", array("x", kernel.Float32), ""},
		{"Pair", record(16), ""},
		{"Pair", record(12), "a struct of 12 bytes, which does not fit parameter 2 (Pair, 16 bytes)"},
		{"Big", record(20000), ""},
		{"Big", record(16), "(Big, 20000 bytes)"},
	} {
		source := types + `extern "C" __global__ void f(float *out, ` + c.declared + " x) {}"
		_, failure := compile(t, kernel.Unit{Source: source, Name: "f", Params: []kernel.Param{output[0], c.given}})
		if c.refusal == "" && failure != nil ||
			c.refusal != "" && (failure == nil || !strings.Contains(failure.Message, c.refusal) || failure.InputKey != "kernel.args[1]") {
			t.Errorf("%+v for %s: got %#v", c.given, c.declared, failure)
		}
	}
}

func TestSignatureCount(t *testing.T) {
	for declared, want := range map[string]string{"": "out has no parameter", "float *, int": "none for parameter 2 (int, 4 bytes)"} {
		_, failure := compile(t, kernel.Unit{Source: "__global__ void k(" + declared + ") {}"})
		if failure == nil || !strings.Contains(failure.Message, want) || failure.InputKey != "kernel.args" {
			t.Errorf("k(%s): got %#v", declared, failure)
		}
	}
	mustCompile(t, kernel.Unit{Source: "__global__ void none() {}", Name: "none"})
}
