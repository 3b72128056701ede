package suite

import (
	"testing"

	"github.com/tunerd/tunerd/sdk/conformance"
)

func TestConformance(t *testing.T) {
	plugin := defaultPlugin()
	if !onGPU {
		plugin.Env = []string{"LD_LIBRARY_PATH=" + buildDouble(t)}
	}
	s := plain
	s.source = "#if broken\n#error broken\n#endif\n" + s.source
	conformance.Executor(t, conformance.Subject{
		New: conformance.Plugin(t, plugin), Target: s.target(t),
		Working: []map[string]any{{"block_size_x": 64, "broken": false}, {"block_size_x": 128, "broken": false}},
		Failing: []map[string]any{{"block_size_x": 64, "broken": true}, {"block_size_x": 2048, "broken": false}},
	})
}
