// Package driver is the part of the CUDA driver API that tunerd uses, and its
// default binding.
package driver

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The types of cuda.h.
type (
	// Result is a CUresult.
	Result int32
	// Device is a CUdevice.
	Device int32
	// Address is a CUdeviceptr.
	Address uint64
	// Attribute is a CUdevice_attribute.
	Attribute int32
	// Context is a CUcontext.
	Context uintptr
	// Module is a CUmodule.
	Module uintptr
	// Function is a CUfunction.
	Function uintptr
	// Event is a CUevent.
	Event uintptr
	// Stream is a CUstream.
	Stream uintptr
)

// API is the thin interface that a binding fills in. Each function is the C one
// in its tag, with the same parameters. Two names are those that CUDA 13 and
// CUDA 12 resolve to.
type API struct {
	Init          func(flags uint32) Result                                     `c:"cuInit"`
	Version       func(version *int32) Result                                   `c:"cuDriverGetVersion"`
	ErrorName     func(result Result, name **byte) Result                       `c:"cuGetErrorName"`
	ErrorString   func(result Result, text **byte) Result                       `c:"cuGetErrorString"`
	DeviceCount   func(count *int32) Result                                     `c:"cuDeviceGetCount"`
	DeviceAt      func(device *Device, ordinal int32) Result                    `c:"cuDeviceGet"`
	DeviceName    func(name *byte, size int32, device Device) Result            `c:"cuDeviceGetName"`
	DeviceUUID    func(uuid *[16]byte, device Device) Result                    `c:"cuDeviceGetUuid_v2"`
	Attribute     func(value *int32, attribute Attribute, device Device) Result `c:"cuDeviceGetAttribute"`
	RetainPrimary func(context *Context, device Device) Result                  `c:"cuDevicePrimaryCtxRetain"`
	SetCurrent    func(context Context) Result                                  `c:"cuCtxSetCurrent"`
	Synchronize   func() Result                                                 `c:"cuCtxSynchronize"`

	Alloc        func(address *Address, size uint64) Result                         `c:"cuMemAlloc_v2"`
	Free         func(address Address) Result                                       `c:"cuMemFree_v2"`
	HostAlloc    func(memory *unsafe.Pointer, size uint64, flags uint32) Result     `c:"cuMemHostAlloc"`
	HostAddress  func(address *Address, memory unsafe.Pointer, flags uint32) Result `c:"cuMemHostGetDevicePointer_v2"`
	CopyToDevice func(to Address, from unsafe.Pointer, size uint64) Result          `c:"cuMemcpyHtoD_v2"`
	CopyToHost   func(to unsafe.Pointer, from Address, size uint64) Result          `c:"cuMemcpyDtoH_v2"`
	Copy         func(to, from Address, size uint64) Result                         `c:"cuMemcpyDtoD_v2"`
	Fill         func(to Address, value byte, size uint64) Result                   `c:"cuMemsetD8_v2"`

	// LoadModule takes a slice, since one binding must know the image's length.
	LoadModule   func(module *Module, image []byte) Result                               `c:"cuModuleLoadData"`
	UnloadModule func(module Module) Result                                              `c:"cuModuleUnload"`
	Function     func(function *Function, module Module, name string) Result             `c:"cuModuleGetFunction"`
	Global       func(address *Address, size *uint64, module Module, name string) Result `c:"cuModuleGetGlobal_v2"`
	SetAttribute func(function Function, attribute, value int32) Result                  `c:"cuFuncSetAttribute"`
	Launch       func(function Function, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedMemory uint32,
		stream Stream, params, extra *unsafe.Pointer) Result `c:"cuLaunchKernel"`

	CreateEvent func(event *Event, flags uint32) Result               `c:"cuEventCreate"`
	RecordEvent func(event Event, stream Stream) Result               `c:"cuEventRecord"`
	AwaitEvent  func(event Event) Result                              `c:"cuEventSynchronize"`
	Elapsed     func(milliseconds *float32, start, stop Event) Result `c:"cuEventElapsedTime_v2,cuEventElapsedTime"`
}

// Error is a call that the driver refused.
type Error struct {
	Result Result
	text   string
}

func (e *Error) Error() string { return e.text }

// Check returns nil for success, or an [*Error] with the driver's name and text.
func (a *API) Check(doing string, result Result) error {
	if result == Success {
		return nil
	}
	var name, text *byte
	if a.ErrorName(result, &name) != Success || a.ErrorString(result, &text) != Success {
		return &Error{result, fmt.Sprintf("%s: CUDA error %d", doing, result)}
	}
	return &Error{result, fmt.Sprintf("%s: %s (%s)", doing, unix.BytePtrToString(text), unix.BytePtrToString(name))}
}
