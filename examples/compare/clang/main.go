// Command clang is an executor of one's own: the cpu backend, on clang.
package main

import (
	"log"
	"os"

	"github.com/tunerd/tunerd/backends/cpu"
	"github.com/tunerd/tunerd/backends/kernel"
)

func main() {
	if err := os.Setenv("CC", "clang"); err != nil {
		log.Fatal(err)
	}
	kernel.Serve(cpu.Backend{}, cpu.Backend{})
}
