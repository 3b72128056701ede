package main

import (
	"math/rand/v2"
	"testing"

	"github.com/tunerd/tunerd/strategies/genetic"
	"github.com/tunerd/tunerd/strategies/native"
)

// A long search comes close to each optimum, and cannot pass it.
func TestOptimaAreOneAndBudgetsAreSpent(t *testing.T) {
	const budget = 1500
	for _, problem := range problems {
		m := newMeter(problem.draw(rand.New(rand.NewPCG(1, 1))), 1, budget)
		if err := scheduled(native.Strategy{New: genetic.New})(t.Context(), m); err != nil {
			t.Fatal(err)
		}
		if len(m.tried) != budget || m.best < 1-1e-9 || m.best > 1.3 {
			t.Errorf("%s: %d distinct trials reached %v", problem.name, len(m.tried), m.best)
		}
	}
}
