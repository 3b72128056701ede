// Command search compares tunerd's strategies with OpenTuner and random search, on
// problems that are too large to list. Each seed draws a new instance of each problem,
// and every tuner gets the same number of distinct trials of it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tunerd/tunerd/plugins"
	"github.com/tunerd/tunerd/strategies/wasm"
)

var (
	python = flag.String("python", "python3", "an interpreter that has the opentuner package")
	seeds  = flag.Int("seeds", 10, "instances of each problem")
	first  = flag.Uint64("first-seed", 0, "the seed of the first instance")
	trials = flag.Int("trials", 200, "distinct trials for each tuner on each instance")
)

// The others are compared with the first.
var tunerNames = []string{"opentuner", "random", "genetic", "bayesian"}

func main() {
	if plugins.Requested() == wasm.PluginName {
		wasm.Serve()
		return
	}
	log.SetFlags(0)
	if flag.Parse(); *seeds < 2 || *trials < 1 {
		log.Fatal("it takes at least two seeds and one trial")
	}
	if err := compare(); err != nil {
		log.Fatal(err)
	}
}

func compare() error {
	host, err := plugins.NewHost(nil)
	if err != nil {
		return err
	}
	defer host.Close()
	tuners := []tuner{openTuner(*python)}
	for _, name := range tunerNames[1:] {
		strategy, err := wasm.Builtin(host, name)
		if err != nil {
			return err
		}
		tuners = append(tuners, scheduled(strategy))
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "problem\ttuner\tshare of the optimum\tlead over opentuner\tseeds won")
	for _, problem := range problems {
		log.Printf("tuning %s", problem.name)
		shares, err := race(problem.draw, tuners)
		if err != nil {
			return err
		}
		for i, name := range tunerNames {
			fmt.Fprintf(table, "%s\t%s\t%s", problem.name, name, interval("%.3f", shares[i]))
			leads, won := make([]float64, *seeds), 0
			for seed := range leads {
				if leads[seed] = shares[i][seed] - shares[0][seed]; leads[seed] > 0 {
					won++
				}
			}
			if i == 0 {
				fmt.Fprintln(table, "\t\t")
			} else {
				fmt.Fprintf(table, "\t%s\t%d\n", interval("%+.3f", leads), won)
			}
		}
	}
	fmt.Printf("After %d distinct trials. Means of %d seeds, with 95%% intervals.\n\n", *trials, *seeds)
	return table.Flush()
}

// race gives the share of the optimum that each tuner reached with each seed.
func race(draw func(*rand.Rand) instance, tuners []tuner) ([][]float64, error) {
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(runtime.NumCPU())
	shares := make([][]float64, len(tuners))
	for i, tune := range tuners {
		shares[i] = make([]float64, *seeds)
		for run := range *seeds {
			group.Go(func() error {
				seed := *first + uint64(run)
				m := newMeter(draw(rand.New(rand.NewPCG(seed, 1))), seed, *trials)
				if err := tune(ctx, m); err != nil {
					return fmt.Errorf("%s: %w", tunerNames[i], err)
				}
				if len(m.tried) != m.budget {
					return fmt.Errorf("%s made %d distinct trials, not %d", tunerNames[i], len(m.tried), m.budget)
				}
				shares[i][run] = 1 / m.best
				return nil
			})
		}
	}
	return shares, group.Wait()
}

func interval(format string, x []float64) string {
	mean, deviation := stat.MeanStdDev(x, nil)
	n := float64(len(x))
	reach := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * stat.StdErr(deviation, n)
	return fmt.Sprintf(format+" ± %.3f", mean, reach)
}
