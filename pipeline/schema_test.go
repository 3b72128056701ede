package pipeline

import (
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

type table = map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var compiledSchema = sync.OnceValue(func() *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("pipeline.json", must(jsonschema.UnmarshalJSON(strings.NewReader(Schema())))); err != nil {
		panic(err)
	}
	return compiler.MustCompile("pipeline.json")
})

// asJSON returns a copy of a TOML value as an editor's validator sees it.
func asJSON(value any) any {
	switch value := value.(type) {
	case table:
		copied := table{}
		for key, item := range value {
			copied[key] = asJSON(item)
		}
		return copied
	case []table:
		return listAsJSON(value)
	case []any:
		return listAsJSON(value)
	case float64:
		if math.IsInf(value, 0) {
			return nil
		}
	}
	return value
}

func listAsJSON[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = asJSON(item)
	}
	return list
}

func decodeTOML(t *testing.T, text string) table {
	t.Helper()
	values := table{}
	if err := toml.Unmarshal([]byte(text), &values); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return values
}

// schemaTables calls visit for each part of the schema that declares keys.
func schemaTables(t *testing.T, visit func(part, keys table)) {
	var root table
	if err := json.Unmarshal([]byte(Schema()), &root); err != nil {
		t.Fatal(err)
	}
	parts := slices.Concat([]any{root}, slices.Collect(maps.Values(root["properties"].(table))), slices.Collect(maps.Values(root["definitions"].(table))))
	for _, part := range parts {
		if keys, ok := part.(table)["properties"].(table); ok {
			visit(part.(table), keys)
		}
	}
}

// Shapes are read from the source, so that a new one cannot be left out.
func TestTheSchemaHasTheParsersKeys(t *testing.T) {
	declaration := regexp.MustCompile("newShape\\(\"([^\"]+)\",\\s*[\"`]([^\"`]+)[\"`]\\)")
	parsed, calls := map[string][]string{}, 0
	for _, path := range must(filepath.Glob("*.go")) {
		if source := string(must(os.ReadFile(path))); !strings.HasSuffix(path, "_test.go") {
			calls += strings.Count(source, "newShape(") - strings.Count(source, "func newShape(")
			for _, match := range declaration.FindAllStringSubmatch(source, -1) {
				parsed[match[1]] = slices.Sorted(strings.FieldsSeq(match[2]))
			}
		}
	}
	same(t, len(parsed), calls)

	described := map[string][]string{}
	schemaTables(t, func(part, keys table) {
		title, _ := part["title"].(string)
		if part["additionalProperties"] == false {
			described[title] = slices.Sorted(maps.Keys(keys))
		}
		for name, key := range keys {
			if text, _ := key.(table)["description"].(string); text == "" {
				t.Errorf("%s in %s has no description", name, title)
			}
		}
	})
	same(t, described, parsed)
}

func TestExamplesFitTheSchema(t *testing.T) {
	for _, pattern := range []string{"../examples/*/*.toml", "../bench/peers/problems/*/*.toml", "../internal/scaffold/templates/*/tune.toml"} {
		paths := must(filepath.Glob(pattern))
		same(t, len(paths) > 0, true)
		for _, path := range paths {
			if err := compiledSchema().Validate(asJSON(decodeTOML(t, string(must(os.ReadFile(path)))))); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestTheManualFitsTheSchema(t *testing.T) {
	block := regexp.MustCompile("(?s)```toml\n(.*?)```")
	count := 0
	for _, path := range append(must(filepath.Glob("../docs/*.md")), "../README.md") {
		for _, match := range block.FindAllStringSubmatch(string(must(os.ReadFile(path))), -1) {
			count++
			if err := compiledSchema().Validate(asJSON(completed(t, match[1]))); err != nil {
				t.Errorf("%s: %v in:\n%s", path, err, match[1])
			}
		}
	}
	same(t, count > 15, true)
}

// completed gives an excerpt the table that it stands in, and the keys that it takes as read.
func completed(t *testing.T, excerpt string) table {
	if strings.HasPrefix(excerpt, "{") {
		excerpt = "args = " + excerpt
	}
	if key, _, _ := strings.Cut(excerpt, " = "); homeOf(key) != nil {
		excerpt = homeOf(key).where + "\n" + excerpt
	}
	values := decodeTOML(t, excerpt)
	for name, required := range map[string]table{"kernel": {"source": "k.c", "name": "k"}, "command": {"run": []any{"true"}}} {
		if given, ok := values[name].(table); ok {
			maps.Copy(required, given)
			values[name] = required
		}
	}
	return values
}
