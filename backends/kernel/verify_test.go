package kernel_test

import (
	"fmt"
	"testing"
)

func TestWrongOutputsAreNamed(t *testing.T) {
	tune(t, files{
		"k.c": `#include <math.h>
void reference(float *out, float *in) { for (int i = 0; i < 1000; i++) out[i] = i ? in[i] : 1e6f; }
void f(float *out, float *in) {
  for (int i = 0; i < (m == 1 ? 999 : 1000); i++) out[i] = i ? in[i] * (m == 7 ? 1.00001f : 1) : 1e6f;
  if (m == 2) out[5] += 0.01f; /* small beside the largest value, but not beside its own */
  if (m == 3) out[6] = INFINITY;
  if (m == 4) out[-1] = 0;
  if (m == 5) out[1000] = in[1000];
  if (m == 6) in[3] = 2;
}`,
		"tune.toml": pipelineOf("k.c", 8, outAndIn, "reference = { source = 'k.c', name = 'reference' }"),
	}).trials("ok", `wrong_result: out\[999\] is unwritten`, `wrong_result: out\[5\] .* 1 of 1000`, `wrong_result: out\[6\] is \+Inf`,
		`wrong_result: writes outside "out", at element -1`, `wrong_result: .*element 1000`, `wrong_result: changes "in"`, "ok")
}

func TestAnUnfitDefaultStopsTheJob(t *testing.T) {
	for body, want := range map[string]string{
		"": "changes none",
		"for (int i = 1; i < 1000; i++) out[i] = in[i];":                      `1 of the 1000 elements of "out" are still the NaN`,
		"for (int i = 0; i < 1000; i++) out[i] = i ? 1 : 0.0f / (i * in[0]);": `1 of the 1000 elements of "out" are NaN`,
		"for (int i = 0; i < 1000; i++) out[i] = 0;":                          "all zero",
		"static int n; n++; for (int i = 0; i < 1000; i++) out[i] = n;":       "second run",
	} {
		tune(t, files{"k.c": "void f(float *out, float *in) {" + body + "}", "tune.toml": pipelineOf("k.c", 2, outAndIn, "")}).stops(1, want)
	}
}

func TestFinalistsMeetOtherData(t *testing.T) {
	// Mode 1 replays the first input that its process saw.
	o := tune(t, files{
		"k.c": `#include <stdio.h>
#include <stdlib.h>
void f(float *out, float *in) {
  float first = in[0];
  if (m == 1) {
    char text[40];
    snprintf(text, sizeof text, "%a", first);
    setenv("FIRST_INPUT", text, 0);
    first = strtof(getenv("FIRST_INPUT"), 0);
  }
  for (int pass = 0; pass < (m ? 1 : 500); pass++) for (int i = 0; i < 1000; i++) ((volatile float *)out)[i] = first;
}`,
		"tune.toml": pipelineOf("k.c", 2, outAndIn, ""),
	}).trials("ok", "wrong_result: in the finals")
	if o.Best.Config.String() != "m=0" {
		t.Errorf("the winner is %s", o.Best.Config)
	}
}

func TestScratchToleranceAndReductions(t *testing.T) {
	const source = `void f(float *out, float *tmp, int *peak) {
  for (int i = 0; i < 8; i++) out[i] = 1 + 0.01f * m, tmp[i] = m;
  for (int i = 0; i <= m; i++) peak[i] = 7 - m + i;
}`
	const args = `{ name = "out", type = "float32", size = 8, access = "write" },
{ name = "tmp", type = "float32", size = 8, access = "scratch" },
{ name = "peak", type = "int32", size = "m + 2", access = "write" }`
	tune(t, files{"k.c": source, "tune.toml": pipelineOf("k.c", 3, args, "[verify]\nrtol = 0.015\natol = 0\nreduce = { peak = 'max' }")}).
		trials("ok", "ok", `wrong_result: out\[0\] is 1.02`)
	o := tune(t, files{"k.c": source, "tune.toml": pipelineOf("k.c", 2, args, "[verify]\nenabled = false")}).trials("ok", "ok")
	if o.Best.Verified {
		t.Error("a result that nothing checked is marked as verified")
	}
}

