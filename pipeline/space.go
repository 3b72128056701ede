package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// spaceSpec is [space], with each constraint applied to the workloads that it depends on.
type spaceSpec struct {
	space.Definition
	// origins follows the constraints.
	origins []origin
}

// origin says where in the file a constraint came from.
type origin struct{ key, workload string }

func readSpace(table node, workloads []workload) spaceSpec {
	spec := spaceSpec{Definition: space.Definition{Constants: table.constants}}
	params := table.table(spaceShape).get("params")
	for _, name := range params.names() {
		param := params.get(name)
		if slices.ContainsFunc(workloads, func(w workload) bool { return w.defines(name) }) {
			param.fail("%q is both a parameter and a constant", name)
		}
		spec.Params = append(spec.Params, readParam(name, param))
	}
	for _, constraint := range table.get("constraints").items() {
		source := constraint.text()
		if !usesWorkloads(source, workloads) {
			spec.add(space.Constraint{Source: source}, origin{key: constraint.key})
			continue
		}
		for _, w := range workloads {
			spec.add(space.Constraint{Source: source, Constants: w.own}, origin{constraint.key, w.name})
		}
	}
	return spec
}

func (s *spaceSpec) add(constraint space.Constraint, from origin) {
	s.Constraints = append(s.Constraints, constraint)
	s.origins = append(s.origins, from)
}

// usesWorkloads reports whether an expression names a constant that some workload sets.
func usesWorkloads(source string, workloads []workload) bool {
	parsed, err := expr.Parse(source)
	if err != nil {
		return false // space.New reports it.
	}
	for _, name := range parsed.Names() {
		for _, w := range workloads {
			if _, ok := w.own[name]; ok {
				return true
			}
		}
	}
	return false
}

func readParam(name string, n node) space.Param {
	param := space.Param{Name: name}
	if !n.isTable() {
		if name == "constraints" || name == "restrictions" {
			n.fail(`conditions belong in "constraints" under [space], above [space.params]`)
		}
		param.Values = readValues(n)
		return param
	}
	n.table(paramShape)
	values, permutation := n.get("values"), n.get("permutation")
	ranged := slices.ContainsFunc([]string{"min", "max", "step", "scale"}, func(key string) bool { return n.get(key).present() })
	switch {
	case values.present() && !ranged && !permutation.present():
		param.Values = readValues(values)
	case ranged && !values.present() && !permutation.present():
		param.Range = &space.Range{
			Min:  n.need("min").evaluate(),
			Max:  n.need("max").evaluate(),
			Step: optional(n.get("step"), node.evaluate),
			Log:  n.get("scale").choice("linear", "log") == "log",
		}
	case permutation.present() && !values.present() && !ranged:
		param.Permutation = permutation.whole(1, 0)
	default:
		n.fail(`give exactly one of "values", "min" with "max", or "permutation"`)
	}
	read := node.evaluate
	if slices.ContainsFunc(param.Values, func(v expr.Value) bool { return v.Kind() == expr.KindString }) {
		read = node.plain
	}
	param.Default = optional(n.get("default"), read)
	return param
}

// readValues reads a list, an expression that gives one, or a lone number.
func readValues(n node) []expr.Value {
	if !is[string](n) {
		return listOf(n.filled(), node.plain)
	}
	value := n.evaluate()
	values, ok := value.Items()
	if !ok {
		n.fail("expected an expression that gives a list, but this gives %s", value)
	}
	return values
}

// over returns the spec with the parameters and constraints of a default space.
func (s spaceSpec) over(base space.Definition) spaceSpec {
	s.Params, s.Table = base.Params, base.Table
	s.Constants = constants(base.Constants).with(s.Constants)
	s.Constraints, s.origins = slices.Clone(s.Constraints), slices.Clone(s.origins)
	for _, constraint := range base.Constraints {
		s.add(constraint, origin{key: "space"})
	}
	return s
}

// spaces holds each space by its definition, since a matrix's jobs often share one.
type spaces map[string]*space.Space

func (known spaces) build(spec spaceSpec) (*space.Space, error) {
	key, err := json.Marshal(spec.Definition)
	if built, ok := known[string(key)]; ok && err == nil {
		return built, nil
	}
	built, err := space.New(spec.Definition)
	if err == nil {
		err = built.CheckDefaults()
	}
	if err != nil {
		return nil, spec.blame(err)
	}
	known[string(key)] = built
	return built, nil
}

// blame turns a space's error into one at the key that it came from.
func (s spaceSpec) blame(err error) error {
	fault, ok := errors.AsType[*space.Error](err)
	switch {
	case !ok:
		return err
	case fault.Constraint >= 0:
		from := s.origins[fault.Constraint]
		return inContext(core.BadInput(from.key, "%s", fault.Cause), "workload", from.workload)
	case fault.Param != "":
		// The key already names the parameter.
		cause := strings.TrimPrefix(fault.Cause, fmt.Sprintf("parameter %q: ", fault.Param))
		return core.BadInput(childKey("space.params", fault.Param), "%s", cause)
	}
	return core.BadInput("space", "%s", fault.Cause)
}
