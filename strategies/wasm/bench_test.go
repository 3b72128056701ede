package wasm

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

func BenchmarkIdentity(b *testing.B) {
	for b.Loop() {
		s, err := Builtin(nil, "bayesian")
		must(b, err)
		_ = s.Identity()
	}
}

// BenchmarkStart starts a module that is in the disk cache.
func BenchmarkStart(b *testing.B) {
	s, problem := builtin(b, "bayesian"), smallProblem(b, "")
	start := func() {
		_, err := drive(b, s, problem, 1)
		must(b, err)
	}
	start()
	for b.Loop() {
		start()
	}
}

func trial(b *testing.B, search core.Search) {
	points, err := search.Ask(b.Context(), 1)
	must(b, err)
	must(b, search.Tell(b.Context(), []core.Outcome{bowl(points[0])}))
}

// BenchmarkTrial is one Ask and one Tell.
func BenchmarkTrial(b *testing.B) {
	for _, name := range []string{"grid", "random", "genetic"} {
		b.Run(name, func(b *testing.B) {
			search, err := builtin(b, name).Start(b.Context(), problemOf(b, "", between("x", 1, 1e6, false), between("y", 1, 1e6, true)))
			must(b, err)
			for b.Loop() {
				trial(b, search)
			}
		})
	}
}

// BenchmarkBayesian is one Ask and one Tell after so many trials, and the memory of the
// sandbox's whole process, which includes the guest's.
func BenchmarkBayesian(b *testing.B) {
	repeated := func(count int, high int64, log bool) (d space.Definition) {
		for i := range count {
			d.Params = append(d.Params, between(fmt.Sprint("p", i), 1, high, log))
		}
		return d
	}
	tied := repeated(30, 10, false)
	for i := range tied.Params {
		tied.Constraints = append(tied.Constraints, space.Constraint{Source: fmt.Sprintf("p%d * p%d <= 24", i, (i+1)%len(tied.Params))})
	}
	for _, c := range []struct {
		name string
		space.Definition
		hints int
	}{
		{"kernel", repeated(7, 6, false), 0},
		{"hinted", repeated(15, 4, false), 200_000},
		{"tied", tied, 0},
		{"flags", repeated(200, 2, false), 0},
		{"log", repeated(10, 2e8, true), 0},
		{"permutation", space.Definition{Params: []space.Param{{Name: "order", Permutation: 50}}}, 0},
	} {
		sp, err := space.New(c.Definition)
		must(b, err)
		rng := rand.New(rand.NewPCG(1, 1))
		random := func() core.Outcome {
			p, err := sp.Sample(rng)
			must(b, err)
			return bowl(p)
		}
		problem := core.Problem{Space: sp}
		for i := range c.hints {
			o := random()
			problem.Hints = append(problem.Hints, core.Hint{Point: o.Point, Source: i * 8 / c.hints, Loss: o.Loss})
		}
		for _, trials := range []int{200, 2000} {
			b.Run(fmt.Sprint(c.name, "/", trials), func(b *testing.B) {
				// Each search is timed briefly, so that the count of trials stays as named.
				const own, timed = 20, 20
				for b.Loop() {
					b.StopTimer()
					search, err := builtin(b, "bayesian").Start(b.Context(), problem)
					must(b, err)
					for range trials - own - timed/2 {
						must(b, search.Tell(b.Context(), []core.Outcome{random()}))
					}
					for i := range own + timed {
						if i == own {
							b.StartTimer()
						}
						trial(b, search)
					}
					b.StopTimer()
					b.ReportMetric(largestChildMegabytes(b), "MB")
					must(b, search.Close())
					b.StartTimer()
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*timed), "ms/proposal")
			})
		}
	}
}

func largestChildMegabytes(b *testing.B) (largest float64) {
	table, err := exec.Command("ps", "-A", "-o", "ppid=,rss=").Output()
	must(b, err)
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); fields[0] == strconv.Itoa(os.Getpid()) {
			kilobytes, err := strconv.ParseFloat(fields[1], 64)
			must(b, err)
			largest = max(largest, kilobytes*1024/1e6)
		}
	}
	return largest
}
