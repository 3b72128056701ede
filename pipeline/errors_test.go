package pipeline

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
)

func fault(t *testing.T, text string) error {
	t.Helper()
	p, err := Load(writePipeline(t, text), Options{})
	if err == nil {
		err = p.Check(t.Context())
	}
	return err
}

// TestBadInput gives each faulty pipeline with "#!" on the line to be blamed.
func TestBadInput(t *testing.T) {
	const (
		whole  = minimal + oneArg
		params = whole + "[space.params]\n"
	)
	for _, c := range [][2]string{
		{whole + "[search]\nseed = = 1 #!", "not valid TOML"},
		{whole + "name = 'again' #!", "already been defined"},
		{whole + "flags = ['-O3'\n[search] #!", "not valid TOML"},
		{whole + "[serach] #!", `did you mean "search"`},
		{whole + "compiler_options = [] #!", `did you mean "flags"`},
		{whole + "iterations = 7 #!", `"samples", in [measure]`},
		{whole + "answer = [] #!", `"reference"`},
		{whole + "Flags = [] #!", `did you mean "flags"`},
		{whole + "atol = 1 #!", `"atol" belongs in [verify]`},
		{whole + "[kernel.verify] #!", "[verify]"},
		{"strategy = 'grid' #!\n" + whole, "belongs in [search]"},
		{whole + "[space]\ntile = [1] #!", "[space.params]"},
		{params + "a = [1]\nconstraints = ['a > 0'] #!", "under [space]"},
		{"[kernel] #!\nname = 'k'", `"source" is missing`},
		{"kernel = 3 #!", "expected a table, found 3"},
		{"[kernel]\nname = 'k'\nsource = 'absent.c' #!\n" + oneArg, "absent.c"},
		{"[kernel]\nname = 'k'\nsource = 'k.txt' #!", "language"},
		{minimal + "args = [\n{ name = 'x', type = 'float32', size = 1 },\n{ name = 'y', dtype = 'int32' }, #!\n]", `did you mean "type"`},
		{minimal + "args = [\n{ name = 'x', type = 'float32', size = 1 },\n{ name = 'y', type = 'flaot32', size = 1 }, #!\n]", "float32"},
		{minimal + "[[kernel.args]]\nname = 'x'\ntype = 'float32'\nsize = 'M' #!\n[[kernel.args]]\nname = 'y'\ntype = 'float32'\nsize = 1", `"M"`},
		{minimal + "args = [{ name = 's', type = 'struct', fields = [\n{ name = 'n', value = true }, #!\n] }]", "number or an expression"},
		{minimal + "args = [{ name = 'x', fill = { uniform = [1] } }] #!", "two bounds"},
		{minimal + "args = [{ name = 'x', type = 'float32', size = 1, access = 'wirte' }] #!", `"write"`},
		{whole + "flags = [\n'-O3',\n'-D${tiel}', #!\n]\n[space.params]\ntile = [1]", `"tile"`},
		{whole + "setup = 'make data' #!", "list of arguments"},
		{whole + "setup = ['make',\n'${M}'] #!", `"M"`},
		{whole + "[verify]\natol = -1 #!", "0 or more"},
		{whole + "[verify]\nreduce = { y = 'sum' } #!", "y"},
		{params + "a = [] #!", "empty"},
		{params + "a = 'fast' #!", `"fast"`},
		{params + "a = '3' #!", "gives a list"},
		{params + "a = [1979-05-27] #!", "date"},
		{params + "a = { min = 1 } #!", `"max" is missing`},
		{params + "a = { min = 1, max = 2, values = [1] } #!", "exactly one"},
		{params + "b = [1]\na = { min = 5, max = 1 } #!", "space.params.a"},
		{params + "a = { values = [1], default = 2 } #!", "default"},
		{params + "N = [1] #!\n[constants]\nN = 1", "both a parameter and a constant"},
		{params + "a = [1, 2]\n[space]\nconstraints = [\n'a > 0',\n'a > 5', #!\n]", "a > 5"},
		{params + "a = { values = [1, 2], default = 1 }\n[space]\nconstraints = ['a > 1'] #!", "default"},
		{params + "a = [2]\n[space]\nconstraints = [\n'N > 0',\n'N % a == 0', #!\n]\n[workloads]\ncases = [{ N = 2 }, { N = 3 }]", "workload N=3"},
		{whole + "[constants]\n'a b' = 1 #!", "cannot name a constant"},
		{whole + "[workloads]\ncases = [\n{ N = 1 },\n{ N = 2, weight = 0 }, #!\n]", "over zero"},
		{whole + "[workloads]\ncases = [{ N = 1 }]\ncombine = 'mean' #!", "geomean"},
		{whole + "[workloads]\ncases = [{ N = 1, wieght = 2 }] #!", `did you mean "weight"`},
		{whole + "compiler = “cc” #!", "U+201C"},
		{whole + "[measure]\ntimeout = 10 #!", `"10s"`},
		{whole + "[measure]\nsamples = 2.5 #!", "whole number"},
		{whole + "[metrics]\nok = 'time'\nrate = '1 / (' #!", "metrics.rate"},
		{whole + "[objective]\nmaximize = 'time +' #!", "objective"},
		{whole + "[objective]\nminimize = 'tiem' #!", `did you mean "time"`},
		{whole + "[objective]\nminimize = 'time'\nmaximize = 'time' #!", "not both"},
		{whole + "[objective]\nrequire = [\n'time > 0',\n'time >', #!\n]", "require[1]"},
		{whole + "[[search]]\nmax_trials = 0 #!\n[[search]]\nmax_trials = 1", "search[0].max_trials"},
		{whole + "[[search]]\n[[search]]\nstrategy = 'brute_force' #!\n[[search]]", `did you mean "grid"`},
		{whole + "[[search]]\n[search.options]\n[[search]]\n[search.options] #!\nx = nan", "search[1].options"},
		{whole + "[[search]]\n[[search]]\nstrategy = 'genetic'\n[search.options]\npopulaton = 9 #!", "population"},
		{whole + "[search]\nstrategy = './k.c' #!", "k.c"},
		{whole + "[search]\nstrategy = 'mine.wasm' #!", "no such file"},
		{whole + "[executor]\nname = 'cdua' #!", `did you mean "cuda"`},
		{whole + "[executor]\npath = 'k.c' #!", "not executable"},
		{whole + "[executor]\ndevice = [0, 0] #!", "twice"},
		{whole + "[matrix]\nstrategy = [\n'grid',\n'radnom', #!\n]", `did you mean "random"`},
		{whole + "[matrix]\nstrategies = ['grid'] #!", `did you mean "strategy"`},
		{whole + "[matrix]\nseed = [1, 2] #!", "[search]"},
		{whole + "[matrix]\nN = [1, 1] #!", "twice"},
		{whole + "[matrix]\nN = [1]\nshape = [{ N = 2 }] #!", "already varied"},
		{whole + "[matrix]\nA = [0,1,2,3,4,5,6,7,8,9,10]\nB = [0,1,2,3,4,5,6,7,8,9]\nC = [0,1,2,3,4,5,6,7,8,9] #!", "at most 1000 jobs"},
		{"[space.params]\na = [1]\n[command] #!\nbuild = ['true']", `"run"`},
		{whole + "[replay] #!", "one target"},
		{"[replay]\nfile = 'absent.json' #!", "absent.json: no such file"},
		{"[replay]\nfile = 'tune.toml' #!", "tune.toml: line 1, column"},
		{"[replay]\nfile = '${gpu}.json' #!", `unknown name "gpu"`},
		{"[replay]\nfile = 'r.json'\n[space.params] #!\na = [1]", "from the recording"},
		{whole + "[search]\nhints = 'no' #!", "true or false"},
		{params + "tile = [1, 1] #!", "space.params.tile: the value 1 is listed twice"},
		{whole + "x = " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + " #!", "nested at most 32"},
		{whole + strings.Repeat("a.", 100000) + "a = 1 #!", "nested at most 32"},
		{whole + strings.Repeat("a", 600) + " = 1 #!", "at most 512 bytes"},
	} {
		text, want := c[0], c[1]
		before, _, _ := strings.Cut(text, "#!")
		line := 1 + strings.Count(before, "\n")
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			err := fault(t, saved)
			if located, ok := errors.AsType[*Error](err); !ok || located.Line != line || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v\nwant line %d and %q, for:\n%.400s", err, line, want, text)
				break
			}
		}
	}
}

