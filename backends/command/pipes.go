package command

import (
	"cmp"
	"io"
	"os"
	"sync"
	"time"
)

// lingering is how long a command's output may stay open after it has ended. A child
// such as tee needs a moment to finish, and one that was left behind never does.
const lingering = 100 * time.Millisecond

// pipes carry a command's output. Unlike those of an [exec.Cmd], they add nothing to the
// wait that is timed.
type pipes struct {
	readEnds, writeEnds []*os.File
	copying             sync.WaitGroup
}

func (p *pipes) open(log, also io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.readEnds, p.writeEnds = append(p.readEnds, r), append(p.writeEnds, w)
	p.copying.Go(func() { _, _ = io.Copy(io.MultiWriter(log, cmp.Or(also, io.Discard)), r) })
	return w, nil
}

// drain waits a moment for the output to end.
func (p *pipes) drain() {
	for _, w := range p.writeEnds {
		_ = w.Close()
	}
	p.writeEnds = nil
	p.wait(lingering)
}

// close takes in what the pipes still hold. Only a process that could not be killed keeps them open.
func (p *pipes) close() {
	if p.readEnds == nil {
		return
	}
	p.drain()
	p.wait(killPatience)
	for _, r := range p.readEnds {
		_ = r.Close()
	}
	p.copying.Wait()
	p.readEnds = nil
}

func (p *pipes) wait(most time.Duration) {
	done := make(chan struct{})
	go func() {
		p.copying.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(most):
	}
}

// killPatience bounds the wait for killed processes, which a stuck driver can hold.
const killPatience = 10 * time.Second
