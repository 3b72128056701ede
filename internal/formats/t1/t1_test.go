package t1

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/google/go-cmp/cmp"
)

const sample = `{
"General": {"BenchmarkName": "blur", "OutputFormat": "JSON"},
"ConfigurationSpace": {
  "TuningParameters": [
    {"Name": "block_size_x", "Type": "int", "Values": "[2**i for i in range(4, 8)]", "Default": 32},
    {"Name": "tile", "Type": "uint", "Values": "[1, 2, 4]", "Default": [2]},
    {"Name": "width", "Type": "int", "Values": "[3]", "Default": 3}
  ],
  "Conditions": [{"Expression": "block_size_x * tile <= 256", "Parameters": ["block_size_x", "tile"]}]
},
"KernelSpecification": {
  "Language": "CUDA", "KernelName": "blur", "KernelFile": "blur.cu", "CompilerOptions": ["-DA=${b}"],
  "LocalSize": {"X": "block_size_x", "Y": "1"},
  "ProblemSize": [4096], "GridDivX": ["block_size_x", "tile"], "GridDivY": [], "Stream": null,
  "Arguments": [
    {"Name": "out", "Type": "float", "MemoryType": "Vector", "Size": "ProblemSize[0]", "AccessType": "WriteOnly", "FillType": "Constant", "FillValue": 0.0, "Output": 1},
    {"Name": "taps", "Type": "float", "MemoryType": "Vector", "Size": "max(width)", "MemType": "Constant", "FillType": "Random", "FillValue": 1.0},
    {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": 4096}
  ]
}
}`

const converted = `# Converted from blur.json.

[constants]
ProblemSize = [4096]
width_values = [3]

[space]
constraints = ["block_size_x * tile <= 256"]

[space.params]
block_size_x = { values = "[2**i for i in range(4, 8)]", default = 32 }
tile = { values = [1, 2, 4], default = 2 }
width = [3]

[kernel]
source = "blur.cu"
name = "blur"
flags = ["-DA=$${b}"]
problem_size = ["ProblemSize[0]"]
grid_div_x = ["block_size_x", "tile"]
args = [
  { name = "out", type = "float32", size = "ProblemSize[0]", access = "write", fill = 0.0 },
  { name = "taps", type = "float32", size = "max(width_values)", symbol = "taps" },
  { name = "n", type = "int32", value = 4096 },
]
`

func convert(content string) (*Pipeline, *Remark) {
	return Convert([]byte(content), "/nowhere/blur.json", "/nowhere")
}

// edited applies pairs of old and new text to the sample.
func edited(t *testing.T, edits ...string) string {
	t.Helper()
	content := sample
	for pair := range slices.Chunk(edits, 2) {
		if !strings.Contains(content, pair[0]) {
			t.Fatalf("the sample has no %s", pair[0])
		}
		content = strings.Replace(content, pair[0], pair[1], 1)
	}
	return content
}

func TestAFileBecomesAReadablePipeline(t *testing.T) {
	for _, content := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")} {
		p, fault := convert(content)
		if fault != nil {
			t.Fatal(fault)
		}
		if diff := cmp.Diff(converted, p.Text); diff != "" || !Is([]byte(content)) {
			t.Error(diff)
		}
		for key, want := range map[string]Place{
			"kernel.args[1].size":  {17, "KernelSpecification.Arguments[1].Size"},
			"kernel.args[2].other": {18, "KernelSpecification.Arguments[2]"},
			"kernel.source[0]":     {12, "KernelSpecification.KernelFile"},
			"space.constraints[0]": {9, "ConfigurationSpace.Conditions[0].Expression"},
			"space.params.tile":    {6, "ConfigurationSpace.TuningParameters[1].Values"},
			"measure":              {},
		} {
			if got := p.PlaceOf(key); got != want {
				t.Errorf("%s is from %v, want %v", key, got, want)
			}
		}
	}
}

const (
	firstKey  = `"General"`
	stream    = `"Stream": null`
	geometry  = `"ProblemSize": [4096], "GridDivX": ["block_size_x", "tile"], "GridDivY": []`
	scalar    = `"Type": "int32", "MemoryType": "Scalar", "FillValue": 4096`
	aVector   = `"MemoryType": "Vector", "Size": 8, `
	reference = `{"Name": "r", "TargetName": "out", "FillType": "Script", "ValidationThreshold": `
)

