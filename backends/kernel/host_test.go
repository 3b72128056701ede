package kernel_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const copyLoop = "for (int i = 0; i < 1000; i++) out[i] = in[i];"

func TestFaultsCostOneTrial(t *testing.T) {
	o := tune(t, files{
		"k.c": "\uFEFF#include <stdio.h>\r\n#include <stdlib.h>\r\n" + `int absent(void);
static int deeper(int n) { volatile char stack[4096]; stack[0] = n; return deeper(n + 1) + stack[0]; }
void f(float *out, float *in) {
#if m == 1
#error no
#endif
  if (m == 2) fputs("last words\n", stderr), abort();
  if (m == 3) exit(0);
  if (m == 4) deeper(0);
  if (m == 5) for (;;) printf("flood"), fputs("flood", stderr);
  if (m == 6) absent();
` + copyLoop + "}",
		"tune.toml": pipelineOf("k.c", 8, outAndIn, "[measure]\ntimeout = '1s'"),
	}).trials("ok", `build_failed: k.c:7:`, "run_failed: .*SIGABRT", "run_failed: .*exit status 0", "run_failed: .*SIGSEGV", "timeout", ".*_failed: .*absent", "ok")
	if log := o.Trials[2].Failure.Log; !strings.Contains(log, "last words") || strings.Contains(log, "goroutine") {
		t.Errorf("the crash's log is %q", log)
	}
}

func TestASlowBuildTimesOut(t *testing.T) {
	dir := t.TempDir()
	files{
		"cc":        "#!/bin/sh\ncase \"$*\" in *slow1*) sleep 600;; esac\nexec cc \"$@\"\n",
		"k.c":       "void f(float *out, float *in) {" + copyLoop + "}",
		"tune.toml": pipelineOf("k.c", 2, outAndIn, "compiler = './cc'\nflags = ['-Dslow${m}']\n[measure]\nbuild_timeout = '4s'"),
	}.write(t, dir)
	need(t, "chmod", "+x", filepath.Join(dir, "cc"))
	tuneIn(t, dir).trials("ok", "timeout: the build took longer than 4s")
}

func TestStructsByValueAndTemplates(t *testing.T) {
	const declaration = "#include <stdlib.h>\nstruct s { char a; struct { double b; short c; } inner; float d; };\n"
	const body = "f(float *out, float *in, struct s p) { if (p.a != 1 || p.inner.b != 2.5 || p.inner.c != m || p.d != 4) abort();" + copyLoop + "}"
	const args = outAndIn + `, { name = "p", type = "struct", fields = [{ name = "a", type = "int8", value = 1 },
{ name = "inner", type = "struct", fields = [{ name = "b", type = "float64", value = 2.5 }, { name = "c", type = "int16", value = "m" }] },
{ name = "d", type = "float32", value = 4 }] }`
	tune(t, files{"k.c": declaration + "void " + body, "tune.toml": pipelineOf("k.c", 2, args, "")}).trials("ok", "ok")
	tune(t, files{
		"k.cpp":     declaration + "namespace n { template <class T, int M> void " + body + "}",
		"tune.toml": strings.Replace(pipelineOf("k.cpp", 2, args, ""), "'f'", "'n::f<float, m>'", 1),
	}).trials("ok", "ok")
}

func TestAFunctionMayTimeItself(t *testing.T) {
	o := tune(t, files{
		"k.c":       "float f(float *out, float *in) {" + copyLoop + " return m == 2 ? -1 : 8 - m; }",
		"tune.toml": pipelineOf("k.c", 3, outAndIn, "returns_time = true"),
	}).trials("ok", "ok", "run_failed: returned the time -1")
	if o.Best.Value != 7 {
		t.Errorf("the winner's time is %v", o.Best.Value)
	}
}

func TestKernelTunersMacrosAndALibraryName(t *testing.T) {
	// The C library has a function named step too.
	tune(t, files{
		"k.c": `_Static_assert(kernel_tuner == 1 && block_size_x == 256 && block_size_y == 1 && grid_size_x == 4 && grid_size_y == 3 && SIZE == 2 * m, "");
void step(float *out, float *in) {` + copyLoop + "}",
		"tune.toml": strings.Replace(pipelineOf("k.c", 2, outAndIn, "problem_size = [1000, 11]\ngrid_div_y = [2, 2]\ndefines = { SIZE = '${2 * m}' }"), "'f'", "'step'", 1),
	}).trials("ok", "ok")
}

func TestFastMathStaysWithItsOwnBinary(t *testing.T) {
	tune(t, files{
		"k.c": `#include <stdlib.h>
void f(float *out, float *in) { volatile float tiny = 1e-38f; tiny /= 64; if (m == 1 && tiny == 0) abort();` + copyLoop + "}",
		"tune.toml": pipelineOf("k.c", 2, outAndIn, `flags = ["${'-ffast-math' if m == 0 else ''}"]`),
	}).trials("ok", "ok")
}