func TestEveryTypeIsFilledAndCompared(t *testing.T) {
	for name, c := range map[string]string{
		"int8": "signed char", "int16": "short", "int32": "int", "int64": "long", "uint8": "unsigned char", "uint16": "unsigned short",
		"uint32": "unsigned", "uint64": "unsigned long", "float32": "float", "float64": "double",
	} {
		tune(t, files{
			"k.c": fmt.Sprintf(`#include <stdlib.h>
void f(%s *out, %[1]s *in, %[1]s *same, %[1]s step) {
  for (int i = 0; i < 999; i++) {
    if (in[i] < 3 || in[i] >= 9 || same[i] != 5 || step != 2) abort();
    out[i] = in[i] + (m == 2 && i == 998);
  }
}`, c),
			"tune.toml": pipelineOf("k.c", 3, fmt.Sprintf(`{ name = "out", type = %q, size = 999, access = "write" },
{ name = "in", type = %[1]q, size = 999, fill = { uniform = [3, 9] } },
{ name = "same", type = %[1]q, size = 999, fill = 5 }, { name = "step", type = %[1]q, value = 2 }`, name), ""),
		}).trials("ok", "ok", `wrong_result: out\[998\]`)
	}
}

func TestHalfPrecisionHasAWiderTolerance(t *testing.T) {
	for name, one := range map[string]int{"float16": 0x3c00, "bfloat16": 0x3f80} {
		tune(t, files{
			"k.c": fmt.Sprintf(`#include <stdlib.h>
void f(unsigned short *out, unsigned short *in) {
  for (int i = 0; i < 50000; i++) {
    if (in[i] >= %d) abort(); /* random floats stay below 1 */
    out[i] = %[1]d + m * m * m * m;
  }
}`, one),
			"tune.toml": pipelineOf("k.c", 3, fmt.Sprintf(`{ name = "out", type = %q, size = 50000, access = "write" }, { name = "in", type = %[1]q, size = 50000 }`, name), ""),
		}).trials("ok", "ok", "wrong_result")
	}
}

func TestATypeMayFollowAParameter(t *testing.T) {
	tune(t, files{
		"k.c": "void f(real *out, const real *in) { for (int i = 0; i < 100; i++) out[i] = 3 * in[i]; }",
		"tune.toml": `[space.params]
real = ["double", "float"]
[kernel]
source = "k.c"
name = "f"
args = [{ name = "out", type = "${real}", size = 100, access = "write" }, { name = "in", type = "${real}", size = 100 }]`,
	}).trials("ok", "ok")
}

func TestAReferenceThatIdlenessMatchesStopsTheJob(t *testing.T) {
	const smallStep = "void f(float *x) { if (m == 0) for (int i = 0; i < 1000; i++) x[i] += 1e-5f; }"
	const inPlace = `{ name = "x", type = "float32", size = 1000 }`
	for _, c := range []struct{ source, args, rest string }{
		{smallStep, inPlace, ""},
		{smallStep, inPlace, "reference = { source = 'k.c', name = 'f' }"},
		{"void f(float *x) {}", inPlace, "[verify]\nreduce = { x = 'sum' }"},
		{"void f(unsigned char *x) {}", `{ name = "x", type = "uint8", size = 1000, access = "write" }`, ""},
	} {
		tune(t, files{"k.c": c.source, "tune.toml": pipelineOf("k.c", 2, c.args, c.rest)}).stops(1, "changes none .* tolerance")
	}
	tune(t, files{"k.c": smallStep, "tune.toml": pipelineOf("k.c", 2, inPlace, "[verify]\nrtol = 1e-6")}).trials("ok", "wrong_result")
}
