package kernel

import (
	"fmt"
	"strings"

	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// Standalone is one configuration of a kernel, as a build outside tunerd needs it.
type Standalone struct {
	// Source starts with the macros that the harness would define.
	Source string
	Flags  []string
	// Launch is nil for host code.
	Launch *Launch
}

// Standalone fixes a configuration in the text of the spec's only source.
func (s *Spec) Standalone(source string, config space.Config, constants map[string]expr.Value) (Standalone, error) {
	in := &scope{config: config, constants: constants}
	launch := in.launch(s)
	var text strings.Builder
	for _, m := range in.macros(s, launch, true) {
		if strings.Contains(source, m.name) {
			fmt.Fprintf(&text, "#define %s %s\n", m.name, m.value)
		}
	}
	alone := Standalone{Source: text.String() + "\n" + source, Flags: in.flags(s.Flags)}
	switch {
	case s.onDevice():
		alone.Launch = &launch
	case mentionsOpenMP(source):
		alone.Flags = append([]string{"-O3", "-fopenmp"}, alone.Flags...)
	default:
		alone.Flags = append([]string{"-O3"}, alone.Flags...)
	}
	return alone, in.err
}
