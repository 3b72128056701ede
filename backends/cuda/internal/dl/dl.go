// Package dl binds a C library's functions at run time.
package dl

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/ebitengine/purego"
)

// Open loads a library and fills each field of the struct that table points at.
// A field's `c` tag names its function, then any older names for the same one.
func Open(library string, table any) error {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return err
	}
	for field, value := range reflect.ValueOf(table).Elem().Fields() {
		names := Names(field)
		var address uintptr
		for _, name := range names {
			if address, err = purego.Dlsym(handle, name); err == nil {
				break
			}
		}
		if err != nil {
			return fmt.Errorf("%s is too old: it lacks %s", library, names[0])
		}
		purego.RegisterFunc(value.Addr().Interface(), address)
	}
	return nil
}

// Names returns the C names of a table's field, newest first.
func Names(field reflect.StructField) []string {
	return strings.Split(field.Tag.Get("c"), ",")
}
