package kernel

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/lazy"
)

// npyFile is the header of a NumPy file. The Go libraries for the format lack
// float16 and read whole arrays into memory, so it is read here.
type npyFile struct {
	name, path string
	digest     core.Digest
	typ        Type
	shape      []int64
	count      int64
	offset     int64
	swapped    bool
	fortran    bool
}

const maxNpyHeader = 64 << 10

var (
	npyType    = lazy.Regexp(`['"]descr['"]\s*:\s*['"]([<>|=]?)(\w+)['"]`)
	npyFortran = lazy.Regexp(`['"]fortran_order['"]\s*:\s*True`)
	npyShape   = lazy.Regexp(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
	digits     = lazy.Regexp(`\d+`)

	npyTypes = map[string]Type{
		"b1": Uint8, "i1": Int8, "i2": Int16, "i4": Int32, "i8": Int64, "u1": Uint8, "u2": Uint16, "u4": Uint32, "u8": Uint64,
		"f2": Float16, "f4": Float32, "f8": Float64,
	}
)

// openNpy reads the header at path. Name is how the user wrote the path.
func openNpy(name, path string) (*npyFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	start := make([]byte, 12)
	if _, err := io.ReadFull(file, start); err != nil || string(start[:6]) != "\x93NUMPY" {
		return nil, fmt.Errorf("%s is not a .npy file; write one with numpy.save", name)
	}
	from, length := int64(10), int64(binary.LittleEndian.Uint16(start[8:]))
	if start[6] > 1 {
		from, length = 12, int64(binary.LittleEndian.Uint32(start[8:]))
	}
	header := make([]byte, min(length, maxNpyHeader))
	_, err = file.ReadAt(header, from)
	kind, shape := npyType().FindSubmatch(header), npyShape().FindSubmatch(header)
	if err != nil || shape == nil {
		return nil, fmt.Errorf("%s has a damaged header", name)
	}
	if kind == nil || npyTypes[string(kind[2])] == "" {
		return nil, fmt.Errorf("%s does not hold plain integers or floats", name)
	}
	n := &npyFile{
		name: name, path: path, typ: npyTypes[string(kind[2])], count: 1, offset: from + length,
		swapped: string(kind[1]) == ">", fortran: npyFortran().Match(header),
	}
	present := (info.Size() - n.offset) / int64(n.typ.Size())
	for _, text := range digits().FindAll(shape[1], -1) {
		extent, err := strconv.ParseInt(string(text), 10, 64)
		if err != nil || extent > 0 && n.count > present/extent {
			return nil, fmt.Errorf("%s is cut short: it holds %d elements, too few for the shape (%s)", name, max(present, 0), shape[1])
		}
		n.shape, n.count = append(n.shape, extent), n.count*extent
	}
	return n, nil
}

// upload writes the elements to a buffer in row-major order, as type t.
func (n *npyFile) upload(to Buffer, t Type) error {
	file, err := os.Open(n.path)
	if err != nil {
		return err
	}
	defer file.Close()
	size := int64(n.typ.Size())
	step := chunkBytes / 8
	if n.fortran && len(n.shape) > 1 {
		step = n.count
	}
	raw := make([]byte, min(step, n.count)*size)
	for first := int64(0); first < n.count; first += step {
		part := raw[:min(step, n.count-first)*size]
		if _, err := file.ReadAt(part, n.offset+first*size); err != nil {
			return fmt.Errorf("reading %s: %w", n.name, err)
		}
		if n.swapped {
			for element := range slices.Chunk(part, int(size)) {
				slices.Reverse(element)
			}
		}
		if n.fortran && len(n.shape) > 1 {
			part = n.rowMajor(part)
		}
		if part, err = n.converted(part, t); err != nil {
			return err
		}
		if err := to.Write(first*int64(t.Size()), part); err != nil {
			return err
		}
	}
	return nil
}

func (n *npyFile) rowMajor(columns []byte) []byte {
	size := int64(n.typ.Size())
	strides := make([]int64, len(n.shape))
	for axis, stride := 0, size; axis < len(n.shape); axis++ {
		strides[axis], stride = stride, stride*n.shape[axis]
	}
	rows := make([]byte, 0, len(columns))
	var walk func(axis int, at int64)
	walk = func(axis int, at int64) {
		if axis == len(n.shape) {
			rows = append(rows, columns[at:at+size]...)
			return
		}
		for i := range n.shape[axis] {
			walk(axis+1, at+i*strides[axis])
		}
	}
	walk(0, 0)
	return rows
}

// converted rounds floats to another float type, and keeps integers exactly.
func (n *npyFile) converted(raw []byte, t Type) ([]byte, error) {
	if t == n.typ {
		return raw, nil
	}
	count := len(raw) / n.typ.Size()
	out := make([]byte, count*t.Size())
	if t.Float() {
		values := make([]float64, count)
		n.typ.toFloats(values, raw)
		t.fromFloats(out, values)
		return out, nil
	}
	values := make([]int64, count)
	readIntegers(n.typ, values, raw)
	for _, value := range values {
		if !t.holds(value) || n.typ == Uint64 && value < 0 {
			return nil, core.BadInput("kernel.args", "%s holds a value that does not fit %s", n.name, t)
		}
	}
	t.fromIntegers(out, values)
	return out, nil
}
