package wasm

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const (
	i32 = "\x7f"
	i64 = "\x7e"
	f64 = "\x7c"
)

type function struct{ name, params, results, code string }

// A tiny is a guest written in bytecode, with no WASI and one page of memory. It has
// one import, which is function 0, and its exports follow in order.
type tiny struct {
	from     string
	imported function
	exports  []function
}

// asking returns a guest whose tunerd_ask, function 1, is code.
func asking(imported function, code string) tiny {
	return tiny{"tunerd", imported, []function{
		{name: "tunerd_ask", params: i32, code: code},
		{name: "tunerd_abi_v1"},
		{name: "tunerd_start"},
		{name: "tunerd_tell", params: i32 + f64 + f64 + f64},
	}}
}

func sized(content string) string {
	return string(binary.AppendUvarint(nil, uint64(len(content)))) + content
}

func (g tiny) write(t testing.TB) string {
	t.Helper()
	module := bytes.NewBufferString("\x00asm\x01\x00\x00\x00")
	section := func(id byte, items ...string) {
		content := string(rune(len(items)))
		for _, item := range items {
			content += item
		}
		module.WriteString(string(rune(id)) + sized(content))
	}
	var types, functions, bodies []string
	exports := []string{sized("memory") + "\x02\x00"}
	for i, f := range slices.Concat([]function{g.imported}, g.exports) {
		types = append(types, "\x60"+sized(f.params)+sized(f.results))
		if i > 0 {
			functions = append(functions, string(rune(i)))
			exports = append(exports, sized(f.name)+"\x00"+string(rune(i)))
			bodies = append(bodies, sized("\x00"+f.code+"\x0b"))
		}
	}
	section(1, types...)
	section(2, sized(g.from)+sized(g.imported.name)+"\x00\x00")
	section(3, functions...)
	section(4, "\x70\x00\x01")
	section(5, "\x00\x01")
	section(7, exports...)
	section(10, bodies...)
	path := filepath.Join(t.TempDir(), "tiny é.wasm")
	must(t, os.WriteFile(path, module.Bytes(), 0o600))
	return path
}

// Instructions.
const (
	unreachable = "\x00"
	drop        = "\x1a"
	zero        = "\x41\x00"
	one         = "\x41\x01"
	minusOne    = "\x41\x7f"
	nine        = "\x41\x09"
	pageEnd     = "\x41\xff\xff\x03"
	callImport  = "\x10\x00"
	callAsk     = "\x10\x01"
	spin        = "\x03\x40\x0c\x00\x0b"
	storeNine   = zero + "\x42\x09\x37\x03\x00"
	growTable   = "\xd0\x70" + nine + "\xfc\x0f\x00" + drop
	// growAll grows the memory until that fails, and pages is its size.
	growAll = "\x03\x40" + one + "\x40\x00" + minusOne + "\x47\x0d\x00\x0b"
	pages   = "\x3f\x00"
)

var propose = function{name: "propose", params: i32}
