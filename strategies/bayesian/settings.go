package bayesian

// The defaults of the options.
const (
	defaultOpening    = 3
	defaultCostWeight = 0.25
)

// What the model believes before any trial. The target has a variance of 1.
const (
	// reach is the sum of the parameters' weights in a squared distance.
	reach = 7.0
	// manyAxes is more parameters than a kernel has.
	manyAxes = 30

	// The weight of each sort of feature, where that of a number's place is 1.
	choiceShare    = 0.3
	roundShare     = 0.15
	identityShare  = 0.05
	adjacencyShare = 0.5
	hintShare      = 0.4

	priorNoise = 0.01
	// priorSpread is how far the logarithm of a weight, or of the noise, may stray.
	priorSpread = 0.8
	// wideTail lets them stray much further in a wide space, which is less like the
	// short lists of a kernel: most flags have no effect at all.
	wideTail = 0.4

	// The promise of a point whose sizes are all powers of two, and of one that was
	// the best in every hint. trendVariance says how freely trials overrule both.
	roundPromise     = 1.0
	hintPromise      = 1.0
	trendVariance    = 0.4
	constantVariance = 0.5
)

// The effort of one proposal. Work is counted roughly in multiplications.
const (
	fitWork      = 2e6
	mostSteps    = 4
	learningRate = 0.15

	searchWork  = 1e6
	climbStarts = 3
	mostSamples = 48
	mostMutants = 64
	// mostNeighbours is also the most that a point has in a space that is not wide.
	mostNeighbours = 128
)
