package core

// Level returns a loss that was measured at this pace, on the job's own scale. A loss is
// the objective, negated if that is maximized.
func (p Pace) Level(loss float64) float64 { return levelled(loss, p.Times) }
