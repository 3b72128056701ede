package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Expr is a parsed expression. It is safe for concurrent use.
type Expr struct {
	source string
	root   *node
	// free holds the first use of each free name. Its place is its slot in eval.
	free []*node
	eval evaluator
}

// Parse reads an expression. Every error of this package's expressions is an [*Error].
func Parse(source string) (*Expr, error) {
	root, err := parse(source)
	if err != nil {
		return nil, err
	}
	e := &Expr{source: source, root: root}
	slots := map[string]int{}
	r := resolver{free: func(name *node) *node {
		if _, seen := slots[name.name]; !seen {
			slots[name.name] = len(e.free)
			e.free = append(e.free, name)
		}
		return &node{op: opSlot, slot: slots[name.name]}
	}}
	e.eval = compile(r.resolve(root))
	return e, nil
}

// Names returns the free names, each once. A name that is called is a built-in
// function, and any other is free, so a parameter may be named "max".
func (e *Expr) Names() []string {
	names := make([]string, len(e.free))
	for i, name := range e.free {
		names[i] = name.name
	}
	return names
}

// String returns the source.
func (e *Expr) String() string { return e.source }

// Eval computes the value. A nil lookup knows no name. [Expr.Bind] is faster for
// many evaluations.
func (e *Expr) Eval(lookup func(name string) (Value, bool)) (Value, error) {
	f := Frame{Slots: make([]Value, len(e.free))}
	for i, name := range e.free {
		found := false
		if lookup != nil {
			f.Slots[i], found = lookup(name.name)
		}
		if !found {
			return Value{}, unknownName(name, nil)
		}
	}
	return f.run(e.eval)
}

func (f *Frame) run(eval evaluator) (Value, error) {
	f.err, f.steps = nil, 0
	if result := eval(f); f.err == nil {
		return result, nil
	}
	return Value{}, f.err
}

// CheckNames refuses the first name that is not known, and suggests a near one.
func (e *Expr) CheckNames(known []string) error {
	for _, name := range e.free {
		if !slices.Contains(known, name.name) {
			return unknownName(name, known)
		}
	}
	return nil
}

func unknownName(name *node, known []string) error {
	return errorAt(name.column, "unknown name %s%s", quoteShort(name.name), didYouMean(name.name, known))
}

func didYouMean(word string, known []string) string {
	if near := Suggest(word, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

// Suggest returns the known word that word is a near miss of, or "".
func Suggest(word string, known []string) string {
	const longest = 256
	if len(word) > longest {
		return ""
	}
	// Two edits turn any short word into any other, unless they swap two letters.
	allowed := min(len(word)/2, max(1, (len(word)+1)/3), 3)
	best, least := "", allowed+1
	for _, candidate := range known {
		a, b := strings.ToLower(word), strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(a, b)
		if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b)))) {
			distance = 1
		}
		if distance < least {
			best, least = candidate, distance
		}
	}
	return best
}
