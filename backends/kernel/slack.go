package kernel

import (
	"io"
	"os"
	"slices"
)

// Tolerance is the default relative tolerance of the type.
func (t Type) Tolerance() float64 { return facts[t].tolerance }

// Round replaces values with the nearest that a float type holds.
func (t Type) Round(values []float64) {
	raw := make([]byte, blockLength*t.Size())
	for block := range slices.Chunk(values, blockLength) {
		t.fromFloats(raw, block)
		t.toFloats(block, raw)
	}
}

// floats reads the elements from first on, of a file in the machine's byte order.
func (n *npyFile) floats(first int64, into []float64) error {
	file, err := os.Open(n.path)
	if err != nil {
		return err
	}
	defer file.Close()
	size := int64(n.typ.Size())
	raw := make([]byte, int64(len(into))*size)
	_, err = io.ReadFull(io.NewSectionReader(file, n.offset+first*size, int64(len(raw))), raw)
	n.typ.toFloats(into, raw)
	return err
}
