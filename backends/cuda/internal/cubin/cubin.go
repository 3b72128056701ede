// Package cubin reads what a compiled CUDA module says about its kernels.
package cubin

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// File is a parsed cubin.
type File struct {
	elf *elf.File
	// Kernels and Variables hold mangled names.
	Kernels, Variables []string
}

const (
	versionOffset = 20
	// entryMark is set in a symbol's Other field if the host can launch it.
	entryMark = 0x10
)

// Parse reads a cubin's symbols.
func Parse(code []byte) (*File, error) {
	if len(code) < versionOffset+4 {
		return nil, errors.New("the compiler made no cubin")
	}
	// CUDA 12 keeps its own version here, which debug/elf refuses.
	code = slices.Clone(code)
	binary.LittleEndian.PutUint32(code[versionOffset:], uint32(elf.EV_CURRENT))
	parsed, err := elf.NewFile(bytes.NewReader(code))
	if err != nil {
		return nil, fmt.Errorf("reading the cubin: %w", err)
	}
	symbols, err := parsed.Symbols()
	if err != nil {
		return nil, fmt.Errorf("reading the cubin: %w", err)
	}
	file := &File{elf: parsed}
	for _, symbol := range symbols {
		switch kind := elf.ST_TYPE(symbol.Info); {
		case symbol.Section == elf.SHN_UNDEF:
		case kind == elf.STT_FUNC && symbol.Other&entryMark != 0:
			file.Kernels = append(file.Kernels, symbol.Name)
		case kind == elf.STT_OBJECT:
			file.Variables = append(file.Variables, symbol.Name)
		}
	}
	return file, nil
}

// Kernel is what a launch must respect.
type Kernel struct {
	// ParamSizes is in bytes.
	ParamSizes []int
	// MaxThreads is from __launch_bounds__, or zero.
	MaxThreads int64
}

// A kernel's .nv.info section is a list of records: a format, an attribute, and
// 16 bits that are the value or, in the sized format, the length of the value.
const (
	formatSized = 4

	attributeMaxThreads = 0x05
	attributeParam      = 0x17
	// attributeLargeParam replaces attributeParam when parameters pass 4 KB.
	attributeLargeParam = 0x45
	// Each of the three holds three 32-bit words.
	attributeLength = 12
)

// Kernel reads the attributes of the kernel with a mangled name.
func (f *File) Kernel(name string) (Kernel, error) {
	section := f.elf.Section(".nv.info." + name)
	if section == nil {
		return Kernel{}, fmt.Errorf("the cubin has no kernel %s", name)
	}
	records, err := section.Data()
	if err != nil {
		return Kernel{}, fmt.Errorf("reading the cubin: %w", err)
	}
	var kernel Kernel
	for len(records) >= 4 {
		attribute, length := records[1], 0
		if records[0] == formatSized {
			length = int(binary.LittleEndian.Uint16(records[2:]))
		}
		if 4+length > len(records) {
			return Kernel{}, fmt.Errorf("the cubin's attributes of %s are cut short", name)
		}
		if length == attributeLength {
			kernel.note(attribute, records[4:])
		}
		records = records[4+length:]
	}
	return kernel, nil
}

func (k *Kernel) note(attribute byte, value []byte) {
	word := func(i int) int64 { return int64(binary.LittleEndian.Uint32(value[4*i:])) }
	setSize := func(size int64) {
		ordinal := int(word(1) & 0xffff)
		k.ParamSizes = append(k.ParamSizes, make([]int, max(0, ordinal+1-len(k.ParamSizes)))...)
		k.ParamSizes[ordinal] = int(size)
	}
	switch attribute {
	case attributeMaxThreads:
		k.MaxThreads = word(0) * word(1) * word(2)
	case attributeParam:
		setSize(word(2) >> 18)
	case attributeLargeParam:
		setSize(word(2) & 0xffff)
	}
}
