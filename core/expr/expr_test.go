package expr

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
)

var names = map[string]Value{"tile": Int(4), "max": Int(9), "mode": String("fast"), "on": Bool(true), "half": Float(0.5)}

func lookup(name string) (Value, bool) {
	v, ok := names[name]
	return v, ok
}

func evaluate(source string) (Value, error) {
	e, err := Parse(source)
	if err != nil {
		return Value{}, err
	}
	return e.Eval(lookup)
}

func TestValues(t *testing.T) {
	for source, want := range map[string]string{
		"7 / 2, -7 // 2, -7 % 2, 7 % -2, 2 ** -1, -2 ** 2":  "[3.5, -4, 1, -1, 0.5, -4]",
		"2 ** 64, 2 ** 63 - 1 + 1, -2 ** 63 // -1":          "[18446744073709551616, 9223372036854775808, 9223372036854775808]",
		"2 ** 53 + 1 == 2.0 ** 53, 1 == 1.0 == True":        "[False, True]",
		"[10 ** -i for i in (1, 5, 23)], log10(1000)":       "[[0.1, 1e-05, 1e-23], 3.0]",
		"max(max, tile), math.ceil(half), true and false":   "[9, 1, False]",
		"0 and 1 / 0, mode or 1, 1 < 0 < 1 / 0":             "[0, 'fast', False]",
		"[a * b for a in range(3) if a for b in (a, 10)]":   "[1, 10, 4, 20]",
		"[tile for tile in range(tile)] + [tile]":           "[0, 1, 2, 3, 4]",
		"any(1 / x > 0 for x in [1, 0]), [5, 7].index(7)":   "[True, 1]",
		"0x10 + 0b11 + 0o7 + 1_000 + .5e1 + 1.":             "1032.0",
		`'a\'b' + "\d\n"[0], 'größe'[2], len('größe')`:      `["a'b\\", 'ö', 5]`,
		"round(2.5), round(2.675, 2), round(1250, -2)":      "[2, 2.67, 1200]",
		"\n  (tile\r\n + 1)\t":                              "5",
		"(), (1,), [1, 2,], 1e16, 123456789012345.6, 1e-04": "[[], [1], [1, 2], 1e+16, 123456789012345.6, 0.0001]",
	} {
		if got, err := evaluate(source); err != nil || got.Quoted() != want {
			t.Errorf("%s = %s, %v; want %s", source, got.Quoted(), err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for source, want := range map[string]string{
		"":                     "expected a value, but the expression ends (column 1)",
		"tile > 1 && on":       `unexpected "&&"; write "and" (column 10)`,
		"(on || on)":           `write "or" (column 5)`,
		"!on":                  `write "not" (column 1)`,
		"tile = 4":             `write "==" to compare (column 6)`,
		"on ? 1 : 2":           "a if condition else b",
		"'é' + “a”":            "unexpected character '“' (column 7)",
		"(1 + 2":               `expected ")"`,
		"2 tile":               `expected an operator, not "tile" (column 3)`,
		"010":                  "cannot start with 0",
		"1.5f":                 `bad number "1.5f"`,
		"'abc":                 "never closed",
		"cel(1.5)":             `unknown function "cel"; did you mean "ceil"?`,
		"open('file')":         `unknown function "open"`,
		"mode.upper()":         `unknown function ".upper"`,
		"abs(1, 2)":            "wrong number of arguments for abs(x)",
		"1 + nothing":          `unknown name "nothing" (column 5)`,
		"1 + tile % 0":         "division by zero (column 10)",
		"mode < 1":             "cannot order str and int",
		"[1][1]":               "index 1 is out of range for 1 items",
		"(-8) ** half":         "no fractional power",
		"9 ** 9 ** 9":          "more than 4096 bits",
		"1 << 10 ** 12":        "more than 4096 bits",
		"range(10 ** 12)":      "more than 1048576 items",
		"[[0] * 9999] * 9999":  "more than 1048576 items",
		"'abc' * 10 ** 9":      "more than 1048576 items",
		"range(-2**63, 2**62)": "more than 1048576 items",
		"[0 for a in range(9999) for b in range(9999) if 0]":              "more than 8388608 steps",
		strings.Repeat("(", 9999):                                         "nested more than 200 deep",
		strings.Repeat("-", 9999) + "1":                                   "nested more than 200 deep",
		strings.Repeat("not ", 9999) + "1":                                "nested more than 200 deep",
		strings.Repeat("1+", 200_000) + "1":                               "longer than 256 KiB",
		"[a for a in [1]" + strings.Repeat(" if a", 999) + "]":            "more than 200 clauses",
		"[a for a in [1]" + strings.Repeat(" for a in [[a,a]]", 99) + "]": "more than 1048576 items",
	} {
		_, err := evaluate(source)
		if _, typed := errors.AsType[*Error](err); !typed || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", source, err, want)
		}
	}
}

func TestNames(t *testing.T) {
	e, _ := Parse("[i * tiel for i in range(n)] + [i, min(max, n)]")
	if got := e.Names(); !slices.Equal(got, []string{"n", "tiel", "i", "max"}) {
		t.Errorf("names are %v", got)
	}
	want := `unknown name "tiel"; did you mean "tile"? (column 6)`
	if err := e.CheckNames([]string{"n", "i", "max", "tile"}); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
	for word, want := range map[string]string{"n": "N", "y": "", "blocksize_x": "block_size_x", "time": "", "sed": "seed"} {
		if got := Suggest(word, []string{"N", "x", "block_size_y", "block_size_x", "seed"}); got != want {
			t.Errorf("for %s suggested %q, want %q", word, got, want)
		}
	}
	for name, want := range map[string]bool{"_a1": true, "max": true, "": false, "1a": false, "a-b": false, "in": false, "true": false, "é": false} {
		if ValidName(name) != want {
			t.Errorf("ValidName(%q) is not %v", name, want)
		}
	}
}

func TestJSONKeepsKinds(t *testing.T) {
	v, _ := evaluate(`[1, 1.0, True, "1", "a\"b", "", -0.0, 1e22, 2 ** 70, [[], 0.1]]`)
	data, err := json.Marshal(v)
	var back Value
	if err != nil || json.Unmarshal(data, &back) != nil || back.Quoted() != v.Quoted() {
		t.Errorf("%s became %s and then %s: %v", v, data, back, err)
	}
	if _, err := json.Marshal(List(Float(math.NaN()))); err == nil {
		t.Error("NaN was written")
	}
	for _, text := range []string{"null", "{}", "[null]", "1e999"} {
		if json.Unmarshal([]byte(text), &back) == nil {
			t.Errorf("%s was read", text)
		}
	}
}

func TestTemplates(t *testing.T) {
	render := func(text string) (string, error) {
		template, err := ParseTemplate(text)
		if err != nil {
			return "", err
		}
		if err := template.CheckNames([]string{"tile", "on", "mode", "half"}); err != nil {
			return "", err
		}
		return template.Render(lookup)
	}
	for text, want := range map[string]string{
		"-DT=${tile * 2} ${on} ${half * 2} ${mode}": "-DT=8 1 1.0 fast",
		"$${HOME} $x $ {} ${'}'}${[2, 0, on]}":      "${HOME} $x $ {} }2,0,1",
		"a ${tile":                                  `in "${tile}": "${" is never closed; write "$${" for a literal one (column 1)`,
		"a\r\nb\r\n${tiel}":                         `line 3: in "${tiel}": unknown name "tiel"; did you mean "tile"? (column 1)`,
		"${tile // 0}":                              `in "${tile // 0}": division by zero (column 6)`,
	} {
		got, err := render(text)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}

func FuzzExpression(f *testing.F) {
	for seed := range uint64(40) {
		f.Add(newGenerator(seed).any(3))
	}
	f.Add("${tile} $${ ${'}'}")
	f.Fuzz(func(t *testing.T, source string) {
		if template, err := ParseTemplate(source); err == nil {
			_, _ = template.Render(lookup)
		}
		e, err := Parse(source)
		if err != nil {
			return
		}
		want, evalErr := e.Eval(variable)
		program, err := e.Bind(bindVariable)
		if err != nil {
			return
		}
		got, err := program.Run(&Frame{Slots: slotValues()})
		if evalErr == nil && (err != nil || got.Quoted() != want.Quoted()) {
			t.Fatalf("bound, it gives %s, %v; unbound, %s", got, err, want)
		}
	})
}

func BenchmarkRun(b *testing.B) {
	e, _ := Parse("(a * b + c * 2) * (b * c + a * 2) * (2 + c) * 4 <= 49152")
	program, _ := e.Bind(bindVariable)
	frame := &Frame{Slots: []Value{Int(32), Int(4), Int(3)}}
	for b.Loop() {
		if _, err := program.Run(frame); err != nil {
			b.Fatal(err)
		}
	}
}
