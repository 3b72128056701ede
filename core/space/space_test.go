package space

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core/expr"
)

func TestBadDefinitions(t *testing.T) {
	one := func(p Param) Definition { return define([]Param{p}) }
	ab := []Param{list("a", "[0, 1, 2]"), list("b", "[0, 1, 2]")}
	for want, d := range map[string]Definition{
		`parameter "a": the value 1.0 is listed twice`: one(list("a", "[1, 2, 1.0]")),
		"it has no values":                                     one(list("a", "[]")),
		"not a list":                                           one(list("a", "[[1]]")),
		"nan is not a finite number":                           one(list("a", "[float('nan')]")),
		`"a-b": a name is letters`:                             one(list("a-b", "[1]")),
		"declared twice":                                       define([]Param{ab[0], ab[0]}),
		"a constant has the same name":                         {Params: ab, Constants: map[string]expr.Value{"b": {}}},
		"the default 3 is not one":                             one(list("a", "[1, 2]").at("3")),
		"the default 4 is not one":                             one(between("a", "1", "9").by("2").at("4")),
		"the default [0, 0] is not one":                        one(Param{Name: "a", Permutation: 2}.at("[0, 0]")),
		"at most 2048 parameters":                              define(many(9999, "0", "1")),
		"1 to 1024 items":                                      one(Param{Name: "a", Permutation: 1e9}),
		"give only one":                                        one(Param{Name: "a", Permutation: 2, Values: ab[0].Values}),
		"min 2 is above max 1":                                 one(between("a", "2", "1")),
		"step must be above 0":                                 one(between("a", "1", "2").by("0")),
		"needs a min above 0":                                  one(between("a", "0", "2").logarithmic()),
		"max must be a finite float":                           one(between("a", "0", "float('nan')")),
		"min must be a finite float":                           one(between("a", "'0'", "1")),
		"2**63 - 1 values":                                     one(between("a", "-2**63", "2**63 - 1")),
		"too close together":                                   one(between("a", "1", "2").by("1e-20")),
		`constraint "a && b": unexpected "&&"`:                 define(ab, "a && b"),
		`did you mean "a"?`:                                    define(ab, "A > 1"),
		`"a % b == 0": division by zero (column 3) at a=1 b=0`: define(ab, "a > 0", "a % b == 0"),
		`"1 / 0": division by zero`:                            define(ab, "1 / 0"),
		`"a > b": it leaves the space empty: no configuration meets it and the constraints before`: define(ab, "a < 2", "b > 0", "a > b", "a != b"),
		`"1 > 2": it leaves the space empty`:                                     define(ab, "a % b == 0", "1 > 2"),
		`"x0 + x1 < 0": it leaves the space empty`:                               define(many(3, "0", "10**9"), "x0 < x2", "x0 + x1 < 0"),
		`"x0 * x0 == 2 * x1 * x1": it leaves the space empty: a search found no`: define(many(2, "1", "10**7"), "x0 * x0 == 2 * x1 * x1"),
	} {
		_, err := New(d)
		failure, typed := errors.AsType[*Error](err)
		if !typed || !strings.Contains(err.Error(), want) || (failure.Param == "") == (failure.Constraint < 0) {
			t.Errorf("got %#v, want %s", err, want)
		}
	}
}

