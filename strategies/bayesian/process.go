package bayesian

import "math"

// A process is a Gaussian process with a Matérn 3/2 kernel, one length scale for each
// group of features, and a linear trend in each point's promise.
type process struct {
	groups []group
	// hyper holds the logarithm of each group's weight, then that of the noise.
	hyper []hyperparameter
	// tail is 0 for normal priors on them, and more for heavier ones, like Student's.
	tail float64
	// weights multiply each feature's squared difference.
	weights []float64
	labels  []bool
	noise   float64

	// The points are the observed ones, then pending ones. columns[f][i] is feature f
	// of point i.
	columns  [][]float64
	promises []float64
	// factor is the Cholesky factor of their covariance. slopes holds minus twice the
	// kernel's derivative by the squared distance.
	factor, slopes   triangle
	inverse, scratch triangle

	// alpha turns covariances with the observed points into the mean.
	alpha    []float64
	variance float64
}

// leastNoise keeps the covariance invertible when points look alike.
const leastNoise = 1e-4

// A hyperparameter is moved by Adam's rule.
type hyperparameter struct {
	value, prior          float64
	momentum, meanSquared float64
}

func newProcess(e *encoder) *process {
	m := &process{
		groups: e.groups, weights: make([]float64, e.width), labels: make([]bool, e.width),
		columns: make([][]float64, e.width),
	}
	// The more parameters there are, the less each is expected to matter. Among very
	// many, most do not matter at all.
	axes := max(float64(len(e.terrain.Varying)), 4)
	perShare := reach / axes * min(1, manyAxes/axes)
	for _, g := range e.groups {
		prior := math.Log(perShare * g.share / float64(g.count))
		m.hyper = append(m.hyper, hyperparameter{value: prior, prior: prior, meanSquared: 1})
	}
	m.hyper = append(m.hyper, hyperparameter{value: math.Log(priorNoise), prior: math.Log(priorNoise), meanSquared: 1})
	return m
}

// fit conditions the process on targets at points, and forgets all others.
func (m *process) fit(points []encoded, targets []float64) {
	for i, g := range m.groups {
		weight := math.Exp(m.hyper[i].value)
		for f := g.first; f < g.first+g.count; f++ {
			m.weights[f], m.labels[f], m.columns[f] = weight, g.labels, m.columns[f][:0]
		}
	}
	m.noise = leastNoise + math.Exp(m.hyper[len(m.groups)].value)
	m.promises, m.factor = m.promises[:0], m.factor[:0]
	residuals := make([]float64, len(points))
	for i, p := range points {
		m.add(p)
		residuals[i] = targets[i] - p.promise
	}
	m.alpha = m.factor.solve(residuals)
	m.variance = (dot(residuals, m.alpha) + 1) / float64(len(points)+1)
}

// add takes in a point. Without a target it shrinks the variance nearby and leaves
// the mean alone, which is what a pending trial should do.
func (m *process) add(p encoded) {
	i := len(m.promises)
	m.promises = append(m.promises, p.promise)
	for f, x := range p.features {
		m.columns[f] = append(m.columns[f], x)
	}
	m.factor, m.slopes = m.factor.resized(i+1), m.slopes.resized(i+1)
	row := m.factor[i]
	m.distances(row, p)
	for j, squared := range row {
		m.slopes[i][j] = decay(math.Sqrt(squared))
	}
	m.covariances(row, p)
	row[i] += m.noise
	m.factor.factorRow(i)
}

// distances sets out to the squared distance from p to each point.
func (m *process) distances(out []float64, p encoded) {
	clear(out)
	for f, x := range p.features {
		weight, column := m.weights[f], m.columns[f][:len(out)]
		if m.labels[f] {
			addUnequal(out, column, x, weight)
		} else {
			addSquares(out, column, x, weight)
		}
	}
}

// shift turns squared distances from one point into those from another. It returns
// how many features differ, which is what it cost.
func (m *process) shift(out []float64, from, to encoded) (changed int) {
	for f, x := range to.features {
		was := from.features[f]
		if x == was {
			continue
		}
		changed++
		weight, column := m.weights[f], m.columns[f]
		if m.labels[f] {
			addUnequal(out, column, x, weight)
			addUnequal(out, column, was, -weight)
			changed++
		} else {
			addLine(out, column, 2*weight*(was-x), weight*(x*x-was*was))
		}
	}
	return changed
}

// covariances turns squared distances from p into covariances with it.
func (m *process) covariances(out []float64, p encoded) {
	for i, squared := range out {
		r := math.Sqrt(math.Abs(squared)) // shift can round a zero to just below it
		out[i] = (1 + r) * decay(r)
	}
	addLine(out, m.promises, trendVariance*p.promise, constantVariance)
}

// priorVariance is p's covariance with itself.
func priorVariance(p encoded) float64 {
	return 1 + constantVariance + trendVariance*p.promise*p.promise
}

// learn moves the hyperparameters one step up the gradient of their posterior. It
// follows a fit, before any pending point is added, and takes effect at the next.
func (m *process) learn() {
	for i, slope := range m.gradient() {
		m.hyper[i].step(slope, m.tail)
	}
}

// gradient is that of the log marginal likelihood.
func (m *process) gradient() []float64 {
	n := len(m.alpha)
	m.inverse, m.scratch = m.inverse.resized(n), m.scratch.resized(n)
	m.factor.invert(m.inverse, m.scratch)
	gradient := make([]float64, len(m.hyper))
	for i, row := range m.inverse {
		// The row becomes the likelihood's derivative by each pair's squared distance.
		addLine(row, m.alpha, -m.alpha[i]/m.variance, 0)
		gradient[len(m.groups)] -= row[i] * (m.noise - leastNoise) / 2
		row = row[:i]
		for j, slope := range m.slopes[i][:i] {
			row[j] *= slope / 2
		}
		for at := range m.groups {
			g := &m.groups[at]
			for f := g.first; f < g.first+g.count; f++ {
				column := m.columns[f]
				if g.labels {
					gradient[at] += m.weights[f] * dotUnequal(row, column, column[i])
				} else {
					gradient[at] += m.weights[f] * dotSquares(row, column, column[i])
				}
			}
		}
	}
	return gradient
}

func (h *hyperparameter) step(gradient, tail float64) {
	const farthest = 8
	away := h.value - h.prior
	gradient -= away / (priorSpread*priorSpread + tail*away*away)
	h.momentum += 0.5 * (gradient - h.momentum)
	h.meanSquared += 0.2 * (gradient*gradient - h.meanSquared)
	h.value += learningRate * h.momentum / math.Sqrt(h.meanSquared+0.01)
	h.value = max(h.prior-farthest, min(h.prior+farthest, h.value))
}
