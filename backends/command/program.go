package command

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/internal/lazy"
)

// maxTemplate bounds the bytes of one template.
const maxTemplate = 64 << 20

// text is a template, with the key that its faults are reported at.
type text struct {
	*expr.Template
	key, source string
	// file is set if the text came from one.
	file string
}

func (t text) blame(err error) error {
	if t.file != "" {
		return core.BadInput(t.key, "%s: %v", t.file, err)
	}
	return core.BadInput(t.key, "%v", err)
}

// program is a parsed [Spec].
type program struct {
	*Spec
	constants                  map[string]expr.Value
	build, run, check, outputs []text
	env, templates             map[string]text
	metricFiles                map[string]text
	readers                    map[string]reader
	formats                    map[string][]text
	// texts holds all that are rendered for a configuration, which formats are not.
	texts []text
}

// parser keeps the first fault.
type parser struct {
	err   error
	texts []text
}

func (p *parser) fail(key, format string, args ...any) {
	p.err = cmp.Or(p.err, core.BadInput(key, format, args...))
}

func (p *parser) parse(t text) text {
	var err error
	if t.Template, err = expr.ParseTemplate(t.source); err != nil {
		p.err = cmp.Or(p.err, t.blame(err))
	}
	p.texts = append(p.texts, t)
	return t
}

func (p *parser) list(key string, sources []string) []text {
	var texts []text
	for i, source := range sources {
		texts = append(texts, p.parse(text{key: fmt.Sprintf("%s[%d]", key, i), source: source}))
	}
	return texts
}

// parse reads a spec. Locate gives the path of a template's source. If it is nil, templates stay unread.
func parse(spec *Spec, constants map[string]expr.Value, locate func(source string) string) (*program, error) {
	var in parser
	p := &program{
		Spec: spec, constants: constants, env: map[string]text{}, templates: map[string]text{},
		metricFiles: map[string]text{}, readers: map[string]reader{}, formats: map[string][]text{},
	}
	for _, name := range sortedKeys(spec.Flags) {
		format := spec.Flags[name].Format
		if format == nil {
			format = []string{defaultFormat}
		}
		p.formats[name] = in.list("command.flags."+name+".format", format)
	}
	in.texts = nil
	p.build, p.run = in.list("command.build", spec.Build), in.list("command.run", spec.Run)
	p.check, p.outputs = in.list("command.check", spec.Check), in.list("command.outputs", spec.Outputs)
	for _, name := range sortedKeys(spec.Env) {
		key := "command.env." + name
		if !variableName().MatchString(name) {
			in.fail(key, "%q cannot name an environment variable: use letters, digits and underscores", name)
		}
		p.env[name] = in.parse(text{key: key, source: spec.Env[name]})
	}
	for _, name := range sortedKeys(spec.Metrics) {
		key, metric := "command.metrics."+name, spec.Metrics[name]
		var err error
		if p.readers[name], err = newReader(metric); err != nil {
			in.fail(key, "%v", err)
		}
		if metric.File != "" {
			p.metricFiles[name] = in.parse(text{key: key + ".file", source: metric.File})
		}
	}
	for _, name := range sortedKeys(spec.Templates) {
		t := text{key: "command.templates." + name, file: spec.Templates[name]}
		err := checkLocal(name)
		if strings.Contains(name, "${") {
			err = fmt.Errorf("the name of the file to write cannot hold an expression")
		} else if err == nil && locate != nil {
			t.source, err = readTemplate(locate(t.file))
		}
		if err != nil {
			in.fail(t.key, "%v", err)
		}
		p.templates[filepath.Clean(name)] = in.parse(t)
	}
	if len(spec.Run) == 0 {
		in.fail("command.run", "there is no command to run")
	}
	p.texts = in.texts
	return p, in.err
}

func checkLocal(path string) error {
	if !filepath.IsLocal(path) || filepath.Clean(path) == "." {
		return fmt.Errorf("%q must name a file inside the pipeline's folder", path)
	}
	return nil
}

func readTemplate(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxTemplate+1))
	if len(content) > maxTemplate {
		return "", fmt.Errorf("a template may hold at most %d MB", maxTemplate>>20)
	}
	return strings.TrimPrefix(string(content), "\uFEFF"), err
}

// variableName matches what a shell takes for one, so that a step can be pasted into a shell.
var variableName = lazy.Regexp(`^[A-Za-z_]\w*$`)

// runVariable matches the variables that steer the libraries of a running program, and no compiler.
var runVariable = lazy.Regexp(`^((OMP|GOMP|KMP|MALLOC)_\w+|\w+_NUM_THREADS|(CUDA|HIP|ROCR)_VISIBLE_DEVICES|GOMAXPROCS|GOGC|GLIBC_TUNABLES)$`)

// reachesBuild reports whether the build is given a variable, which costs a build for each of
// its values. Nothing shows which variables a build reads, so only those known to be the run's are kept back.
func (p *program) reachesBuild(variable string) bool {
	varies := slices.ContainsFunc(p.env[variable].Names(), func(name string) bool {
		_, constant := p.constants[name]
		return !constant
	})
	return !varies || !runVariable().MatchString(variable) || slices.ContainsFunc(p.Build, func(arg string) bool { return strings.Contains(arg, variable) })
}
