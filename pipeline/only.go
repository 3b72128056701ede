package pipeline

import (
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

const onlyFlag = "--only"

// Only returns the value of [Options.Only] that picks this job and configuration.
func (plan *Plan) Only(config space.Config) string {
	chosen := slices.DeleteFunc(slices.Clone(plan.label), func(s setting) bool { return s.name == strategyAxis })
	for i, name := range config.Names {
		chosen = append(chosen, setting{name, config.Values[i]})
	}
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{chosen.pairs()}) // A Builder cannot fail.
	return strings.TrimSuffix(line.String(), "\n")
}

// parseOnly reads comma-separated pairs. A pair may be quoted as in CSV, and a
// piece with no name continues the value before it, as in "order=2,0,1".
func parseOnly(text string) (map[string]string, error) {
	pieces, err := csv.NewReader(strings.NewReader(text)).Read()
	if err != nil {
		return nil, core.BadInput(onlyFlag, "%v", err)
	}
	pairs := map[string]string{}
	var last string
	for _, piece := range pieces {
		name, value, named := strings.Cut(piece, "=")
		switch {
		case named:
			last = strings.TrimSpace(name)
			pairs[last] = value
		case last != "":
			pairs[last] += "," + piece
		default:
			return nil, core.BadInput(onlyFlag, "expected pairs such as tile=4,unroll=2, found %q", text)
		}
	}
	return pairs, nil
}

// keepOnly drops the jobs that the option rules out, and checks it against the others.
func (p *Pipeline) keepOnly() error {
	pairs, err := parseOnly(p.options.Only)
	if err != nil {
		return err
	}
	p.Plans = slices.DeleteFunc(p.Plans, func(plan *Plan) bool {
		return slices.ContainsFunc(plan.label, func(s setting) bool {
			text, named := pairs[s.name]
			return named && !spells(text, s.value)
		})
	})
	if len(p.Plans) == 0 {
		return core.BadInput(onlyFlag, "no job of the matrix has these values")
	}
	for _, plan := range p.Plans {
		own := maps.Clone(pairs)
		for _, s := range plan.label {
			delete(own, s.name)
		}
		config, err := chooseConfig(plan.Space, own)
		if err != nil {
			return p.blame(err, plan.label)
		}
		plan.only = &config
	}
	return nil
}

// chooseConfig returns the default configuration with the given values in place of its own.
func chooseConfig(sp *space.Space, pairs map[string]string) (space.Config, error) {
	config, _ := sp.Default()
	params := sp.Definition().Params
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		i := slices.Index(config.Names, name)
		if i < 0 {
			return config, core.BadInput(onlyFlag, "unknown parameter %q; %s", name, nearest(name, config.Names))
		}
		value, ok := parseValue(params[i], pairs[name])
		if !ok {
			return config, core.BadInput(onlyFlag, "%q is not a value of %s", pairs[name], name)
		}
		config.Values[i] = value
	}
	point, ok := sp.Point(config)
	if !ok {
		return config, core.BadInput(onlyFlag, "%s is not in the space: it breaks a constraint or leaves a range", config)
	}
	return sp.Config(point), nil
}

func parseValue(param space.Param, text string) (value expr.Value, ok bool) {
	if param.Permutation > 0 {
		text = "[" + strings.Trim(text, "[]") + "]"
	}
	if param.Values == nil {
		return value, value.UnmarshalJSON([]byte(text)) == nil
	}
	i := slices.IndexFunc(param.Values, func(v expr.Value) bool { return spells(text, v) })
	if i < 0 {
		return value, false
	}
	return param.Values[i], true
}

// failureOf returns an error if the configuration that was asked for failed.
func failureOf(config space.Config, trials []core.Trial) error {
	for _, trial := range trials {
		if trial.Failure != nil && trial.Config.Key() == config.Key() {
			return fmt.Errorf("%s failed: %w", config, trial.Failure)
		}
	}
	return nil
}

// spells reports whether text is a way to write value.
func spells(text string, value expr.Value) bool {
	return text == value.Macro() || value.Kind() == expr.KindBool && strings.EqualFold(text, value.String())
}
