package expr

import (
	"os/exec"
	"strings"
	"testing"
)

// From Python 3.12 on, sum makes up for the rounding of floats, which ours does not.
const oracle = `
import functools, math, operator, sys, warnings
warnings.simplefilter("ignore")
names = dict(vars(math), math=math, pow=pow, a=12, b=-3, c=-1.5, i=5, sum=lambda xs: functools.reduce(operator.add, list(xs), 0))
for line in sys.stdin:
    try:
        print(repr(eval(line, names)))
    except Exception:
        print("error")
`

func TestAgainstPython(t *testing.T) {
	python, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("missing tool: python3")
	}
	g := newGenerator(1)
	sources := make([]string, 40_000)
	for i := range sources {
		sources[i] = g.any(1 + i%4)
	}
	command := exec.Command(python, "-X", "utf8", "-c", oracle)
	command.Stdin = strings.NewReader(strings.Join(sources, "\n"))
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	answers, values, wrong := strings.Split(string(output), "\n"), 0, 0
	for i, source := range sources {
		got := "error"
		e, err := Parse(source)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		value, err := e.Eval(variable)
		if err == nil {
			got, values = value.Quoted(), values+1
			program, _ := e.Bind(bindVariable)
			if bound, err := program.Run(&Frame{Slots: slotValues()}); err != nil || bound.Quoted() != got {
				t.Errorf("%s\ngives %s, but once bound %s, %v", source, got, bound, err)
			}
		}
		if got != answers[i] && (err == nil || !strings.Contains(err.Error(), "more than")) {
			t.Errorf("%s\ngives %.80s (%v), and in Python %.80s", source, got, err, answers[i])
			if wrong++; wrong == 10 {
				t.FailNow()
			}
		}
	}
	if values < len(sources)/2 {
		t.Errorf("only %d expressions had a value", values)
	}
}
