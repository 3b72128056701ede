package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/internal/lazy"
)

var (
	sizeLike   = lazy.Regexp(`(?i)^([nmkwh]|n_?[a-z]|ld[a-z])$|^(n|num)_|size|count|len|width|height|depth|rows|col(umn)?s|dim|pitch|stride|elements`)
	offsetLike = lazy.Regexp(`(?i)offset|start|first|begin`)
)

// smallIntegers are valid indices into every array that a draft sizes, and fit every type.
const smallIntegers = "{ uniform = [0, 64] }"

// arg is one of the kernel's arguments: its keys as TOML, and what was guessed.
type arg struct{ keys, guesses []string }

func (a *arg) set(key, value string) { a.keys = append(a.keys, key+" = "+value) }

func (a *arg) guess(format string, args ...any) {
	a.guesses = append(a.guesses, fmt.Sprintf(format, args...))
}

func (d *draft) guessArgs(params []declaration, statements []tokens) {
	for i, param := range params {
		param.name = cmp.Or(param.name, fmt.Sprint("arg", i))
		switch {
		case param.local && param.pointer:
			d.sharedMemory = fmt.Sprintf("%s * %d", strings.Join(d.block, " * "), cmp.Or(param.element, kernel.Float32).Size()*param.lanes)
		case param.pointer:
			d.addArray(param, "")
		default:
			d.addScalar(param)
		}
	}
	for _, statement := range statements {
		if slices.Contains(statement, "__constant__") && !slices.Contains(statement, "=") {
			variable := d.source.declare(statement)
			variable.readOnly = true
			d.addArray(variable, variable.name)
		}
	}
	for i, token := range d.source.code {
		if token == "__shared__" && (d.source.code.at(i-1) == "extern" || d.source.code.at(i+1) == "extern") {
			d.sharedMemory = strings.Join(d.block, " * ") + " * 8"
		}
	}
}

// newArg starts an argument, under a name that no other has.
func (d *draft) newArg(name string) *arg {
	if d.argNames[name] {
		name = fmt.Sprint(name, "_", len(d.args))
	}
	a := new(arg)
	a.set("name", quote(name))
	d.args, d.argNames[name] = append(d.args, a), true
	return a
}

func (d *draft) addArray(of declaration, symbol string) {
	a := d.newArg(of.name)
	if of.element == "" {
		of.element = kernel.Float32
		a.guess("%s is not a known type of number", cmp.Or(of.unknown, "its type"))
	}
	a.set("type", quote(string(of.element)))
	size := strings.Join(slices.Repeat([]string{sizeName}, d.rank), " * ")
	if symbol != "" {
		var known bool
		if size, known = d.extent(of.dimensions); !known {
			a.guess("the size, which the source computes")
		}
	}
	if of.lanes > 1 {
		// An OpenCL vector of three is padded to four.
		size += fmt.Sprint(" * ", of.lanes+of.lanes%2)
	}
	a.set("size", quote(size))
	if symbol != "" {
		a.set("symbol", quote(symbol))
	} else if of.readOnly {
		a.set("access", quote(string(kernel.AccessRead)))
	}
	if !of.element.Float() {
		a.set("fill", smallIntegers)
		a.guess(`small integers are safe as indices; give real ones as file = "%s.npy"`, of.name)
	}
}

// extent translates an array's dimensions into an expression for its size.
func (d *draft) extent(dimensions []tokens) (size string, known bool) {
	var factors []string
	for _, dimension := range dimensions {
		var expanded tokens
		for _, token := range dimension {
			if d.known[token] {
				expanded = append(expanded, token)
			} else {
				expanded = append(expanded, d.source.expand(tokens{token})...)
			}
		}
		text := strings.NewReplacer("/", "//", "( ", "(", " )", ")").Replace(strings.Join(expanded, " "))
		parsed, err := expr.Parse(text)
		if err != nil || slices.ContainsFunc(parsed.Names(), func(name string) bool { return !d.known[name] }) {
			return "1", false
		}
		if len(expanded) > 1 && len(dimensions) > 1 {
			text = "(" + text + ")"
		}
		factors = append(factors, text)
	}
	return cmp.Or(strings.Join(factors, " * "), "1"), true
}

func (d *draft) addScalar(of declaration) {
	a := d.newArg(of.name)
	if of.element == "" || of.lanes > 1 {
		fields := make([]string, of.lanes)
		for i := range fields {
			fields[i] = fmt.Sprintf(`{ name = "field%d", type = "%s", value = 1 }`, i, cmp.Or(of.element, kernel.Float32))
		}
		a.set("fields", "["+strings.Join(fields, ", ")+"]")
		a.guess("list the fields of %s, or give a type and a value if it is a number", cmp.Or(of.unknown, "this vector"))
		return
	}
	a.set("type", quote(string(of.element)))
	switch {
	case of.element.Float():
		a.set("value", "0.5")
		a.guess("the value")
	case offsetLike().MatchString(of.name):
		a.set("value", "0")
		a.guess("the value")
	case of.element.Size() >= 4 && sizeLike().MatchString(of.name):
		a.set("value", quote(sizeName))
		a.guess("by its name, a size")
	default:
		a.set("value", "1")
		a.guess("the value")
	}
}
