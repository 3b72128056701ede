package export

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/internal/lazy"
)

// maxString is the longest string that C99 promises.
const maxString = 4095

var (
	notInNames = lazy.Regexp(`[^A-Za-z0-9_]+`)
	// taken holds the keywords of C and C++, and what the header's includes and the
	// compilers define.
	taken = lazy.Regexp(`^(alignas|alignof|and|and_eq|asm|assert|auto|bitand|bitor|bool|break|case|catch|char|class|co_await|co_return|` +
		`co_yield|compl|concept|const|const_cast|consteval|constexpr|constinit|continue|contract_assert|decltype|default|delete|do|double|` +
		`dynamic_cast|else|enum|errno|explicit|export|extern|false|float|for|friend|goto|i386|if|inline|int|linux|long|mutable|namespace|new|` +
		`noexcept|not|not_eq|nullptr|operator|or|or_eq|private|protected|public|register|reinterpret_cast|requires|restrict|return|short|` +
		`signed|sizeof|static|static_assert|static_cast|struct|switch|template|this|thread_local|throw|true|try|typedef|typeid|typename|` +
		`typeof|typeof_unqual|union|unix|unsigned|using|virtual|void|volatile|while|xor|xor_eq|NULL|(int64|w?char\d*)_t|` +
		`(U?INT\w*|SIZE|PTRDIFF|WCHAR|WINT|SIG_ATOMIC)_(MAX|MIN|WIDTH))$`)
	// badStart finds names that are none, or are kept for compilers.
	badStart = lazy.Regexp(`^(\d|_[A-Z_]|$)`)
	// Only these cannot end a comment, start another, form a trigraph or hide text.
	notInComments = lazy.Regexp(`[^ -~]|[*?\\]`)
)

// identifier makes a name that C, C++ and, keywords aside, Python take.
func identifier(name string) string {
	switch name = notInNames().ReplaceAllString(name, "_"); {
	case badStart().MatchString(name):
		return "p" + name
	case taken().MatchString(name):
		return name + "_"
	}
	return name
}

// names hands out the identifiers of one scope.
type names map[string]string

func (n names) claim(identifier, owner string) error {
	if other, ok := n[identifier]; ok {
		return fmt.Errorf("%q and %q would both be %s in C; rename one", other, owner, identifier)
	}
	n[identifier] = owner
	return nil
}

func comment(text string) string {
	return notInComments().ReplaceAllString(strings.ReplaceAll(text, `\`, ""), "_")
}

// cString escapes in octal, which unlike hexadecimal cannot run on into the next character.
func cString(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		switch {
		case c == '"' || c == '\\' || c == '?':
			out.WriteString(`\` + string(rune(c)))
		case c < ' ' || c > '~':
			fmt.Fprintf(&out, `\%03o`, c)
		default:
			out.WriteByte(c)
		}
	}
	return `"` + out.String() + `"`
}

// cValue returns an initializer.
func cValue(value expr.Value) string {
	switch items, _ := value.Items(); value.Kind() {
	case expr.KindString:
		return cString(value.String())
	case expr.KindBool:
		return fmt.Sprint(value.Truth())
	case expr.KindList:
		return "{" + joined(items, cValue) + "}"
	}
	if value.Equal(expr.Int(math.MinInt64)) && value.Kind() == expr.KindInt {
		return "(-9223372036854775807 - 1)"
	}
	return value.String()
}

func joined[T any](items []T, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return strings.Join(texts, ", ")
}

// column declares a field that can hold all of a parameter's values, and returns them in
// its type. What no other type holds exactly is text, as its macro was.
func column(name string, values []expr.Value) (declaration string, converted []expr.Value, err error) {
	all := func(holds func(expr.Value) bool) bool {
		return !slices.ContainsFunc(values, func(v expr.Value) bool { return !holds(v) })
	}
	first, _ := values[0].Items()
	switch {
	case all(func(v expr.Value) bool { return v.Kind() == expr.KindBool }):
		return "bool " + name, values, nil
	case all(func(v expr.Value) bool { _, fits := v.Int(); return fits && v.Kind() == expr.KindInt }):
		return "int64_t " + name, values, nil
	case all(func(v expr.Value) bool { items, _ := v.Items(); return len(items) > 0 && len(items) == len(first) }):
		return fmt.Sprintf("int64_t %s[%d]", name, len(first)), values, nil
	case all(func(v expr.Value) bool { x, ok := v.Float(); return ok && v.Equal(expr.Float(x)) }) &&
		!all(func(v expr.Value) bool { return v.Kind() != expr.KindFloat }):
		for _, v := range values {
			x, _ := v.Float()
			converted = append(converted, expr.Float(x))
		}
		return "double " + name, converted, nil
	}
	for _, v := range values {
		if converted = append(converted, expr.String(v.Macro())); len(v.Macro()) > maxString {
			return "", nil, fmt.Errorf("a value of %s has over %d bytes, which is too long for C", name, maxString)
		}
	}
	return "const char *" + name, converted, nil
}
