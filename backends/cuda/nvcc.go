package cuda

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/tunerd/tunerd/backends/cuda/internal/cubin"
	"github.com/tunerd/tunerd/backends/cuda/internal/toolkit"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/lazy"
)

func usesNVCC(compiler string, host bool) bool {
	return host || compiler != "" && compiler != "nvrtc"
}

// nvccPath lets a plain "nvcc" mean the toolkit's, which is often not on PATH.
func nvccPath(compiler string) string {
	if compiler == "" || compiler == "nvcc" {
		return cmp.Or(toolkit.NVCC(), "nvcc")
	}
	return compiler
}

func identifyNVCC(ctx context.Context, compiler string, identity map[string]string) (err error) {
	if compiler == "nvrtc" {
		return core.BadInput("kernel.compiler", `NVRTC cannot compile a host function; use "nvcc"`)
	}
	identity["nvcc"], err = kernel.CompilerIdentity(ctx, nvccPath(compiler), "install the CUDA toolkit or conda's cuda-nvcc, or set CUDA_HOME")
	return err
}

// runNVCC compiles source and returns the one file that nvcc makes.
func runNVCC(ctx context.Context, unit kernel.Unit, source, arch string, flags []string) (code []byte, log string, err error) {
	input, output := filepath.Join(unit.Scratch, "kernel.cu"), filepath.Join(unit.Scratch, "kernel.out")
	if err := os.WriteFile(input, []byte(source), 0o600); err != nil {
		return nil, "", err
	}
	// Unlike -arch, this builds no second copy as PTX, which sm_90a code would fail.
	target := fmt.Sprintf("-gencode=arch=compute_%s,code=sm_%[1]s", arch)
	logFile := filepath.Join(unit.Scratch, "log")
	argv := []string{"sh", "-c", keepLog, logFile, nvccPath(unit.Compiler), target, "-o", output, input}
	log, err = kernel.RunCompiler(ctx, unit, "", append(argv, flags...)...)
	if err != nil && strings.Contains(log, "Failed to preprocess host compiler properties") {
		firstLine, _, _ := strings.Cut(log, "\n")
		return nil, log, &core.UnavailableError{Cause: "nvcc cannot run the host's compiler (" + firstLine + ")", Remedy: "install g++, or name a compiler in NVCC_CCBIN"}
	}
	if failure, ok := errors.AsType[*core.Failure](err); ok {
		return nil, log, explain(failure)
	} else if err != nil {
		return nil, log, err
	}
	whole, err := os.ReadFile(logFile)
	if err != nil {
		return nil, log, err
	}
	code, err = os.ReadFile(output)
	return code, string(whole), err
}

// keepLog sends a command's output to a file. Captured output is capped, and one
// template's mangled name can fill the cap before the assembler's report.
const keepLog = `"$@" >"$0" 2>&1 || { cat "$0"; exit 1; }`

// compileWithNVCC has no name expressions to ask. The marker instantiates the
// entry and names it, and symbols are matched by their demangled names.
func compileWithNVCC(ctx context.Context, unit kernel.Unit, arch string, flags []string) (built module, err error) {
	source := unit.Source + markerSource + "template __global__ void " + markerFor(unit.Name) + "();\n"
	if built.code, built.log, err = runNVCC(ctx, unit, source, arch, append(flags, "-cubin", reportUsage)); err != nil {
		return built, err
	}
	built.code, built.log = withoutPathHash(built.code), string(withoutPathHash([]byte(built.log)))
	if built.file, err = cubin.Parse(built.code); err != nil {
		return built, err
	}
	built.marker = find(built.file.Kernels, func(name string) bool { return strings.Contains(name, markerName) })
	signature, plain := markedEntry(built.marker)
	built.entry = find(built.file.Kernels, func(name string) bool { return name == plain || demangle.Filter(name) == signature })
	built.symbols = map[string]string{}
	for i, param := range unit.Params {
		if param.Symbol == "" {
			continue
		}
		built.symbols[param.Symbol] = find(built.file.Variables, func(name string) bool {
			return privateScope().ReplaceAllString(demangle.Filter(name), "") == strings.TrimPrefix(param.Symbol, "::")
		})
		if built.symbols[param.Symbol] == "" {
			return built, kernel.Mismatch(i, "argument %s: the source has no __constant__ variable %s", param.Name, param.Symbol)
		}
	}
	return built, nil
}

// privateScope matches the scopes that nvcc gives to what is local to a file.
var privateScope = lazy.Regexp(`(_INTERNAL_\w+|\(anonymous namespace\))::`)

var pathHash = lazy.Regexp(`(_INTERNAL_|_GLOBAL__N__)[0-9a-f]{8}(_9_kernel_cu)`)

// withoutPathHash zeroes, as NVRTC does, the hash of the source's temporary path in
// the names of those scopes. Equal code then gives equal cubins.
func withoutPathHash(data []byte) []byte {
	return pathHash().ReplaceAll(data, []byte("${1}00000000${2}"))
}

func find(names []string, matches func(string) bool) string {
	if i := slices.IndexFunc(names, matches); i >= 0 {
		return names[i]
	}
	return ""
}