var meanings = []struct {
	edits []string
	// want is in the pipeline, whose comments hold just this many remarks.
	want    string
	remarks int
}{
	{[]string{"<= 256", "!= 64"}, "Note: ConfigurationSpace.TuningParameters[0].Default: the defaults break a condition, so block_size_x is 16", 1},
	{[]string{`"Default": 3}`, `"Default": 1}`}, "1 is not among the values of width", 1},
	{[]string{`"uint", "Values": "[1, 2, 4]", "Default": [2]`, `"bool", "Values": "[True, false]"`}, "tile = [true, false]", 0},
	{[]string{`"uint", "Values": "[1, 2, 4]", "Default": [2]`, `"string", "Values": ["a", "b"], "Default": "b"`}, `tile = { values = ["a", "b"], default = "b" }`, 0},
	{[]string{"[1, 2, 4]", "(-1, 2)"}, "the value -1 is no uint", 1},
	{[]string{`"Conditions"`, `"Condition"`}, `ConfigurationSpace.Condition: not used; did you mean "Conditions"?`, 1},
	{[]string{`"blur.cu"`, `"blur.cu.hip"`}, `language = "CUDA"`, 0},
	{[]string{`"CUDA"`, `"Vulkan"`}, "TO DO: KernelSpecification.Language", 1},
	{[]string{`"CUDA"`, `"OpenCL"`, "-DA=${b}", "-std=c++11"}, `size = "max(width_values)" }`, 1},
	{[]string{geometry, `"GlobalSize": {"X": "64 // tile", "Y": "1", "Z": "2"}`}, `grid = ["64 // tile", 1, 2]`, 0},
	{[]string{geometry, `"GlobalSize": {"X": "4096"}, "GlobalSizeType": "OpenCL"`}, "problem_size = [4096]", 0},
	{[]string{geometry, `"GlobalSize": {"X": "1"}`, `"X": "block_size_x"`, `"X": "tile"`}, `block = ["tile", 1, 1]`, 0},
	{[]string{stream, `"GlobalSize": {"X": "1"}`}, "since ProblemSize decides", 1},
	{[]string{`"X": "block_size_x"`, `"X": "64"`}, "the parameter block_size_x decides", 1},
	{[]string{`"Y": "1"`, `"Y": "block_size_y"`}, "there is no parameter block_size_y", 1},
	{[]string{"[4096]", `["64 * tile", 2]`}, `problem_size = ["64 * tile", 2]`, 0},
	{[]string{"[4096]", "4096"}, `problem_size = ["ProblemSize"]`, 0},
	{[]string{"max(width)", "width * 2"}, `size = "width * 2"`, 0},
	{[]string{"max(width)", "width[0] / 2"}, `size = "int(width_values[0] / 2)"`, 0},
	{[]string{stream, `"SharedMemory": 64, "Profiling": false`}, "shared_memory = 64", 0},
	{[]string{stream, `"Profiling": true, "SimulationInput": "a.json"`}, "SimulationInput: not read", 2},
	{[]string{stream, `"Device": {"PlatformId": 0, "DeviceId": 1, "Name": "A100"}`}, "[executor]\ndevice = 1", 1},
	{[]string{scalar, aVector + `"Type": "double4", "FillType": "Random", "FillValue": 5`}, `type = "float64", size = "4 * (8)", fill = { uniform = [0, 5] }`, 0},
	{[]string{scalar, aVector + `"Type": "int8", "FillType": "Random"`}, "TO DO: KernelSpecification.Arguments[2].FillType: random integers", 1},
	{[]string{scalar, aVector + `"Type": "half", "FillType": "Random", "AccessType": "WriteOnly"`}, `access = "write", fill = { uniform = [0, 1] }`, 0},
	{[]string{scalar, aVector + `"Type": "half", "FillType": "Script", "DataSource": "a\nb.py"`}, `FillType: "a\nb.py" is not run`, 1},
	{[]string{scalar, aVector + `"Type": "bool", "FillType": "BinaryRaw", "DataSource": "a.bin"`}, `TO DO: KernelSpecification.Arguments[2].FillType: "a.bin" is not read`, 1},
	{[]string{scalar, aVector + `"Type": "custom", "TypeSize": 12`}, "TO DO: KernelSpecification.Arguments[2].Type", 1},
	{[]string{`"Scalar"`, `"Scalar", "FillType": "Random"`}, "value = 4096", 1},
	{[]string{`"Scalar"`, `"Local"`}, "TO DO: KernelSpecification.Arguments[2].MemoryType", 1},
	{[]string{`"Scalar"`, `"Symbol"`}, `size = 1, fill = 4096, symbol = "n"`, 0},
	{[]string{stream, `"ReferenceArguments": [` + reference + `0.5, "ValidationMethod": "SideBySideComparison"}]`}, "[verify]\natol = 0.5\nrtol = 0\n", 1},
	{[]string{stream, `"ReferenceArguments": [` + reference + `0.5, "ValidationMethod": "AbsoluteDifference"}]`}, "ValidationThreshold: not used", 2},
	{[]string{firstKey, `"Search": {"Name": "./mine.wasm"}, "General"`}, `no strategy "./mine.wasm"`, 1},
	{
		[]string{firstKey, `"Search": {"Name": "brute_force", "Attributes": [{"Name": "max_fevals", "Value": 9}, {"Name": "popsize", "Value": 3}]}, "General"`},
		"[search]\nstrategy = \"grid\"\nmax_trials = 9\n", 1,
	},
	{[]string{firstKey, `"Budget": [{"Type": "TuningDuration", "BudgetValue": 90}], "General"`}, "max_trials = inf\ntime_limit = \"1m30s\"", 0},
	{
		[]string{firstKey, `"Budget": [{"Type": "ConfigurationCount", "BudgetValue": 9}, {"Type": "ConfigurationFraction", "BudgetValue": 0.5}], "General"`},
		"max_trials = 6\n", 0,
	},
	{[]string{`"JSON"`, `"XML", "OutputFile": "a", "TimeUnit": "Seconds", "LoggingLevel": "Off", "FormatVersion": 2`}, "OutputFile: not written", 5},
	{[]string{stream, `"\nsetup = [\"sh\"]": 1`}, `KernelSpecification."\nsetup = [\"sh\"]": not used`, 1},
}

