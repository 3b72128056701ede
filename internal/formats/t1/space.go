package t1

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

const (
	maxNameBytes = 256
	maxParams    = 2048
	// maxValues is for all parameters together.
	maxValues = 1 << 20
)

// valueKinds holds what each Type may list.
var valueKinds = map[string][]expr.Kind{
	"int": {expr.KindInt}, "uint": {expr.KindInt}, "float": {expr.KindFloat, expr.KindInt},
	"bool": {expr.KindBool, expr.KindInt}, "string": {expr.KindString},
}

func (c *converter) space(n *node) {
	var expressions []*node
	for _, condition := range n.get("Conditions").items() {
		// An expression names its own parameters.
		condition.get("Parameters").items()
		expressions = append(expressions, condition.need("Expression"))
	}
	if table := c.table("space", n); len(expressions) > 0 {
		table.setList("constraints", n.get("Conditions"), expressions, func(_ int, expression *node) string {
			c.definition.Constraints = append(c.definition.Constraints, space.Constraint{Source: expression.text()})
			return quote(expression.text())
		})
	}

	list := n.need("TuningParameters")
	params, count := list.items(), 0
	if len(params) == 0 || len(params) > maxParams {
		list.fail("expected 1 to %d parameters, found %d", maxParams, len(params))
	}
	for _, param := range params {
		if n.fault != nil {
			return
		}
		read := c.readParam(param)
		if count += len(read.Values); count > maxValues {
			list.fail("the parameters may have at most %d values in all", maxValues)
		}
		c.definition.Params = append(c.definition.Params, read)
	}
	if n.fault != nil {
		return
	}
	c.mendDefaults(params)
	table := c.table("space.params", list)
	for i, param := range c.definition.Params {
		text := valuesText(params[i].get("Values"), param.Values)
		if param.Default != nil && len(param.Values) > 1 {
			text = "{ values = " + text + ", default = " + literal(*param.Default) + " }"
		}
		table.set(param.Name, text, params[i].get("Values"))
	}
}

func (c *converter) readParam(n *node) space.Param {
	name, values, declared := n.need("Name"), n.need("Values"), n.get("Default")
	param := space.Param{Name: name.text(), Values: readValues(values)}
	if !expr.ValidName(param.Name) || len(param.Name) > maxNameBytes {
		name.fail("%.60q cannot name a parameter: use up to %d letters, digits and underscores, and no keyword", param.Name, maxNameBytes)
	} else if c.param(param.Name) != nil {
		name.fail("two parameters are named %q", param.Name)
	}
	typed := n.need("Type")
	kind := typed.choice("int", "uint", "float", "bool", "string")
	if i := slices.IndexFunc(param.Values, func(value expr.Value) bool {
		x, _ := value.Float()
		return !slices.Contains(valueKinds[kind], value.Kind()) || kind == "uint" && x < 0
	}); i >= 0 {
		typed.note("the value %.60s is no %s, and is used as it is written", param.Values[i].Quoted(), kind)
	}
	if !declared.present() {
		return param
	}
	wanted := declared.value()
	if items, _ := wanted.Items(); len(items) == 1 {
		wanted = items[0]
	}
	if i := slices.IndexFunc(param.Values, wanted.Equal); i >= 0 {
		param.Default = &param.Values[i]
	} else {
		declared.note("not used: %.60s is not among the values of %s", wanted.Quoted(), param.Name)
	}
	return param
}

// readValues reads an expression, as the schema has it, or else a plain list.
func readValues(n *node) []expr.Value {
	value := n.value()
	if n.kind == '"' {
		var err error
		if value, err = evaluate(value.String(), nil); err != nil {
			n.fail("%v", err)
			return nil
		}
	}
	values, isList := value.Items()
	if !isList {
		values = []expr.Value{value}
	}
	if i := slices.IndexFunc(values, func(value expr.Value) bool { return literal(value) == "" }); i >= 0 {
		n.fail("a value is a finite number of up to 64 bits, a boolean or a string, not %.60s", values[i])
	} else if len(values) == 0 {
		n.fail("the list is empty")
	}
	return values
}

func evaluate(source string, lookup func(string) (expr.Value, bool)) (expr.Value, error) {
	parsed, err := expr.Parse(source)
	if err != nil {
		return expr.Value{}, err
	}
	return parsed.Eval(lookup)
}

// valuesText keeps an expression that computes its values, since it says more than they do.
func valuesText(n *node, values []expr.Value) string {
	if n.kind == '"' && len(values) > 1 && strings.Count(n.text(), ",")+1 != len(values) {
		return quote(n.text())
	}
	return literals(values)
}

// mendDefaults moves defaults that break a condition to the nearest valid configuration,
// since a pipeline's must be valid. It leaves a faulty space for the pipeline to report.
func (c *converter) mendDefaults(params []*node) {
	var declared space.Config
	for _, param := range c.definition.Params {
		if param.Default == nil && len(param.Values) > 1 {
			return
		}
		declared.Names, declared.Values = append(declared.Names, param.Name), append(declared.Values, *cmp.Or(param.Default, &param.Values[0]))
	}
	broken := slices.IndexFunc(c.definition.Constraints, func(constraint space.Constraint) bool {
		holds, err := evaluate(constraint.Source, declared.Get)
		return err != nil || !holds.Truth()
	})
	if broken < 0 {
		return
	}
	built, err := space.New(c.definition)
	if err != nil {
		return
	}
	for point := range built.Defaults() {
		for i, value := range built.Config(point).Values {
			if !value.Equal(declared.Values[i]) {
				c.definition.Params[i].Default = &value
				params[i].get("Default").note("the defaults break a condition, so %s is %.60s in the default configuration", declared.Names[i], value.Quoted())
			}
		}
		break
	}
}

func (c *converter) param(name string) *space.Param {
	if i := slices.IndexFunc(c.definition.Params, func(p space.Param) bool { return p.Name == name }); i >= 0 {
		return &c.definition.Params[i]
	}
	return nil
}
