package space

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core/expr"
)

func threeRanges() Definition {
	var d Definition
	for _, name := range []string{"a", "b", "c"} {
		d.Params = append(d.Params, Param{Name: name, Range: &Range{Min: expr.Int(0), Max: expr.Int(4)}})
	}
	return d
}

func TestATableIsExactlyItsRowsThatMeetTheConstraints(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		d := threeRanges()
		d.Constraints, d.Table = []Constraint{{Source: "a <= b + 1"}}, Table{}.With(Point{0, 0, 0})
		rows := []Point{{0, 0, 0}}
		for range rng.IntN(200) {
			p := Point{rng.Int64N(5), rng.Int64N(5), rng.Int64N(5)}
			if d.Table = d.Table.With(p); p[0] <= p[1]+1 {
				rows = append(rows, p)
			}
		}
		slices.SortFunc(rows, slices.Compare)
		rows = slices.CompactFunc(rows, slices.Equal)
		listed := func(p Point) bool {
			return slices.ContainsFunc(rows, func(row Point) bool { return slices.Equal(row, p) })
		}

		var sent Definition
		if encoded, err := json.Marshal(d); err != nil || json.Unmarshal(encoded, &sent) != nil {
			t.Fatal("the definition does not survive JSON")
		}
		s, err := New(sent)
		if err != nil {
			t.Fatal(err)
		}
		if defaults := slices.Collect(s.Defaults()); s.Len() != len(rows) || s.Size().Valid.Int64() != int64(len(rows)) || len(defaults) != len(rows) {
			t.Fatalf("%d rows, a size of %v and %d defaults, want %d", s.Len(), s.Size(), len(defaults), len(rows))
		}
		var next Point
		for i, row := range rows {
			next, _ = s.Next(next)
			sample, _ := s.Sample(rng)
			if !slices.Equal(next, row) || !slices.Equal(s.Row(i, nil), row) || !listed(sample) {
				t.Fatalf("row %d is %v, next %v, want %v; a sample is %v", i, s.Row(i, nil), next, row, sample)
			}
			for _, p := range s.Neighbours(row, rng, 100) {
				if !listed(p) {
					t.Fatalf("the neighbour %v is not in the table", p)
				}
			}
		}
		for i := range int64(216) {
			if p := (Point{i / 36, i / 6 % 6, i % 6}); s.Valid(p) != listed(p) {
				t.Fatalf("Valid(%v) is %v", p, s.Valid(p))
			}
		}
	}
}

func TestBadTables(t *testing.T) {
	for want, change := range map[string]func(*Definition){
		"no value of c in row 2": func(d *Definition) { d.Table = d.Table.With(Point{1, 1}) },
		"no value of a in row 2": func(d *Definition) { d.Table = d.Table.With(Point{5, 1, 1}) },
		"leaves the space empty": func(d *Definition) { d.Constraints = []Constraint{{Source: "a > 0"}} },
		"by zero":                func(d *Definition) { d.Constraints = []Constraint{{Source: "1 / a > 0"}} },
		"permutation":            func(d *Definition) { d.Params[0] = Param{Name: "p", Permutation: 2} },
	} {
		d := threeRanges()
		d.Table = d.Table.With(Point{0, 1, 2})
		change(&d)
		if _, err := New(d); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
