package space

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"sync"
	"testing"
)

// checkFit fails if the counts are far beyond what chi-square allows. Successive
// samples of a walk are related, so it is given slack.
func checkFit(t *testing.T, counts, weights []float64, slack float64) {
	t.Helper()
	var samples, total, chiSquare float64
	for i := range counts {
		samples, total = samples+counts[i], total+weights[i]
	}
	for i, count := range counts {
		expected := samples * weights[i] / total
		chiSquare += (count - expected) * (count - expected) / expected
	}
	freedom := float64(len(counts) - 1)
	if limit := slack * (freedom + 5*math.Sqrt(2*freedom)); chiSquare > limit {
		t.Errorf("chi-square is %.0f, above %.0f: counts %.12v for weights %.3v", chiSquare, limit, counts, weights)
	}
}

func TestSamplesAreEvenOnEveryPath(t *testing.T) {
	order := Param{Name: "p", Permutation: 5}
	for name, d := range map[string]Definition{
		"skewed":      define(many(3, "1", "12"), "x0 * x1 * x2 <= 12"),
		"sum":         define(many(4, "0", "20"), "x0 + x1 + x2 + x3 == 5"),
		"product":     define(many(3, "1", "72"), "x0 * x1 * x2 == 72"),
		"islands":     define(many(3, "0", "7"), "x0 == x1 == x2 or x0 + x1 + x2 < 2"),
		"divisors":    define(many(2, "0", "24"), "x1 > 0", "x0 % x1 == 0"),
		"permutation": define([]Param{order, list("n", "[0, 1]")}, "p.index(0) < p.index(1) < p.index(2)", "p[0] != n"),
		"logarithmic": define([]Param{between("a", "1", "30").logarithmic(), list("b", "[1, 2, 3]")}, "a * b <= 30"),
	} {
		listed := build(t, d)
		weights := make([]float64, listed.Len())
		for i := range weights {
			if weights[i] = 1; name == "logarithmic" {
				a := float64(listed.Row(i, nil)[0] + 1)
				weights[i] = math.Log((a + 1) / a)
			}
		}
		for path, e := range map[string]effort{"diagram": usualEffort, "blind": blindEffort, "walk": walkEffort} {
			t.Run(name+"/"+path, func(t *testing.T) {
				s, rng, counts, slack := buildWith(t, d, e), seeded(3), make([]float64, listed.Len()), 1.0
				if found, ok := s.groups[1].solutions.(*search); ok && found.walk != nil {
					slack = 2
				}
				if size := s.Size(); size.Estimated != (path != "diagram") || math.Abs(float64(size.Valid.Int64())/float64(listed.Len())-1) > 0.35 {
					t.Errorf("size is %v, want %d", size, listed.Len())
				}
				for range 3000 {
					index, _ := listed.Index(sample(t, s, rng))
					counts[index]++
				}
				checkFit(t, counts, weights, slack)
			})
		}
	}
}

func binomial(n, k int) *big.Int { return new(big.Int).Binomial(int64(n), int64(k)) }

func logOf(n *big.Int) float64 {
	mantissa := new(big.Float)
	exponent := new(big.Float).SetInt(n).MantExp(mantissa)
	x, _ := mantissa.Float64()
	return math.Log(x) + float64(exponent)*math.Ln2
}

// A tight space has a known size, and a known distribution of x0's index.
type tight struct {
	definition Definition
	size       *big.Int
	exact      bool
	// atLeast counts the points whose first index is at least the start of a bin.
	bins    []int64
	atLeast func(index int) *big.Int
}

func tightSpaces() map[string]tight {
	shuffled := many(30, "1", "10")
	seeded(1).Shuffle(29, func(i, j int) { shuffled[i+1], shuffled[j+1] = shuffled[j+1], shuffled[i+1] })
	return map[string]tight{
		"chain of 30": {
			define(shuffled, chained(30, "x%d <= x%d")...), binomial(39, 30), true,
			[]int64{0, 1, 2, 3}, func(i int) *big.Int { return binomial(39-i, 30) },
		},
		"sum of 30": {
			define(many(30, "0", "99"), joined(30, " + ")+" == 60"), binomial(89, 29), true,
			[]int64{0, 1, 2, 4, 8}, func(i int) *big.Int { return binomial(89-i, 29) },
		},
		"product of 12": {
			define(many(12, "1", "1024"), "prod(["+joined(12, ", ")+"]) == 1024"), binomial(21, 11), true,
			[]int64{0, 1, 3, 7}, func(i int) *big.Int { return binomial(21-int(math.Log2(float64(i+1))), 11) },
		},
		"500 flags": {
			define(many(500, "0", "1"), "sum(["+joined(500, ", ")+"]) == 100"), binomial(500, 100), true,
			[]int64{0, 1}, func(i int) *big.Int { return binomial(500-i, 100-i) },
		},
		"wide sum": {
			define(many(5, "0", "10**6"), joined(5, " + ")+" == 10**6"), binomial(1e6+4, 4), false,
			[]int64{0, 5e4, 1e5, 2e5, 4e5}, func(i int) *big.Int { return binomial(1e6+4-i, 4) },
		},
		"wide sum of 30": {
			define(many(30, "0", "10**6"), joined(30, " + ")+" == 10**6"), binomial(1e6+29, 29), false,
			[]int64{0, 1e4, 2e4, 4e4, 8e4}, func(i int) *big.Int { return binomial(1e6+29-i, 29) },
		},
		"wide chain": {
			define(many(10, "0", "10**6"), chained(10, "x%d < x%d")...), binomial(1e6+1, 10), false,
			[]int64{0, 2e4, 5e4, 1e5, 2e5}, func(i int) *big.Int { return binomial(1e6+1-i, 10) },
		},
		"precedence": {
			define([]Param{{Name: "p", Permutation: 12}}, chained(8, "p.index(%d) < p.index(%d)")...), big.NewInt(12 * 11 * 10 * 9), false,
			// Item 0 leads with chance 8/12, and each of items 8 to 11 with 1/12.
			[]int64{0, 8, 10}, func(i int) *big.Int { return big.NewInt(int64(12-i) * 990) },
		},
	}
}

