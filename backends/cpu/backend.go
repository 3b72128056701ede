// Package cpu runs C, C++ and Fortran kernels on the host, built by the system's
// compiler.
package cpu

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/backends/native"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/lazy"
)

// Backend is the [kernel.Backend] of the host.
type Backend struct{}

type toolchain struct{ variable, program, remedy string }

var toolchains = map[kernel.Language]toolchain{
	kernel.C:       {"CC", "cc", "install gcc or clang (on Debian, the package build-essential), or set CC"},
	kernel.CPP:     {"CXX", "c++", "install g++ or clang++ (on Debian, the package build-essential), or set CXX"},
	kernel.Fortran: {"FC", "gfortran", "install gfortran, or set FC"},
}

var (
	// relevantVariable matches the settings that change how code is built or run.
	relevantVariable = lazy.Regexp(`^(OMP_|GOMP_|KMP_|MKL_|OPENBLAS_|MALLOC_)|^(CPATH|C_INCLUDE_PATH|CPLUS_INCLUDE_PATH|LIBRARY_PATH|LD_LIBRARY_PATH|LD_PRELOAD)$`)
)

// command returns the compiler's program and any arguments that belong to it.
func command(language kernel.Language, chosen string) []string {
	if chosen != "" {
		return []string{chosen}
	}
	tools := toolchains[language]
	return strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv(tools.variable)), tools.program))
}

// Describe implements [kernel.Backend].
func (Backend) Describe(ctx context.Context, spec *kernel.Spec) (kernel.Platform, error) {
	language, chosen := kernel.C, ""
	if spec != nil && spec.SourceLanguage().Executor() == "cpu" {
		language, chosen = spec.SourceLanguage(), spec.Compiler
	}
	identity := map[string]string{}
	var err error
	for i, word := range command(language, chosen) {
		// A wrapper such as ccache comes before the compiler itself.
		if i == 0 || !strings.HasPrefix(word, "-") {
			if word, err = kernel.CompilerIdentity(ctx, word, toolchains[language].remedy); err != nil {
				return kernel.Platform{}, err
			}
		}
		identity["compiler"] = strings.TrimSpace(identity["compiler"] + " " + word)
	}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); relevantVariable().MatchString(name) {
			identity[name] = value
		}
	}
	return kernel.Platform{Name: "cpu", Identity: identity, Devices: []core.Device{Host()}}, nil
}

// Host returns this machine's processor as a device.
func Host() core.Device {
	name := strings.Join(strings.Fields(cmp.Or(cpuid.CPU.BrandName, cpuid.CPU.VendorString, "CPU")), " ")
	return core.Device{
		ID: "host", Label: "cpu/" + runtime.GOARCH + "/" + name, Host: true,
		// A virtual machine's name for its processor can cover several generations.
		Limits: map[string]int64{"cores": int64(runtime.NumCPU()), "family": int64(cpuid.CPU.Family), "model": int64(cpuid.CPU.Model)},
	}
}

// Compile implements [kernel.Backend].
func (Backend) Compile(ctx context.Context, unit kernel.Unit, _ core.Device) (kernel.Binary, error) {
	argv := command(unit.Language, unit.Compiler)
	if unit.Language == kernel.C && strings.Contains(filepath.Base(argv[0]), "++") {
		unit.Language = kernel.CPP
	}
	library := filepath.Join(unit.Scratch, "kernel.so")
	// Hidden symbols keep a kernel named like a function of the C library from being replaced by it.
	argv = append(argv, "-O3", "-pipe", "-shared", "-fPIC", "-fvisibility=hidden", "-o", library)
	if unit.OpenMP {
		argv = append(argv, "-fopenmp")
	}
	for _, folder := range unit.Include {
		argv = append(argv, "-I"+folder)
	}
	inputs, source, err := compilerInputs(unit)
	if err != nil {
		return kernel.Binary{}, err
	}
	argv = append(append(append(argv, inputs...), unit.Flags...), "-lm")
	log, err := kernel.RunCompiler(ctx, unit, source, argv...)
	if err := native.Blame(unit, log, err); err != nil {
		return kernel.Binary{}, err
	}
	var binary kernel.Binary
	if unit.ReturnsTime {
		binary.Note = []byte(returnsTime)
	}
	binary.Code, err = os.ReadFile(library)
	return binary, err
}

// compilerInputs returns the arguments that name the code, and the text for
// standard input. That has no file name to make equal binaries differ.
func compilerInputs(unit kernel.Unit) (args []string, stdin string, err error) {
	if unit.Language == kernel.Fortran {
		return fortranInputs(unit)
	}
	wrapper, err := native.Wrapper(unit)
	return []string{"-x", strings.ToLower(string(unit.Language)), "-", "-x", "none"}, unit.Source + wrapper, err
}

// Inspect implements [kernel.Backend]. Host code has no figures or limits.
func (Backend) Inspect(kernel.Binary, kernel.Launch, core.Device) (map[string]float64, error) {
	return nil, nil
}

// Open implements [kernel.Backend].
func (Backend) Open(core.Device) (kernel.Device, error) { return device{}, nil }