func TestOpenMPSurvivesUnloading(t *testing.T) {
	tune(t, files{
		"k.c":       "#include <omp.h>\nvoid f(float *out, float *in) {\n#pragma omp parallel for num_threads(m + 1)\n" + copyLoop + " out[0] = _OPENMP; }",
		"tune.toml": pipelineOf("k.c", 3, outAndIn, ""),
	}).trials("ok", "ok", "ok")
}

func TestFortranProcedures(t *testing.T) {
	need(t, "gfortran", "--version")
	const body = "\nreal :: out(1000), in(1000)\nif (n /= 3) stop 1\nout = in + 1\nend subroutine\n"
	for _, source := range []string{
		"subroutine f(out, in, &\n  n)\ninteger :: n" + body,
		"module tools\ncontains\nSUBROUTINE F(out, in, n) ! a comment\ninteger, value :: n" + body + "end module\n",
		"subroutine f(out, in, n) bind(c, name='Other')\ninteger, intent(in), value :: n" + body,
	} {
		tune(t, files{"k.f90": source, "tune.toml": pipelineOf("k.f90", 2, outAndIn+`, { name = "n", type = "int32", value = 3 }`, "")}).trials("ok", "ok")
	}
}

func TestEveryFileThatIsReadIsInTheCacheKey(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "project")
	files{
		"src/k.c": "#include \"near.h\"\n#include <listed.h>\n#if m\n#include <flagged.h>\n#endif\n#define WHICH \"computed.h\"\n#include WHICH\n" +
			"void f(float *out, float *in) {" + copyLoop + "}",
		"src/near.h": "#include \"../../above.h\"\n", "tune.toml": pipelineOf("src/k.c", 2, outAndIn, "include = ['inc']\nflags = ['-Iv${m}', '-include', 'forced.h', 'extra.c']"),
	}.write(t, dir)
	read := []string{"../above.h", "inc/listed.h", "v1/flagged.h", "src/computed.h", "forced.h", "extra.c"}
	for _, name := range append(read, "unread.h") {
		files{name: "/* " + name + " */"}.write(t, dir)
	}
	tuneIn(t, dir).trials("ok", "ok")
	for _, name := range append(read, "unread.h") {
		files{name: "/* changed */"}.write(t, dir)
		if o := tuneIn(t, dir).trials("ok", "ok"); o.Trials[0].Cached != (name == "unread.h") {
			t.Errorf("after a change to %s, cached is %t", name, o.Trials[0].Cached)
		}
	}
}

func TestNumPyFilesAsPeopleSaveThem(t *testing.T) {
	need(t, "python3", "-c", "import numpy")
	dir := t.TempDir()
	script := exec.Command("python3", "-c", `
import numpy as np
a = np.arange(1000).reshape(10, 20, 5)
np.save("want.npy", (a + 1).astype("float32"))
for name, array in dict(plain=a.astype("<f4"), double=a.astype("<f8"), half=a.astype("<f2"), swapped=a.astype(">f4"),
                        columns=np.asfortranarray(a.astype(">f8")), integers=a, short=a[1:], complex=a * 1j).items():
    np.save(name + ".npy", array)
np.lib.format.write_array(open("third.npy", "wb"), a.astype("f4"), version=(3, 0))
open("cut.npy", "wb").write(open("plain.npy", "rb").read()[:-4])
np.savez("archive", a)`)
	script.Dir = dir
	if output, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	run := func(file string) outcome {
		files{
			"k.c": "void f(float *out, float *in) { for (int i = 0; i < 1000; i++) out[i] = in[i] + m; }",
			"tune.toml": pipelineOf("k.c", 2, `{ name = "out", type = "float32", size = 1000, access = "write", expect = "want.npy" },
{ name = "in", type = "float32", size = 1000, file = "`+file+`" }`, ""),
		}.write(t, dir)
		return tuneIn(t, dir)
	}
	for _, name := range []string{"plain", "double", "half", "swapped", "columns", "integers", "third"} {
		run(name+".npy").trials("wrong_result", "ok")
	}
	// An output that no file covers leaves the result unverified.
	for access, verified := range map[string]bool{"write": false, "scratch": true} {
		files{
			"k.c": "void f(float *out, float *other) { for (int i = 0; i < 1000; i++) out[i] = other[i] = i + 1; }",
			"tune.toml": pipelineOf("k.c", 1, `{ name = "out", type = "float32", size = 1000, expect = "want.npy" },
{ name = "other", type = "float32", size = 1000, access = "`+access+`" }`, ""),
		}.write(t, dir)
		if tuneIn(t, dir).trials("ok").Best.Verified != verified {
			t.Errorf("with access %s, verified is not %t", access, verified)
		}
	}
	for file, want := range map[string]string{
		"short.npy": "holds 900 elements", "complex.npy": "plain integers or floats", "cut.npy": "cut short", "archive.npz": "not a .npy file", "none.npy": "no such file",
	} {
		run(file).stops(2, "tune.toml:8: .*"+want)
	}
}

