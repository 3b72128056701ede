package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBadInputStopsBeforeAnyWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, timed+`setup = ["touch", "began"]
[space]
params = { tile = [2, 4] }
constraints = [
  "tile > 0",
  "N % tile == 0",
]
[matrix]
N = [64, 63]
`)
	for _, command := range []string{"run", "check", "space"} {
		run := p.tunerd(2, command, "tune.toml", "--json").says(`tune.toml:18: .*N % tile == 0.*N=63`)
		equal(t, "standard output", run.stdout.String(), "")
	}
	for _, name := range []string{"began", "trials.db"} {
		if _, err := os.Stat(filepath.Join(p.dir, name)); err == nil {
			t.Errorf("%s exists", name)
		}
	}
}

func TestFaultsThatOnlyAnExecutorSees(t *testing.T) {
	t.Parallel()
	for pipeline, message := range map[string]string{
		twoCosts + "[objective]\nminimize = 'registers'\n":                `tune.toml:19: objective.minimize.*"registers"`,
		twoCosts + "[executor]\ndevice = 'D'\n[matrix]\nD = [0, 1]\n":     `^tunerd: tune.toml:19: .*no device 1.*job D=1`,
		twoCosts + "[executor]\ndevice = 9\n":                             `tune.toml:19: .*no device 9`,
		twoCosts + "options = { colour = 1 }\n":                           `tune.toml:18: .*colour`,
		strings.Replace(twoCosts, `value = "N"`, `size = 1, fill = 0`, 1): `tune.toml:10: kernel.args\[2\]`,
	} {
		t.Run(message, func(t *testing.T) { newProject(t, pipeline).tunerd(2, "tune.toml").says(message) })
	}
}

func TestUsageErrors(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoCosts)
	for line, message := range map[string]string{
		"run":                           "expected one file",
		"rnu tune.toml":                 `did you mean "run"`,
		"cache lst":                     `did you mean "list"`,
		"--no-cache":                    "name a pipeline",
		"absent.toml":                   "absent.toml: no such file",
		"tune.toml --fast":              "unknown flag",
		"tune.toml --max-trials 0":      "--max-trials: must be over zero",
		"tune.toml --time-limit 5":      "time-limit",
		"tune.toml --strategy bayesain": `--strategy: .*did you mean "bayesian"`,
		"tune.toml --executor ./absent": "--executor: ./absent: no such file",
		"tune.toml --only cots=1":       `did you mean "cost"`,
		"tune.toml --only cost=7":       "not a value of cost",
		"tune.toml --log-level loud":    "loud",
		"check absent.wasm":             "absent.wasm",
	} {
		p.tunerd(2, strings.Fields(line)...).says(message)
	}
}

func TestHelpAndCompletion(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.tunerd(0).prints("Tune:\n  devices", "Ship the winner:", "--version")
	p.tunerd(0, "--version").prints(`^tunerd \S+\n`, `Cache file +1\n`)
	p.tunerd(0, "run", "--help").prints("--max-trials", "Examples")
	p.tunerd(0, "completion", "bash").prints("__start_tunerd")
	p.tunerd(0, "__complete", "run", "--strategy", "").prints("bayesian")
}

func TestSpaceAndCheck(t *testing.T) {
	t.Parallel()
	p := newProject(t, timed+"[space]\nconstraints = ['a < b']\nparams = { a = 'range(4)', b = 'range(4)' }\n")
	equal(t, "space", p.tunerd(0, "space", "tune.toml", "--json").stdout.String(), `{"cartesian":16,"valid":6}`+"\n")
	p.tunerd(0, "check", "tune.toml").prints("tune.toml: ok", "6 configurations")
	p.must(os.Remove(filepath.Join(p.dir, "blend.c")))
	p.tunerd(0, "space", "tune.toml").prints(`2 parameters, 6 configurations \(16 before constraints\)`)
	p.tunerd(2, "check", "tune.toml").says(`tune.toml:6: .*blend.c`)

	p.write("tune.toml", "[space]\nconstraints = ['a < b']\nparams = { a = { min = 1, max = 1e15 }, b = { min = 1, max = 1e15 } }\n")
	p.tunerd(0, "space", "tune.toml", "--json").prints(`"estimated":true`)
}

func TestMissingCompiler(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoCosts)
	p.tunerd(0, "devices", "--json").prints(`"name":"cpu","devices":\[\{`, `"name":"cuda"`, `"name":"opencl"`)
	p.tunerd(0, "devices").prints(`cpu\n +0 +cpu/`)
	p.env = append(p.env, "PATH="+t.TempDir(), "CC=")
	p.tunerd(0, "check", "tune.toml")
	p.tunerd(1, "tune.toml", "--json").says("(?i)install").prints(`"trials":\[\]`, `"best":null`)
}
