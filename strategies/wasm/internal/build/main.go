// Command build compiles the built-in strategies into the folder that it is given.
// One Go version always gives the same bytes, and go-version records which it was.
package main

import (
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: build FOLDER")
	}
	if err := buildAll(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func buildAll(dir string) error {
	for _, name := range []string{"grid", "random", "genetic", "bayesian"} {
		if err := build(name, filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("building %s: %w", name, err)
		}
	}
	return os.WriteFile(filepath.Join(dir, "go-version"), []byte(runtime.Version()+"\n"), 0o644)
}

func build(name, stem string) error {
	command := exec.Command("go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false",
		"-ldflags=-s -w -buildid=", "-o", stem+".wasm", "github.com/tunerd/tunerd/strategies/"+name+"/module")
	// GOFLAGS is not left empty, which would let `go env -w` settings through.
	command.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "GOFLAGS=-mod=readonly", "GOWORK=off")
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		return err
	}
	code, err := os.ReadFile(stem + ".wasm")
	if err != nil {
		return err
	}
	// With the digest beside it, a run answered from the cache never reads the module.
	return os.WriteFile(stem+".sha256", fmt.Appendf(nil, "%x\n", sha256.Sum256(code)), 0o644)
}
