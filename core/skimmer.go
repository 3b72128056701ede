package core

import "context"

// A Skimmer is a [Cache] that is quicker when it need not read trials whole.
type Skimmer interface {
	// Skim is [Cache.Open], but it may leave out samples. Of a trial that worked, met the
	// requirements and did not win, it may give only Config, Status and Value.
	Skim(ctx context.Context, info RunInfo) (Run, error)
}
