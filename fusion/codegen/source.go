package codegen

import (
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/tunerd/tunerd/backends/kernel"
)

//go:embed templates
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(new(generator).functions(nil)).ParseFS(files, "templates/*.tmpl"))
})

// storage is how the source names a tensor's type. Halves are kept as their bits, since
// not every compiler has a type for them.
type storage struct {
	Name, Stored string
	Size         int
}

var storages = map[kernel.Type]storage{
	kernel.Float16: {"f16", "unsigned short", 2}, kernel.BFloat16: {"bf16", "unsigned short", 2},
	kernel.Float32: {"f32", "float", 4}, kernel.Float64: {"f64", "double", 8},
}

// page is what the templates see.
type page struct {
	Name, Dialect, Form, Index, Arguments, Schedule string
	CPU, Double                                     bool
	Real                                            storage
	Summary                                         []string
	Defaults, Sizes                                 []definition
	Loop                                            any
}

func (g *generator) source() (string, error) {
	p := page{
		Name: entry, Dialect: dialects[g.dialect].template, Form: g.form, Index: "unsigned", Arguments: g.arguments(),
		Schedule: choice(g.group.Ops[0].Kind.Product(), "dynamic", "static"),
		CPU:      g.cpu, Double: g.real == kernel.Float64, Real: storages[g.real],
		Summary: g.summary(), Defaults: g.defaults, Sizes: g.sizes, Loop: g.loop,
	}
	if g.cpu || g.largest >= maxShortIndex {
		p.Index = dialects[g.dialect].long
	}
	set, err := templates().Clone()
	if err != nil {
		return "", err
	}
	include := func(name string) (string, error) {
		var text strings.Builder
		err := set.ExecuteTemplate(&text, name, p)
		return text.String(), err
	}
	set.Funcs(g.functions(include))
	text, err := include("source.tmpl")
	return withoutUnused(text), err
}

func (g *generator) functions(include func(string) (string, error)) template.FuncMap {
	pick := func(single, double string) string { return choice(g.real == kernel.Float64, double, single) }
	libm := func(name string) string { return choice(g.dialect == C, "__builtin_", "") + name + pick("f", "") }
	return template.FuncMap{
		"include": include, "pick": pick, "libm": libm, "num": g.number, "polynomial": g.polynomial,
		"list": func(words ...string) []string { return words },
		"types": func() []storage {
			types := []storage{storages[kernel.Float32], storages[kernel.Float16], storages[kernel.BFloat16], storages[kernel.Float64]}
			return types[:choice(g.real == kernel.Float64, 4, 3)]
		},
		"lines": func(indent int, lines []string) string {
			margin := strings.Repeat(" ", indent)
			return margin + strings.Join(lines, "\n"+margin)
		},
	}
}

// polynomial is the expression for one in x, whose constant term comes first. A processor
// waits less if the terms are taken in pairs, while a GPU would only have more to do.
func (g *generator) polynomial(x string, coefficients ...float64) string {
	text := "splat(" + g.number(coefficients[0]) + ")"
	switch n := len(coefficients); {
	case n == 1:
		return text
	case n == 2 || !g.cpu:
		return fmt.Sprintf("(%s + %s *%s%s)", text, x, choice(n%3 == 0, "\n      ", " "), g.polynomial(x, coefficients[1:]...))
	}
	return fmt.Sprintf("(%s +\n      %s * %[2]s * %s)", g.polynomial(x, coefficients[:2]...), x, g.polynomial(x, coefficients[2:]...))
}

func (g *generator) arguments() string {
	var list []string
	for i, t := range slices.Concat(g.group.Inputs, g.group.Outputs) {
		list = append(list, fmt.Sprintf("%sGLOBAL %s *RESTRICT %s", choice(i < len(g.group.Inputs), "const ", ""), storages[t.Type].Stored, g.arrays[t]))
	}
	return "\n    " + strings.Join(list, ",\n    ")
}

// summary describes the group by the names that the source uses.
func (g *generator) summary() (lines []string) {
	for _, t := range g.group.Inputs {
		lines = append(lines, fmt.Sprintf("%s is %s, %s %s", g.values[t], g.arrays[t], t.Type, t.Shape))
	}
	for _, op := range g.group.Ops {
		var args []string
		for _, arg := range op.Args {
			args = append(args, choice(arg.Tensor == nil, fmt.Sprint(arg.Number), g.values[arg.Tensor]))
		}
		lines = append(lines, fmt.Sprintf("%s = %s(%s)", g.values[op.Out], op.Kind, strings.Join(args, ", ")))
	}
	for _, t := range g.group.Outputs {
		lines = append(lines, fmt.Sprintf("%s is %s, %s %s", g.arrays[t], g.values[t], t.Type, t.Shape))
	}
	return lines
}

var (
	defined    = regexp.MustCompile(`(?m)^(?:(?:INLINE|RARE) [^(\n]*?(\w+)\(|#define (\w+)\(|typedef .* (raw_\w+))`)
	comment    = regexp.MustCompile(`//.*`)
	word       = regexp.MustCompile(`\w+`)
	paragraphs = regexp.MustCompile(`\n\n+`)
)

// withoutUnused drops each paragraph that defines functions of which no later paragraph
// has need. One that starts with a macro other than such a function is always kept.
func withoutUnused(text string) string {
	var kept []string
	used := map[string]bool{}
	for _, paragraph := range slices.Backward(paragraphs.Split(strings.TrimSpace(text), -1)) {
		code := strings.TrimSpace(comment.ReplaceAllString(paragraph, ""))
		found := defined.FindAllStringSubmatch(code, -1)
		needed := len(found) == 0 || !strings.HasPrefix(code, found[0][0])
		for _, names := range found {
			needed = needed || used[strings.Join(names[1:], "")]
		}
		if needed {
			kept = append(kept, paragraph)
			for _, name := range word.FindAllString(code, -1) {
				used[name] = true
			}
		}
	}
	slices.Reverse(kept)
	return strings.Join(kept, "\n\n") + "\n"
}
