package pipeline

import (
	"os/exec"
	"testing"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
)

func TestAProgramCanSupplyItsOwnCache(t *testing.T) {
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("missing tool: cc")
	}
	t.Setenv("TUNERD_LOCK_DIR", t.TempDir())
	p := load(t, minimal+oneArg+"[space.params]\na = [1, 2]\n", Options{Strategy: "grid", NoCache: true})
	memory := cache.NewMemory()
	hooks := Hooks{Before: func(_ *Plan, job *core.Job) { job.Cache = memory }}
	for _, hit := range []bool{false, true} {
		outcomes, err := p.Run(t.Context(), hooks)
		if err != nil {
			t.Fatal(err)
		}
		same(t, []any{outcomes[0].CacheHit, len(outcomes[0].Trials), outcomes[0].Best.Verified}, []any{hit, 2, true})
	}
}
