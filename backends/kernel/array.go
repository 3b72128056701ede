package kernel

import (
	"bytes"
	"cmp"

	"github.com/tunerd/tunerd/core"
)

// An array is one argument's memory on a device. Configurations that take the same
// argument share it.
type array struct {
	arg
	live Buffer
	// initial is the content to restore, or nil for poison.
	initial Buffer
	// guard differs between arguments, so that copying one's guard over another's shows.
	guard byte
	// stale is set when live may differ from the initial content.
	stale bool
}

func newArray(device Device, a arg, index int, seed uint64) (made *array, err error) {
	made = &array{arg: a, guard: byte(0x81 + index%0x20), stale: true}
	defer func() {
		if err != nil {
			made.free()
		}
	}()
	if made.live, err = alloc(device, a.size()); err != nil {
		return made, err
	}
	if !a.poisoned() {
		if made.initial, err = alloc(device, a.size()); err != nil {
			return made, err
		}
		if err := a.upload(made.initial, seed); err != nil {
			return made, err
		}
	}
	return made, cmp.Or(made.live.Fill(-GuardSize, GuardSize, made.guard), made.live.Fill(a.size(), GuardSize, made.guard))
}

// alloc returns a nil buffer beside an error, whatever the device does.
func alloc(device Device, size int64) (Buffer, error) {
	buffer, err := device.Alloc(size)
	if err != nil {
		return nil, err
	}
	return buffer, nil
}

func (a *array) restore() error {
	if !a.stale {
		return nil
	}
	a.stale = false
	if a.initial == nil {
		return a.live.Fill(0, a.size(), a.Type.poison())
	}
	return a.live.CopyFrom(a.initial)
}

// checkGuards returns a wrong_result failure if a run wrote outside the array.
func (a *array) checkGuards(scratch []byte) error {
	zone := scratch[:GuardSize]
	for _, offset := range []int64{a.size(), -GuardSize} {
		if err := a.live.Read(offset, zone); err != nil {
			return err
		}
		if bytes.Count(zone, []byte{a.guard}) == len(zone) {
			continue
		}
		at := offset
		for zone[at-offset] == a.guard {
			at++
		}
		size := int64(a.Type.Size())
		return core.Fail(core.StatusWrongResult, "writes outside %q, at element %d of %d", a.Name, (at+GuardSize)/size-GuardSize/size, a.count)
	}
	return nil
}

func (a *array) free() {
	for _, buffer := range []Buffer{a.live, a.initial} {
		if buffer != nil {
			buffer.Free()
		}
	}
}