func TestEachKeyIsHonouredOrNamed(t *testing.T) {
	for _, c := range meanings {
		p, fault := convert(edited(t, c.edits...))
		if fault != nil {
			t.Errorf("%q: %v", c.edits, fault)
		} else if !strings.Contains(p.Text, c.want) || len(p.Remarks) != c.remarks {
			t.Errorf("%q: want %q and %d remarks in:\n%s", c.edits, c.want, c.remarks, p.Text)
		}
	}
}

func TestFaultsNameTheirPlace(t *testing.T) {
	for _, c := range [][3]string{
		{`"Default": 32}`, `"Default": 32,}`, "f:5: not valid JSON"},
		{stream, `"Stream": 1, "Stream": 2`, "f:14: not valid JSON: duplicate"},
		{"\n}\n}", "\n}\n} {}", "f:21: there is more"},
		{"\n}\n}", "", "not valid JSON: unexpected EOF"},
		{"blur", "fl\xfb", "f:1: the file is not in UTF-8"},
		{"null", strings.Repeat("[", 40), "f:14: objects and lists may be nested at most 32 deep"},
		{`"ConfigurationSpace"`, `"cache"`, `f:1: a T1 file needs "ConfigurationSpace"`},
		{"[1, 2, 4]", "__import__('os').system('true')", "f:6: ConfigurationSpace.TuningParameters[1].Values: "},
		{"[1, 2, 4]", "range(10**12)", "TuningParameters[1].Values: "},
		{"[1, 2, 4]", "range(2**20)", "at most 1048576 values in all"},
		{"[1, 2, 4]", "[]", "the list is empty"},
		{"[1, 2, 4]", "[[1, 2]]", "not [1, 2]"},
		{`"Name": "tile"`, `"Name": "a b"`, `TuningParameters[1].Name: "a b" cannot name`},
		{`"Name": "tile"`, `"Name": "width"`, `f:7: ConfigurationSpace.TuningParameters[2].Name: two parameters`},
		{`"uint"`, `"long"`, `Type: unknown value "long"`},
		{`"KernelName": "blur"`, `"KernelName": 4`, "KernelName: expected a string, found 4"},
		{`"Size": "max(width)", `, "", `f:17: KernelSpecification.Arguments[1]: "Size" is missing`},
		{`"int32"`, `"int"`, `f:18: KernelSpecification.Arguments[2].Type: unknown type "int"`},
		{geometry + ",", "", `KernelSpecification: "GlobalSize" is missing`},
		{firstKey, `"Budget": [{"Type": "TuningDuration", "BudgetValue": 0}], "General"`, "Budget[0].BudgetValue: expected a number over 0"},
	} {
		if _, fault := convert(edited(t, c[0], c[1])); fault == nil || !strings.Contains(fault.In("f"), c[2]) {
			t.Errorf("%s: got %v, want %q", c[1], fault, c[2])
		}
	}
}

func TestTheSourceIsFoundAsKernelTunerFindsIt(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "blur.cu"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	p, _ := Convert([]byte(sample), filepath.Join(dir, "inputs", "blur.json"), filepath.Join(dir, "a", "b"))
	if !strings.Contains(p.Text, `source = "../../blur.cu"`) {
		t.Error(p.Text)
	}
}

// FuzzConvert holds that every pipeline is TOML, with no key that would run a program.
func FuzzConvert(f *testing.F) {
	f.Add(sample)
	for _, c := range meanings {
		f.Add(strings.NewReplacer(c.edits...).Replace(sample))
	}
	safe := strings.Fields(`source language name flags problem_size grid_div_x grid_div_y grid_div_z grid block shared_memory args
		constraints params atol rtol device strategy max_trials time_limit`)
	f.Fuzz(func(t *testing.T, content string) {
		p, fault := convert(content)
		if fault != nil {
			if fault.Line < 1 || fault.Line > 1+strings.Count(content, "\n") {
				t.Fatalf("%v is at no line", fault)
			}
			return
		}
		var tables map[string]map[string]any
		if err := toml.Unmarshal([]byte(p.Text), &tables); err != nil {
			t.Fatalf("%v in:\n%s", err, p.Text)
		}
		for name, table := range tables {
			for key, value := range table {
				if name != "constants" && !slices.Contains(safe, key) || key == "strategy" && strategies[fmt.Sprint(value)] == "" {
					t.Fatalf("%s.%s in:\n%s", name, key, p.Text)
				}
			}
		}
	})
}
