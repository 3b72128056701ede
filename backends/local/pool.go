package local

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/tunerd/tunerd/plugins"
)

// pool holds the idle processes of one plugin, by role.
type pool struct {
	host    *plugins.Host
	command plugins.Command

	mu   sync.Mutex
	idle map[string][]*plugins.Process
}

func newPool(host *plugins.Host, command plugins.Command) *pool {
	return &pool{host: host, command: command, idle: map[string][]*plugins.Process{}}
}

// take returns the process that was used last, being the warmest, or a new one.
func (p *pool) take(ctx context.Context, role string) (*plugins.Process, error) {
	p.mu.Lock()
	if idle := p.idle[role]; len(idle) > 0 {
		defer p.mu.Unlock()
		p.idle[role] = idle[:len(idle)-1]
		return idle[len(idle)-1], nil
	}
	p.mu.Unlock()
	return p.host.Start(ctx, p.command)
}

func (p *pool) put(role string, process *plugins.Process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle[role] = append(p.idle[role], process)
}

func (p *pool) drain() {
	p.mu.Lock()
	processes := slices.Concat(slices.Collect(maps.Values(p.idle))...)
	clear(p.idle)
	p.mu.Unlock()
	plugins.KillAll(processes)
}
