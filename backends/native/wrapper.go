package native

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/lazy"
)

const entryName = "tunerd_call"

// Every name in the wrapper has a prefix, since any other could be a parameter's macro.
const (
	// The warnings that a user's flags may make errors of are not meant for the wrapper.
	// In C++, tunerd_array and tunerd_bytes convert to whatever the function takes.
	preamble = `
#line 1 "<call>"
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wpedantic"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wmissing-declarations"
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wuseless-cast"
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wdouble-promotion"
#pragma GCC diagnostic error "-Wfloat-conversion"
#ifdef __cplusplus
template <class tunerd_T> struct tunerd_kind { enum { tunerd_is = 0 }; };
template <class tunerd_T> struct tunerd_kind<const tunerd_T> : tunerd_kind<tunerd_T> {};
template <> struct tunerd_kind<float> { enum { tunerd_is = 1 }; };
template <> struct tunerd_kind<double> { enum { tunerd_is = 2 }; };
#define tunerd_integer(tunerd_T) \
  template <> struct tunerd_kind<tunerd_T> { enum { tunerd_is = 2 + sizeof(tunerd_T) }; }; \
  template <> struct tunerd_kind<unsigned tunerd_T> : tunerd_kind<tunerd_T> {};
tunerd_integer(short) tunerd_integer(int) tunerd_integer(long) tunerd_integer(long long)
template <class tunerd_E> struct tunerd_array {
  void *tunerd_at;
  template <class tunerd_T> operator tunerd_T *() const {
    const int tunerd_taken = tunerd_kind<tunerd_T>::tunerd_is, tunerd_given = tunerd_kind<tunerd_E>::tunerd_is;
    static_assert(!tunerd_taken || tunerd_taken == tunerd_given || (tunerd_taken > 2 && !tunerd_given), "the function takes an array of another type");
    return (tunerd_T *)tunerd_at;
  }
};
template <unsigned tunerd_size> struct tunerd_bytes {
  void *tunerd_at;
  template <class tunerd_T> operator tunerd_T() const {
    static_assert(sizeof(tunerd_T) == tunerd_size, "the function takes a value of another size");
    return *(tunerd_T *)tunerd_at;
  }
};
#define tunerd_auto auto
#define tunerd_export extern "C" __attribute__((__visibility__("default")))
#else
#pragma GCC diagnostic error "-Wint-conversion"
#pragma GCC diagnostic warning "-Wincompatible-pointer-types"
#define tunerd_auto __extension__ __auto_type
#define tunerd_export __attribute__((__visibility__("default")))
#endif
`
	// Calling through a volatile pointer keeps the function from being inlined and
	// specialized for this one call.
	body = `tunerd_export void ` + entryName + `(void **tunerd_args, int (*tunerd_now)(int, void *), long tunerd_clock,
    void *tunerd_start, void *tunerd_stop, double *tunerd_returned) {
#line 1 "<name>"
  %s
#line 1 "<call>"
  (void)tunerd_args, (void)tunerd_returned;
  tunerd_now((int)tunerd_clock, tunerd_start);
  %stunerd_function(%s
#line 1 "<call>"
  );
  tunerd_now((int)tunerd_clock, tunerd_stop);
}
`
)

var cNames = map[kernel.Type]string{
	kernel.Int8: "signed char", kernel.Int16: "short", kernel.Int32: "int", kernel.Int64: "long",
	kernel.Uint8: "unsigned char", kernel.Uint16: "unsigned short", kernel.Uint32: "unsigned", kernel.Uint64: "unsigned long",
	kernel.Float16: "_Float16", kernel.BFloat16: "__bf16", kernel.Float32: "float", kernel.Float64: "double",
}

// Wrapper returns the text to append to a C, C++ or CUDA unit so that a [Library]
// can call its function. The compiler then checks the arguments: see [Blame].
func Wrapper(unit kernel.Unit) (string, error) {
	isStruct := func(p kernel.Param) bool { return p.Fields != nil }
	if unit.Language == kernel.C && slices.ContainsFunc(unit.Params, isStruct) {
		// C cannot convert to a type that it cannot name.
		return Unchecked(unit, "", unit.Name), nil
	}
	pointer, halves := "tunerd_array<%s>{%s}", "char"
	if unit.Language == kernel.C {
		pointer, halves = "(%s *)%s", "unsigned short"
	}
	var values []string
	for i, p := range unit.Params {
		at := fmt.Sprintf("tunerd_args[%d]", i)
		switch half := p.Type.Float() && p.Type.Size() == 2; {
		case p.Array && half:
			values = append(values, fmt.Sprintf(pointer, halves, at))
		case p.Array:
			values = append(values, fmt.Sprintf(pointer, cNames[p.Type], at))
		case unit.Language != kernel.C && (isStruct(p) || half):
			values = append(values, fmt.Sprintf("tunerd_bytes<%d>{%s}", p.Size, at))
		default:
			values = append(values, fmt.Sprintf("*(%s *)%s", cNames[p.Type], at))
		}
	}
	return render(unit, "", fmt.Sprintf("tunerd_auto volatile tunerd_function = &%s;", unit.Name), values), nil
}

