package bayesian

import "math"

// These loops are unrolled, because Go's WebAssembly pays several times as much for
// a turn of a loop as for the arithmetic in it.

func dot(a, b []float64) float64 {
	var s, t float64
	for len(a) >= 8 && len(b) >= 8 {
		s += a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + a[3]*b[3]
		t += a[4]*b[4] + a[5]*b[5] + a[6]*b[6] + a[7]*b[7]
		a, b = a[8:], b[8:]
	}
	for i, x := range a {
		s += x * b[i]
	}
	return s + t
}

// addLine adds slope*x[i] + offset to each y[i].
func addLine(y, x []float64, slope, offset float64) {
	for len(y) >= 8 && len(x) >= 8 {
		y[0] += slope*x[0] + offset
		y[1] += slope*x[1] + offset
		y[2] += slope*x[2] + offset
		y[3] += slope*x[3] + offset
		y[4] += slope*x[4] + offset
		y[5] += slope*x[5] + offset
		y[6] += slope*x[6] + offset
		y[7] += slope*x[7] + offset
		y, x = y[8:], x[8:]
	}
	for i := range y {
		y[i] += slope*x[i] + offset
	}
}

// addSquares adds weight*(x[i]-at)² to each y[i].
func addSquares(y, x []float64, at, weight float64) {
	for len(y) >= 8 && len(x) >= 8 {
		y[0] += weight * (x[0] - at) * (x[0] - at)
		y[1] += weight * (x[1] - at) * (x[1] - at)
		y[2] += weight * (x[2] - at) * (x[2] - at)
		y[3] += weight * (x[3] - at) * (x[3] - at)
		y[4] += weight * (x[4] - at) * (x[4] - at)
		y[5] += weight * (x[5] - at) * (x[5] - at)
		y[6] += weight * (x[6] - at) * (x[6] - at)
		y[7] += weight * (x[7] - at) * (x[7] - at)
		y, x = y[8:], x[8:]
	}
	for i := range y {
		y[i] += weight * (x[i] - at) * (x[i] - at)
	}
}

// dotSquares sums y[i]*(x[i]-at)².
func dotSquares(y, x []float64, at float64) (sum float64) {
	for len(y) >= 8 && len(x) >= 8 {
		a, b, c, d, e, f, g, h := x[0]-at, x[1]-at, x[2]-at, x[3]-at, x[4]-at, x[5]-at, x[6]-at, x[7]-at
		sum += y[0]*a*a + y[1]*b*b + y[2]*c*c + y[3]*d*d + y[4]*e*e + y[5]*f*f + y[6]*g*g + y[7]*h*h
		y, x = y[8:], x[8:]
	}
	for i := range y {
		sum += y[i] * (x[i] - at) * (x[i] - at)
	}
	return sum
}

// addUnequal adds weight to each y[i] where x[i] is not label.
func addUnequal(y, x []float64, label, weight float64) {
	for i := range y {
		if x[i] != label {
			y[i] += weight
		}
	}
}

// dotUnequal sums each y[i] where x[i] is not label.
func dotUnequal(y, x []float64, label float64) (sum float64) {
	for i := range y {
		if x[i] != label {
			sum += y[i]
		}
	}
	return sum
}

const (
	decayEnd   = 24
	decaySteps = 128 // in each unit
)

var decayTable = func() (table [decayEnd*decaySteps + 1]float64) {
	for i := range table {
		table[i] = math.Exp(-float64(i) / decaySteps)
	}
	return table
}()

// decay is exp(-r), to eight digits, for r that is not negative.
func decay(r float64) float64 {
	if r >= decayEnd {
		return 0
	}
	i := int(r * decaySteps)
	rest := r - float64(i)*(1.0/decaySteps)
	return decayTable[i] * (1 - rest*(1-rest*(0.5-rest*(1.0/6))))
}

// triangle is a lower triangular matrix, by rows.
type triangle [][]float64

// resized returns a triangle of n rows that reuses t's. Its contents are arbitrary.
func (t triangle) resized(n int) triangle {
	for i := len(t); i < n; i++ {
		if i < cap(t) && t[:i+1][i] != nil {
			t = t[:i+1]
		} else {
			t = append(t, make([]float64, i+1))
		}
	}
	return t[:n]
}

// forward solves t x = b for the entries from first to last, in place.
func (t triangle) forward(b []float64, first, last int) {
	for i := first; i < last; i++ {
		b[i] = (b[i] - dot(t[i][:i], b)) / t[i][i]
	}
}

// solve returns x such that t tᵀ x = b.
func (t triangle) solve(b []float64) []float64 {
	x := append([]float64(nil), b...)
	t.forward(x, 0, len(x))
	for i := len(x) - 1; i >= 0; i-- {
		x[i] /= t[i][i]
		addLine(x[:i], t[i], -x[i], 0)
	}
	return x
}

// factorRow turns row i of a covariance into that of its Cholesky factor, given the
// factor's earlier rows.
func (t triangle) factorRow(i int) {
	const leastPivot = 1e-8
	row := t[i]
	t.forward(row, 0, i)
	row[i] = math.Sqrt(max(row[i]-dot(row[:i], row), leastPivot))
}

// invert sets inverse to the lower half of (t tᵀ)⁻¹. Both arguments have t's size.
func (t triangle) invert(inverse, scratch triangle) {
	n := len(t)
	// Column j of t⁻¹ is zero above j, so it fits in a row of n-j entries.
	column := func(j int) []float64 { return scratch[n-1-j] }
	for j := range n {
		c := column(j)
		c[0] = 1 / t[j][j]
		for i := j + 1; i < n; i++ {
			c[i-j] = -dot(t[i][j:i], c) / t[i][i]
		}
	}
	for i, row := range inverse {
		for j := range row {
			row[j] = dot(column(i), column(j)[i-j:])
		}
	}
}
