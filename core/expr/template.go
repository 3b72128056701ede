package expr

import (
	"fmt"
	"slices"
	"strings"
)

// A Template is text with ${expression} in it. $${ stands for a literal ${.
type Template struct {
	holes []hole
	tail  string
}

type hole struct {
	before string
	expr   *Expr
	// line is 0 in a template of one line.
	line int
}

func (h hole) explain(source string, err error) error {
	err = fmt.Errorf("in %s: %w", quoteShort("${"+source+"}"), err)
	if h.line > 0 {
		return fmt.Errorf("line %d: %w", h.line, err)
	}
	return err
}

// ParseTemplate reads a template.
func ParseTemplate(text string) (*Template, error) {
	var t Template
	var literal strings.Builder
	line := min(strings.Count(text, "\n"), 1)
	for {
		before, after, found := strings.Cut(text, "${")
		line += strings.Count(before, "\n")
		if !found {
			t.tail = literal.String() + before
			return &t, nil
		}
		if literal.WriteString(before); strings.HasSuffix(before, "$") {
			literal.WriteByte('{')
			text = after
			continue
		}
		h := hole{before: literal.String(), line: line}
		literal.Reset()
		end := closingBrace(after)
		if end < 0 {
			return nil, h.explain(after, errorAt(1, `"${" is never closed; write "$${" for a literal one`))
		}
		var err error
		if h.expr, err = Parse(after[:end]); err != nil {
			return nil, h.explain(after[:end], err)
		}
		t.holes, text = append(t.holes, h), after[end+1:]
		line += strings.Count(after[:end], "\n")
	}
}

// closingBrace finds the first "}" outside a string.
func closingBrace(text string) int {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '}':
			return i
		case '"', '\'':
			quoted, err := scanString(text[i:])
			if err != nil {
				return strings.IndexByte(text, '}')
			}
			i += len(quoted.text) - 1
		}
	}
	return -1
}

// Names returns the free names of all the expressions, each once.
func (t *Template) Names() []string {
	var names []string
	for _, h := range t.holes {
		names = append(names, h.expr.Names()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// CheckNames refuses the first name that is not known.
func (t *Template) CheckNames(known []string) error {
	for _, h := range t.holes {
		if err := h.expr.CheckNames(known); err != nil {
			return h.explain(h.expr.source, err)
		}
	}
	return nil
}

// Render replaces each expression by its [Value.Macro].
func (t *Template) Render(lookup func(string) (Value, bool)) (string, error) {
	var text strings.Builder
	for _, h := range t.holes {
		value, err := h.expr.Eval(lookup)
		if err != nil {
			return "", h.explain(h.expr.source, err)
		}
		text.WriteString(h.before)
		text.WriteString(value.Macro())
	}
	return text.String() + t.tail, nil
}
