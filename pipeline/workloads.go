package pipeline

import (
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core/expr"
)

const maxWorkloads = 100

// workload is one case of [workloads], or the only shape of a job without them.
type workload struct {
	name   string
	weight float64
	// own holds the case's constants, and all those of the job under them.
	own, all constants
}

func (w workload) defines(name string) bool {
	_, ok := w.all[name]
	return ok
}

func readWorkloads(table node) []workload {
	if !table.present() {
		return []workload{{weight: 1, all: table.constants}}
	}
	cases := table.need("cases").filled()
	if len(cases.items()) > maxWorkloads {
		cases.fail("a job may have at most %d workloads", maxWorkloads)
		return nil
	}
	var workloads []workload
	for _, item := range cases.items() {
		names := slices.DeleteFunc(item.names(), func(name string) bool { return name == "weight" })
		for _, name := range names {
			if expr.Suggest(name, []string{"weight"}) != "" && !table.root().mentions(name) {
				item.get(name).fail(`nothing uses the constant %q; did you mean "weight"?`, name)
			}
		}
		own := readSettings(item, names)
		w := workload{name: own.String(), weight: 1, own: own.constants()}
		w.all = table.constants.with(w.own)
		if weight := item.get("weight"); weight.present() {
			if w.weight = weight.number(); w.weight == 0 {
				weight.fail("a weight must be over zero")
			}
		}
		if len(own) == 0 {
			item.fail("a case sets at least one constant, as in { N = 512 }")
		} else if slices.ContainsFunc(workloads, func(other workload) bool { return other.name == w.name }) {
			item.fail("the case %s is given twice", w.name)
		}
		workloads = append(workloads, w)
	}
	return workloads
}

// setting is a name with a value.
type setting struct {
	name  string
	value expr.Value
}

// settings are in the file's order.
type settings []setting

// readSettings reads the named constants of a table.
func readSettings(table node, names []string) settings {
	var read settings
	for _, name := range names {
		read = append(read, readSetting(name, table.get(name)))
	}
	return read
}

func readSetting(name string, n node) setting {
	if !expr.ValidName(name) {
		n.fail("%q cannot name a constant: use letters, digits and underscores, and no keyword", name)
	}
	return setting{name, n.plain()}
}

func (s settings) constants() constants {
	values := constants{}
	for _, one := range s {
		values[one.name] = one.value
	}
	return values
}

func (s settings) pairs() []string {
	pairs := make([]string, len(s))
	for i, one := range s {
		pairs[i] = one.name + "=" + one.value.Macro()
	}
	return pairs
}

func (s settings) String() string { return strings.Join(s.pairs(), " ") }
