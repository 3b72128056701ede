package export

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"text/template"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/internal/lazy"
	"github.com/tunerd/tunerd/sdk/lookup"
)

// Limits on a user's template.
const (
	MaxTemplateBytes = 64 << 10
	maxOutputBytes   = 256 << 20
)

// What a template sees. The fields' names are promised to users.
type (
	kernelView struct {
		Name, Objective        string
		Maximize               bool
		Dimensions, Parameters []string
		Entries                []*entryView
	}
	entryView struct {
		Device, Regexp  string
		Size            []int64
		Config          map[string]any
		Value           any
		Verified, Stale bool
		MeasuredOn      []string

		// scope holds the parameters and dimensions.
		scope map[string]expr.Value
	}
)

// Eval computes an expression of the pipeline's kind over parameters and dimensions.
func (e *entryView) Eval(source string) (any, error) {
	expression, err := expr.Parse(source)
	if err != nil {
		return nil, err
	}
	value, err := expression.Eval(func(name string) (expr.Value, bool) {
		value, ok := e.scope[name]
		return value, ok
	})
	return native(value), err
}

// native returns a value that a template's "if", "eq" and "range" understand.
func native(value expr.Value) any {
	items, _ := value.Items()
	switch n, fits := value.Int(); {
	case value.Kind() == expr.KindBool:
		return value.Truth()
	case value.Kind() == expr.KindString:
		return value.String()
	case value.Kind() == expr.KindFloat:
		x, _ := value.Float()
		return float(x)
	case value.Kind() == expr.KindList:
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = native(item)
		}
		return list
	case fits:
		return n
	}
	return value
}

// float keeps its point when it is printed.
type float float64

func (x float) String() string { return expr.Float(float64(x)).String() }

func (x float) MarshalJSON() ([]byte, error) { return expr.Float(float64(x)).MarshalJSON() }

// literal makes a template's function of a way to write values.
func literal(format func(expr.Value) string) func(any) (string, error) {
	return func(x any) (string, error) {
		var value expr.Value
		text, err := json.Marshal(x)
		if err == nil {
			err = value.UnmarshalJSON(text)
		}
		return format(value), err
	}
}

func pythonValue(value expr.Value) string {
	if items, isList := value.Items(); isList {
		return "[" + joined(items, pythonValue) + "]"
	} else if value.Kind() == expr.KindString {
		return strconv.QuoteToASCII(value.String())
	}
	return value.String()
}

var functions = template.FuncMap{
	"c": literal(cValue), "python": literal(pythonValue), "identifier": identifier,
	"fail": func(message string) (string, error) { return "", errors.New(message) },
	"json": func(x any) (string, error) {
		text, err := json.Marshal(x)
		return string(text), err
	},
}

func viewOf(k *lookup.Kernel) *kernelView {
	view := &kernelView{Name: k.Name, Objective: k.Objective, Maximize: k.Maximize, Dimensions: k.Dimensions, Parameters: Config(&k.Entries[0]).Names}
	for i := range k.Entries {
		entry := &k.Entries[i]
		e := &entryView{
			Device: string(entry.Device), Regexp: entry.Device.Regexp(), Size: entry.Size, Config: map[string]any{},
			Verified: entry.Verified, Stale: entry.Stale, MeasuredOn: entry.MeasuredOn, scope: valuesOf(Config(entry)),
		}
		if entry.Value != nil {
			e.Value = float(*entry.Value)
		}
		for name, value := range e.scope {
			e.Config[name] = native(value)
		}
		for d, name := range k.Dimensions {
			e.scope[name] = expr.Int(entry.Size[d])
		}
		view.Entries = append(view.Entries, e)
	}
	return view
}

// Template is a user's, in the language of text/template.
type Template struct{ parsed *template.Template }

// ParseTemplate reads a template. Its errors give the path and the line.
func ParseTemplate(path string, text []byte) (*Template, error) {
	source := strings.ReplaceAll(strings.TrimPrefix(string(text), "\ufeff"), "\r\n", "\n")
	parsed, err := template.New(path).Option("missingkey=error").Funcs(functions).Parse(source)
	if err != nil {
		return nil, templateError(err)
	}
	if !strings.Contains(source, "{{") {
		return nil, core.BadInput(path, "the template uses nothing of the table; it takes Go's syntax, as in {{range .Kernels}}")
	}
	return &Template{parsed}, nil
}

// Render writes a table through the template.
func (t *Template) Render(ctx context.Context, table *lookup.Table) ([]byte, error) {
	var data struct{ Kernels []*kernelView }
	for _, k := range table.Kernels {
		data.Kernels = append(data.Kernels, viewOf(k))
	}
	// A template that loops without writing cannot be stopped, only left behind.
	var out capped
	done := make(chan error, 1)
	go func() { done <- t.parsed.Execute(&out, data) }()
	select {
	case <-ctx.Done():
		return nil, core.ErrInterrupted
	case err := <-done:
		if errors.Is(err, errTooLong) {
			return nil, core.BadInput(t.parsed.Name(), "%v", err)
		} else if err != nil {
			return nil, templateError(err)
		}
	}
	return out.text.Bytes(), nil
}

// goDetail is what an error says of Go and not of the template.
var goDetail = lazy.Regexp(`^template: |executing ".*?" | in type .*$`)

func templateError(err error) error {
	return core.BadInput("", "%s", goDetail().ReplaceAllString(err.Error(), ""))
}

var errTooLong = fmt.Errorf("a template may write at most %d MiB", maxOutputBytes>>20)

type capped struct{ text bytes.Buffer }

func (c *capped) Write(more []byte) (int, error) {
	if c.text.Len()+len(more) > maxOutputBytes {
		return 0, errTooLong
	}
	return c.text.Write(more)
}
