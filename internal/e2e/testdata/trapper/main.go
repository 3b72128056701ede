// Command trapper is a strategy that panics once it has been told three outcomes.
package main

import "github.com/tunerd/tunerd/sdk/strategy"

type trapper struct {
	ledger *strategy.Ledger
	told   int
}

func init() {
	strategy.Register(func(p strategy.Problem) (strategy.Strategy, error) {
		return &trapper{ledger: strategy.NewLedger(p)}, nil
	})
}

func (t *trapper) Ask() (strategy.Point, bool) { return t.ledger.TakeRandom() }

func (t *trapper) Tell(o strategy.Outcome) {
	t.ledger.Take(o.Point)
	if o.Status != strategy.Pending {
		if t.told++; t.told == 3 {
			panic("three is too many")
		}
	}
}

func main() {}