func TestTightSpaces(t *testing.T) {
	for name, want := range tightSpaces() {
		t.Run(name, func(t *testing.T) {
			s := build(t, want.definition)
			size, slack := s.Size(), 1.0
			// A walk's estimate is only good for the rough number of digits.
			if size.Estimated == want.exact || want.exact && size.Valid.Cmp(want.size) != 0 || math.Abs(logOf(size.Valid)-logOf(want.size)) > max(math.Ln10, 0.05*logOf(want.size)) {
				t.Errorf("size is %v, estimated %v; want %v", size.Valid, size.Estimated, want.size)
			}
			if !want.exact {
				slack = 4
			}
			counts, weights := make([]float64, len(want.bins)), make([]float64, len(want.bins))
			above := 0.0
			for i, low := range slices.Backward(want.bins) {
				share := math.Exp(logOf(want.atLeast(int(low))) - logOf(want.size))
				weights[i], above = share-above, share
			}
			rng := seeded(4)
			for range 1500 {
				bin, exact := slices.BinarySearch(want.bins, sample(t, s, rng)[0])
				if !exact {
					bin--
				}
				counts[bin]++
			}
			checkFit(t, counts, weights, slack)
			first, _ := s.Next(nil)
			if second, ok := s.Next(first); !ok || !s.Valid(first) || !s.Valid(second) || !s.Valid(firstDefault(s)) {
				t.Errorf("the grid starts %v, %v, and the default is %v", first, second, firstDefault(s))
			}
		})
	}
}

func TestASeedRepeatsBesideOtherUsers(t *testing.T) {
	s := buildWith(t, define(many(3, "0", "99"), "x0 + x1 + x2 == 99"), walkEffort)
	var samples [4]string
	var group sync.WaitGroup
	for i := range samples {
		group.Go(func() {
			rng := seeded(5)
			for range 50 {
				p, _ := s.Sample(rng)
				samples[i] += fmt.Sprint(p, s.Neighbours(p, rng, 3))
			}
		})
	}
	if group.Wait(); len(slices.Compact(samples[:])) != 1 {
		t.Error("equal seeds gave different samples")
	}
}

func TestLogScaleIsEvenOverDecades(t *testing.T) {
	for _, p := range []Param{between("x", "100", "10**10").logarithmic(), between("x", "1e-6", "100.0").logarithmic()} {
		s, rng, counts := build(t, define([]Param{p})), seeded(6), make([]float64, 16)
		low, _ := p.Range.Min.Float()
		for range 8000 {
			x, _ := s.Config(sample(t, s, rng)).Values[0].Float()
			counts[min(int(2*math.Log10(x/low)), 15)]++
		}
		checkFit(t, counts, slices.Repeat([]float64{1}, 16), 1)
	}
}

func largeSpaces() map[string]Definition {
	var tangle []string
	for rng := seeded(7); len(tangle) < 60; {
		i := rng.Perm(30)
		tangle = append(tangle, fmt.Sprintf("x%d * x%d + x%d <= 40", i[0], i[1], i[2]))
	}
	return map[string]Definition{
		"loose 10^30":   define(many(30, "1", "10"), chained(30, "x%d * x%d <= 50")...),
		"tangled 10^30": define(many(30, "1", "10"), tangle...),
		"500 chained":   define(many(500, "1", "10"), chained(500, "x%d + x%d != 11")...),
		"500 free":      define(many(500, "1", "10")),
		"wide product":  define(many(4, "1", "2 * 10**8"), "x0 * x1 * x2 * x3 <= 10**9", "x0 % 32 == 0"),
		"long order":    define([]Param{{Name: "p", Permutation: 200}}, "all(p[i] != i for i in range(200))"),
	}
}

func TestLargeSpacesWork(t *testing.T) {
	for name, d := range largeSpaces() {
		t.Run(name, func(t *testing.T) {
			s, rng := build(t, d), seeded(8)
			var points []Point
			for p := range s.Defaults() {
				if points = append(points, p); len(points) == 5 {
					break
				}
			}
			for range 5 {
				points = append(points, sample(t, s, rng))
			}
			next, _ := s.Next(points[9])
			points = append(append(points, next), s.Neighbours(points[8], rng, 5)...)
			if s.Listed() || len(keys(points)) != 16 || slices.ContainsFunc(points, func(p Point) bool { return !s.Valid(p) }) {
				t.Errorf("want 16 different valid points, got %.20v", points)
			}
		})
	}
}

// BenchmarkLarge times all that comes before tuning starts, and then one sample.
func BenchmarkLarge(b *testing.B) {
	spaces := largeSpaces()
	for name, space := range tightSpaces() {
		spaces[name] = space.definition
	}
	for name, d := range spaces {
		b.Run("start/"+name, func(b *testing.B) {
			for b.Loop() {
				s := build(b, d)
				s.Size()
				firstDefault(s)
				sample(b, s, seeded(1))
			}
		})
		b.Run("sample/"+name, func(b *testing.B) {
			s, rng := build(b, d), seeded(1)
			for sample(b, s, rng); b.Loop(); {
				_, _ = s.Sample(rng)
			}
		})
	}
}
