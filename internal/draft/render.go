package draft

import (
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// sizes gives N by the arrays' rank, for a few megabytes each. A host's core gets less.
var (
	deviceSizes = [...]int{1: 1 << 22, 2: 1024, 3: 128}
	hostSizes   = [...]int{1: 1 << 20, 2: 256, 3: 64}
)

func quote(text string) string {
	quoted, _ := toml.Marshal(text) // Any string can be written.
	return strings.TrimSpace(string(quoted))
}

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// page is TOML text in the making.
type page struct{ strings.Builder }

func (p *page) line(text, guess string) {
	if p.WriteString(text); guess != "" {
		fmt.Fprintf(p, "  # %s %s", Marker, guess)
	}
	p.WriteByte('\n')
}

func (p *page) settings(list ...setting) {
	for _, s := range list {
		p.line(s.key+" = "+s.value, s.guess)
	}
}

func (d *draft) render() string {
	var p page
	p.WriteString("# A draft from the kernel's signature. Check each line that is marked as a guess.\n")
	p.WriteString("\n# For expressions. They are not macros, unless \"defines\" passes them on.\n[constants]\n")
	size := deviceSizes[d.rank]
	if d.dimensions == 0 {
		size = hostSizes[d.rank]
	}
	p.settings(setting{sizeName, fmt.Sprint(size), "the size of your real problem"})
	p.settings(d.constants...)
	d.renderSpace(&p)
	d.renderKernel(&p)
	p.WriteString(`
# Every configuration's output must match the default's, unless [kernel] has a reference.
# [verify]
# rtol = 1e-4
# reduce = { partial = "sum" }  # for an output whose layout follows the grid

# [search]
# max_trials = 200
# time_limit = "5m"
`)
	return p.String()
}

func (d *draft) renderSpace(p *page) {
	p.WriteString("\n[space]\n")
	if len(d.block) > 1 {
		p.settings(setting{key: "constraints", value: quoteAll([]string{strings.Join(d.block, " * ") + " <= 1024"})})
	} else {
		p.WriteString("# constraints = [\"N % tile == 0\"]\n")
	}
	p.WriteString("\n# Each is defined as a macro. Its first value is the default, unless it names another.\n[space.params]\n")
	p.settings(d.params...)
	if len(d.params) == 0 {
		p.settings(setting{"optimization", "[2, 3]", "the source leaves no macro open, so this tunes a compiler flag"})
	}
}

func (d *draft) renderKernel(p *page) {
	p.WriteString("\n[kernel]\n")
	name := setting{key: "name", value: quote(d.name)}
	if strings.Contains(d.name, "<") {
		name.guess = "the template's arguments"
	}
	p.settings(setting{key: "source", value: quote(d.link)}, name)
	if len(d.params) == 0 {
		p.WriteString("flags = [\"-O${optimization}\"]\n")
	}
	if d.source.missing != nil {
		p.settings(setting{"include", "[]", "add the folder of " + strings.Join(d.source.missing, ", ") + ", whose macros this draft has not seen"})
	}
	if d.defines != nil {
		p.settings(setting{key: "defines", value: "{ " + strings.Join(d.defines, ", ") + " }"})
	}
	if d.returnsFloat {
		p.line("returns_time = false", "true if the function returns its own time in milliseconds")
	}
	if d.dimensions > 0 {
		d.renderLaunch(p)
	}
	p.WriteString("# Floats start random. Give access = \"write\" to an array that is only written, to catch missed elements.\n")
	p.line("args = [", "every array's size; one with a border, or of row offsets, needs more")
	for _, a := range d.args {
		p.line("  { "+strings.Join(a.keys, ", ")+" },", strings.Join(a.guesses, "; "))
	}
	p.WriteString("]\n")
}

func (d *draft) renderLaunch(p *page) {
	p.settings(setting{"problem_size", quoteAll(slices.Repeat([]string{sizeName}, d.dimensions)), "the grid is this over the block, rounded up"})
	if d.block[0] != "block_size_x" {
		p.settings(setting{"block", quoteAll(d.block), "by its name, the block's size"})
	}
	for axis, block := range d.block {
		if d.divisors[axis] != nil {
			divisors := quoteAll(append([]string{block}, d.divisors[axis]...))
			p.settings(setting{"grid_div_" + axes[axis:axis+1], divisors, "by their names, each thread does that many elements"})
		}
	}
	if d.sharedMemory != "" {
		p.settings(setting{"shared_memory", quote(d.sharedMemory), "in bytes, for one element to a thread"})
	}
}