func TestBadArgumentsAreRefusedBeforeAnyWork(t *testing.T) {
	for arg, want := range map[string]string{
		`type = "int32", size = 4`:                              "random indices overrun",
		`type = "int8", value = 300`:                            "300 does not fit int8",
		`type = "float16", value = 1e9`:                         "does not fit float16",
		`type = "float31", size = 4`:                            "unknown type",
		`type = "float32", size = "10 / 4"`:                     "not a whole number",
		`type = "float32", size = "2**60"`:                      "at most 1 TiB",
		`type = "float32", size = "mm"`:                         "unknown name",
		`type = "uint8", size = 4, fill = { uniform = [5, 5] }`: "empty",
		`type = "float32"`:                                      "needs a value",
	} {
		tune(t, files{"k.c": "", "tune.toml": pipelineOf("k.c", 2, `{ name = "a", `+arg+" }", "")}).stops(2, "tune.toml:7: .*"+want)
	}
}

func TestAKernelMayPrintWithoutEndingALine(t *testing.T) {
	o := tune(t, files{
		"k.c": `#include <stdio.h>
#include <stdlib.h>
void f(float *out, float *in) {
  for (int i = 0; i < 20000; i++) printf("%f ", in[i % 1000]);
  if (m == 1) puts("bad tile"), exit(1);
` + copyLoop + "}",
		"tune.toml": pipelineOf("k.c", 2, outAndIn, "[measure]\ntimeout = '10s'"),
	}).trials("ok", "run_failed")
	if log := o.Trials[1].Failure.Log; !strings.HasSuffix(log, "bad tile") {
		t.Errorf("the log ends with %q", log[max(0, len(log)-40):])
	}
}

func TestEachSourceFindsItsOwnHeadersFirst(t *testing.T) {
	tune(t, files{
		"config.h": "#error another program's\n", "src/config.h": "#define IN_SRC\n", "ref/config.h": "#define IN_REF\n",
		"src/k.c":   "#include \"config.h\"\nIN_SRC void f(float *out, float *in) {" + copyLoop + "}",
		"ref/r.c":   "\uFEFF# include \"config.h\"\r\nIN_REF void g(float *out, float *in) {" + copyLoop + "}",
		"tune.toml": pipelineOf("src/k.c", 2, outAndIn, "reference = { source = 'ref/r.c', name = 'g' }"),
	}).trials("ok", "ok")
}

func TestAMissingLibraryIsNotHeldAgainstAKernel(t *testing.T) {
	dir, installed := t.TempDir(), t.TempDir()
	t.Setenv("LIBRARY_PATH", installed)
	t.Setenv("LD_LIBRARY_PATH", installed)
	files{
		"k.c":       "int extra(void);\nvoid f(float *out, float *in) {\n#if m\nextra();\n#endif\n" + copyLoop + "}",
		"extra.c":   "int extra(void) { return 0; }",
		"tune.toml": pipelineOf("k.c", 2, outAndIn, `flags = ["${'-lextra' if m else ''}"]`),
	}.write(t, dir)
	tuneIn(t, dir).trials("ok", "build_failed: .*-lextra")
	need(t, "cc", "-shared", "-fPIC", "-o", filepath.Join(installed, "libextra.so"), filepath.Join(dir, "extra.c"))
	tuneIn(t, dir).trials("ok", "ok")

	t.Setenv("LD_LIBRARY_PATH", dir)
	tuneIn(t, dir).trials("ok", "run_failed: libextra.so: .*LD_LIBRARY_PATH")
}

func TestOpenMPInAHeaderIsSwitchedOnUnlessOptional(t *testing.T) {
	const loop = "static void copy(float *out, float *in) {\n_Pragma(\"omp parallel for\")\n" + copyLoop + "}\n"
	for header, test := range map[string]string{loop: "#ifndef", "#ifdef _OPENMP\n#endif\n" + loop: "#ifdef"} {
		tune(t, files{
			"copy.h": header, "tune.toml": pipelineOf("k.c", 1, outAndIn, ""),
			"k.c": "#include \"copy.h\"\n" + test + " _OPENMP\n#error\n#endif\nvoid f(float *out, float *in) { copy(out, in); }",
		}).trials("ok")
	}
}

func TestAProjectMayBeReachedThroughALink(t *testing.T) {
	root := t.TempDir()
	files{
		"real/common.h": "", "real/project/tune.toml": pipelineOf("k.c", 1, outAndIn, ""),
		"real/project/k.c": "#include \"../common.h\"\nvoid f(float *out, float *in) {" + copyLoop + "}",
	}.write(t, root)
	need(t, "ln", "-s", "real/project", filepath.Join(root, "link"))
	tuneIn(t, filepath.Join(root, "link")).trials("ok")
}
