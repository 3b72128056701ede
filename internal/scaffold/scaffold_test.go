package scaffold_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tunerd/tunerd/internal/scaffold"
	"github.com/tunerd/tunerd/internal/scaffold/scaffoldtest"
)

func TestMain(m *testing.M) { scaffoldtest.Main(m) }

func TestEveryKitIsOfferedAndComplete(t *testing.T) {
	for _, kit := range slices.Concat(scaffold.Kits(scaffold.Strategy), scaffold.Kits(scaffold.Executor)) {
		p := scaffoldtest.Empty(t)
		p.Tunerd(0, "__complete", "new", kit.Kind, "--lang", "").Says(kit.Lang + "\n")
		p.Tunerd(0, "new", kit.Kind, "--lang", kit.Lang, "a/my own").Says("cd 'a/my own'", kit.Needs, kit.Next[0])
		var written struct{ Files []string }
		p.Tunerd(0, "new", kit.Kind, "--lang", kit.Lang, "b", "--json").Decode(&written)
		for _, name := range []string{"Makefile", "README.md", ".gitignore"} {
			if !slices.Contains(written.Files, name) || p.Read("b/"+name) == "" {
				t.Errorf("the %s in %s has no %s", kit.Kind, kit.Lang, name)
			}
		}
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	p := scaffoldtest.Empty(t)
	p.Write("main.go", "mine")
	if err := os.Symlink("elsewhere", filepath.Join(p.Dir, "Makefile")); err != nil {
		t.Fatal(err)
	}
	p.Tunerd(2, "new", "strategy", "--lang", "go", ".").Says("nothing was written", "already has Makefile, main.go")
	p.Tunerd(2, "new", "strategy", "--lang", "go", "main.go").Says("not a directory")
	if entries, _ := os.ReadDir(p.Dir); len(entries) != 2 || p.Read("main.go") != "mine" {
		t.Errorf("the folder now has %v", entries)
	}
}

func TestBadUsage(t *testing.T) {
	p := scaffoldtest.Empty(t)
	p.Tunerd(2, "new", "strategy", "mine").Says("give --lang one of go")
	p.Tunerd(2, "new", "strategy", "--lang", "cobol", "mine").Says("give --lang one of go")
	p.Tunerd(2, "new", "strategy", "--lang", "go").Says("name one folder")
	p.Tunerd(2, "new", "stratgy").Says(`did you mean "strategy"`)
}
