package core

import "context"

// A Skimmer is a [Cache] that is quicker when it need not read trials whole.
type Skimmer interface {
	// Skim is [Cache.Open], but of each trial it may give only Config, Status, Value,
	// ElapsedS, Failure, Unmet and Verified.
	Skim(ctx context.Context, info RunInfo) (Run, error)
}
