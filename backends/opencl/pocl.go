package opencl

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/tunerd/tunerd/backends/kernel"
)

// PoCL makes machine code for each work-group size when it is first launched, which
// would be in the one process that measures. This file moves that to the builders.

const (
	poclPlatform = "Portable Computing Language"
	// poclVariants lists, with commas between, the launches that a binary is made for.
	poclVariants = "POCL_BINARY_SPECIALIZE_WG"
	// poclSmallGrid is the global size from which the code for small grids is not used.
	poclSmallGrid = 65535
)

// noVariants is an empty list that has room for any one variant.
var noVariants = strings.Repeat(",", 96)

// poclVariantList returns PoCL's own copy of the variable, since it reads its
// environment only once. It is nil for a PoCL that does not export the getter.
var poclVariantList = sync.OnceValue(func() []byte {
	library, err := purego.Dlopen("libpocl.so.2", purego.RTLD_NOW|rtldNoLoad)
	if err != nil {
		return nil
	}
	address, err := purego.Dlsym(library, "pocl_get_string_option")
	if err != nil {
		return nil
	}
	var get func(name string, otherwise *byte) *byte
	purego.RegisterFunc(&get, address)
	value := get(poclVariants, nil)
	if value == nil {
		return nil
	}
	return unsafe.Slice(value, len(noVariants))
})

// rtldNoLoad is Linux's RTLD_NOLOAD: only find a library that is loaded already.
const rtldNoLoad = 4

// specializeFor has the next binary hold the machine code for launch.
func (h *hardware) specializeFor(launch kernel.Launch) {
	if h.platform != poclPlatform || launch == (kernel.Launch{}) {
		return
	}
	variant := fmt.Sprintf("%d-%d-%d-goffs0", launch.Block[0], launch.Block[1], launch.Block[2])
	if global := workItems(launch); slices.Max(global[:]) < poclSmallGrid {
		variant += "-smallgrid"
	}
	copy(poclVariantList(), variant+noVariants)
}
