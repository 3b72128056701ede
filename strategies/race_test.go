//go:build race

package strategies

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestMain hands over to a build without the race detector. These tests are arithmetic
// in one goroutine, where it can find nothing and takes ten times as long.
func TestMain(*testing.M) {
	if err := runPlain(); err != nil {
		log.Fatal(err)
	}
}

func runPlain() error {
	dir, err := os.MkdirTemp("", "strategies-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "plain.test")
	for _, step := range []*exec.Cmd{
		exec.Command("go", "test", "-race=false", "-c", "-o", binary), exec.Command(binary, os.Args[1:]...),
	} {
		step.Stdout, step.Stderr = os.Stdout, os.Stderr
		if err := step.Run(); err != nil {
			return err
		}
	}
	return nil
}
