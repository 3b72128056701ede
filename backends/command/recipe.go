package command

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

const defaultFormat = "--${flag}=${value}"

// step is one command, ready to start.
type step struct {
	Argv []string
	// Env holds NAME=VALUE, to add to what is inherited.
	Env []string
}

// String gives the step as a shell would take it.
func (s step) String() string {
	var words []string
	for _, entry := range s.Env {
		name, value, _ := strings.Cut(entry, "=")
		words = append(words, name+"="+shellescape.Quote(value))
	}
	return strings.Join(append(words, shellescape.QuoteCommand(s.Argv)), " ")
}

// recipe is a program under one configuration.
type recipe struct {
	Build, Run, Check step
	// Templates holds each file's content.
	Templates map[string][]byte
	// Outputs includes the MetricFiles.
	Outputs     []string
	MetricFiles map[string]string
}

// buildKey covers the build's command, and the templates that builds are known to open.
func (r *recipe) buildKey(opened func(template string) bool) string {
	read := maps.Clone(r.Templates)
	maps.DeleteFunc(read, func(name string, _ []byte) bool { return !opened(name) })
	return digestOf(r.Build, read)
}

// renderer keeps the first fault.
type renderer struct {
	*program
	config space.Config
	groups map[string][]string
	err    error
}

func (p *program) render(config space.Config) (*recipe, error) {
	in := renderer{program: p, config: config, groups: map[string][]string{}}
	for _, name := range sortedKeys(p.Flags) {
		in.groups[name] = in.expand(name)
	}
	r := &recipe{
		Build: step{Argv: in.argv(p.build)}, Run: step{Argv: in.argv(p.run)}, Check: step{Argv: in.argv(p.check)},
		Templates: map[string][]byte{}, MetricFiles: map[string]string{},
	}
	for _, name := range sortedKeys(p.env) {
		entry := name + "=" + in.text(p.env[name], in.lookup)
		if r.Run.Env = append(r.Run.Env, entry); p.reachesBuild(name) {
			r.Build.Env = append(r.Build.Env, entry)
		}
	}
	r.Check.Env = r.Run.Env
	for _, name := range sortedKeys(p.templates) {
		r.Templates[name] = []byte(in.text(p.templates[name], in.lookup))
	}
	for _, output := range p.outputs {
		r.Outputs = append(r.Outputs, in.output(output, r))
	}
	for _, name := range sortedKeys(p.metricFiles) {
		r.MetricFiles[name] = in.output(p.metricFiles[name], r)
		r.Outputs = append(r.Outputs, r.MetricFiles[name])
	}
	return r, in.err
}

func (r *renderer) check(t text, err error) {
	if err != nil {
		r.err = cmp.Or(r.err, t.blame(err))
	}
}

func (r *renderer) lookup(name string) (expr.Value, bool) {
	if flags, ok := r.groups[name]; ok {
		return expr.String(shellescape.QuoteCommand(flags)), true
	}
	if value, ok := r.config.Get(name); ok {
		return value, true
	}
	value, ok := r.constants[name]
	return value, ok
}

func (r *renderer) text(t text, lookup func(string) (expr.Value, bool)) string {
	rendered, err := t.Render(lookup)
	r.check(t, err)
	return rendered
}

func (r *renderer) output(t text, of *recipe) string {
	path := r.text(t, r.lookup)
	r.check(t, checkLocal(path))
	path = filepath.Clean(path)
	if _, ok := of.Templates[path]; ok {
		r.check(t, fmt.Errorf("%s is written from a template, so it cannot be the run's output", path))
	}
	return path
}

func (r *renderer) argv(texts []text) []string {
	var argv []string
	for _, t := range texts {
		if names := t.Names(); len(names) == 1 && r.formats[names[0]] != nil && strings.ReplaceAll(t.source, " ", "") == "${"+names[0]+"}" {
			argv = append(argv, r.groups[names[0]]...)
		} else if arg := r.text(t, r.lookup); arg != "" {
			argv = append(argv, arg)
		}
	}
	if len(argv) == 0 && len(texts) > 0 {
		r.check(texts[0], errors.New("every argument is empty"))
	}
	return argv
}

// formatNames are what a group's format knows of each parameter.
var formatNames = []string{"name", "flag", "value"}

// expand gives a group's arguments, in the order in which the parameters were declared.
func (r *renderer) expand(group string) []string {
	var flags []string
	for i, name := range r.config.Names {
		at := slices.IndexFunc(r.Flags[group].Params, func(pattern string) bool { return matches(pattern, name) })
		if at < 0 {
			continue
		}
		stem := name
		if prefix, open := strings.CutSuffix(r.Flags[group].Params[at], "*"); open {
			stem = name[len(prefix):]
		}
		own := []expr.Value{expr.String(name), expr.String(strings.ReplaceAll(stem, "_", "-")), r.config.Values[i]}
		lookup := func(name string) (expr.Value, bool) {
			if at := slices.Index(formatNames, name); at >= 0 {
				return own[at], true
			}
			return r.lookup(name)
		}
		for _, format := range r.formats[group] {
			if flag := r.text(format, lookup); flag != "" {
				flags = append(flags, flag)
			}
		}
	}
	return flags
}

func matches(pattern, name string) bool {
	prefix, open := strings.CutSuffix(pattern, "*")
	return name == pattern || open && strings.HasPrefix(name, prefix)
}

// Lines returns a configuration's build and run as a shell would take them. There may be no build.
func (s *Spec) Lines(constants map[string]expr.Value, config space.Config) (build, run string, err error) {
	p, err := parse(s, constants, nil)
	if err != nil {
		return "", "", err
	}
	r, err := p.render(config)
	if r.Build.Argv != nil {
		build = r.Build.String()
	}
	return build, r.Run.String(), err
}
