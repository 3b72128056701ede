package bayesian

const (
	defaultOpening    = 6
	defaultCostWeight = 0.25
	localEvery        = 3
	hintedOpening     = 3

	reach            = 12.0
	binaryShare      = 0.3
	roundShare       = 0.15
	identityShare    = 0.05
	productShare     = 0.5
	logPlace         = 0
	hintShare        = 1.0
	priorSpread      = 1.5
	priorNoise       = 0.01
	learningRate     = 0.15
	mostSteps        = 4
	constantVariance = 0.5
	roundPrior       = 0.5
	hintPrior        = 1.0
	trendVariance    = 0.3
	rankShare        = 1.0
	speedShare       = 1.0
	speedPower       = 1.0
	explore          = 1.0
	failRank         = 1.0
	failPower        = 1.0

	fitWork     = 2.5e6
	searchWork  = 1.5e6
	climbStarts = 3
	batch       = 48
)