// Unchecked returns a C wrapper that trusts the unit's parameters to be the
// function's signature. Declarations come before it.
func Unchecked(unit kernel.Unit, declarations, symbol string) string {
	types, values := []string{"void"}, []string(nil)
	if len(unit.Params) > 0 {
		types = nil
	}
	for i, p := range unit.Params {
		name, value := fmt.Sprintf("tunerd_type%d", i), fmt.Sprintf("tunerd_args[%d]", i)
		if p.Array {
			name = "void *"
		} else {
			declarations += fmt.Sprintf("typedef %s %s;\n", declare(p), name)
			value = fmt.Sprintf("*(%s *)%s", name, value)
		}
		types, values = append(types, name), append(values, value)
	}
	result := "void"
	if unit.ReturnsTime {
		result = "float"
	}
	declarations += fmt.Sprintf("typedef %s (*tunerd_signature)(%s);\n", result, strings.Join(types, ", "))
	return render(unit, declarations, fmt.Sprintf("tunerd_signature volatile tunerd_function = (tunerd_signature)(void (*)(void))&%s;", symbol), values)
}

func declare(p kernel.Param) string {
	if p.Fields == nil {
		return cNames[p.Type]
	}
	text := "struct {"
	for i, field := range p.Fields {
		text += fmt.Sprintf(" %s tunerd_field%d;", declare(field), i)
	}
	return text + " }"
}

func render(unit kernel.Unit, declarations, function string, values []string) string {
	for i := range values {
		values[i] = fmt.Sprintf("\n#line 1 \"<argument %d>\"\n    %s", i, values[i])
	}
	assign := "(void)"
	if unit.ReturnsTime {
		assign = "*tunerd_returned = "
	}
	return preamble + declarations + fmt.Sprintf(body, function, assign, strings.Join(values, ","))
}

var (
	inWrapper  = lazy.Regexp(`^<(call|name|argument \d+)>.*?error[^:]*: *`)
	atArgument = lazy.Regexp(`<argument (\d+)>`)
	// otherPointer is GCC's or Clang's warning about an array that a C function takes as
	// another type, up to the end of that type's plainest name.
	otherPointer = lazy.Regexp(`<argument (\d+)>.*incompatible pointer type` +
		`(?:s passing .* of type|.*\n(?:[^<].*\n)*?.*note: expected) '([^']*)'(?: [({]aka '([^']*)')?`)
	numberPointer = lazy.Regexp(`^(?:(?:const|volatile|unsigned) )*(float|double|short|int|long)(?: (?:long|unsigned|int))* \*[^*]*$`)
	wrongCount    = lazy.Regexp(`too (few|many) arguments`)
)

var numberTypes = map[string]kernel.Type{
	"float": kernel.Float32, "double": kernel.Float64, "short": kernel.Int16, "int": kernel.Int32, "long": kernel.Int64,
}

// misreads reports whether a C pointer type takes an array for numbers of another type.
// Pointers to rows, vectors or bytes are fair, and so are bytes and halves packed in integers.
func misreads(pointer string, given kernel.Type) bool {
	match := numberPointer().FindStringSubmatch(pointer)
	if match == nil {
		return false
	}
	taken := numberTypes[match[1]]
	if given.Size() == 1 || given.Size() == 2 && given.Float() {
		return taken.Float()
	}
	return taken.Float() != given.Float() || taken.Size() != given.Size()
}

// Blame takes the outcome of compiling a unit with its wrapper, and returns err, or
// a failure that names what does not fit the function.
func Blame(unit kernel.Unit, log string, err error) error {
	mismatch := func(indexText, cause string) *core.Failure {
		index, _ := strconv.Atoi(indexText)
		return kernel.Mismatch(index, "the argument %q does not fit %s: %s", unit.Params[index].Name, unit.Name, cause)
	}
	for _, match := range otherPointer().FindAllStringSubmatch(log, -1) {
		index, _ := strconv.Atoi(match[1])
		if given := unit.Params[index].Type; err == nil && misreads(cmp.Or(match[3], match[2]), given) {
			return mismatch(match[1], fmt.Sprintf("it takes %s, not an array of %s", match[2], given))
		}
	}
	original, ok := errors.AsType[*core.Failure](err)
	if !ok || !inWrapper().MatchString(original.Message) {
		return err
	}
	cause := strings.ReplaceAll(inWrapper().ReplaceAllString(original.Message, ""), "tunerd_function", unit.Name)
	var failure *core.Failure
	switch argument := atArgument().FindStringSubmatch(original.Message + log); {
	case strings.HasPrefix(original.Message, "<name>"):
		failure = core.Fail(core.StatusBuildFailed, "the source has no one function named %s: %s", unit.Name, cause)
		failure.InputKey = "kernel.name"
	case wrongCount().MatchString(cause):
		failure = kernel.Mismatch(-1, "%s for %s: %d are given", wrongCount().FindString(cause), unit.Name, len(unit.Params))
	case argument != nil:
		failure = mismatch(argument[1], cause)
	default:
		failure = kernel.Mismatch(-1, "%s cannot be called as described: %s", unit.Name, cause)
	}
	failure.Log = original.Log
	return failure
}
