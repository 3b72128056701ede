package regress

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func trendOf(levels ...float64) *Trend {
	var records []Record
	for _, level := range levels {
		records = append(records, Record{Name: "other", Level: 1 / level}, Record{Level: level})
	}
	return TrendOf(records[:len(records)-1], records[len(records)-1])
}

func places(trend *Trend) (indexes []int) {
	for _, shift := range trend.Shifts {
		indexes = append(indexes, shift.Index)
	}
	return indexes
}

func TestShifts(t *testing.T) {
	for _, c := range []struct {
		levels []float64
		want   []int
	}{
		{[]float64{1, 1, 1, 1.1, 1.1}, []int{3}},
		{[]float64{1, 1, 1, 1.2, 1.2, 1.2, 0.9, 0.9, 0.9}, []int{3, 6}},
		{[]float64{1, 1, 1, 1, 1.2, 1.2, 1.2, 1, 1, 1, 1, 1}, []int{4, 7}},
		{[]float64{1, 1, 1, 2, 1, 1, 1}, nil},
		{[]float64{1, 1, 1, 1, 2}, nil},
		{[]float64{1, 1, 1, 1.01, 1.01, 1.01}, nil},
	} {
		if got := places(trendOf(c.levels...)); !slices.Equal(got, c.want) {
			t.Errorf("%v shifts at %v, want %v", c.levels, got, c.want)
		}
	}
	if trend := trendOf(1, 1.01, 1.0201, 1.030301); math.Abs(trend.Slope-0.01) > 1e-9 {
		t.Errorf("the slope is %v", trend.Slope)
	}
}

func TestShiftsInNoise(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var found, invented int
	for range 100 {
		levels, at := make([]float64, 40), 5+rng.IntN(30)
		for i := range levels {
			levels[i] = 1 + 0.015*rng.NormFloat64()
		}
		invented += len(trendOf(levels...).Shifts)
		for i := at; i < len(levels); i++ {
			levels[i] *= 1.1
		}
		if slices.Equal(places(trendOf(levels...)), []int{at}) {
			found++
		}
	}
	if found < 95 || invented > 3 {
		t.Errorf("of 100 steps %d were found, and %d were invented", found, invented)
	}
}

func TestHistoryOutlivesACutLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "h.jsonl")
	if err := os.WriteFile(path, []byte("\uFEFF{\"format\":1,\"level\":1}\r\n\r\n{\"format\":1,\"lev"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Append(path, Record{Format: Format, Level: 2}); err != nil {
		t.Fatal(err)
	}
	if records, err := ReadHistory(path); err != nil || len(records) != 2 || records[1].Level != 2 {
		t.Errorf("got %+v, %v", records, err)
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	history := func() error { _, err := ReadHistory(path); return err }
	baseline := func() error { _, err := Load(path); return err }
	for _, c := range []struct {
		read       func() error
		text, want string
	}{
		{history, "\n<<<<<<< HEAD\n", "line 2: invalid character"},
		{history, `{"format":2,"level":"high"}`, "a newer tunerd"},
		{baseline, `{"format":2,"jobs":{}}`, "a newer tunerd"},
		{baseline, `{"jobs":[]}`, "not a baseline file"},
		{baseline, `{"format":1,"jobs":[{"name":"f"}]}`, "the baseline of f is damaged"},
	} {
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := c.read(); err == nil || !strings.Contains(err.Error(), c.want) || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.want)
		}
	}
}
