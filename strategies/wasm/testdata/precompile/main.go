// Command precompile puts modules into the disk cache. Tests run it because compiling
// is many times slower under the race detector.
package main

import (
	"context"
	"log"
	"os"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/strategies/wasm/internal/sandbox"
)

func main() {
	empty, err := space.New(space.Definition{})
	if err != nil {
		log.Fatal(err)
	}
	for _, path := range os.Args[1:] {
		code, err := os.ReadFile(path)
		if err == nil {
			_, err = sandbox.Load(context.Background(), code, core.Problem{Space: empty}, func(string) {})
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}
