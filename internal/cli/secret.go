package cli

import (
	"os"
	"strings"
	"unsafe"
)

// secretFlag is a text that is wiped from the command line once read. Any process can
// see that, the tuned program too.
type secretFlag struct{ into *string }

func (secretFlag) Type() string   { return "string" }
func (secretFlag) String() string { return "" }

func (f secretFlag) Set(value string) error {
	*f.into = strings.Clone(value)
	// The strings of os.Args are the very bytes that the system shows.
	for _, arg := range os.Args {
		if value != "" && strings.HasSuffix(arg, value) && unsafe.StringData(arg[len(arg)-len(value):]) == unsafe.StringData(value) {
			copy(unsafe.Slice(unsafe.StringData(value), len(value)), strings.Repeat("*", len(value)))
		}
	}
	return nil
}
