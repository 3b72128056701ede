package native

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
)

const optionsKey = "search.options"

// Options are a strategy's options. They remember which ones it asked for.
type Options struct {
	values   map[string]json.RawMessage
	asked    map[string]bool
	rejected error
}

func parseOptions(object json.RawMessage) (*Options, error) {
	o := &Options{asked: map[string]bool{}}
	if len(object) > 0 && json.Unmarshal(object, &o.values) != nil {
		return nil, core.BadInput(optionsKey, "must be a table")
	}
	return o, nil
}

// lookup gives an option both decoded and as JSON, which is empty if it is not set.
func (o *Options) lookup(name string) (value any, text string) {
	// A guest could otherwise fill the host's memory with names.
	const mostNames, longestName = 1000, 200
	raw, set := o.values[name]
	if set || len(o.asked) < mostNames && len(name) <= longestName {
		o.asked[name] = true
	}
	if json.Unmarshal(raw, &value) != nil {
		return nil, string(raw)
	}
	return value, string(raw)
}

// NumberOption implements [strategy.Problem].
func (o *Options) NumberOption(name string, fallback float64) float64 {
	value, text := o.lookup(name)
	switch value := value.(type) {
	case float64:
		return value
	case bool:
		if value {
			return 1
		}
		return 0
	}
	if text != "" {
		_ = o.Reject(name, "must be a number, not "+text) // CheckOptions reports it.
	}
	return fallback
}

// TextOption implements [strategy.Problem].
func (o *Options) TextOption(name string) (string, bool) {
	value, text := o.lookup(name)
	if s, ok := value.(string); ok {
		return s, true
	}
	return text, text != ""
}

// Reject blames an option, and returns the first such error.
func (o *Options) Reject(name, cause string) error {
	if o.rejected == nil {
		o.rejected = core.BadInput(optionsKey+"."+name, "%s", cause)
	}
	return o.rejected
}

// CheckOptions returns a [core.InputError] for an option that was rejected or never read.
func (o *Options) CheckOptions() error {
	known := slices.Sorted(maps.Keys(o.asked))
	for _, name := range slices.Sorted(maps.Keys(o.values)) {
		if o.asked[name] {
			continue
		}
		advice := "this strategy has none"
		if near := expr.Suggest(name, known); near != "" {
			advice = `did you mean "` + near + `"?`
		} else if len(known) > 0 {
			advice = "this strategy has " + strings.Join(known, ", ")
		}
		return o.Reject(name, `unknown option "`+name+`"; `+advice)
	}
	return o.rejected
}
