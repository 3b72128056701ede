package pipeline

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

var mutationShare = flag.Float64("mutations", 0.2, "the share of all mutations to try against the schema")

var formWords = regexp.MustCompile(`unknown key|unknown value|expected .*, found|expected two|" is missing|(list|string) is empty|` +
	`exactly one of|not both|has one target|does not apply to a \[graph|is for a \[kernel|from the recording`)

// isOfForm reports whether the parser found a fault with no need of a name, a file or an expression's value.
func isOfForm(err error) bool {
	return err != nil && formWords.MatchString(err.Error()) && !strings.Contains(err.Error(), "or more, found the string")
}

// A mutation changes a pipeline in place.
type mutation struct {
	name        string
	apply, undo func()
}

// mutations lists every change of one value, key or table at or below value.
func mutations(place string, value any, set func(any), tables table) []mutation {
	var list []mutation
	add := func(what string, changed any) {
		list = append(list, mutation{place + " " + what, func() { set(changed) }, func() { set(value) }})
	}
	if place != "" {
		for _, other := range []any{
			int64(2), int64(0), int64(-1), 0.5, true, "", "1", "1s", []any{}, []any{int64(1)}, []any{"1"}, []any{value},
			[]any{table{}}, table{}, table{"other": int64(1)},
		} {
			add(fmt.Sprintf("= %#v", other), other)
		}
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			list = append(list, mutations(itemKey(place, i), item, func(changed any) { value[i] = changed }, nil)...)
		}
		if len(value) > 0 {
			add("as its first item", value[0])
		}
	case table:
		with := func(key string, item any) table {
			changed := maps.Clone(value)
			if changed[key] = item; item == nil {
				delete(changed, key)
			}
			return changed
		}
		add("with a stray key", with("stray", int64(1)))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			add("without "+key, with(key, nil))
			list = append(list, mutations(childKey(place, key), value[key], func(changed any) { value[key] = changed }, nil)...)
		}
		for _, key := range slices.Sorted(maps.Keys(tables)) {
			add("with another's "+key, with(key, tables[key]))
		}
	}
	return list
}

func keysIn(value any, found map[string]bool) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			keysIn(item, found)
		}
	case table:
		for key, item := range value {
			found[key] = true
			keysIn(item, found)
		}
	}
}

// parse returns the fault that reading finds, and the first that reading or checking does.
func parse(path string, values any) (reading, checking error) {
	doc, err := parseDocument(path, must(toml.Marshal(values)))
	if err != nil {
		return err, err
	}
	p, err := loadDocument(doc, Options{})
	if err != nil {
		return err, err
	}
	return nil, p.checkPlans()
}

func TestTheSchemaAndTheParserAgreeOnForm(t *testing.T) {
	paths := must(filepath.Glob("testdata/schema/*.toml"))
	originals, tables, used := map[string]any{}, table{}, map[string]bool{}
	for _, path := range paths {
		text := string(must(os.ReadFile(path)))
		originals[path] = asJSON(decodeTOML(t, text))
		maps.Copy(tables, decodeTOML(t, text))
		keysIn(originals[path], used)
	}
	schemaTables(t, func(part, keys table) {
		for key := range keys {
			if !used[key] {
				t.Errorf("no pipeline in testdata/schema has %s of %v", key, part["title"])
			}
		}
	})

	random := rand.New(rand.NewPCG(1, 2))
	var accepted, refused int
	for _, path := range paths {
		values := originals[path]
		if _, err := parse(path, values); err != nil || compiledSchema().Validate(values) != nil {
			t.Fatalf("%s: the parser says %v, and the schema %v", path, err, compiledSchema().Validate(values))
		}
		for _, m := range mutations("", values, func(changed any) { values = changed }, tables) {
			if random.Float64() >= *mutationShare {
				continue
			}
			m.apply()
			reading, checking := parse(path, values)
			switch invalid := compiledSchema().Validate(asJSON(values)); {
			case invalid != nil && checking == nil:
				t.Errorf("%s, %s: only the schema refuses it: %v", path, m.name, invalid)
			case invalid == nil && isOfForm(reading):
				t.Errorf("%s, %s: only the parser refuses it: %v", path, m.name, reading)
			case invalid != nil:
				refused++
			case checking == nil:
				accepted++
			}
			m.undo()
		}
	}
	t.Logf("both accepted %d, and both refused %d", accepted, refused)
	same(t, accepted > 50 && refused > 200, true)
}