func TestFaultsOfTheWholeFile(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "tune.toml: there is nothing to tune",
		"\xff\xfe[\x00":                     "UTF-16",
		strings.Repeat("#", maxFileBytes+1): "at most 1 MiB",
	} {
		if err := fault(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// TestDamagedFiles checks that no damage gives a panic or an error without a file.
func TestDamagedFiles(t *testing.T) {
	values := []string{"0", "-1", "1e400", "nan", "true", "''", "'x'", "'1/0'", "[]", "[[]]", "[{}]", "{}", "{ a = 1 }", "07:32:00"}
	rng := rand.New(rand.NewPCG(3, 4))
	const text = everyKey + "[workloads]\ncases = [{ M = 1 }]\n[matrix]\nK = [1]\nstrategy = ['grid']\n[search]\nseed = 1\n"
	for range 600 {
		lines := strings.Split(text, "\n")
		i := rng.IntN(len(lines))
		if key, _, ok := strings.Cut(lines[i], " = "); ok && rng.IntN(4) > 0 {
			lines[i] = key + " = " + values[rng.IntN(len(values))]
		} else {
			lines = append(lines[:i], lines[i][:rng.IntN(len(lines[i])+1)])
		}
		err := fault(t, strings.Join(lines, "\n"))
		if _, located := errors.AsType[*Error](err); err != nil && !located {
			t.Fatalf("%v, for:\n%s", err, strings.Join(lines, "\n"))
		}
	}
}
