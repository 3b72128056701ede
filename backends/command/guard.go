package command

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"al.essio.dev/pkg/shellescape"
)

// guardScript reads assignments until the executor dies. It then kills the session of the
// command in progress and whatever else has inherited the mark, puts the user's files back and
// removes the work folder. It holds the executor's standard error until the files are back,
// which makes tunerd wait for that.
const guardScript = `(
exec 4>&2 2>/dev/null
trap '' HUP INT TERM
folder=$1 mark=$2 session= undo= nl='
'
while read -r line; do eval "$line"; done
if [ -n "$session" ]; then
	kill -9 "-$session"
	for stat in /proc/[0-9]*/stat; do
		read -r line <"$stat" && set -- ${line##*) } && [ "$4" = "$session" ] && kill -9 "-$3"
	done
	# A process may fork between being found and being killed.
	for _ in 1 2 3 4 5; do
		marked=$(grep -lF "$mark" /proc/[0-9]*/environ | cut -d/ -f3)
		[ -n "$marked" ] || break
		kill -9 $marked
	done
fi
eval "$undo"
exec 4>&-
rm -rf "$folder"
) <&3 &`

// A guard is a shell that cleans up after this process, however it ends.
type guard struct {
	lifeline *os.File
	// mark is an entry for the environment of commands, by which their descendants are known.
	mark string
}

// startGuard leaves the shell an orphan, so that every child of this process is a command's.
func startGuard(folder string) (*guard, error) {
	end, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer end.Close()
	mark := "TUNERD_GUARD=" + rand.Text()
	shell := exec.Command("/bin/sh", "-c", guardScript, "tunerd-guard", folder, mark)
	shell.Stderr, shell.ExtraFiles, shell.SysProcAttr = os.Stderr, []*os.File{end}, &syscall.SysProcAttr{Setsid: true}
	if err := shell.Run(); err != nil {
		return nil, fmt.Errorf("starting a watcher for commands: %w", err)
	}
	return &guard{lifeline, mark}, nil
}

// set gives one of the script's variables a value.
func (g *guard) set(variable, value string) error {
	_, err := fmt.Fprintf(g.lifeline, "%s=%s\n", variable, strings.ReplaceAll(shellescape.Quote(value), "\n", `'"$nl"'`))
	return err
}
