// Package conformance checks that a [core.Executor] or a [core.Cache] keeps its
// contract. Call it from your own tests. The built-in ones pass it.
package conformance

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/tunerd/tunerd/backends/local"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/plugins"
)

// Subject is an executor, and work to try it on.
type Subject struct {
	// New returns the executor as it is after a restart: it remembers nothing but the
	// files in its store. The one before is no longer used.
	New    func() core.Executor
	Target core.Target
	// Working holds at least one configuration that builds, runs and is right.
	// The first serves as the default.
	Working []map[string]any
	// Failing holds configurations that fail to build, fail to run or are wrong.
	Failing []map[string]any
	// BadTargets are ones that Describe must refuse, as it must any of an unknown kind.
	BadTargets []core.Target
}

// Executor checks the contract of [core.Executor] on the subject's first device, in
// a subtest for each clause.
func Executor(t *testing.T, subject Subject) {
	if len(subject.Working) == 0 {
		t.Fatal("the subject needs a working configuration")
	}
	base := session{Subject: subject, working: configs(t, subject.Working), failing: configs(t, subject.Failing), patience: 30 * time.Second}
	for _, c := range executorClauses {
		t.Run(c.name, func(t *testing.T) { must(t, base.try(t.Context(), c)) })
	}
}

// Plugin returns a [Subject.New] for a plugin in any language. It runs as under
// tunerd, building and measuring in separate processes, until the test ends.
func Plugin(t testing.TB, command plugins.Command) func() core.Executor {
	host, err := plugins.NewHost(nil)
	must(t, err)
	t.Cleanup(host.Close)
	executor, err := local.New(host, command)
	must(t, err)
	return func() core.Executor {
		executor.Close()
		return executor
	}
}

func configs(t *testing.T, tables []map[string]any) []space.Config {
	list := make([]space.Config, len(tables))
	for i, table := range tables {
		list[i].Names = slices.Sorted(maps.Keys(table))
		for _, name := range list[i].Names {
			value, err := expr.FromGo(table[name])
			must(t, err)
			list[i].Values = append(list[i].Values, value)
		}
	}
	return list
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