func TestRanges(t *testing.T) {
	for want, p := range map[string]Param{
		"4: -3 0 ... 6":                                    between("x", "-3", "7").by("3"),
		"11: 0.0 0.1 ... 1.0":                              between("x", "0", "1").by("0.1"),
		"3: 0.1 0.2 ... 0.3":                               between("x", "0.1", "0.3").by("0.1"),
		"3: 1e-30 2e-30 ... 3e-30":                         between("x", "1e-30", "3e-30").by("1e-30"),
		"10001: 0.0 0.0001 ... 1.0":                        between("x", "0.0", "1"),
		"43763: -1.23456 -1.2345 ... 3.141592653589793":    between("x", "-1.23456", "3.141592653589793"),
		"45001: 1e-06 1.001e-06 ... 0.1":                   between("x", "1e-6", "0.1").logarithmic(),
		"10001: 0.0 1e-05 ... 1.0":                         between("x", "0.0", "1").at("0.00001"),
		"9223372036854775807: 1 2 ... 9223372036854775807": between("x", "1", "2**63 - 1"),
	} {
		s := build(t, define([]Param{p}))
		count := s.Axes()[0].Count
		if got := fmt.Sprintf("%d: %s %s ... %s", count, s.Value(0, 0), s.Value(0, 1), s.Value(0, count-1)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFloatRangesIncreaseAndAreFoundAgain(t *testing.T) {
	rng := seeded(9)
	for range 2000 {
		low := math.Pow(10, rng.Float64()*80-40)
		high := low * (1 + math.Pow(10, rng.Float64()*16-6))
		r := &Range{Min: expr.Float(low), Max: expr.Float(high)}
		p := Param{Name: "x", Range: r, Default: new(expr.Float(low + (high-low)*rng.Float64()))}
		switch rng.IntN(4) {
		case 0:
			r.Log = true
		case 1:
			r.Min = expr.Float(-low)
		case 2:
			r.Step, p.Default = new(expr.Float((high-low)/(2+rng.Float64()*1000))), nil
		}
		s := build(t, define([]Param{p}))
		last := s.Axes()[0].Count - 1
		for _, index := range []int64{0, last - 1, rng.Int64N(last), min(firstDefault(s)[0], last-1), max(firstDefault(s)[0]-1, 0)} {
			a, _ := s.Value(0, index).Float()
			b, _ := s.Value(0, index+1).Float()
			if back, ok := s.Point(s.Config(Point{index})); a >= b || b > high || !ok || back[0] != index {
				t.Fatalf("%v: value %d is %v, found at %v, and the next is %v", r, index, a, back, b)
			}
		}
	}
}

func TestDefaults(t *testing.T) {
	block, tile := list("block", "[16, 32, 64, 128]"), list("tile", "[1, 2, 4, 8]").at("2")
	for want, d := range map[string]Definition{
		"block=16 tile=2":       define([]Param{block, tile}),
		"block=128 tile=2":      define([]Param{block, tile}, "block * tile >= 256"),
		"p=2,0,1 mode='a b'":    define([]Param{Param{Name: "p", Permutation: 3}.at("[2, 0, 1]"), list("mode", "['a b']")}),
		"x=1000000 y=123456789": define([]Param{between("x", "1", "10**9"), between("y", "1", "10**9").at("123456789")}, "x >= 10**6", "x < y"),
		"":                      {},
	} {
		if s := build(t, d); s.Config(firstDefault(s)).String() != want || s.CheckDefaults() != nil {
			t.Errorf("got %s and %v, want %s", s.Config(firstDefault(s)), s.CheckDefaults(), want)
		}
	}
	err := build(t, define([]Param{block.at("16"), tile, list("z", "[1]")}, "block * tile * z >= 64")).CheckDefaults()
	if err == nil || !strings.HasSuffix(err.Error(), "the declared defaults break it at block=16 tile=2 z=1") {
		t.Errorf("got %v", err)
	}
}

func TestNoParametersIsOneConfiguration(t *testing.T) {
	s := build(t, Definition{})
	if s.Len() != 1 || len(grid(s)) != 1 || s.Config(s.Row(0, nil)).Key() != "{}" || sample(t, s, seeded(1)) == nil {
		t.Errorf("got %d rows and the grid %v", s.Len(), grid(s))
	}
}

func TestConstraintsHaveTheirOwnConstants(t *testing.T) {
	n := func(i int64) map[string]expr.Value { return map[string]expr.Value{"N": expr.Int(i)} }
	d := Definition{Params: many(1, "1", "99"), Constants: n(24), Constraints: []Constraint{{"N % x0 == 0", nil}, {"N % x0 == 0", n(36)}}}
	if got := build(t, d).Len(); got != 6 {
		t.Errorf("24 and 36 have 6 common divisors, not %d", got)
	}
}

func TestStrangePointsAreNotValid(t *testing.T) {
	s := build(t, define([]Param{list("a", "[1, 2]"), {Name: "p", Permutation: 2}}))
	for _, p := range []Point{nil, {0, 0}, {0, 0, 1, 0}, {2, 0, 1}, {-1, 0, 1}, {0, 1, 1}, {0, 0, math.MaxInt64}} {
		if _, listed := s.Index(p); s.Valid(p) || listed {
			t.Errorf("%v passed", p)
		}
	}
	for text, want := range map[string]bool{
		`{"p": [1, 0], "a": 2.0}`: true, `{"a": 1}`: false, `{"a": 1, "a": 1}`: false, `{"a": 1, "q": [0, 1]}`: false, `{"a": 1, "p": 0}`: false,
	} {
		var config Config
		err := json.Unmarshal([]byte(text), &config)
		if _, found := s.Point(config); err != nil || found != want {
			t.Errorf("%s: found is %v: %v", text, found, err)
		}
	}
}

func TestJSON(t *testing.T) {
	d := define([]Param{
		list("z", `['a,":}\\', 1.0, False]`), between("b", "1", "9.0").by("2").logarithmic().at("3.0"), {Name: "a", Permutation: 2},
	}, "b < N")
	d.Constants = map[string]expr.Value{"N": expr.Float(9)}
	var definition Definition
	if data, _ := json.Marshal(d); json.Unmarshal(data, &definition) != nil || !reflect.DeepEqual(definition, d) {
		t.Errorf("%s came back as %+v", data, definition)
	}
	s := build(t, d)
	config := s.Config(firstDefault(s))
	data, _ := json.Marshal(config)
	if string(data) != `{"z":"a,\":}\\","b":3.0,"a":[0,1]}` || config.Key() != `{"a":[0,1],"b":3.0,"z":"a,\":}\\"}` {
		t.Errorf("JSON is %s and the key %s", data, config.Key())
	}
	var back Config
	if data, _ = json.MarshalIndent(config, "", " "); json.Unmarshal(data, &back) != nil || !slices.Equal(back.Names, config.Names) || back.Key() != config.Key() {
		t.Errorf("%s came back as %s", data, back)
	}
	for _, text := range []string{`{"x":0,"y":10}`, `{"y":1,"x":2}`, `{"x":1}`, `{}`, `{"x":1,"\n":2}`, `{"x":1,"\\n":2}`} {
		for _, names := range [][]string{{"x", "y"}, {"x", `\n`}} {
			reused := Config{Names: slices.Clone(names)}
			shared := reused.Names
			err := reused.UnmarshalJSON([]byte(text))
			if again, _ := reused.MarshalJSON(); err != nil || string(again) != text || !slices.Equal(shared, names) {
				t.Errorf("over the names %q, %s came back as %s (%v)", names, text, again, err)
			}
		}
	}
	for _, text := range []string{"", "[]", `{"a"}`, `{"a": {"b": 1}}`, `{"a": null}`} {
		if back.UnmarshalJSON([]byte(text)) == nil {
			t.Errorf("%s was read", text)
		}
	}
}
