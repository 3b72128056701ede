package kernel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/lazy"
	"github.com/tunerd/tunerd/plugins"
)

var (
	errorLine = lazy.Regexp(`(?im)^.*(\berror\b[^\n]*:|\bfatal\b\s*:|undefined reference|cannot find -l).*$`)
	// passingTrouble is what a compiler says when the machine, not the code, is at fault.
	// That includes a missing header or library, since installing one changes no cache key.
	passingTrouble = lazy.Regexp(`(?i)killed signal|out of memory|cannot allocate memory|memory exhausted|no space left|quota exceeded|resource temporarily unavailable|` +
		`no such file or directory|file not found|open source file|open module file|cannot find -l`)
)

// RunCompiler runs argv in the unit's folder and returns its output. A compile
// that fails is a [*core.Failure].
func RunCompiler(ctx context.Context, unit Unit, stdin string, argv ...string) (string, error) {
	var output plugins.Output
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = unit.Dir, strings.NewReader(stdin), &output, &output
	// Messages are searched for English words.
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	err := cmd.Run()
	log := output.String()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		failure := BuildFailure(cmp.Or(log, fmt.Sprintf("%s: %v", argv[0], exit)))
		failure.Transient = failure.Transient || !exit.Exited()
		return log, failure
	}
	return log, err
}

// BuildFailure returns the failure for a compiler's log, led by its first error.
func BuildFailure(log string) *core.Failure {
	var capped plugins.Output
	fmt.Fprint(&capped, strings.TrimSpace(log))
	firstLine, _, _ := strings.Cut(capped.String(), "\n")
	message := strings.TrimSpace(cmp.Or(errorLine().FindString(log), firstLine, "the compiler failed without a message"))
	failure := core.Fail(core.StatusBuildFailed, "%.400s", message)
	failure.Log, failure.Transient = capped.String(), passingTrouble().MatchString(message)
	return failure
}

// CompilerIdentity returns a compiler's path and what it says of its version.
func CompilerIdentity(ctx context.Context, compiler, remedy string) (string, error) {
	path, err := exec.LookPath(compiler)
	if err != nil {
		return "", &core.UnavailableError{Cause: fmt.Sprintf("the compiler %q was not found", compiler), Remedy: remedy}
	}
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", &core.UnavailableError{Cause: fmt.Sprintf("%s --version failed: %v", path, err), Remedy: remedy}
	}
	var lines []string
	for line := range strings.Lines(strings.ToValidUTF8(string(output), "?")) {
		// The rest is the licence.
		if strings.ContainsAny(line, "0123456789") && !strings.Contains(line, "Copyright") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return path + ": " + strings.Join(lines, "; "), nil
}

// OutOfMemory returns the failure for a device that has no room.
func OutOfMemory(format string, args ...any) *core.Failure {
	failure := core.Fail(core.StatusRunFailed, format, args...)
	failure.Transient = true
	return failure
}
