package opencl

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// handle is any OpenCL object, such as a cl_mem.
type handle uintptr

// status is the cl_int that a call returns.
type status int32

// cl holds the OpenCL 1.2 functions in use, each named as in C less its "cl". A
// test compares the signatures with the header. They are nil before [load].
var cl struct {
	GetPlatformIDs  func(count uint32, into *handle, found *uint32) status
	GetPlatformInfo func(platform handle, name uint32, size uintptr, into unsafe.Pointer, needed *uintptr) status
	GetDeviceIDs    func(platform handle, kind uint64, count uint32, into *handle, found *uint32) status
	GetDeviceInfo   func(device handle, name uint32, size uintptr, into unsafe.Pointer, needed *uintptr) status

	CreateContext      func(properties *uintptr, count uint32, devices *handle, notify, data unsafe.Pointer, result *status) handle
	CreateCommandQueue func(context, device handle, properties uint64, result *status) handle

	CreateProgramWithSource func(context handle, count uint32, sources **byte, sizes *uintptr, result *status) handle
	CreateProgramWithBinary func(context handle, count uint32, devices *handle, sizes *uintptr, binaries **byte, each, result *status) handle
	BuildProgram            func(program handle, count uint32, devices *handle, options string, notify, data unsafe.Pointer) status
	GetProgramInfo          func(program handle, name uint32, size uintptr, into unsafe.Pointer, needed *uintptr) status
	GetProgramBuildInfo     func(program, device handle, name uint32, size uintptr, into unsafe.Pointer, needed *uintptr) status
	ReleaseProgram          func(program handle) status

	CreateKernel           func(program handle, name string, result *status) handle
	GetKernelInfo          func(kernel handle, name uint32, size uintptr, into unsafe.Pointer, needed *uintptr) status
	GetKernelArgInfo       func(kernel handle, index, name uint32, size uintptr, into unsafe.Pointer, needed *uintptr) status
	GetKernelWorkGroupInfo func(kernel, device handle, name uint32, size uintptr, into unsafe.Pointer, needed *uintptr) status
	SetKernelArg           func(kernel handle, index uint32, size uintptr, value unsafe.Pointer) status
	ReleaseKernel          func(kernel handle) status

	CreateBuffer     func(context handle, flags uint64, size uintptr, host unsafe.Pointer, result *status) handle
	CreateSubBuffer  func(buffer handle, flags uint64, kind uint32, region unsafe.Pointer, result *status) handle
	ReleaseMemObject func(buffer handle) status

	EnqueueReadBuffer    func(queue, buffer handle, blocking uint32, offset, size uintptr, into unsafe.Pointer, waits uint32, after, event *handle) status
	EnqueueWriteBuffer   func(queue, buffer handle, blocking uint32, offset, size uintptr, from unsafe.Pointer, waits uint32, after, event *handle) status
	EnqueueFillBuffer    func(queue, buffer handle, pattern unsafe.Pointer, patternSize, offset, size uintptr, waits uint32, after, event *handle) status
	EnqueueCopyBuffer    func(queue, from, to handle, fromOffset, toOffset, size uintptr, waits uint32, after, event *handle) status
	EnqueueNDRangeKernel func(queue, kernel handle, dimensions uint32, offset, global, local *uintptr, waits uint32, after, event *handle) status
	Finish               func(queue handle) status

	WaitForEvents         func(count uint32, events *handle) status
	GetEventProfilingInfo func(event handle, name uint32, size uintptr, into unsafe.Pointer, needed *uintptr) status
	ReleaseEvent          func(event handle) status
}

const installDriver = "install your GPU's OpenCL driver, or PoCL to run on the CPU (Debian and Ubuntu: apt install pocl-opencl-icd)"

// load binds [cl] to the system's OpenCL loader.
var load = sync.OnceValue(func() error {
	if err := confineDrivers(); err != nil {
		return err
	}
	name := "libOpenCL.so.1"
	if runtime.GOOS == "darwin" {
		name = "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	}
	library, err := purego.Dlopen(name, purego.RTLD_NOW)
	if err != nil {
		return &core.UnavailableError{Cause: "no OpenCL loader: " + err.Error(), Remedy: installDriver}
	}
	for field, function := range reflect.ValueOf(&cl).Elem().Fields() {
		address, err := purego.Dlsym(library, "cl"+field.Name)
		if err != nil {
			return &core.UnavailableError{Cause: name + " lacks cl" + field.Name, Remedy: "install a loader for OpenCL 1.2 or later"}
		}
		purego.RegisterFunc(function.Addr().Interface(), address)
	}
	return nil
})

func (s status) String() string {
	if name, ok := statusNames[s]; ok {
		return name
	}
	return fmt.Sprintf("OpenCL error %d", int32(s))
}

// while returns nil for success, or else an error that says what was being done.
func (s status) while(doing string) error {
	switch s {
	case clSuccess:
		return nil
	case clMemObjectAllocationFailure, clOutOfHostMemory, clInvalidBufferSize:
		return kernel.OutOfMemory("out of memory %s: %s", doing, s)
	}
	return fmt.Errorf("%s: %s", doing, s)
}

// An inquiry asks one object through its clGet…Info function. It keeps the first
// error, so that several answers need one check.
type inquiry struct {
	about string
	get   func(name uint32, size uintptr, into unsafe.Pointer, needed *uintptr) status
	err   error
}

func inquire(about string, get func(handle, uint32, uintptr, unsafe.Pointer, *uintptr) status, object handle) *inquiry {
	return &inquiry{about: about, get: func(name uint32, size uintptr, into unsafe.Pointer, needed *uintptr) status {
		return get(object, name, size, into, needed)
	}}
}

// inquirePart is for what depends on a second thing: a device, or an argument's index.
func inquirePart[P any](about string, get func(handle, P, uint32, uintptr, unsafe.Pointer, *uintptr) status, object handle, part P) *inquiry {
	return &inquiry{about: about, get: func(name uint32, size uintptr, into unsafe.Pointer, needed *uintptr) status {
		return get(object, part, name, size, into, needed)
	}}
}

func (q *inquiry) ask(name uint32, size uintptr, into unsafe.Pointer, needed *uintptr) {
	if q.err != nil {
		return
	}
	if result := q.get(name, size, into, needed); result != clSuccess {
		q.err = result.while(fmt.Sprintf("reading property %#x of %s", name, q.about))
	}
}

func (q *inquiry) text(name uint32) string {
	var size uintptr
	q.ask(name, 0, nil, &size)
	text := make([]byte, size+1)
	q.ask(name, size+1, unsafe.Pointer(&text[0]), nil)
	return strings.Trim(string(text), "\x00 \n")
}

// answer reads a property whose C type has the layout of T.
func answer[T any](q *inquiry, name uint32) T {
	var value T
	q.ask(name, unsafe.Sizeof(value), unsafe.Pointer(&value), nil)
	return value
}
