package opencl

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/tunerd/tunerd/backends/kernel"
)

// parameter is one entry of a kernel's signature.
type parameter struct {
	index          uint32
	name, typeName string
	space          uint32
}

func (p parameter) String() string { return p.typeName + " " + p.name }

func readSignature(entry handle) ([]parameter, error) {
	q := inquire("the kernel", cl.GetKernelInfo, entry)
	signature := make([]parameter, answer[uint32](q, clKernelNumArgs))
	for i := range signature {
		arg := inquirePart("a kernel's parameter", cl.GetKernelArgInfo, entry, uint32(i))
		signature[i] = parameter{
			index:    uint32(i),
			name:     arg.text(clKernelArgName),
			typeName: arg.text(clKernelArgTypeName),
			space:    answer[uint32](arg, clKernelArgAddressQualifier),
		}
		if arg.err != nil {
			return nil, arg.err
		}
	}
	return signature, q.err
}

// checkSignature refuses arguments that do not fit the kernel. A __local pointer
// takes the launch's shared memory and no argument; its index is returned, or -1.
func (p *program) checkSignature(unit kernel.Unit, with options) (local int, err error) {
	signature, err := readSignature(p.kernel)
	if err != nil {
		return 0, err
	}
	isLocal := func(p parameter) bool { return p.space == clKernelArgAddressLocal }
	if local = slices.IndexFunc(signature, isLocal); local >= 0 {
		signature = slices.Delete(signature, local, local+1)
	}
	if slices.ContainsFunc(signature, isLocal) {
		return 0, kernel.Mismatch(-1, "%s has several __local parameters, and shared_memory fills only one; declare the others in its body", unit.Name)
	}
	if len(signature) != len(unit.Params) {
		return 0, kernel.Mismatch(-1, "%s takes %d arguments (%s), but args has %d", unit.Name, len(signature), join(signature), len(unit.Params))
	}
	complaints, err := p.assertSizes(unit, signature, with)
	if err != nil {
		return 0, err
	}
	for i, arg := range unit.Params {
		if !p.takes(signature[i], arg) || strings.Contains(complaints, sizeAssertion(i)) {
			return 0, kernel.Mismatch(i, "argument %q is %s, but %s takes %s", arg.Name, inWords(arg), unit.Name, signature[i])
		}
	}
	return local, nil
}

func join(signature []parameter) string {
	texts := make([]string, len(signature))
	for i, p := range signature {
		texts[i] = p.String()
	}
	return strings.Join(texts, ", ")
}

func inWords(arg kernel.Param) string {
	switch {
	case arg.Array:
		return "an array of " + string(arg.Type)
	case arg.Fields != nil:
		return fmt.Sprintf("a struct of %d bytes", arg.Size)
	}
	return "one " + string(arg.Type)
}

func (p *program) takes(param parameter, arg kernel.Param) bool {
	byValue := param.space == clKernelArgAddressPrivate
	return byValue != arg.Array && holds(param.typeName, arg) && (arg.Array || p.acceptsSize(param, arg.Size))
}

func (p *program) acceptsSize(param parameter, size int) bool {
	zeros := make([]byte, size)
	return cl.SetKernelArg(p.kernel, param.index, uintptr(size), unsafe.Pointer(unsafe.SliceData(zeros))) != clInvalidArgSize
}

func sizeAssertion(index int) string { return fmt.Sprintf("tunerd_argument_%d_fits", index) }

// assertSizes has the compiler check the sizes that the driver does not: PoCL takes
// any for a struct or typedef. It returns a log that names each failed assertion.
func (p *program) assertSizes(unit kernel.Unit, signature []parameter, with options) (string, error) {
	var assertions strings.Builder
	for i, arg := range unit.Params {
		if !arg.Array && p.takes(signature[i], arg) && p.acceptsSize(signature[i], arg.Size+1) {
			fmt.Fprintf(&assertions, "\ntypedef char %s[sizeof(%s) == %d ? 1 : -1];", sizeAssertion(i), signature[i].typeName, arg.Size)
		}
	}
	if assertions.Len() == 0 {
		return "", nil
	}
	probe, err := p.hardware.fromSource(unit.Source + assertions.String())
	if err != nil {
		return "", err
	}
	defer probe.release()
	cl.BuildProgram(probe.id, 1, &p.hardware.id, with.text, nil, nil)
	return probe.log(), nil
}

// plainTypes gives what each of OpenCL's types can hold. Signs are not told apart,
// and 16-bit floats may travel as integers, since few devices compute with them.
var plainTypes = map[string][]kernel.Type{
	"char":   {kernel.Int8, kernel.Uint8},
	"short":  {kernel.Int16, kernel.Uint16, kernel.Float16, kernel.BFloat16},
	"int":    {kernel.Int32, kernel.Uint32},
	"long":   {kernel.Int64, kernel.Uint64},
	"half":   {kernel.Float16},
	"float":  {kernel.Float32},
	"double": {kernel.Float64},
}

// holds reports whether a type, such as "uint" or "float4*", suits the argument. A
// name of the user's own suits anything, as does a pointer to bytes.
func holds(typeName string, arg kernel.Param) bool {
	element := strings.TrimPrefix(strings.TrimRight(typeName, "* 0123456789"), "u")
	suited, plain := plainTypes[element]
	return !plain || arg.Fields != nil || arg.Array && element == "char" || slices.Contains(suited, arg.Type)
}
