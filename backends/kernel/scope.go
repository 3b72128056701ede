package kernel

import (
	"fmt"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// A scope evaluates a spec's expressions for one configuration. It keeps the first
// error, so that a caller checks once.
type scope struct {
	config    space.Config
	constants map[string]expr.Value
	err       error
}

func (s *scope) lookup(name string) (expr.Value, bool) {
	if value, ok := s.config.Get(name); ok {
		return value, true
	}
	value, ok := s.constants[name]
	return value, ok
}

func (s *scope) names() []string {
	names := append([]string(nil), s.config.Names...)
	for name := range s.constants {
		names = append(names, name)
	}
	return names
}

func (s *scope) fail(key, format string, args ...any) {
	if s.err == nil {
		s.err = core.BadInput(key, format, args...)
	}
}

func (s *scope) value(key, source string) (value expr.Value) {
	e, err := expr.Parse(source)
	if err == nil {
		err = e.CheckNames(s.names())
	}
	if err == nil {
		value, err = e.Eval(s.lookup)
	}
	if err != nil {
		s.fail(key, "%v", err)
		return expr.Int(1)
	}
	return value
}

func (s *scope) integer(key, source string) int64 {
	value := s.value(key, source)
	n, whole := value.Int()
	if !whole {
		s.fail(key, "%q is %s, not a whole number", source, value)
		return 1
	}
	return n
}

func (s *scope) integers(key string, sources []string) []int64 {
	var values []int64
	for i, source := range sources {
		values = append(values, s.integer(indexKey(key, i), source))
	}
	return values
}

// text substitutes each ${expression}.
func (s *scope) text(key, source string) (text string) {
	template, err := expr.ParseTemplate(source)
	if err == nil {
		err = template.CheckNames(s.names())
	}
	if err == nil {
		text, err = template.Render(s.lookup)
	}
	if err != nil {
		s.fail(key, "%v", err)
	}
	return text
}

func indexKey(key string, index int) string { return fmt.Sprintf("%s[%d]", key, index) }

func argKey(index int) string { return indexKey("kernel.args", index) }
