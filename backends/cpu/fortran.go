package cpu

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/backends/native"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/lazy"
)

var (
	fortranComment      = lazy.Regexp(`!.*`)
	fortranContinuation = lazy.Regexp(`&\s*\n\s*&?`)
	moduleLine          = lazy.Regexp(`(?im)^\s*(?:module\s+(\w+)\s*$|end\s*module\b)`)
	bindClause          = lazy.Regexp(`(?i)bind\s*\(\s*c\s*(?:,\s*name\s*=\s*["'](\w+)["'])?`)
	procedureEnd        = lazy.Regexp(`(?im)^\s*(end\s*(subroutine|function|$)|contains\b)`)
	valueLine           = lazy.Regexp(`(?im)^(?:.*,)?\s*value\b.*::(.*)`)
	typeLine            = lazy.Regexp(`(?m)^\s*(real|integer|double\s*precision)\b\s*(?:\*\s*(\d+)|\(\s*(?:kind\s*=\s*)?((?:[^()]|\([^()]*\))*?)\s*\))?(?:.*::)?(.*)`)
	// otherScope starts declarations that may not be of the procedure's dummies.
	otherScope = lazy.Regexp(`(?im)^\s*(#\s*if|(abstract\s+)?interface\b|block\b|type\b\s*[^(\s])`)
	// fortranBounds is an array's shape, in which names are not being declared.
	fortranBounds = lazy.Regexp(`\((?:[^()]|\([^()]*\))*\)`)
	fortranName   = lazy.Regexp(`\w+`)
)

// kindSizes gives the bytes of each kind whose meaning needs no compiler.
var kindSizes = map[string]int{
	"1": 1, "2": 2, "4": 4, "8": 8, "int8": 1, "int16": 2, "int32": 4, "int64": 8, "real32": 4, "real64": 8,
	"c_float": 4, "c_double": 8, "c_short": 2, "c_int": 4, "c_long": 8, "c_int32_t": 4, "c_int64_t": 8,
}

// checkTypes refuses an argument that its dummy's declaration plainly contradicts.
func checkTypes(unit kernel.Unit, dummies []string, declarations string) error {
	resized := slices.ContainsFunc(unit.Flags, func(flag string) bool {
		return strings.HasPrefix(flag, "-fdefault-") || strings.HasPrefix(flag, "-freal-") || strings.HasPrefix(flag, "-finteger-")
	})
	// Flags can change every kind.
	if resized || otherScope().MatchString(declarations) {
		return nil
	}
	for _, line := range typeLine().FindAllStringSubmatch(strings.ToLower(declarations), -1) {
		kind := line[2] + line[3]
		if strings.HasPrefix(line[1], "double") {
			kind = "8"
		}
		size := kindSizes[cmp.Or(kind, "4")]
		for _, name := range fortranName().FindAllString(fortranBounds().ReplaceAllString(line[4], ""), -1) {
			i := slices.Index(dummies, name)
			if i < 0 || unit.Params[i].Fields != nil {
				continue
			}
			given := unit.Params[i].Type
			// Fortran has no half type, so those travel as integers.
			isReal := given.Float() && given.Size() > 2
			if isReal != (line[1] != "integer") || size != 0 && size != given.Size() {
				return kernel.Mismatch(i, "the argument %q is %s, but %s declares: %s", unit.Params[i].Name, given, unit.Name, strings.TrimSpace(line[0]))
			}
		}
	}
	return nil
}

// fortranInputs writes the source and a C wrapper for it. Fortran has no header to
// check a call against, so the procedure's own declaration is read.
func fortranInputs(unit kernel.Unit) (args []string, stdin string, err error) {
	text := fortranContinuation().ReplaceAllString(fortranComment().ReplaceAllString(unit.Source, ""), " ")
	parts := fortranName().FindAllString(strings.ToLower(unit.Name), -1)
	name := parts[len(parts)-1] // after any module's
	heading := regexp.MustCompile(`(?i)\b(?:subroutine|function)\s+` + name + `\b[ \t]*(?:\(([^)]*)\))?(.*)`).FindStringSubmatchIndex(text)
	if heading == nil {
		failure := core.Fail(core.StatusBuildFailed, "the source has no subroutine or function named %s", name)
		failure.InputKey = "kernel.name"
		return nil, "", failure
	}
	dummies := fortranName().FindAllString(strings.ToLower(text[max(0, heading[2]):max(0, heading[3])]), -1)
	if len(dummies) != len(unit.Params) {
		return nil, "", kernel.Mismatch(-1, "%s takes %d arguments (%s), but %d are given", name, len(dummies), strings.Join(dummies, ", "), len(unit.Params))
	}

	symbol := name + "_"
	if bind := bindClause().FindStringSubmatch(text[heading[4]:heading[5]]); bind != nil {
		symbol = cmp.Or(bind[1], name)
	} else if modules := moduleLine().FindAllStringSubmatch(text[:heading[0]], -1); modules != nil && modules[len(modules)-1][1] != "" {
		symbol = fmt.Sprintf("__%s_MOD_%s", strings.ToLower(modules[len(modules)-1][1]), name)
	}

	declarations := text[heading[1]:]
	if end := procedureEnd().FindStringIndex(declarations); end != nil {
		declarations = declarations[:end[0]]
	}
	if err := checkTypes(unit, dummies, declarations); err != nil {
		return nil, "", err
	}
	var byValue []string
	for _, line := range valueLine().FindAllStringSubmatch(strings.ToLower(declarations), -1) {
		byValue = append(byValue, fortranName().FindAllString(line[1], -1)...)
	}
	// The wrapper has every scalar's address, so one passed by reference is as an array.
	unit.Params = slices.Clone(unit.Params)
	for i, dummy := range dummies {
		value := slices.Contains(byValue, dummy)
		if value && unit.Params[i].Array {
			return nil, "", kernel.Mismatch(i, "the argument %q is an array, but %s takes %s by value", unit.Params[i].Name, name, dummy)
		}
		unit.Params[i].Array = !value
	}

	source := filepath.Join(unit.Scratch, "kernel.F90")
	wrapper := native.Unchecked(unit, fmt.Sprintf("extern void %s(void);\n", symbol), symbol)
	return []string{"-J" + unit.Scratch, source, "-x", "c", "-", "-x", "none"}, wrapper, os.WriteFile(source, []byte(unit.Source), 0o600)
}
