//go:build cu

// Package gorgonia binds the driver through gorgonia.org/cu. Importing that
// library starts the driver, and ends the process if there is no GPU, so this
// package belongs only in a plugin of its own.
package gorgonia

import (
	"reflect"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/tunerd/tunerd/backends/cuda/driver"
)

// Load returns the binding.
func Load() (*driver.API, error) {
	api := &driver.API{
		// The library has called cuInit already.
		Init:        func(uint32) driver.Result { return driver.Success },
		Version:     func(version *int32) driver.Result { return set(version, int32(cu.Version()), nil) },
		Synchronize: func() driver.Result { return resultOf(cu.Synchronize()) },
	}
	bindDevices(api)
	bindMemory(api)
	bindModules(api)
	bindEvents(api)
	bindMissing(api)
	return api, nil
}

func bindDevices(api *driver.API) {
	api.DeviceCount = func(count *int32) driver.Result {
		n, err := cu.NumDevices()
		return set(count, int32(n), err)
	}
	api.DeviceAt = func(device *driver.Device, ordinal int32) driver.Result {
		d, err := cu.GetDevice(int(ordinal))
		return set(device, driver.Device(d), err)
	}
	api.DeviceName = func(name *byte, size int32, device driver.Device) driver.Result {
		text, err := cu.Device(device).Name()
		copy(unsafe.Slice(name, size), text+"\x00")
		return resultOf(err)
	}
	api.Attribute = func(value *int32, attribute driver.Attribute, device driver.Device) driver.Result {
		v, err := cu.Device(device).Attribute(cu.DeviceAttribute(attribute))
		return set(value, int32(v), err)
	}
	api.RetainPrimary = func(context *driver.Context, device driver.Device) driver.Result {
		c, err := cu.Device(device).RetainPrimaryCtx()
		return set(context, handle[driver.Context](c), err)
	}
	api.SetCurrent = func(context driver.Context) driver.Result {
		return resultOf(cu.SetCurrentContext(handle[cu.CUContext](context)))
	}
}

func bindMemory(api *driver.API) {
	api.Alloc = func(address *driver.Address, size uint64) driver.Result {
		a, err := cu.MemAlloc(int64(size))
		return set(address, driver.Address(a), err)
	}
	api.Free = func(address driver.Address) driver.Result { return resultOf(cu.MemFree(cu.DevicePtr(address))) }
	api.CopyToDevice = func(to driver.Address, from unsafe.Pointer, size uint64) driver.Result {
		return resultOf(cu.MemcpyHtoD(cu.DevicePtr(to), from, int64(size)))
	}
	api.CopyToHost = func(to unsafe.Pointer, from driver.Address, size uint64) driver.Result {
		return resultOf(cu.MemcpyDtoH(to, cu.DevicePtr(from), int64(size)))
	}
	api.Copy = func(to, from driver.Address, size uint64) driver.Result {
		return resultOf(cu.MemcpyDtoD(cu.DevicePtr(to), cu.DevicePtr(from), int64(size)))
	}
	api.Fill = func(to driver.Address, value byte, size uint64) driver.Result {
		return resultOf(cu.MemsetD8(cu.DevicePtr(to), value, int64(size)))
	}
}

func bindModules(api *driver.API) {
	api.LoadModule = func(module *driver.Module, image []byte) driver.Result {
		m, err := cu.LoadData(string(image))
		return set(module, handle[driver.Module](m), err)
	}
	api.UnloadModule = func(module driver.Module) driver.Result { return resultOf(handle[cu.Module](module).Unload()) }
	api.Function = func(function *driver.Function, module driver.Module, name string) driver.Result {
		f, err := handle[cu.Module](module).Function(name)
		return set(function, handle[driver.Function](f), err)
	}
	api.Global = func(address *driver.Address, size *uint64, module driver.Module, name string) driver.Result {
		a, s, err := handle[cu.Module](module).Global(name)
		*size = uint64(s)
		return set(address, driver.Address(a), err)
	}
}

func bindEvents(api *driver.API) {
	api.CreateEvent = func(event *driver.Event, flags uint32) driver.Result {
		e, err := cu.MakeEvent(cu.EventFlags(flags))
		return set(event, handle[driver.Event](e), err)
	}
	api.RecordEvent = func(event driver.Event, stream driver.Stream) driver.Result {
		return resultOf(handle[cu.Event](event).Record(handle[cu.Stream](stream)))
	}
	api.AwaitEvent = func(event driver.Event) driver.Result { return resultOf(handle[cu.Event](event).Synchronize()) }
	api.Elapsed = func(milliseconds *float32, start, stop driver.Event) driver.Result {
		ms, err := handle[cu.Event](start).Elapsed(handle[cu.Event](stop))
		return set(milliseconds, float32(ms), err)
	}
}

// handle converts between the forms of one C pointer. The library keeps each in a
// struct whose only field is private.
func handle[To, From any](from From) To { return *(*To)(unsafe.Pointer(&from)) }

// resultOf recovers the CUresult that the library returns as a private integer type.
func resultOf(err error) driver.Result {
	if err == nil {
		return driver.Success
	}
	return driver.Result(reflect.ValueOf(err).Int())
}

func set[T any](out *T, value T, err error) driver.Result {
	*out = value
	return resultOf(err)
}
