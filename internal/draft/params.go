package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/internal/lazy"
)

// A setting is a key with its value as TOML, and what was guessed about it.
type setting struct{ key, value, guess string }

// These tell the values to try from a parameter's name.
var (
	switchName = lazy.Regexp(`(?i)(^|_)(use|with|enable)_|pad|read_only`)
	factorName = lazy.Regexp(`(?i)unroll|tile|threads|vector(_|$)|(^|_)vec(_|$)|per_thread`)
	chunkName  = lazy.Regexp(`(?i)block|chunk`)
)

var (
	// blockName matches other spellings of block_size_x.
	blockName = lazy.Regexp(`(?i)^(block_?(size|dim)|threads_per_block|(work_?group|wg|local)_?size)$`)
	// divisorName matches the parameters that Kernel Tuner's kernels divide the grid by.
	divisorName = lazy.Regexp(`(?i)^tile(?:_size)?_([xyz])$|^vector(?:_width|_size)?$`)
	blockSizes  = [][]int{{32, 64, 128, 256, 512}, {1, 2, 4, 8, 16}, {1, 2, 4}}
)

const axes = "xyz"

// guessSpace makes each open name a parameter or, if it looks like a size, a constant.
func (d *draft) guessSpace(open []*usage) {
	for axis := range d.dimensions {
		d.block = append(d.block, "block_size_"+axes[axis:axis+1])
	}
	if i := slices.IndexFunc(open, func(u *usage) bool { return blockName().MatchString(u.name) }); i >= 0 && d.dimensions == 1 {
		d.block[0] = open[i].name
	}
	for axis, name := range d.block {
		d.params = append(d.params, setting{name, integers(blockSizes[axis]), "common sizes, each of which the kernel must allow"})
		d.known[name] = true
	}
	for _, u := range open {
		if slices.Contains(d.block, u.name) || !expr.ValidName(u.name) {
			continue
		}
		if values := u.values(); values != nil && u.name != sizeName {
			d.addParam(u, values)
		} else if u.fallback == "" {
			d.addConstant(u.name)
		}
	}
}

// values returns nil for a name that seems to describe the problem, not its solution.
func (u *usage) values() []int {
	switch {
	case strings.Contains(u.name, "loop_unroll_factor"):
		return []int{0, 1, 2, 4, 8}
	case switchName().MatchString(u.name):
		return []int{0, 1}
	case factorName().MatchString(u.name):
		return []int{1, 2, 4, 8}
	case chunkName().MatchString(u.name):
		return []int{16, 32, 64, 128}
	case u.tested:
		return append([]int{0, 1}, u.compared...)
	case u.name == strings.ToUpper(u.name) || u.fallback != "" || sizeLike().MatchString(u.name):
		return nil
	}
	return []int{1, 2, 4}
}

func (d *draft) addParam(u *usage, values []int) {
	param := setting{key: u.name, guess: "the source uses it and does not define it"}
	fallback, err := strconv.Atoi(u.fallback)
	if err == nil {
		values = append(values, fallback)
	}
	slices.Sort(values)
	if param.value = integers(slices.Compact(values)); err == nil {
		param.value, param.guess = fmt.Sprintf("{ values = %s, default = %d }", param.value, fallback), "the source lets it be overridden"
	}
	d.params, d.known[u.name] = append(d.params, param), true
	if match := divisorName().FindStringSubmatch(u.name); match != nil {
		axis := strings.Index(axes, strings.ToLower(cmp.Or(match[1], "x")))
		d.divisors[axis] = append(d.divisors[axis], u.name)
	}
}

func (d *draft) addConstant(name string) {
	if !d.known[name] {
		d.constants = append(d.constants, setting{name, "4", "the source uses it and does not define it; to tune it, move it to [space.params]"})
	}
	d.defines, d.known[name] = append(d.defines, fmt.Sprintf(`%s = "${%[1]s}"`, name)), true
}

// instantiate names an instance of a template. Its parameters get new names, since a
// macro would replace theirs in the template's own head.
func (d *draft) instantiate(f function) {
	var arguments []string
	for i, param := range f.template {
		if at := slices.Index(param, "="); at >= 0 {
			param = param[:at]
		}
		name := param.at(len(param) - 1)
		if param.at(0) == "typename" || param.at(0) == "class" {
			d.source.aliases[name], arguments = tokens{"float"}, append(arguments, "float")
			continue
		}
		u := &usage{name: fmt.Sprint("template_", i), tested: param.at(0) == "bool"}
		if len(param) > 1 && isName(name) {
			u.name = "template_" + strings.ToLower(name)
		}
		values := u.values()
		if values == nil {
			values = []int{1, 2, 4}
		}
		d.params, arguments = append(d.params, setting{u.name, integers(values), "an argument of the template"}), append(arguments, u.name)
	}
	if d.name = f.name; arguments != nil {
		d.name += "<" + strings.Join(arguments, ", ") + ">"
	}
}

func integers(values []int) string { return strings.ReplaceAll(fmt.Sprint(values), " ", ", ") }
