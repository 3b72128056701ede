package lookup

import (
	"encoding/json"
	"errors"
	"go/build"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// The table in testdata is of format 1, which every release must read as its vectors say.
func vectorTable(t testing.TB) (*Table, []byte) {
	t.Helper()
	text, err := os.ReadFile("testdata/table.json")
	if err != nil {
		t.Fatal(err)
	}
	return mustParse(t, string(text)), text
}

func mustParse(t testing.TB, text string) *Table {
	t.Helper()
	table, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestVectors(t *testing.T) {
	table, _ := vectorTable(t)
	var vectors []struct {
		Why, Kernel, Device string
		Size                []int64
		ID                  int64
	}
	text, err := os.ReadFile("testdata/vectors.json")
	if err := errors.Join(err, json.Unmarshal(text, &vectors)); err != nil || len(vectors) == 0 {
		t.Fatal("no vectors: ", err)
	}
	for _, v := range vectors {
		var id int64
		if entry, err := table.Find(v.Kernel, v.Device, v.Size...); err == nil {
			id, _ = entry.Config.Int("id")
		} else if !errors.Is(err, ErrNoDevice) {
			t.Errorf("%s: %v", v.Why, err)
		}
		if id != v.ID {
			t.Errorf("%s: got entry %d, want %d", v.Why, id, v.ID)
		}
	}
}

func TestFindRefusesWhatItCannotAnswer(t *testing.T) {
	table, _ := vectorTable(t)
	if _, err := table.Find("lime", "cpu", 1); err == nil {
		t.Error("found an unknown kernel")
	}
	if _, err := table.Find("box", "cpu", 1, 2); err == nil {
		t.Error("took two numbers for three dimensions")
	}
	if _, err := table.Find("devices", "cpu", 1, 2); err != nil {
		t.Error("a kernel without dimensions takes any size: ", err)
	}
}

func TestFindAllocatesNothing(t *testing.T) {
	table, _ := vectorTable(t)
	if n := testing.AllocsPerRun(100, func() {
		entry, _ := table.Find("box", "cuda/sm_75/T4", 100, 200, 300)
		entry.Config.Int("id")
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestPositionIsTheLogarithmToWithinOneUnit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		n := 1 + random.Int64N(math.MaxInt64)>>random.IntN(63)
		// Besides the last bit, 31 bits of mantissa lose a little.
		if off := math.Log2(float64(n))*(1<<fractionBits) - float64(Position(n)); off < -0.001 || off > 1.2 {
			t.Fatalf("Position(%d) is %v too low", n, off)
		}
	}
}

// Small sizes tie often, and are never near without being equal.
func TestNearestAgreesWithExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		dimensions := 1 + random.IntN(3)
		draw := func() (size []int64) {
			for range dimensions {
				size = append(size, 1+random.Int64N(12))
			}
			return size
		}
		var g group
		var least *big.Rat
		wanted, best := draw(), 0
		for i := range 2 + random.IntN(8) {
			g.entries = append(g.entries, Entry{Size: draw()})
			ratio := big.NewRat(1, 1)
			for d, n := range g.entries[i].Size {
				g.positions = append(g.positions, Position(n))
				ratio.Mul(ratio, big.NewRat(max(n, wanted[d]), min(n, wanted[d])))
			}
			if least == nil || ratio.Cmp(least) < 0 {
				best, least = i, ratio
			}
		}
		if got := g.nearest(wanted); got != &g.entries[best] {
			t.Fatalf("%v: got %v, want %v", wanted, got.Size, g.entries[best].Size)
		}
	}
}

func oneKernel(entries string) string {
	return `{"tunerd_table":1,"kernels":[{"name":"k","dimensions":["N"],"entries":[` + entries + `]}]}`
}

func TestConfigKeepsTypesAndOrder(t *testing.T) {
	const config = `{"z":9007199254740993,"f":2.0,"on":true,"s":"é","order":[2,0,1]}`
	table := mustParse(t, "\ufeff"+oneKernel(`{"device":"","size":[1],"later":{},"config":`+config+"}\r\n"))
	c := table.Kernels[0].Entries[0].Config
	z, _ := c.Int("z")
	f, _ := c.Float("f")
	on, _ := c.Bool("on")
	s, _ := c.Text("s")
	order, _ := c.Ints("order")
	if z != 9007199254740993 || f != 2 || !on || s != "é" || !slices.Equal(order, []int64{2, 0, 1}) {
		t.Error(z, f, on, s, order)
	}
	for _, name := range []string{"f", "on", "s", "missing"} {
		if _, ok := c.Int(name); ok {
			t.Errorf("%s passes for an integer", name)
		}
	}
	if text, _ := json.Marshal(c); string(text) != config {
		t.Errorf("got %s", text)
	}
}

func TestParseNamesTheFault(t *testing.T) {
	entry := func(device, size string) string {
		return `{"device":"` + device + `","size":[` + size + `],"config":{"a":1}}`
	}
	for text, want := range map[string]string{
		``:                                    "line 1: unexpected end",
		"{\n\n,}":                             "line 3: invalid character",
		`[]`:                                  "not a table",
		`{"jobs":[]}`:                         "not a table",
		`{"tunerd_table":2,"kernels":7}`:      "format 2",
		`{"tunerd_table":1}`:                  "kernels: expected at least one",
		`{"tunerd_table":1,"kernels":[null]}`: "kernels[0].name",

		oneKernel(``):                                                              "entries: expected at least one",
		oneKernel(`{"devise":"a"}`):                                                "entries[0].device: missing",
		oneKernel(`{"device":"","size":[1]}`):                                      "entries[0].config: expected an object",
		oneKernel(`{"device":"","size":[1],"config":{"a":null}}`):                  `"a" is not`,
		oneKernel(entry("a)|(b", "1")):                                             "entries[0].device: error parsing regexp",
		oneKernel(entry(strings.Repeat("a", 1001), "1")):                           "at most 1000 bytes",
		oneKernel(entry("a", "0")):                                                 "size: expected a positive integer",
		oneKernel(entry("a", "1,2")):                                               "size: expected a positive integer",
		oneKernel(entry("a", "1.5")):                                               "line 1: kernels.entries.size cannot be this number 1.5",
		oneKernel(entry("a", "1") + "," + entry("a", "1")):                         `entries[1].size: "a" already has`,
		oneKernel(entry("", "1") + "," + entry("a", "1")):                          "entries[1].device: it can never match",
		oneKernel(entry("a", "1") + `,{"device":"","size":[1],"config":{"b":1}}`):  "the parameters of the first entry",
		oneKernel(entry("a", "1") + "," + entry("b", "1") + "," + entry("a", "2")): "must follow each other",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s: got %v, want %q", text, err, want)
		}
	}
}

func TestImportsOnlyTheStandardLibrary(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range pkg.Imports {
		if strings.Contains(path, ".") {
			t.Errorf("imports %s", path)
		}
	}
}

func FuzzParse(f *testing.F) {
	_, text := vectorTable(f)
	f.Add(text)
	f.Add([]byte(oneKernel(`{"device":"a|b","size":[1],"config":{"a":[1,0],"b":1e3}}`)))
	f.Add([]byte(`{"tunerd_table":1,"kernels":[{"name":"k","entries":[{"device":""}]}],"kernels":[null]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		table, err := Parse(text)
		if err != nil {
			return
		}
		for _, k := range table.Kernels {
			if last := &k.Entries[len(k.Entries)-1]; last.Device == "" {
				if _, err := table.Find(k.Name, "any", last.Size...); err != nil {
					t.Error(err)
				}
			}
		}
	})
}
