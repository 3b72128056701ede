package fusion

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/fusion/graph"
	"github.com/tunerd/tunerd/fusion/report"
)

// ManifestName is the file that describes an emitted graph.
const ManifestName = "graph.json"

// Manifest tells a user's own build how to run a tuned graph.
type Manifest struct {
	// Generator is "tunerd".
	Generator string `json:"generator"`
	Device    string `json:"device"`
	Language  string `json:"language"`
	// Tensors lists the inputs, the outputs, and then what only passes between kernels.
	Tensors []EmittedTensor `json:"tensors"`
	// Kernels are in the order of their launch.
	Kernels []EmittedKernel `json:"kernels"`
}

// EmittedTensor is a dense row-major array that the caller provides.
type EmittedTensor struct {
	Name string `json:"name"`
	// Role is "input", "output" or "temporary".
	Role  string      `json:"role"`
	Type  kernel.Type `json:"type"`
	Shape []int       `json:"shape"`
	Bytes int64       `json:"bytes"`
}

// EmittedKernel is one launch. Launches of one kernel share its source.
type EmittedKernel struct {
	Source   string   `json:"source"`
	Function string   `json:"function"`
	Flags    []string `json:"flags"`
	// Args names a tensor for each of the function's pointers.
	Args []string `json:"args"`
	// Launch is nil for a C function.
	Launch *report.Launch `json:"launch"`
}

func (c *candidate) standalone() (kernel.Standalone, error) {
	return c.code.Spec.Standalone(c.code.Source, c.Config, c.code.Space.Constants)
}

var notInNames = regexp.MustCompile(`\W+`)

// prefix starts a job's functions, so that several graphs link into one program.
func prefix(job string) string {
	name := strings.Trim(notInNames.ReplaceAllString(job, "_"), "_")
	if name == "" || unicode.IsDigit(rune(name[0])) {
		name = Kind + name
	}
	return name + "_"
}

// Emit writes the chosen kernels' sources and their [Manifest] to a folder, in place of any earlier ones.
func (r *Result) Emit(dir string) error {
	m := Manifest{Generator: generator, Device: r.Device, Language: string(dialectOf(core.Device{Label: r.Device}))}
	names := map[*graph.Tensor]string{}
	declare := func(role string, tensors []*graph.Tensor) {
		for _, t := range tensors {
			if names[t] != "" {
				continue
			}
			// No name of the user's starts with a digit.
			if names[t] = t.Name; notInNames.MatchString(t.Name) {
				names[t] = fmt.Sprintf("%d:%s", len(m.Tensors), t.Name)
			}
			m.Tensors = append(m.Tensors, EmittedTensor{names[t], role, t.Type, t.Shape, t.Bytes()})
		}
	}
	declare("input", r.graph.Inputs)
	declare("output", r.graph.Outputs)
	files := map[string][]byte{}
	emitted := map[*candidate]EmittedKernel{}
	for _, l := range r.chosen {
		declare("temporary", l.Outputs)
		k, known := emitted[l.candidate]
		if !known {
			alone, err := l.standalone()
			if err != nil {
				return err
			}
			k = EmittedKernel{Source: l.name + l.code.Extension, Function: prefix(r.Name) + l.name, Flags: append([]string{}, alone.Flags...), Launch: l.Launch}
			emitted[l.candidate] = k
			files[k.Source] = fmt.Appendf(nil, "%s%s. See %s for its arguments and launch.\n#define %s %s\n%s",
				banner, strings.Join(kindsOf(l.Ops), ", "), ManifestName, l.code.Spec.Name, k.Function, alone.Source)
		}
		for _, t := range slices.Concat(l.Inputs, l.Outputs) {
			k.Args = append(k.Args, names[t])
		}
		m.Kernels = append(m.Kernels, k)
	}
	encoded, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	files[ManifestName] = append(encoded, '\n')
	return replaceEmitted(dir, files)
}
