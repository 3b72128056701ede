package space

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core/expr"
)

// The efforts that force a small space down each path.
var (
	blindEffort = effort{diagrams: -1, smallDiagram: -1, trying: 1 << 20, searching: 1 << 20}
	walkEffort  = effort{diagrams: -1, smallDiagram: -1, searching: 1 << 20}
)

func randomDefinition(rng *rand.Rand) Definition {
	kinds := []Param{
		list("", "[4, 1, 2, 8]"), list("", "[0, 1]"), list("", "[3]"), list("", "[0.5, 2, True]"),
		between("", "-2", "3"), between("", "0", "40").by("2"), between("", "1", "20").logarithmic(), between("", "0", "1").by("0.25"),
	}
	var d Definition
	for _, name := range []string{"a", "b", "c"} {
		p := kinds[rng.IntN(len(kinds))]
		if p.Name = name; p.Values != nil && rng.IntN(2) == 0 {
			p.Default = &p.Values[len(p.Values)-1]
		}
		d.Params = append(d.Params, p)
	}
	d.Params = slices.Insert(d.Params, rng.IntN(4), []Param{{Name: "p", Permutation: 3}, list("p", "['xyz', 'xzy']")}[rng.IntN(2)])
	forms := []string{
		"# * # <= 16", "# + # - # != 2", "2 <= # + # < 12", "# % # == 0", "# > 0", "12 % (# * #) == 0", "# < 3 or # == #", "# * # == 8",
		"max(#, #, #) > 2", "sum(x > 1 for x in [#, #, #]) == 1", "# / # < 2", "# in [1, 2, 8] and # < 30", "all(x < # for x in range(int(#)))",
		"p[1] < p[2] or # > 2", "p == 'xyz' or p[0] == #", "p[1] != p[int(#) % 3]",
	}
	for range rng.IntN(4) {
		source := forms[rng.IntN(len(forms))]
		for strings.Contains(source, "#") {
			source = strings.Replace(source, "#", string(rune('a'+rng.IntN(3))), 1)
		}
		d.Constraints = append(d.Constraints, Constraint{Source: source})
	}
	return d
}

// bruteForce evaluates each constraint at every point, in grid order. failed is set
// if one fails where none is false.
func bruteForce(t *testing.T, d Definition) (all, valid []Point, failed bool) {
	free := build(t, Definition{Params: d.Params})
	all = []Point{{}}
	for _, at := range free.slots {
		var longer []Point
		for _, p := range all {
			for index := range at.count {
				if !at.permuted() || !slices.Contains(p[at.axis.Slot:], index) {
					longer = append(longer, append(slices.Clip(p), index))
				}
			}
		}
		all = longer
	}
	var constraints []*expr.Expr
	for _, c := range d.Constraints {
		parsed, _ := expr.Parse(c.Source)
		constraints = append(constraints, parsed)
	}
	for _, p := range all {
		fails, isFalse := false, false
		for _, c := range constraints {
			v, err := c.Eval(free.Config(p).Get)
			fails, isFalse = fails || err != nil, isFalse || err == nil && !v.Truth()
		}
		if failed = failed || fails && !isFalse; !fails && !isFalse {
			valid = append(valid, p)
		}
	}
	return all, valid, failed
}

func keys(points []Point) map[string]bool {
	set := map[string]bool{}
	for _, p := range points {
		set[p.Key()] = true
	}
	return set
}

func grid(s *Space) (points []Point) {
	for p, ok := s.Next(nil); ok; p, ok = s.Next(p) {
		points = append(points, p)
	}
	return points
}

func TestAgainstBruteForce(t *testing.T) {
	rng, built := seeded(1), 0
	for range 400 {
		d := randomDefinition(rng)
		all, valid, failed := bruteForce(t, d)
		t.Run(fmt.Sprint(d.Constraints), func(t *testing.T) {
			s, err := New(d)
			if failed || len(valid) == 0 {
				if _, typed := errors.AsType[*Error](err); !typed || failed == strings.Contains(err.Error(), "empty") {
					t.Fatalf("got %v, where failed is %v", err, failed)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			built++
			checkRows(t, s, all, valid)
			checkDefaults(t, s, valid)
			for _, s := range []*Space{s, buildWith(t, d, walkEffort)} {
				if got := grid(s); !slices.EqualFunc(got, valid, slices.Equal) {
					t.Fatalf("the grid has %d points, want %d in order", len(got), len(valid))
				}
				checkNeighbours(t, s, valid[rng.IntN(len(valid))], valid)
				if !s.Valid(firstDefault(s)) {
					t.Fatalf("the default %v is not valid", firstDefault(s))
				}
			}
		})
	}
	if built < 200 {
		t.Errorf("only %d spaces had points", built)
	}
}

func checkRows(t *testing.T, s *Space, all, valid []Point) {
	if size := s.Size(); size.Estimated || size.Cartesian.Int64() != int64(len(all)) || size.Valid.Int64() != int64(len(valid)) || s.Len() != len(valid) {
		t.Fatalf("size is %v, want %d of %d", size, len(valid), len(all))
	}
	next := 0
	for _, p := range all {
		want := next < len(valid) && slices.Equal(p, valid[next])
		index, listed := s.Index(p)
		back, found := s.Point(s.Config(p))
		if s.Valid(p) != want || listed != want || found != want {
			t.Fatalf("%v: valid %v, listed %v, found %v; want %v", p, s.Valid(p), listed, found, want)
		}
		if want {
			if next++; index != next-1 || !slices.Equal(s.Row(index, nil), p) || !slices.Equal(back, p) {
				t.Fatalf("%v has index %d, row %v and comes back as %v", p, index, s.Row(index, nil), back)
			}
		}
	}
}

func checkDefaults(t *testing.T, s *Space, valid []Point) {
	distance := func(p Point) (total float64) {
		for slot, index := range p {
			total += s.slots[slot].distance(index)
		}
		return total
	}
	got := slices.Collect(s.Defaults())
	if len(got) != len(valid) || !maps.Equal(keys(got), keys(valid)) {
		t.Fatalf("%d defaults for %d points", len(got), len(valid))
	}
	if !slices.IsSortedFunc(got, func(a, b Point) int { return int(distance(a) - distance(b)) }) {
		t.Fatal("the defaults are not nearest first")
	}
}

func checkNeighbours(t *testing.T, s *Space, p Point, valid []Point) {
	// Of three items, every other order is one swap or move away.
	want := slices.DeleteFunc(slices.Clone(valid), func(q Point) bool {
		changed := 0
		for _, axis := range s.axes {
			if !slices.Equal(axis.of(p), axis.of(q)) {
				changed++
			}
		}
		return changed != 1
	})
	if got := s.Neighbours(p, seeded(1), 1000); len(got) != len(want) || !maps.Equal(keys(got), keys(want)) {
		t.Fatalf("the neighbours of %v are %v, want %v", p, got, want)
	}
	if got := s.Neighbours(p, seeded(1), 2); len(got) != min(2, len(want)) {
		t.Fatalf("asked for 2 of %d neighbours, got %v", len(want), got)
	}
}
