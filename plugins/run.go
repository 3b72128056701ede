package plugins

import (
	"context"
	"errors"
	"os/exec"
	"time"
)

// Run runs an ordinary command in dir until it ends or ctx does, and then ends
// whatever it left running.
func (h *Host) Run(ctx context.Context, dir string, argv []string) (string, error) {
	var output Output
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &output, &output
	// A child left behind may hold the output open.
	cmd.WaitDelay = 100 * time.Millisecond
	group, err := newGroup(cmd)
	if err != nil {
		return "", err
	}
	defer group.kill()
	h.log.Debug("running", "command", argv)
	switch err = cmd.Run(); {
	case errors.Is(err, exec.ErrWaitDelay):
		err = nil
	case err != nil && ctx.Err() != nil:
		err = ctx.Err()
	}
	return output.String(), err
}
