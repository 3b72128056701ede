//go:build cu

package gorgonia

// #cgo LDFLAGS: -lcuda
// #include <cuda.h>
import "C"

import (
	"unsafe"

	"github.com/tunerd/tunerd/backends/cuda/driver"
)

// bindMissing adds the calls that the library lacks or gets wrong.
func bindMissing(api *driver.API) {
	api.ErrorName = func(result driver.Result, name **byte) driver.Result {
		return driver.Result(C.cuGetErrorName(C.CUresult(result), (**C.char)(unsafe.Pointer(name))))
	}
	api.ErrorString = func(result driver.Result, text **byte) driver.Result {
		return driver.Result(C.cuGetErrorString(C.CUresult(result), (**C.char)(unsafe.Pointer(text))))
	}
	// On CUDA 12 the library's UUID is the same for every MIG slice of a GPU.
	api.DeviceUUID = func(uuid *[16]byte, device driver.Device) driver.Result {
		return driver.Result(C.cuDeviceGetUuid_v2((*C.CUuuid)(unsafe.Pointer(uuid)), C.CUdevice(device)))
	}
	api.HostAlloc = func(memory *unsafe.Pointer, size uint64, flags uint32) driver.Result {
		return driver.Result(C.cuMemHostAlloc(memory, C.size_t(size), C.uint(flags)))
	}
	api.HostAddress = func(address *driver.Address, memory unsafe.Pointer, flags uint32) driver.Result {
		return driver.Result(C.cuMemHostGetDevicePointer((*C.CUdeviceptr)(address), memory, C.uint(flags)))
	}
	api.SetAttribute = func(function driver.Function, attribute, value int32) driver.Result {
		return driver.Result(C.cuFuncSetAttribute(handle[C.CUfunction](function), C.CUfunction_attribute(attribute), C.int(value)))
	}
	// The library's Launch copies 8 bytes of each argument, whatever its size.
	api.Launch = func(function driver.Function, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedMemory uint32,
		stream driver.Stream, params, extra *unsafe.Pointer) driver.Result {
		return driver.Result(C.cuLaunchKernel(handle[C.CUfunction](function), C.uint(gridX), C.uint(gridY), C.uint(gridZ),
			C.uint(blockX), C.uint(blockY), C.uint(blockZ), C.uint(sharedMemory), handle[C.CUstream](stream), params, extra))
	}
}
