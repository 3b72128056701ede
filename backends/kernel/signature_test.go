package kernel_test

import "testing"

func TestArgumentsMustFitTheFunction(t *testing.T) {
	for _, source := range []string{"k.c", "k.cpp"} {
		tune(t, files{source: "void f(int n) {}", "tune.toml": pipelineOf(source, 2, `{ name = "n", type = "float64", value = 2.5 }`, "")}).
			stops(2, `"n" does not fit`)
		for signature, want := range map[string]string{
			"f(float *out, float *in, int n)": "too few arguments",
			"f(float *out, int in)":           `tune.toml:8: .*"in" does not fit`,
			"f(double *out, float *in)":       `tune.toml:7: .*"out" does not fit`,
			"g(float *out, float *in)":        "tune.toml:5: .*no one function named f",
		} {
			tune(t, files{source: "void " + signature + " {}", "tune.toml": pipelineOf(source, 2, outAndIn, "")}).stops(2, want)
		}
	}
}

func TestArraysMustHoldTheFunctionsNumbers(t *testing.T) {
	for _, compiler := range []string{"gcc", "g++", "clang"} {
		t.Run(compiler, func(t *testing.T) {
			need(t, compiler, "--version")
			run := func(parameter, given string) outcome {
				return tune(t, files{
					"k.c": "#include <stdint.h>\ntypedef double real;\nvoid f(float (*out)[2], " + parameter + ") { (*out)[0] = (*out)[1] = 1; }",
					"tune.toml": pipelineOf("k.c", 1, `{ name = "out", type = "float32", size = 2, access = "write" },
{ name = "in", type = "`+given+`", size = 8, fill = 1 }`, "compiler = '"+compiler+"'"),
				})
			}
			for parameter, given := range map[string]string{
				"const int *__restrict in": "int64", "const uint64_t *in": "int32", "unsigned *in": "float32", "real *in": "float32",
			} {
				run(parameter, given).stops(2, `tune.toml:8: .*"in" does not fit`)
			}
			for parameter, given := range map[string]string{"long long *in": "int64", "unsigned *in": "int32", "uint32_t *in": "float16", "char *in": "float32"} {
				run(parameter, given).trials("ok")
			}
		})
	}
}

func TestStrictFlagsSpareTheWrapper(t *testing.T) {
	const strict = "flags = ['-Wall', '-Wextra', '-Werror', '-pedantic-errors', '-Wconversion', '-Wmissing-declarations', "
	const signature = "void f(float *out, const float *in, unsigned n)"
	for source, flags := range map[string]string{"k.c": "'-std=c99', '-Wmissing-prototypes']", "k.cpp": "'-std=c++17', '-Wold-style-cast']"} {
		tune(t, files{
			source:      signature + ";\n" + signature + "{ while (n--) out[n] = in[n]; }",
			"tune.toml": pipelineOf(source, 2, outAndIn+`, { name = "n", type = "int32", value = 1000 }`, strict+flags),
		}).trials("ok", "ok")
	}
}

func TestAParameterMayBeNamedLikeAWordOfTheWrapper(t *testing.T) {
	tune(t, files{
		"k.c": "void f(float *out, float *in) {" + copyLoop + "}", "tune.toml": pipelineOf("k.c", 1, outAndIn, "defines = { visibility = '1', args = '1' }"),
	}).trials("ok")
}

func TestFortranArgumentsMustFitTheirDeclarations(t *testing.T) {
	need(t, "gfortran", "--version")
	run := func(declaration, rest string) outcome {
		return tune(t, files{
			"k.f90":     "subroutine f(out, in, n)\nuse iso_c_binding\ninteger :: n\n" + declaration + "\nout = in\nend subroutine\n",
			"tune.toml": pipelineOf("k.f90", 1, outAndIn+`, { name = "n", type = "int32", value = 1000 }`, rest),
		})
	}
	for _, declaration := range []string{
		"real(8) :: out(n), in(n)", "DOUBLE PRECISION out(n), in(n)", "real(kind=c_double), dimension(n) :: out, in", "integer*4 out(n), in(n)",
	} {
		run(declaration, "").stops(2, `tune.toml:7: .*"out" is float32`)
	}
	run("real(kind(1.0)) out(max(n, 1)), in(n)", "").trials("ok")
	run("real(8) :: out(n), in(n)", "flags = ['-freal-8-real-4']").trials("ok")
	run("#if m\nreal(8) :: out(n), in(n)\n#else\nreal :: out(n), in(n)\n#endif", "").trials("ok")
}
