package t1

import (
	"math"
	"strconv"
	"time"

	"github.com/tunerd/tunerd/core/space"
)

// strategies maps Kernel Tuner's names, KTT's and tunerd's own. No name is ever taken for a path.
var strategies = map[string]string{
	"brute_force": "grid", "random_sample": "random", "genetic_algorithm": "genetic", "bayes_opt": "bayesian",
	"Deterministic": "grid", "Random": "random",
	"grid": "grid", "random": "random", "genetic": "genetic", "bayesian": "bayesian",
}

// A limit is the least that the file gives of one kind.
type limit struct {
	amount float64
	from   *node
}

func (l *limit) lower(from *node, scale float64) {
	// A count or a time in nanoseconds must fit 64 bits.
	const most = 1e18
	if from.number() <= 0 {
		from.fail("expected a number over 0")
	} else if amount := min(math.Ceil(from.number()*scale), most); l.from == nil || amount < l.amount {
		l.amount, l.from = amount, from
	}
}

func (c *converter) search(n, budgets *node) {
	table := c.table("search", n)
	if name := n.need("Name"); strategies[name.text()] != "" {
		table.set("strategy", quote(strategies[name.text()]), name)
	} else {
		name.note("tunerd has no strategy %.60q, and uses its default; --strategy picks another", name.text())
	}
	var trials, share, duration limit
	for _, attribute := range n.get("Attributes").items() {
		switch name, value := attribute.need("Name").text(), attribute.need("Value"); name {
		case "max_fevals":
			trials.lower(value, 1)
		case "time_limit":
			duration.lower(value, float64(time.Second))
		default:
			attribute.note("the attribute %.60q is not used", name)
		}
	}
	for _, budget := range budgets.items() {
		switch value := budget.need("BudgetValue"); budget.need("Type").choice("TuningDuration", "ConfigurationCount", "ConfigurationFraction") {
		case "TuningDuration":
			duration.lower(value, float64(time.Second))
		case "ConfigurationCount":
			trials.lower(value, 1)
		default:
			share.lower(value, 1e9)
		}
	}
	if share.from != nil && n.fault == nil {
		// The pipeline reports a faulty space.
		if built, err := space.New(c.definition); err == nil {
			valid, _ := built.Size().Valid.Float64()
			// Otherwise 0.07 of 100 would round up to 8.
			trials.lower(share.from, valid*(1-1e-12))
		}
	}
	if trials.from != nil {
		table.set("max_trials", strconv.FormatInt(int64(trials.amount), 10), trials.from)
	} else if duration.from != nil {
		table.set("max_trials", "inf", duration.from)
	}
	if duration.from != nil {
		table.set("time_limit", quote(time.Duration(duration.amount).String()), duration.from)
	}
}
