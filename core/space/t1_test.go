package space

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// readT1 returns the space of one of the shared T1 files.
func readT1(t testing.TB, name string) Definition {
	t.Helper()
	shared := os.Getenv("TUNERD_SHARED")
	if shared == "" {
		t.Skip("no shared files: TUNERD_SHARED is not set")
	}
	data, err := os.ReadFile(filepath.Join(shared, "t1", name+"_milo.json"))
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		ConfigurationSpace struct {
			TuningParameters []struct{ Name, Values string }
			Conditions       []struct{ Expression string }
		}
	}
	if err := json.Unmarshal(data, &file); err != nil {
		t.Fatal(err)
	}
	var d Definition
	for _, p := range file.ConfigurationSpace.TuningParameters {
		d.Params = append(d.Params, list(p.Name, p.Values))
	}
	for _, c := range file.ConfigurationSpace.Conditions {
		d.Constraints = append(d.Constraints, Constraint{Source: c.Expression})
	}
	return d
}

var t1Sizes = []struct {
	name             string
	cartesian, valid int64
}{
	{"convolution", 10240, 4362},
	{"dedispersion", 22272, 11130},
	{"gemm", 663552, 116928},
	{"hotspot", 4440000, 82984},
}

func TestT1Spaces(t *testing.T) {
	for _, want := range t1Sizes {
		t.Run(want.name, func(t *testing.T) {
			s := build(t, readT1(t, want.name))
			size := s.Size()
			if size.Cartesian.Int64() != want.cartesian || size.Valid.Int64() != want.valid || size.Estimated || s.Len() != int(want.valid) {
				t.Fatalf("size %v with %d rows, want %v", size, s.Len(), want)
			}
			var row Point
			for i := range s.Len() {
				row = s.Row(i, row)
				if index, ok := s.Index(row); !ok || index != i || !s.Valid(row) {
					t.Fatalf("row %d is %v, with index %d, %v", i, row, index, ok)
				}
			}
		})
	}
}

// BenchmarkList builds each space and reads every row.
func BenchmarkList(b *testing.B) {
	for _, space := range t1Sizes {
		b.Run(space.name, func(b *testing.B) {
			d := readT1(b, space.name)
			for b.Loop() {
				s := build(b, d)
				var row Point
				for i := range s.Len() {
					row = s.Row(i, row)
				}
			}
		})
	}
}
