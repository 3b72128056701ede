package kernel

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
)

const (
	maxArrayBytes  = 1 << 40
	maxStructDepth = 16
)

// arg is an argument under one configuration.
type arg struct {
	Param
	// bytes is the value of a scalar or struct.
	bytes []byte
	content
	access Access
	expect *npyFile
}

// content says what an array holds before a run. With no source it is poison.
type content struct {
	count int64
	// element is repeated, for a constant fill.
	element string
	random  bool
	// low and span bound random values: floats as they are, integers as bits.
	low, span uint64
	file      *npyFile
}

func (a *arg) size() int64 { return a.count * int64(a.Type.Size()) }

func (a *arg) poisoned() bool { return a.element == "" && !a.random && a.file == nil }

// identity is equal for arguments that hold the same, given one data seed.
func (a *arg) identity() string {
	var file core.Digest
	if a.file != nil {
		file = a.file.digest
	}
	return fmt.Sprintf("%q %s %x %d %x %t %x %x %s", a.Name, a.Type, a.bytes, a.count, a.element, a.random, a.low, a.span, file)
}

// An opener reads the header of a .npy file that a spec names. It returns nil
// where files are not to be read yet.
type opener func(path string) (*npyFile, error)

func (s *scope) args(specs []ArgSpec, open opener) []arg {
	args := make([]arg, len(specs))
	for i, spec := range specs {
		key := argKey(i)
		if slices.ContainsFunc(specs[:i], func(other ArgSpec) bool { return other.Name == spec.Name }) {
			s.fail(key+".name", "two arguments are named %q", spec.Name)
		}
		if spec.Size == "" && spec.File == "" {
			args[i].Param, args[i].bytes, _ = s.byValue(key, spec, 0)
		} else {
			args[i] = s.array(key, spec, open)
		}
	}
	return args
}

// byValue lays out a scalar or a struct, as a C compiler would.
func (s *scope) byValue(key string, spec ArgSpec, depth int) (param Param, bytes []byte, align int) {
	param.Name, align = spec.Name, 1
	pad := func(to int) { bytes = append(bytes, make([]byte, (to-len(bytes)%to)%to)...) }
	switch {
	case depth > maxStructDepth:
		s.fail(key, "structs are nested more than %d deep", maxStructDepth)
	case spec.Size != "" || spec.File != "":
		s.fail(key, "the field %q is an array; a struct holds only scalars and structs", spec.Name)
	case spec.Value == "" && len(spec.Fields) == 0:
		s.fail(key, "%q needs a value if it is a scalar, or a size or a file if it is an array", spec.Name)
	case spec.Access == AccessWrite || spec.Access == AccessScratch || spec.Fill != "" || spec.Uniform != nil || spec.Symbol != "" || spec.Expect != "":
		s.fail(key, "%q is passed by value, so access, fill, symbol and expect do not apply; an array needs a size", spec.Name)
	case len(spec.Fields) > 0:
		for i, field := range spec.Fields {
			fieldParam, fieldBytes, fieldAlign := s.byValue(indexKey(key+".fields", i), field, depth+1)
			pad(fieldAlign)
			param.Fields, bytes, align = append(param.Fields, fieldParam), append(bytes, fieldBytes...), max(align, fieldAlign)
		}
		pad(align)
	default:
		param.Type = s.typeOf(key, spec, "")
		bytes, align = s.encoded(key+".value", spec.Value, param.Type), param.Type.Size()
	}
	param.Size = len(bytes)
	return param, bytes, align
}

// cTypes gives the type that a C programmer means.
var cTypes = map[string]Type{
	"float": Float32, "double": Float64, "half": Float16, "__half": Float16, "__nv_bfloat16": BFloat16,
	"char": Int8, "short": Int16, "int": Int32, "long": Int64, "unsigned": Uint32, "uint": Uint32, "size_t": Uint64,
}

func (s *scope) typeOf(key string, spec ArgSpec, fallback Type) Type {
	name := cmp.Or(Type(s.text(key+".type", spec.Type)), fallback)
	// A parameter such as "double" can then serve as both a macro and a type.
	if t := cmp.Or(cTypes[string(name)], name); t.Size() > 0 {
		return t
	}
	if name == "" {
		s.fail(key, "%q needs a type, one of %v", spec.Name, Types())
	}
	s.fail(key+".type", "unknown type %q; the types are %v", name, Types())
	return Float32
}

func (s *scope) encoded(key, source string, t Type) []byte {
	bytes, err := t.encode(s.value(key, source))
	if err != nil {
		s.fail(key, "%v", err)
	}
	return bytes
}

