package guests

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/internal/scaffold/scaffoldtest"
)

func hintedProblem(t *testing.T) core.Problem {
	return core.Problem{
		Space: newSpace(t, "tile != 7",
			space.Param{Name: "layout", Values: []expr.Value{expr.String("rows"), expr.String("côtés")}},
			logRange("tile", 64),
			space.Param{Name: "order", Permutation: 3}),
		MaxTrials: 900, Parallel: 3,
		Hints: []core.Hint{
			{Point: space.Point{0, 1, 0, 1, 2}, Failed: true},
			{Point: space.Point{0, 2, 0, 1, 2}, Loss: 9},
			{Point: space.Point{1, 3, 2, 0, 1}, Loss: 5},
			{Point: space.Point{1, 4, 0, 1, 2}, Loss: 2, Source: 1},
		},
	}
}

// seesAllOfTheProblem runs a probe, which calls every import through the SDK and logs the answers.
func seesAllOfTheProblem(t *testing.T, p *scaffoldtest.Project) {
	const points = 2 * 63 * 6
	problem := hintedProblem(t)
	problem.Options = []byte(`{"label": "première"}`)
	var log strings.Builder
	search := start(t, load(t, p, &log), problem)

	told := []core.Outcome{
		{Point: space.Point{1, 0, 0, 1, 2}, Status: core.StatusOK, Loss: -3, MeasureCost: time.Second},
		{Point: space.Point{0, 0, 0, 1, 2}, Status: core.StatusRunFailed},
	}
	must(t, search.Tell(t.Context(), told))
	seen := []string{told[0].Point.Key(), told[1].Point.Key()}
	for len(seen) <= points {
		proposed, err := search.Ask(t.Context(), 32)
		must(t, err)
		if len(proposed) == 0 {
			break
		}
		for _, point := range proposed {
			seen = append(seen, point.Key())
		}
	}
	slices.Sort(seen)
	if all, distinct := len(seen), len(slices.Compact(seen)); all != points || distinct != points {
		t.Errorf("the ledger gave %d points, %d of them distinct, in a space of %d", all, distinct, points)
	}

	search.Close()
	for _, want := range []string{
		"axis layout 0 0 2", "axis tile 2 1 64", "axis order 3 2 3", "values côtés 3",
		"space 5 756 756", "rows 755 1 2", "round trips 755", "middle 8",
		"options première true", "budget 900 3",
		"hint rows 0 -1", "hint côtés 0 5", "hint côtés 1 2",
		"ok 1 -3 true", "failed 0",
	} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("%q is not in the log:\n%s", want, &log)
		}
	}
}
