package t1

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tunerd/tunerd/core/expr"
)

const maxDepth = 32

// A node is a JSON value that knows its place, and whether the conversion has looked at it.
type node struct {
	*source
	parent *node
	// name is a member's, or an item's index in brackets.
	name string
	line int
	// kind is 0 for what is absent or null.
	kind     jsontext.Kind
	raw      jsontext.Value
	children []*node
	// asked holds the members that were looked for, and settled is set if the rest do not matter.
	asked   []string
	settled bool
}

// source is one file. It keeps the first fault, so that code can run straight through.
type source struct {
	content []byte
	decoder *jsontext.Decoder
	// newlines counts those before offset.
	offset, newlines int
	fault            *Remark
	remarks          []Remark
}

func parse(content []byte) (*node, *Remark) {
	s := &source{content: content, decoder: jsontext.NewDecoder(bytes.NewBuffer(content))}
	root := &node{source: s}
	err := root.read(0)
	if err == nil {
		if _, err = s.decoder.ReadToken(); errors.Is(err, io.EOF) {
			return root, nil
		}
		err = errors.New("there is more after the end of the document")
	}
	offset := s.decoder.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = syntax.ByteOffset, fmt.Errorf("not valid JSON: %w", syntax.Err)
	}
	return nil, &Remark{Place: Place{Line: s.lineAt(offset)}, Text: err.Error()}
}

// lineAt only moves forward.
func (s *source) lineAt(offset int64) int {
	to := max(s.offset, min(int(offset), len(s.content)))
	s.offset, s.newlines = to, s.newlines+bytes.Count(s.content[s.offset:to], []byte("\n"))
	return s.newlines + 1
}

func (n *node) read(depth int) error {
	d := n.decoder
	if n.kind = d.PeekKind(); n.kind != '{' && n.kind != '[' {
		raw, err := d.ReadValue()
		if n.raw, n.line = raw.Clone(), n.lineAt(d.InputOffset()); n.kind == 'n' {
			n.kind = 0
		}
		return err
	}
	if depth == maxDepth {
		return fmt.Errorf("objects and lists may be nested at most %d deep", maxDepth)
	}
	_, err := d.ReadToken()
	start := d.InputOffset() - 1
	n.line = n.lineAt(start)
	for err == nil {
		if next := d.PeekKind(); next == '}' || next == ']' || next == 0 {
			_, err = d.ReadToken()
			n.raw = n.content[start:d.InputOffset()]
			break
		}
		child := &node{source: n.source, parent: n, name: fmt.Sprintf("[%d]", len(n.children))}
		if n.kind == '{' {
			name, err := d.ReadToken()
			if err != nil {
				return err
			}
			child.name = name.String()
		}
		n.children, err = append(n.children, child), child.read(depth+1)
	}
	return err
}

func (n *node) place() Place {
	var key string
	for at := n; at.parent != nil; at = at.parent {
		switch {
		case at.parent.kind == '[':
			key = at.name + key
		case expr.ValidName(at.name):
			key = fmt.Sprintf(".%.60s%s", at.name, key)
		default:
			key = fmt.Sprintf(".%.60q%s", at.name, key)
		}
	}
	return Place{Line: n.line, Key: strings.TrimPrefix(key, ".")}
}

func (n *node) remark(format string, args []any) Remark {
	return Remark{Place: n.place(), Text: fmt.Sprintf(format, args...)}
}

// fail records that the file is not T1.
func (n *node) fail(format string, args ...any) {
	if n.fault == nil {
		n.fault = new(n.remark(format, args))
	}
}

// note names something that is not honoured, and that a run can do without.
func (n *node) note(format string, args ...any) {
	if n.settled = true; n.present() {
		n.remarks = append(n.remarks, n.remark(format, args))
	}
}

// refuse names something that is not honoured, and without which a run would be another one.
func (n *node) refuse(format string, args ...any) {
	remark := n.remark(format, args)
	n.settled, remark.Refused = true, true
	n.remarks = append(n.remarks, remark)
}

// noteUnread names every member that nothing asked for.
func (n *node) noteUnread() {
	if n.settled {
		return
	}
	for _, child := range n.children {
		if n.kind == '[' || slices.Contains(n.asked, child.name) {
			child.noteUnread()
		} else if near := expr.Suggest(child.name, n.asked); near != "" {
			child.note("not used; did you mean %q?", near)
		} else {
			child.note("not used")
		}
	}
}

func (n *node) present() bool { return n.kind != 0 }

// is reports whether the value has one of the kinds, and says what was wanted if it has another.
func (n *node) is(kinds, wanted string) bool {
	ok := strings.IndexByte(kinds, byte(n.kind)) >= 0
	if !ok && n.present() {
		n.fail("expected %s, found %.60s", wanted, strings.Join(strings.Fields(string(n.raw)), " "))
	}
	return ok
}

func (n *node) get(name string) *node {
	if n.is("{", "an object") {
		n.asked = append(n.asked, name)
		for _, child := range n.children {
			if child.name == name {
				return child
			}
		}
	}
	return &node{source: n.source, parent: n, name: name, line: n.line}
}

// need is get for a member that must be there, if the object is.
func (n *node) need(name string) *node {
	child := n.get(name)
	if n.present() && !child.present() {
		n.fail("%q is missing", name)
	}
	return child
}

func (n *node) items() []*node {
	if !n.is("[", "a list") {
		return nil
	}
	for _, item := range n.children {
		if !item.present() {
			item.fail("a list cannot hold null")
		}
	}
	return n.children
}

// itemsOrOne takes a single value for a list of one.
func (n *node) itemsOrOne() []*node {
	if n.present() && n.kind != '[' {
		return []*node{n}
	}
	return n.items()
}

func (n *node) value() (value expr.Value) {
	if n.is(`0"tf[`, "a number, boolean, string or list") && value.UnmarshalJSON(n.raw) != nil {
		n.fail("expected finite numbers, booleans or strings, found %.60q", string(n.raw))
	}
	return value
}

func (n *node) text() string {
	if !n.is(`"`, "a string") {
		return ""
	}
	return n.value().String()
}

// choice returns "" for what is absent.
func (n *node) choice(choices ...string) string {
	word := n.text()
	if n.present() && !slices.Contains(choices, word) {
		n.fail("unknown value %.60q; the choices are %s", word, strings.Join(choices, ", "))
	}
	return word
}

func (n *node) number() float64 {
	if !n.is("0", "a number") {
		return 0
	}
	x, _ := n.value().Float()
	return x
}

// formula returns a number or an expression as source, or "" for what is absent.
func (n *node) formula() string {
	if !n.is(`0"`, "a number or an expression") {
		return ""
	}
	return strings.TrimSpace(n.value().String())
}
