package eval

import (
	"math"
	"slices"

	"github.com/tunerd/tunerd/fusion/graph"
)

// eachRow works on every row of the first operand.
func (s *step) eachRow(work func(index int, row []float64)) {
	x := s.args[0]
	width := x.shape.Last()
	s.share(len(x.Data)/width, width, func(from, to int) {
		for i := from; i < to; i++ {
			work(i, x.Data[i*width:][:width])
		}
	})
}

func sum(values []float64) (total float64) {
	for _, x := range values {
		total += x
	}
	return total
}

func dot(a, b []float64) (total float64) {
	for i, x := range a {
		total += x * b[i]
	}
	return total
}

func (s *step) reduce() {
	s.eachRow(func(i int, row []float64) {
		divisor := 1.0
		if s.Kind == graph.Mean {
			divisor = float64(len(row))
		}
		if s.Kind == graph.Max {
			s.out.Data[i] = slices.Max(row)
		} else {
			s.out.Data[i] = sum(row) / divisor
		}
		if s.out.Error == nil {
			return
		}
		var carried, greatest, mass float64
		for j, x := range row {
			if mass += math.Abs(x); s.args[0].Error != nil {
				dx := float64(s.args[0].Error[i*len(row)+j])
				carried, greatest = carried+dx, max(greatest, dx)
			}
		}
		if s.Kind == graph.Max || !finite(mass) && finite(carried) {
			s.out.Error[i] = float32(greatest)
		} else {
			s.bounded(i, (carried+s.accumulated(len(row), mass, s.out.Data[i]*divisor))/divisor)
		}
	})
}

func softmax(into, row []float64) {
	greatest := slices.Max(row)
	for j, x := range row {
		into[j] = math.Exp(x - greatest)
	}
	total := sum(into)
	for j := range into {
		into[j] /= total
	}
}

// normalize computes the compound operators.
func (s *step) normalize() {
	s.eachRow(func(i int, row []float64) {
		out, n := s.out.Data[i*len(row):][:len(row)], float64(len(row))
		if s.Kind == graph.Softmax {
			softmax(out, row)
			return
		}
		var centre float64
		if s.Kind == graph.LayerNorm {
			centre = sum(row) / n
		}
		for j, x := range row {
			out[j] = x - centre
		}
		deviation := math.Sqrt(dot(out, out)/n + s.Epsilon)
		for j := range out {
			out[j] /= deviation
		}
		for which, arg := range s.args[1:] {
			start, stride := arg.row(i, s.Out.Shape)
			for j := range out {
				if which == 0 {
					out[j] *= arg.Data[start+j*stride]
				} else {
					out[j] += arg.Data[start+j*stride]
				}
			}
		}
	})
}
