package export

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // for the header's text
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/internal/lazy"
	"github.com/tunerd/tunerd/sdk/lookup"
)

//go:embed header.h.tmpl
var headerText string

// cKernel is one kernel's type and function. All of its text is fit for C.
type cKernel struct {
	Function, Comment             string
	Fields, Arguments, Statements []string
	Rows                          []cRow
	Automata                      []cAutomaton
	// Searches is set if some pattern has more than one size.
	Searches bool
}

type cRow struct{ Values, Extents, Comment string }

type cAutomaton struct {
	Name  string
	Lines []string
}

var validPrefix = lazy.Regexp(`^[A-Za-z]\w*$`)

// Header writes a table as a header for C99 and C++11, with a function PREFIX_KERNEL for each kernel.
func Header(table *lookup.Table, prefix string) ([]byte, error) {
	if !validPrefix().MatchString(prefix) {
		return nil, core.BadInput("--prefix", "%q is not a name in C: use letters, digits and underscores", prefix)
	}
	var header struct {
		Guard       string
		HasAutomata bool
		Kernels     []*cKernel
	}
	global, content := names{}, sha256.New()
	for _, k := range table.Kernels {
		c := &cKernel{Function: identifier(strings.TrimRight(prefix+"_"+notInNames().ReplaceAllString(k.Name, "_"), "_")), Comment: comment(k.Name)}
		err := global.claim(c.Function, k.Name)
		if err == nil {
			err = errors.Join(global.claim(c.Function+"_config", k.Name), c.addRows(k), c.addStatements(k))
		}
		if err != nil {
			return nil, core.BadInput("", "%s: %v", k.Name, err)
		}
		header.Kernels, header.HasAutomata = append(header.Kernels, c), header.HasAutomata || c.Automata != nil
		fmt.Fprint(content, *c)
	}
	// Two different tables for one kernel must clash, and not hide each other.
	header.Guard = fmt.Sprintf("TUNERD_TABLE_%X", content.Sum(nil)[:8])
	var out bytes.Buffer
	err := template.Must(template.New("header").Parse(headerText)).Execute(&out, header)
	return out.Bytes(), err
}

func (c *cKernel) addRows(k *lookup.Kernel) error {
	configs := make([]map[string]expr.Value, len(k.Entries))
	for i := range k.Entries {
		configs[i] = valuesOf(Config(&k.Entries[i]))
	}
	fields, rows := names{}, make([][]expr.Value, len(k.Entries))
	for _, parameter := range Config(&k.Entries[0]).Names {
		values := make([]expr.Value, len(configs))
		for i, config := range configs {
			values[i] = config[parameter]
		}
		declaration, values, err := column(identifier(parameter), values)
		if err := errors.Join(err, fields.claim(identifier(parameter), parameter)); err != nil {
			return err
		}
		c.Fields = append(c.Fields, declaration)
		for i, value := range values {
			rows[i] = append(rows[i], value)
		}
	}
	for i := range k.Entries {
		entry := &k.Entries[i]
		extents := joined(entry.Size, func(n int64) string { return fmt.Sprintf("{%d, %d}", n, lookup.Position(n)) })
		c.Rows = append(c.Rows, cRow{joined(rows[i], cValue), extents, comment(Describe(k, entry))})
	}
	return nil
}

func valuesOf(config space.Config) map[string]expr.Value {
	values := map[string]expr.Value{}
	for i, name := range config.Names {
		values[name] = config.Values[i]
	}
	return values
}

// Describe says what an entry is for, and what is wrong with it.
func Describe(k *lookup.Kernel, entry *lookup.Entry) string {
	text := string(entry.Device)
	if text == "" {
		text = "any device"
	}
	for d, name := range k.Dimensions {
		text += fmt.Sprintf(", %s=%d", name, entry.Size[d])
	}
	if !entry.Verified {
		text += ", UNVERIFIED"
	}
	if entry.Stale {
		text += ", STALE"
	}
	return text
}

// addStatements writes the function's arguments, and a return for each pattern.
func (c *cKernel) addStatements(k *lookup.Kernel) error {
	arguments := names{}
	for _, dimension := range k.Dimensions {
		// A bare N is often a macro.
		name := "size_" + notInNames().ReplaceAllString(dimension, "_")
		if name == "size_t" {
			name += "_"
		}
		if err := arguments.claim(name, dimension); err != nil {
			return err
		}
		c.Arguments = append(c.Arguments, name)
	}
	first, dimensions := 0, len(k.Dimensions)
	for _, entries := range k.Groups() {
		answer := fmt.Sprintf("return &configs[%d]", first)
		if len(entries) > 1 {
			c.Searches = true
			answer = fmt.Sprintf("return &configs[%d + tunerd1_nearest(&sizes[%d], %d, wanted, %d)]", first, first*dimensions, len(entries), dimensions)
		}
		if entries[0].Device == "" {
			c.Statements = append(c.Statements, answer)
			return nil
		}
		condition, err := c.condition(entries[0].Device)
		if err != nil {
			return fmt.Errorf("the pattern %q: %w", entries[0].Device, err)
		}
		c.Statements, first = append(c.Statements, "if ("+condition+") "+answer), first+len(entries)
	}
	c.Statements = append(c.Statements, "return TUNERD1_NONE")
	return nil
}

func (c *cKernel) condition(pattern lookup.Pattern) (string, error) {
	if text, ok := pattern.Literal(); ok && !strings.Contains(text, "\x00") {
		return "tunerd1_under(device, " + cString(text) + ")", nil
	}
	steps, err := determinize(pattern)
	automaton := cAutomaton{Name: fmt.Sprint("pattern", len(c.Automata))}
	for line := range slices.Chunk(steps, 8) {
		automaton.Lines = append(automaton.Lines, joined(line, func(s step) string { return fmt.Sprintf("{%d, %d}", s.last, s.next) }))
	}
	c.Automata = append(c.Automata, automaton)
	return "tunerd1_matches(device, " + automaton.Name + ")", err
}
