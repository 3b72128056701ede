package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/fusion/graph"
)

// A run is a stretch of the domain's axes along which a tensor either varies or repeats.
type run struct {
	length  int
	repeats bool
}

// runsOf lists the runs of a shape that broadcasts to the domain, innermost first.
func runsOf(shape, domain graph.Shape) []run {
	var runs []run
	for i, length := range slices.Backward(domain) {
		own := i - len(domain) + len(shape)
		repeats := own < 0 || shape[own] == 1
		switch {
		case length == 1:
		case len(runs) > 0 && runs[len(runs)-1].repeats == repeats:
			runs[len(runs)-1].length *= length
		default:
			runs = append(runs, run{length, repeats})
		}
	}
	return runs
}

// place is the expression for a tensor's element at a flat index of the domain. Unit is
// the distance between the tensor's elements along the innermost run.
func place(index string, runs []run, unit int) string {
	var terms []string
	inner := 1
	for i, r := range runs {
		if !r.repeats {
			term := index
			if inner > 1 {
				term += fmt.Sprint(" / ", inner)
			}
			if i < len(runs)-1 {
				term += fmt.Sprint(" % ", r.length)
			}
			if unit > 1 {
				term += fmt.Sprint(" * ", unit)
			}
			terms, unit = append(terms, term), unit*r.length
		}
		inner *= r.length
	}
	if terms == nil {
		return "0"
	}
	return strings.Join(terms, " + ")
}

// A reader is a function that loads a broadcast input by the domain's flat index.
type reader struct {
	Name  string
	Type  storage
	Place string
	// Run is the length of the innermost run, within which a vector needs one load.
	Run     int
	Repeats bool
}

// flatLoop computes a vector of every output, for n elements from the flat index at.
type flatLoop struct {
	Readers []reader
	Body    []string
}

// flat makes the body of a loop. Given holds the results that the loop has already.
func (g *generator) flat(given map[*graph.Tensor]string) flatLoop {
	var loop flatLoop
	body := statements{generator: g, known: map[*graph.Tensor]bool{}}
	body.fetch = func(t *graph.Tensor) (string, bool) {
		array, typ := g.arrays[t], storages[t.Type]
		switch {
		case g.maker(t) != nil:
			return given[t], given[t] != ""
		case g.fills(t):
			return fmt.Sprintf("load_%s(%s + at, n, ALIGNED)", typ.Name, array), true
		case t.Shape.Size() == 1:
			return fmt.Sprintf("spread_%s(%s)", typ.Name, array), true
		}
		runs := runsOf(t.Shape, g.group.Domain)
		loop.Readers = append(loop.Readers, reader{Name: array, Type: typ, Place: place("at", runs, 1), Run: runs[0].length, Repeats: runs[0].repeats})
		return fmt.Sprintf("read_%s(%[1]s, at, n)", array), true
	}
	// In the group's own order, for which registers were estimated.
	for _, op := range g.group.Ops {
		body.compute(op.Out)
		if slices.Contains(g.group.Outputs, op.Out) {
			body.add("%s", g.store(op.Out, "at", "n", "ALIGNED"))
		}
	}
	loop.Body = body.lines
	return loop
}
