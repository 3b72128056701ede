package kernel

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tunerd/tunerd/core/space"
)

func TestAnUpgradedSystemLibraryChangesTheTarget(t *testing.T) {
	system, project := t.TempDir(), t.TempDir()
	headers, libraries := systemHeaders, systemLibraries
	systemHeaders, systemLibraries = []string{system}, []string{system}
	defer func() { systemHeaders, systemLibraries = headers, libraries }()
	write := func(dir, name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(project, "k.c", "#include <blas.h>")
	write(system, "blas.h", `#include "detail.h"`)
	sp, _ := space.New(space.Definition{})
	seen := map[string]bool{}
	for _, change := range [][2]string{{"detail.h", "1"}, {"detail.h", "2"}, {"libblas.so", "old"}, {"libblas.so", "newer"}} {
		write(system, change[0], change[1])
		target, err := (&Spec{Sources: []string{"k.c"}, Flags: []string{"-lblas"}}).Target(project, nil, sp)
		if err != nil || seen[string(target.Spec)] || len(target.Files) != 1 {
			t.Errorf("after writing %q: error %v, spec %s, files %v", change, err, target.Spec, target.Files)
		}
		seen[string(target.Spec)] = true
	}
}
