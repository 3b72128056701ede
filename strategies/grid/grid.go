// Package grid tries every valid point, in order.
package grid

import "github.com/tunerd/tunerd/sdk/strategy"

type search struct{ ledger *strategy.Ledger }

// New is a [strategy.Factory].
func New(p strategy.Problem) (strategy.Strategy, error) { return search{strategy.NewLedger(p)}, nil }

func (s search) Ask() (strategy.Point, bool) { return s.ledger.TakeNext() }
func (s search) Tell(o strategy.Outcome)     { s.ledger.Take(o.Point) }
