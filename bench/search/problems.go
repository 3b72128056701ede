package main

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// An instance is one function to minimize. Its optimum is 1.
type instance struct {
	params []space.Param
	// loss takes the parameters' values in order, with a permutation's items in line.
	loss func(values []int64) float64
}

var problems = []struct {
	name string
	draw func(*rand.Rand) instance
}{{"flags", flags}, {"integers", integers}, {"permutation", permutation}}

// flags has 200 switches. Sixteen matter, alone and in pairs, and the others add a
// little roughness.
func flags(rng *rand.Rand) instance {
	const count, strong, pairs = 200, 16, 12
	type term struct {
		mask   int
		effect float64
	}
	var terms []term
	for i := range strong {
		terms = append(terms, term{1 << i, 0.25 * math.Pow(0.88, float64(i)) * rng.NormFloat64()})
	}
	for range pairs {
		two := rng.Perm(strong)
		terms = append(terms, term{1<<two[0] | 1<<two[1], 0.12 * rng.NormFloat64()})
	}
	effect := func(set int) (sum float64) {
		for _, t := range terms {
			if set&t.mask == t.mask {
				sum += t.effect
			}
		}
		return sum
	}
	least := 0.0
	for set := range 1 << strong {
		least = min(least, effect(set))
	}
	order, faint := rng.Perm(count), make([]float64, count)
	var params []space.Param
	for i := range count {
		params = append(params, space.Param{Name: fmt.Sprint("flag", i), Values: []expr.Value{expr.Bool(false), expr.Bool(true)}})
		if i >= strong {
			faint[i] = 0.0003 * rng.NormFloat64()
			least += min(0, faint[i])
		}
	}
	return instance{params, func(values []int64) float64 {
		set, rest := 0, 0.0
		for i, at := range order {
			rest += faint[i] * float64(values[at])
			if i < strong {
				set |= int(values[at]) << i
			}
		}
		return math.Exp(effect(set) + rest - least)
	}}
}

// integers has eight sizes from 1 to 2^30. Each is best at some ratio to another, is
// worse too large than too small, and has false minima on a slope that levels off.
func integers(rng *rand.Rand) instance {
	const count, octaves = 8, 30
	type size struct {
		best, weight, coupling, period float64
		partner                        int
	}
	var params []space.Param
	sizes := make([]size, count)
	for i := range sizes {
		params = append(params, space.Param{
			Name: fmt.Sprint("size", i), Range: &space.Range{Min: expr.Int(1), Max: expr.Int(1 << octaves), Log: true},
		})
		sizes[i] = size{
			best: math.Log2(math.Round(math.Exp2(octaves * rng.Float64()))), weight: 0.1 * math.Pow(5, rng.Float64()),
			coupling: 1.6*rng.Float64() - 0.8, period: 2 + 3*rng.Float64(), partner: (i + 1 + rng.IntN(count-1)) % count,
		}
	}
	return instance{params, func(values []int64) float64 {
		away := func(i int) float64 { return math.Log2(float64(values[i])) - sizes[i].best }
		loss := 1.0
		for i, s := range sizes {
			x := away(i) + s.coupling*away(s.partner)
			if x > 0 {
				x *= 2
			}
			loss += s.weight * (math.Log1p(x*x/16) + 0.1*(1-math.Cos(2*math.Pi*away(i)/s.period)))
		}
		return loss
	}}
}

// permutation orders sixteen steps. It costs to go from each to the next, and each
// has a place at which it would rather be.
func permutation(rng *rand.Rand) instance {
	const count = 16
	var x, y, wanted, urgency [count]float64
	for i := range count {
		x[i], y[i], wanted[i], urgency[i] = rng.Float64(), rng.Float64(), count*rng.Float64(), 1.5*rng.Float64()/count
	}
	var between, at [count][count]float64
	for i := range count {
		for j := range count {
			between[i][j], at[i][j] = math.Hypot(x[i]-x[j], y[i]-y[j]), urgency[i]*math.Abs(float64(j)-wanted[i])
		}
	}
	// cheapest[set][last] is the least cost of doing a set of steps first.
	cheapest := make([][count]float64, 1<<count)
	least := math.Inf(1)
	for set := 1; set < len(cheapest); set++ {
		for last := range count {
			before, cost := set&^(1<<last), math.Inf(1)
			if before == 0 {
				cost = 0
			}
			for previous := 0; before != 0 && before != set && previous < count; previous++ {
				cost = min(cost, cheapest[before][previous]+between[previous][last])
			}
			cheapest[set][last] = cost + at[last][bits.OnesCount(uint(set))-1]
		}
	}
	for _, cost := range cheapest[len(cheapest)-1] {
		least = min(least, cost)
	}
	return instance{[]space.Param{{Name: "order", Permutation: count}}, func(order []int64) (cost float64) {
		for place, step := range order {
			cost += at[step][place] + between[order[max(0, place-1)]][step]
		}
		return cost / least
	}}
}
