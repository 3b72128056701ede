package export

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/sdk/lookup"
)

func tableOf(t testing.TB, kernels string) *lookup.Table {
	t.Helper()
	table, err := lookup.Parse([]byte(`{"tunerd_table":1,"kernels":[` + kernels + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	return table
}

const sample = `{"name":"f<2>","dimensions":["N"],"entries":[
{"device":"a\\.b","size":[100],"config":{"warps":4,"x":2.0,"on":false,"s":"é\"","order":[1,0]},"value":0.5,"verified":true}]}`

func render(t testing.TB, source string) string {
	template, err := ParseTemplate("t.tmpl", []byte(source))
	if err != nil {
		return err.Error()
	}
	text, err := template.Render(t.Context(), tableOf(t, sample))
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func TestTemplates(t *testing.T) {
	for body, want := range map[string]string{
		`{{.Device}} {{.Regexp}} {{.Size}} {{.Value}} {{.Verified}}`:     `a\.b ^(?:a\.b)(?:/|$) [100] 0.5 true`,
		`{{.Config.x}} {{if .Config.on}}on{{end}}{{gt .Config.warps 3}}`: `2.0 true`,
		`{{.Eval "ceil(N / (warps * 32))"}} {{.Eval "warps * 32"}}`:      `1 128`,
		`{{c .Config.s}} {{c .Config.order}} {{c .Config.on}}`:           `"\303\251\"" {1, 0} false`,
		`{{python .Config.s}} {{python .Size}} {{python .Config.on}}`:    `"\u00e9\"" [100] False`,
		`{{json .Config.x}} {{identifier "2 x"}} {{identifier "int"}}`:   `2.0 p2_x int_`,
		"\r\n{{.Config.warp}}": `t.tmpl:2:9: at <.Config.warp>: map has no entry for key "warp"`,
		`{{.Devise}}`:          `can't evaluate field Devise`,
		`{{.Eval "wraps"}}`:    `"wraps"`,
		`{{fail "too many"}}`:  `too many`,
		`{{cpp .Size}}`:        `t.tmpl:1: function "cpp" not defined`,
	} {
		expect(t, render(t, "\ufeff{{range .Kernels}}{{range .Entries}}"+body+"{{end}}{{end}}"), want, "!\ufeff", "!\r")
	}
	expect(t, render(t, "${threads}"), "uses nothing of the table")
	expect(t, render(t, `{{define "a"}}{{template "a"}}{{end}}{{template "a"}}`), "maximum template depth")
}

func TestJSONReadsBackAsItWas(t *testing.T) {
	text, err := JSON(tableOf(t, sample+","+strings.Replace(sample, "f<2>", "g", 1)))
	if err != nil {
		t.Fatal(err)
	}
	table, err := lookup.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := JSON(table); string(again) != string(text) {
		t.Errorf("%s became %s", text, again)
	}
	expect(t, string(text), `{"warps":4,"x":2.0,`)
}

func TestHeaderRefusesWhatCCannotHold(t *testing.T) {
	kernel := func(name, device, config string) string {
		return `{"name":"` + name + `","entries":[{"device":"` + device + `","config":` + config + `}]}`
	}
	for kernels, want := range map[string]string{
		kernel("a b", "", `{"x":1}`) + "," + kernel("a-b", "", `{"x":1}`):    "would both be tuned_a_b",
		kernel("a", "", `{"x":1}`) + "," + kernel("a_config", "", `{"x":1}`): "would both be tuned_a_config",
		kernel("a", "", `{"int":1,"int_":2}`):                                "would both be int_",
		kernel("a", "", `{"x":"`+strings.Repeat("x", 4096)+`"}`):             "too long for C",
		kernel("a", ".*a.{30}", `{"x":1}`):                                   "too intricate",
	} {
		if _, err := Header(tableOf(t, kernels), "tuned"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzAutomaton(f *testing.F) {
	for _, pattern := range []string{`cuda/sm_(7|8)\d`, `(?i)k\b.*`, `(?s).*\Ba$`, `(?m)a$\n^b`, `[^/]+/\pL{2}`, `a*?|\x{fffd}`, `[^\x00-\x{10ffff}]`} {
		for _, device := range []string{"cuda/sm_75/T4", "\u212a x", "ba", "a\nb/", "x/éa", "\xff", ""} {
			f.Add(pattern, device)
		}
	}
	f.Fuzz(func(t *testing.T, pattern, device string) {
		expression, err := regexp.Compile(lookup.Pattern(pattern).Regexp())
		if err != nil || len(pattern) > 100 || strings.Contains(device, "\x00") {
			return
		}
		steps, err := determinize(lookup.Pattern(pattern))
		if errors.Is(err, errIntricate) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		at := 0
		for text := []rune(device + "\x00"); at >= 0; text = text[1:] {
			for text[0] > steps[at].last {
				at++
			}
			at = steps[at].next
		}
		if want := expression.MatchString(device); (at == accepted) != want {
			t.Errorf("%q on %q: want %v", pattern, device, want)
		}
	})
}
