package command

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core/space"
)

func measure(m Metric, pieces ...string) (float64, error) {
	read, err := newReader(m)
	if err != nil {
		return 0, err
	}
	s := newScanner(map[string]reader{"m": read}, outputWindow)
	for _, piece := range pieces {
		_, _ = s.Write([]byte(piece))
	}
	return m.number("m", "the output", s.finish())
}

func TestMetricsAreFoundInOutputAsProgramsWriteIt(t *testing.T) {
	for _, c := range []struct {
		metric     Metric
		text, want string
	}{
		{Metric{Regex: `rate: (\S+)`}, "rate: 1\nrate: 2.5e2\ndone", "250"},
		{Metric{Regex: `^([0-9.]+) ev/s$`}, "\uFEFF7 ev/s\r\nx 8 ev/s\r\n", "7"},
		{Metric{Regex: `^at (\d+)$`}, "at 1\rat 2\r", "2"},
		{Metric{Regex: `rate: (\d+)`}, "rate: \x1b[1;32m42\x1b[0m", "42"},
		{Metric{Regex: `-?\d+`}, "3 then -4", "-4"},
		{Metric{Regex: `a=(\d)|b=(\d)`}, "a=1 b=2", "2"},
		{Metric{Regex: `rate: (\S+)`}, "rate: 1\nrate: nan", `"nan" in the output, not a finite`},
		{Metric{Regex: `rate: (\S+)`}, "", "nothing in the output matches"},
		{Metric{Regex: `(`}, "", "missing closing ): `(`"},
		{Metric{}, "", `either "regex" or "json"`},
		{Metric{JSON: "a.b"}, "[INFO] hello\n{\n \"a\": {\n\"b\": 3}\n}\nbye\n", "3"},
		{Metric{JSON: "rate"}, "{\"rate\": 1}\n{broken\n{\"open\": \n1\n{\"rate\": \"2\"}\n{\"other\": 5}\n", "2"},
		{Metric{JSON: "rate"}, "{\"rate\": 1, \"parts\": [\n{\"rate\": 9}\n]}", "1"},
		{Metric{JSON: "runs[-1].p99.9"}, `{"runs": [{"p99.9": 1}, {"p99.9": 6}]}`, "6"},
		{Metric{JSON: "[0].t"}, `[{"t": 4}]`, "4"},
		{Metric{JSON: "runs.2"}, `{"runs": [1, 2]}`, "no valid JSON with the field runs.2"},
		{Metric{JSON: "rate"}, `{"rate": NaN}`, `"null" in the output, not a finite`},
		{Metric{JSON: "rate"}, `{"loss": [NaN, -Infinity], "note": "a: NaN", "rate": 5}`, "5"},
		{Metric{JSON: "rate"}, `{"rate": 12`, "no valid JSON"},
	} {
		value, err := measure(c.metric, c.text)
		if err != nil && (len(c.want) < 4 || !strings.Contains(err.Error(), c.want)) || err == nil && fmt.Sprint(value) != c.want {
			t.Errorf("%+v in %q: got %v, %v; want %s", c.metric, c.text, value, err, c.want)
		}
	}
}

func TestAFigureIsFoundWhereverAWindowEnds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	filler := strings.Repeat("noise and more noise\n", outputWindow/10)
	for range 4 {
		line := "\nrate: 123456\n"
		cut := rng.IntN(len(line))
		if value, err := measure(Metric{Regex: `rate: (\d+)`}, filler[:outputWindow-cut], line[:cut], line[cut:], filler); value != 123456 {
			t.Errorf("cut at %d: got %v, %v", cut, value, err)
		}
	}
}

func FuzzMetric(f *testing.F) {
	f.Add("a.b[0]", "{\"a\": {\"b\": [1]}}\n[x\n")
	f.Add(`(\d+)`, "\x1b[0m12\r\n{\"a\": \n")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		for _, m := range []Metric{{JSON: pattern}, {Regex: pattern}} {
			whole, _ := measure(m, text)
			if split, _ := measure(m, text[:len(text)/2], text[len(text)/2:]); split != whole {
				t.Errorf("got %v whole and %v in two writes", whole, split)
			}
		}
	})
}

func FuzzRecipe(f *testing.F) {
	f.Add("${x * 2}", "--${flag}=${value}")
	f.Add("${all}", "${'' if value else name}")
	var config space.Config
	if err := config.UnmarshalJSON([]byte(`{"x": 1, "f_a_b": "two words"}`)); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, arg, format string) {
		spec := Spec{Run: []string{"run", arg}, Flags: map[string]Group{"all": {Params: []string{"f_*"}, Format: []string{format}}}}
		if _, line, err := spec.Lines(nil, config); err == nil && !strings.HasPrefix(line, "run") {
			t.Errorf("got %q", line)
		}
	})
}
