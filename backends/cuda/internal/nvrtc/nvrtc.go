// Package nvrtc compiles CUDA source with NVIDIA's run-time compiler.
package nvrtc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/tunerd/tunerd/backends/cuda/internal/dl"
	"github.com/tunerd/tunerd/backends/cuda/internal/toolkit"
	"github.com/tunerd/tunerd/internal/lazy"
)

// API holds the functions used, each with the parameters it has in nvrtc.h.
type API struct {
	Version     func(major, minor *int32) int32                                                       `c:"nvrtcVersion"`
	ErrorString func(result int32) string                                                             `c:"nvrtcGetErrorString"`
	ArchCount   func(count *int32) int32                                                              `c:"nvrtcGetNumSupportedArchs"`
	Archs       func(archs *int32) int32                                                              `c:"nvrtcGetSupportedArchs"`
	Create      func(program *uintptr, source, name string, count int32, headers, names **byte) int32 `c:"nvrtcCreateProgram"`
	Destroy     func(program *uintptr) int32                                                          `c:"nvrtcDestroyProgram"`
	AddName     func(program uintptr, expression string) int32                                        `c:"nvrtcAddNameExpression"`
	Compile     func(program uintptr, count int32, options **byte) int32                              `c:"nvrtcCompileProgram"`
	LoweredName func(program uintptr, expression string, name **byte) int32                           `c:"nvrtcGetLoweredName"`
	LogSize     func(program uintptr, size *uint64) int32                                             `c:"nvrtcGetProgramLogSize"`
	Log         func(program uintptr, log *byte) int32                                                `c:"nvrtcGetProgramLog"`
	CubinSize   func(program uintptr, size *uint64) int32                                             `c:"nvrtcGetCUBINSize"`
	Cubin       func(program uintptr, cubin *byte) int32                                              `c:"nvrtcGetCUBIN"`
}

// Each constant is followed by its name in nvrtc.h, against which a test checks it.
const (
	success         = 0 // NVRTC_SUCCESS
	builtinsMissing = 7 // NVRTC_ERROR_BUILTIN_OPERATION_FAILURE
)

// Compiler is a loaded NVRTC.
type Compiler struct {
	api          API
	Path         string
	Major, Minor int32
	// Archs lists the compute capabilities it can target, such as 90, in order.
	Archs []int32
	// Include lists the toolkit's header folders, if there are any.
	Include []string
}

// Load finds and loads NVRTC, once.
var Load = sync.OnceValues(func() (*Compiler, error) {
	cause := errors.New("no libnvrtc.so.12 or libnvrtc.so.13 was found")
	for _, library := range toolkit.NVRTC() {
		c := new(Compiler)
		if err := dl.Open(library, &c.api); err == nil {
			return c, c.prepare(library)
		} else if filepath.IsAbs(library) {
			cause = err
		}
	}
	return nil, cause
})

var mappedNVRTC = lazy.Regexp(`/.*/libnvrtc\.so.*`)

func (c *Compiler) prepare(library string) error {
	// Only the loader knows where it found a bare name.
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return fmt.Errorf("cannot tell where %s is: %w", library, err)
	}
	c.Path = string(mappedNVRTC().Find(maps))
	var count int32
	c.api.Version(&c.Major, &c.Minor)
	if result := c.api.ArchCount(&count); result != success || count == 0 {
		return fmt.Errorf("%s supports no GPU", c.Path)
	}
	c.Archs = make([]int32, count)
	c.api.Archs(&c.Archs[0])
	c.Include = toolkit.Include(c.Path)
	builtins := toolkit.Builtins(c.Path, c.Version())
	if builtins == "" {
		builtins = "libnvrtc-builtins.so." + c.Version()
	}
	_, err = purego.Dlopen(builtins, purego.RTLD_NOW|purego.RTLD_LOCAL)
	return err
}

// Version is as in "13.0".
func (c *Compiler) Version() string { return fmt.Sprintf("%d.%d", c.Major, c.Minor) }

// Output is what a compilation gave. Cubin is empty if it failed.
type Output struct {
	Cubin []byte
	Log   string
	// Lowered holds the mangled name of each name expression.
	Lowered []string
}

// Compile builds source. An error means that NVRTC itself is broken.
func (c *Compiler) Compile(source string, options, expressions []string) (Output, error) {
	var program uintptr
	names, texts := standardHeaders()
	if result := c.api.Create(&program, source, "kernel.cu", int32(len(names)), &texts[0], &names[0]); result != success {
		return Output{}, errors.New(c.api.ErrorString(result))
	}
	defer c.api.Destroy(&program)
	for _, expression := range expressions {
		c.api.AddName(program, expression)
	}
	arguments := cStrings(c.options(options))
	result := c.api.Compile(program, int32(len(arguments)), &arguments[0])
	output := Output{Log: unix.ByteSliceToString(fetch(program, c.api.LogSize, c.api.Log))}
	if result == builtinsMissing {
		return output, fmt.Errorf("%s: %s", c.api.ErrorString(result), output.Log)
	}
	if result != success {
		output.Log += "\n" + c.api.ErrorString(result)
		return output, nil
	}
	for _, expression := range expressions {
		var name *byte
		c.api.LoweredName(program, expression, &name)
		output.Lowered = append(output.Lowered, unix.BytePtrToString(name))
	}
	output.Cubin = fetch(program, c.api.CubinSize, c.api.Cubin)
	return output, nil
}

func fetch(program uintptr, sizeOf func(uintptr, *uint64) int32, get func(uintptr, *byte) int32) []byte {
	var size uint64
	if sizeOf(program, &size) != success || size == 0 {
		return nil
	}
	data := make([]byte, size)
	if get(program, &data[0]) != success {
		return nil
	}
	return data
}

func cStrings(texts []string) []*byte {
	pointers := make([]*byte, len(texts))
	for i, text := range texts {
		pointers[i] = &append([]byte(text), 0)[0]
	}
	return pointers
}
