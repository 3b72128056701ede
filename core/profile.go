package core

import "context"

// profile has the profiler explain the winner and the default, on the first workload.
// Its failure costs only the profile.
func (s *scheduler) profile(ctx context.Context, field []*finalist) error {
	if s.job.Profiler == nil {
		return nil
	}
	for _, f := range field {
		var profile *Profile
		for _, standing := range []*Standing{&s.result.Best.Standing, s.result.Default} {
			if standing == nil || standing.Config.Key() != f.Config.Key() {
				continue
			}
			if profile == nil {
				request := ProfileRequest{Target: s.job.Workloads[0].Target, Device: s.devices[0].Device, Candidate: *f.subject().candidate(0)}
				found, err := s.job.Profiler.Profile(ctx, request)
				if profile = &found; err != nil {
					profile = &Profile{Missing: map[string]string{"profile": err.Error()}}
				}
			}
			standing.Profile = profile
		}
	}
	return ctx.Err()
}
