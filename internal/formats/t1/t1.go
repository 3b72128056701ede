// Package t1 turns a file in the T1 input format into a pipeline. Running a T1 file runs
// that pipeline. It holds no command, and only tunerd's own expressions are evaluated.
package t1

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/internal/lazy"
)

// NotResults is advice for one who gave another tuner's output in place of its input.
const NotResults = `a file of results is for "tunerd import", or for a pipeline's [replay]`

// Place is a value in a T1 file, such as "KernelSpecification.Arguments[2].Size".
type Place struct {
	Line int    `json:"line"`
	Key  string `json:"key"`
}

// Remark names something in a T1 file that is wrong, or is not honoured.
type Remark struct {
	Place
	Text string `json:"text"`
	// Refused is set if the file cannot be run without it.
	Refused bool `json:"refused,omitempty"`
}

// In puts the remark after its file and line.
func (r Remark) In(path string) string {
	return fmt.Sprintf("%s:%d: %s", path, r.Line, strings.TrimPrefix(r.Key+": "+r.Text, ": "))
}

// Pipeline is a converted file.
type Pipeline struct {
	// Text is TOML, which starts with the remarks as comments.
	Text string
	// Remarks are in the file's order.
	Remarks []Remark
	places  map[string]*node
}

// PlaceOf returns where a key of the pipeline came from, or else the nearest table that holds it.
func (p *Pipeline) PlaceOf(key string) Place {
	for ; key != ""; key = key[:max(0, strings.LastIndexAny(key, ".["))] {
		if from := p.places[key]; from != nil {
			return from.place()
		}
	}
	return Place{}
}

// Is tells a T1 file from a recording or a pipeline, even one with a fault.
func Is(content []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(content, "\ufeff \t\r\n"), []byte("{")) &&
		(bytes.Contains(content, []byte(`"ConfigurationSpace"`)) || bytes.Contains(content, []byte(`"KernelSpecification"`)))
}

type converter struct {
	// from is the T1 file's folder, and to the pipeline's.
	from, to string
	places   map[string]*node
	tables   []*table
	// constants comes first in the pipeline, and grows as the rest is written.
	constants  *table
	definition space.Definition
}

func (c *converter) table(key string, from *node) *table {
	t := c.inline(key, from)
	c.tables = append(c.tables, t)
	return t
}

func (c *converter) inline(key string, from *node) *table {
	c.places[key] = from
	return &table{key: key, places: c.places}
}

// Convert converts the content of the file at path, for a pipeline that lies in dir. Both
// are absolute, and their folders free of links. It returns the first fault, if there is one.
func Convert(content []byte, path, dir string) (*Pipeline, *Remark) {
	if !utf8.Valid(content) {
		return nil, &Remark{Place: Place{Line: 1}, Text: "the file is not in UTF-8; save it so"}
	}
	root, fault := parse(bytes.TrimPrefix(content, []byte("\ufeff")))
	if fault != nil {
		return nil, fault
	}
	c := &converter{from: filepath.Dir(path), to: dir, places: map[string]*node{}}
	c.constants = c.table("constants", root)
	if !root.get("ConfigurationSpace").present() {
		root.fail(`a T1 file needs "ConfigurationSpace"; %s`, NotResults)
	}
	c.space(root.get("ConfigurationSpace"))
	if spec := root.get("KernelSpecification"); spec.present() {
		c.kernel(spec)
	} else {
		root.get("KernelSpecification").refuse("it is missing, so there is nothing to run")
	}
	c.search(root.get("Search"), root.get("Budget"))
	general(root.get("General"))
	root.get("$schema").text()
	if root.noteUnread(); root.fault != nil {
		return nil, root.fault
	}
	slices.SortStableFunc(root.remarks, func(a, b Remark) int { return cmp.Compare(a.Line, b.Line) })
	return &Pipeline{Text: c.text(filepath.Base(path), root.remarks), Remarks: root.remarks, places: c.places}, nil
}

func (c *converter) text(name string, remarks []Remark) string {
	var text strings.Builder
	text.WriteString(comment("Converted from " + name + "."))
	for _, remark := range remarks {
		word := "Note"
		if remark.Refused {
			word = "TO DO"
		}
		text.WriteString(comment(word + ": " + remark.Key + ": " + remark.Text))
	}
	for _, t := range c.tables {
		text.WriteString(t.String())
	}
	return text.String()
}

// toDo matches the comments that text writes for refusals, which all concern the kernel.
var toDo = lazy.Regexp(`^# TO DO: (KernelSpecification\S*): (.*?)\s*$`)

// Unfinished returns the refusals that an imported pipeline still holds as comments.
func Unfinished(pipeline []byte) (remarks []Remark) {
	if !bytes.Contains(pipeline, []byte("TO DO")) {
		return nil
	}
	for i, line := range strings.Split(string(pipeline), "\n") {
		if found := toDo().FindStringSubmatch(line); found != nil {
			remarks = append(remarks, Remark{Place{i + 1, found[1]}, found[2] + `; then delete this "TO DO" line`, true})
		}
	}
	return remarks
}

// general reads what concerns a tuner's output. Its names are labels, and ask for nothing.
func general(n *node) {
	n.get("BenchmarkName").text()
	if version := n.get("FormatVersion"); version.number() > 1 {
		version.note("read as version 1")
	}
	n.get("LoggingLevel").note("not used; --log-level sets it")
	if unit := n.get("TimeUnit"); unit.text() != "Milliseconds" {
		unit.note("not used; times are in milliseconds")
	}
	n.get("OutputFile").note(`not written; "tunerd export --format t4" writes the trials`)
	if format := n.get("OutputFormat"); format.text() != "JSON" {
		format.note("not used; --json prints the result as JSON")
	}
}
