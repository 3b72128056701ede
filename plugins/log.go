package plugins

import "github.com/hashicorp/go-hclog"

// logFor gives the library its logger. The library reports each kill as an error, so it
// speaks for itself only when debugging.
func (h *Host) logFor(name string) hclog.Logger {
	switch {
	case h.log.IsDebug():
		return h.log.Named(name)
	case h.log.IsInfo():
		return relay{hclog.NewNullLogger(), h.log.Named(name)}
	}
	return hclog.NewNullLogger()
}

// relay drops all but a plugin's own lines, for which the library makes a named logger.
type relay struct {
	hclog.Logger
	to hclog.Logger
}

func (r relay) Named(string) hclog.Logger { return r.to }
