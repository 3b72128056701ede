package command

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// Validate finds the mistakes that show without running anything. It reads the templates
// from dir, and renders everything for the default configuration.
func (s *Spec) Validate(dir string, constants map[string]expr.Value, sp *space.Space) error {
	p, err := parse(s, constants, func(source string) string { return filepath.Join(dir, source) })
	if err != nil {
		return err
	}
	given := slices.Concat(sp.Names(), sortedKeys(constants))
	for _, name := range sortedKeys(s.Metrics) {
		if err := checkNewName("command.metrics."+name, name, given); err != nil {
			return err
		}
	}
	for _, name := range sortedKeys(s.Flags) {
		key := "command.flags." + name
		err := cmp.Or(checkNewName(key, name, given), s.Flags[name].check(key, sp.Names()), checkNames(p.formats[name], slices.Concat(given, formatNames)))
		if err != nil {
			return err
		}
	}
	if err := checkNames(p.texts, slices.Concat(given, sortedKeys(s.Flags))); err != nil {
		return err
	}
	for _, name := range sortedKeys(s.Flags) {
		if !slices.ContainsFunc(p.texts, func(t text) bool { return slices.Contains(t.Names(), name) }) {
			return core.BadInput("command.flags."+name, `nothing uses this group; add "${%s}" to a command`, name)
		}
	}
	if config, ok := sp.Default(); ok {
		_, err = p.render(config)
	}
	return err
}

func checkNewName(key, name string, given []string) error {
	if !expr.ValidName(name) {
		return core.BadInput(key, "%q cannot be a name in an expression: use letters, digits and underscores", name)
	} else if slices.Contains(given, name) {
		return core.BadInput(key, "%q is already a parameter or a constant", name)
	}
	return nil
}

func checkNames(texts []text, known []string) error {
	for _, t := range texts {
		if err := t.CheckNames(known); err != nil {
			return t.blame(fmt.Errorf(`%w (write "$${" for a literal "${")`, err))
		}
	}
	return nil
}

func (g Group) check(key string, params []string) error {
	for _, pattern := range g.Params {
		if !slices.ContainsFunc(params, func(name string) bool { return matches(pattern, name) }) {
			return core.BadInput(key+".params", `%q matches no parameter; give names, or a prefix such as "f_*"`, pattern)
		}
	}
	return nil
}
