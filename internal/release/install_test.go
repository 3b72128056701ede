package release

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/version"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// shell runs scripts in a folder of its own, which is $HERE.
type shell struct {
	*testing.T
	dir string
}

// run returns a script's standard output. Its arguments are $1 and so on.
func (s shell) run(script string, args ...string) string {
	s.Helper()
	command := exec.CommandContext(s.Context(), "bash", append([]string{"-euc", script, "bash"}, args...)...)
	var stderr bytes.Buffer
	command.Dir, command.Stderr = s.dir, &stderr
	command.Env = append(os.Environ(), "HERE="+s.dir, "GIT_CONFIG_GLOBAL=/dev/null", "MAKEFLAGS=")
	output, err := command.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s%s", script, err, output, &stderr)
	}
	return strings.TrimSpace(string(output))
}

// Every build has the flags of the archives', so that Go's cache compiles each package once.
func TestEachInstallWorksWithTheCheckoutGone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the archives are for Linux")
	}
	for _, tool := range []string{"bash", "cc", "git", "make", "tar"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip("missing tool: " + tool)
		}
	}
	s := shell{t, t.TempDir()}
	// The origin is made of the working tree, so that changes are tested before they are committed.
	commit := s.run(`git init -q --bare origin; export GIT_DIR=$HERE/origin
		git -C "$1" --work-tree=. add -A
		git -C "$1" --work-tree=. -c user.name=test -c user.email=test@example.com commit -qm test
		git rev-parse HEAD`, must(filepath.Abs("../..")))
	s.run(`git clone -q origin clone; make -C clone dist ARCHS="$1"; mv clone/dist first`, runtime.GOARCH)
	s.run(`umask 077; git clone -q origin "autre café"; make -C "autre café" dist ARCHS="$1"; mv "autre café/dist" second`, runtime.GOARCH)
	s.run(`GOBIN=$HERE/installed GOFLAGS=-trimpath CGO_ENABLED=0 go -C clone install ./cmd/tunerd; cp -r clone/examples/matmul-c installed`)
	s.run(`mkdir source; git -C clone archive HEAD | tar -xf - -C source; make -C source; mv source/bin made; cp -r source/examples/matmul-c made`)
	s.run(`rm -rf origin clone "autre café" source; mkdir unpacked; tar -xzf first/*.tar.gz -C unpacked --strip-components=1`)

	archive := must(filepath.Glob(s.dir + "/first/*.tar.gz"))[0]
	sums := fmt.Sprintf("%x  %s", sha256.Sum256(must(os.ReadFile(archive))), filepath.Base(archive))
	if first, second := s.run("cat first/SHA256SUMS"), s.run("cat second/SHA256SUMS"); first != sums || second != sums {
		t.Errorf("two builds of one commit have the sums\n%s\n%s\nwant\n%s", first, second, sums)
	}
	checkContents(s, filepath.Join(s.dir, "unpacked"))

	for folder, example := range map[string]string{"unpacked": "examples/matmul-c", "installed": "matmul-c", "made": "matmul-c"} {
		var build version.Build
		decode(t, s.run(`"$1/tunerd" --version --json`, folder), &build)
		if build.Commit != commit || filepath.Base(archive) != "tunerd-"+build.Version+"-linux-"+runtime.GOARCH+".tar.gz" {
			t.Errorf("%s is %v, but the commit is %s and its archive %s", folder, build, commit, filepath.Base(archive))
		}
		var document struct{ Jobs []core.Result }
		decode(t, s.run(`XDG_CACHE_HOME=$HERE/cache TUNERD_LOCK_DIR=$HERE "$1/tunerd" "$1/$2/tune.toml" --max-trials 2 --no-cache --json`, folder, example), &document)
		if job := document.Jobs[0]; job.Best == nil || !job.Best.Verified || len(job.Trials) != 2 {
			t.Errorf("%s gave the winner %v of %d trials", folder, job.Best, len(job.Trials))
		}
	}
}

func decode(t *testing.T, text string, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
}

func checkContents(s shell, dir string) {
	wanted := []string{"LICENSE", "licenses/go/LICENSE", "sdk/executor/python/serve.py"}
	for _, module := range must(buildinfo.ReadFile(dir + "/tunerd")).Deps {
		wanted = append(wanted, "licenses/"+module.Path+"/*")
		if strings.HasPrefix(module.Path, "gorgonia.org") {
			s.Errorf("%s is linked in", module.Path)
		}
	}
	link := regexp.MustCompile(`\]\(([\w./-]+)[)#]`)
	for _, page := range append(must(filepath.Glob(dir+"/docs/*.md")), dir+"/README.md") {
		for _, match := range link.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			wanted = append(wanted, must(filepath.Rel(dir, filepath.Join(filepath.Dir(page), match[1]))))
		}
	}
	for _, pattern := range wanted {
		if len(must(filepath.Glob(filepath.Join(dir, pattern)))) == 0 {
			s.Errorf("the archive lacks %s", pattern)
		}
	}
	s.run(`"$1/tunerd" schema | cmp - "$1/pipeline.schema.json"`, dir)
}
