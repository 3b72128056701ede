package pipeline

import (
	"cmp"
	"errors"
	"path/filepath"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/formats/t1"
)

// parseT1 reads a T1 file as the pipeline that it converts to, whose paths start from dir.
func parseT1(path string, text []byte, dir string) (*document, error) {
	from, err := physicalFolder(path)
	if err != nil {
		return nil, err
	}
	converted, fault := t1.Convert(text, filepath.Join(from, filepath.Base(path)), cmp.Or(dir, from))
	if fault != nil {
		return nil, errorOf(path, *fault)
	}
	doc, err := parseDocument(path, []byte(converted.Text))
	if err == nil {
		doc.t1 = converted
	}
	return doc, err
}

func errorOf(path string, remark t1.Remark) error {
	return &Error{File: path, Line: remark.Line, InputError: core.InputError{Key: remark.Key, Cause: remark.Text}}
}

// refusal names all that keeps a T1 file, or its import, from being run. Its space can still be counted.
func (d *document) refusal() error {
	var all []error
	for _, remark := range d.remarks() {
		if remark.Refused {
			all = append(all, errorOf(d.path, remark))
		}
	}
	return errors.Join(all...)
}

func (d *document) remarks() []t1.Remark {
	if d.t1 == nil {
		return t1.Unfinished(d.text)
	}
	return d.t1.Remarks
}

// Notes names, each with its place, what a T1 file asks for that a run does without.
// A TOML file has none. What a run cannot do without is an error of Check and Run.
func (p *Pipeline) Notes() (notes []string) {
	for _, remark := range p.doc.remarks() {
		if !remark.Refused {
			notes = append(notes, remark.In(p.doc.path))
		}
	}
	return notes
}

// ConvertT1 returns the TOML that a T1 file is run as, for a pipeline that is to be saved
// at output. It also names all that is not honoured, and says whether the TOML needs
// work before it is the same job.
func ConvertT1(path, output string) (text string, remarks []string, complete bool, err error) {
	content, err := readCapped(path)
	if err != nil {
		return "", nil, false, (&document{path: path}).errorAt(0, withoutPath(err).Error())
	}
	dir, err := physicalFolder(output)
	if err != nil {
		return "", nil, false, core.BadInput("", "%s: %v", output, withoutPath(err))
	}
	doc, err := parseT1(path, content, dir)
	if err == nil {
		_, err = loadDocument(doc, Options{})
	}
	if err != nil {
		return "", nil, false, err
	}
	for _, remark := range doc.remarks() {
		remarks = append(remarks, remark.In(path))
	}
	return doc.t1.Text, remarks, doc.refusal() == nil, nil
}