func (s *scope) array(key string, spec ArgSpec, open opener) arg {
	a := arg{Param: Param{Name: spec.Name, Array: true, Symbol: spec.Symbol}, access: spec.Access}
	if spec.Value != "" || spec.Fields != nil {
		s.fail(key+".value", "%q is an array, whose elements are set by fill, not value", spec.Name)
	}
	if !slices.Contains([]Access{"", AccessRead, AccessWrite, AccessScratch}, a.access) {
		s.fail(key+".access", `access is "read", "write" or "scratch", not %q; leave it out for an array that is both read and written`, a.access)
	}
	if a.Symbol != "" {
		if a.access = cmp.Or(a.access, AccessRead); a.access != AccessRead {
			s.fail(key+".access", "a __constant__ array can only be read")
		}
	}
	a.file, a.expect = s.npy(key+".file", spec.File, open), s.npy(key+".expect", spec.Expect, open)
	var fileType Type
	if a.file != nil {
		a.count, fileType = a.file.count, a.file.typ
	} else if spec.File != "" {
		a.count, fileType = 1, Float32 // until the file is read
	}
	a.Type = s.typeOf(key, spec, fileType)
	if spec.Size != "" {
		a.count = s.integer(key+".size", spec.Size)
	}
	if a.count < 1 || a.count > maxArrayBytes/int64(a.Type.Size()) {
		s.fail(key+".size", "%q has %d elements; an array has at least one, and at most 1 TiB", spec.Name, a.count)
	}
	s.fits(key+".file", a.file, a)
	s.fits(key+".expect", a.expect, a)
	if spec.Expect != "" && (a.access == AccessRead || a.access == AccessScratch) {
		s.fail(key+".expect", "%q is no output: its access is %q", spec.Name, a.access)
	}
	s.fill(key+".fill", spec, &a)
	return a
}

func (s *scope) npy(key, path string, open opener) *npyFile {
	if path == "" {
		return nil
	}
	file, err := open(path)
	if err != nil {
		s.fail(key, "%v", err)
	}
	return file
}

func (s *scope) fits(key string, file *npyFile, a arg) {
	switch {
	case file == nil:
	case file.count != a.count:
		s.fail(key, "%s holds %d elements, but %q has %d", file.name, file.count, a.Name, a.count)
	case file.typ.Float() && !a.Type.Float():
		s.fail(key, "%s holds %s, but %q is %s", file.name, file.typ, a.Name, a.Type)
	}
}

func (s *scope) fill(key string, spec ArgSpec, a *arg) {
	switch {
	case spec.File != "":
		if spec.Fill != "" || spec.Uniform != nil {
			s.fail(key, "%q has both a file and a fill", spec.Name)
		}
	case spec.Fill != "":
		a.element = string(s.encoded(key, spec.Fill, a.Type))
	case spec.Uniform != nil:
		s.uniform(key, spec.Uniform, a)
	case a.access == AccessWrite || a.access == AccessScratch:
	case a.Type.Float():
		a.random, a.span = true, math.Float64bits(1)
	default:
		s.fail(key, `%q is an integer array, and random indices overrun: give it a file, a number to fill with, `+
			`fill = { uniform = [low, high] }, or access = "write"`, spec.Name)
	}
}

// uniform sets a's random values to lie in [low, high).
func (s *scope) uniform(key string, bounds []string, a *arg) {
	if len(bounds) != 2 {
		s.fail(key, "uniform takes two bounds")
		return
	}
	a.random = true
	if a.Type.Float() {
		s.encoded(key, bounds[0], a.Type)
		s.encoded(key, bounds[1], a.Type)
		low, _ := s.value(key, bounds[0]).Float()
		high, _ := s.value(key, bounds[1]).Float()
		if a.low, a.span = math.Float64bits(low), math.Float64bits(high-low); !(low < high) || math.IsInf(high-low, 0) {
			s.fail(key, "uniform needs finite bounds, the lower first")
		}
		return
	}
	low, high := s.integer(key, bounds[0]), s.integer(key, bounds[1])
	if a.low, a.span = uint64(low), uint64(high-low); low >= high || !a.Type.holds(low) || !a.Type.holds(high-1) {
		s.fail(key, "uniform draws from %d up to but not including %d, which is empty or does not fit %s", low, high, a.Type)
	}
}

func params(args []arg) []Param {
	list := make([]Param, len(args))
	convert(list, args, func(a arg) Param { return a.Param })
	return list
}

// suggestion returns advice to follow an unknown word, or "".
func suggestion(word string, known []string) string {
	if near := expr.Suggest(word, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}
