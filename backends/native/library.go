// Package native calls a host function that was compiled into a shared library.
package native

import (
	"bytes"
	"debug/elf"
	"errors"
	"os"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// floatEnv is large enough for any C library's fenv_t.
type floatEnv [16]uint64

type libcFunctions struct{ clock, getEnv, setEnv uintptr }

var libc = sync.OnceValues(func() (f libcFunctions, err error) {
	name := "libm.so.6"
	if runtime.GOOS == "darwin" {
		name = "libSystem.B.dylib"
	}
	handle, err := purego.Dlopen(name, purego.RTLD_NOW)
	for symbol, address := range map[string]*uintptr{"clock_gettime": &f.clock, "fegetenv": &f.getEnv, "fesetenv": &f.setEnv} {
		if err == nil {
			*address, err = purego.Dlsym(handle, symbol)
		}
	}
	return f, err
})

// Library is a loaded library that ends with a [Wrapper]. Use it from one thread.
type Library struct {
	handle, entry uintptr
	libc          libcFunctions
	// Loading a library built with -ffast-math can flush subnormal numbers for the
	// whole thread, so each library runs in the environment that it set, and no other.
	ours, theirs floatEnv
}

// Open loads a library.
func Open(code []byte) (*Library, error) {
	functions, err := libc()
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp("", "kernel-*.so")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(code)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	l := &Library{libc: functions}
	l.ours.pass(functions.getEnv)
	l.handle, err = purego.Dlopen(file.Name(), purego.RTLD_NOW|purego.RTLD_LOCAL)
	l.theirs.pass(functions.getEnv)
	l.ours.pass(functions.setEnv)
	if err != nil {
		return nil, loadFailure(strings.TrimPrefix(err.Error(), file.Name()+": "))
	}
	pinDependencies(code)
	l.entry, err = l.Symbol(entryName)
	return l, err
}

// loadFailure is transient unless the code is at fault, since the machine can be mended.
func loadFailure(cause string) *core.Failure {
	if strings.Contains(cause, "undefined symbol") {
		return core.Fail(core.StatusRunFailed, "%s; add the source or library that defines it", cause)
	}
	failure := core.Fail(core.StatusRunFailed, "%s; shared libraries must be on LD_LIBRARY_PATH, and TMPDIR must allow programs to run", cause)
	failure.Transient = true
	return failure
}

func (e *floatEnv) pass(function uintptr) { purego.SyscallN(function, uintptr(unsafe.Pointer(e))) }

var pinned sync.Map

// pinDependencies keeps runtimes such as OpenMP's loaded: their threads outlive
// the library that started them.
func pinDependencies(code []byte) {
	file, err := elf.NewFile(bytes.NewReader(code))
	if err != nil {
		return // macOS never unloads them
	}
	names, _ := file.ImportedLibraries()
	for _, name := range names {
		if _, known := pinned.LoadOrStore(name, true); !known {
			_, _ = purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL) // already loaded, and never closed
		}
	}
}

// record is what the wrapper writes.
type record struct {
	start, stop unix.Timespec
	returned    float64
}

// Call runs the function once. For an array, arrays holds the address to pass at
// the argument's index. Returned is the function's own figure, if it gives one.
func (l *Library) Call(args []kernel.Argument, arrays []uintptr) (elapsedMS, returned float64) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	addresses := make([]uintptr, len(args)+1)
	for i, a := range args {
		if a.Array {
			addresses[i] = arrays[i]
			continue
		}
		// A copy, aligned for any type, since Fortran may write to its scalars.
		value := make([]uint64, len(a.Bytes)/8+2)
		copy(unsafe.Slice((*byte)(unsafe.Pointer(&value[0])), len(a.Bytes)), a.Bytes)
		pinner.Pin(&value[0])
		addresses[i] = uintptr(unsafe.Pointer(&value[0]))
	}
	r := new(record)
	l.theirs.pass(l.libc.setEnv)
	purego.SyscallN(l.entry, uintptr(unsafe.Pointer(&addresses[0])), l.libc.clock, unix.CLOCK_MONOTONIC_RAW,
		uintptr(unsafe.Pointer(&r.start)), uintptr(unsafe.Pointer(&r.stop)), uintptr(unsafe.Pointer(&r.returned)))
	l.ours.pass(l.libc.setEnv)
	return float64(r.stop.Nano()-r.start.Nano()) / 1e6, r.returned
}

// Symbol returns the address of something that the library exports.
func (l *Library) Symbol(name string) (uintptr, error) { return purego.Dlsym(l.handle, name) }

// Close unloads the library.
func (l *Library) Close() { _ = purego.Dlclose(l.handle) }
