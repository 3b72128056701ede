package cache

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const childVariable = "TUNERD_CACHE_TEST_CHILD"

// children are what the test binary does when it is started again.
var children = map[string]func(open func() (*SQLite, error), number int){
	// It reports each trial once that is saved, until it is killed or the disk is full.
	"save": func(open func() (*SQLite, error), first int) { saveForever(must(open()), first) },
	"fill": func(open func() (*SQLite, error), bytes int) {
		check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(bytes), Max: uint64(bytes)}))
		saveForever(must(open()), 0)
	},
	// It starts when its input ends.
	"share": func(open func() (*SQLite, error), first int) {
		fmt.Println("ready")
		must(io.ReadAll(os.Stdin))
		c := must(open())
		saveAndHit(c, first, 10)
		check(c.Close())
	},
	"open": func(open func() (*SQLite, error), user int) {
		if os.Getuid() == 0 {
			check(syscall.Setuid(user))
		}
		_, err := open()
		fmt.Println(err)
	},
}

func saveForever(c *SQLite, first int) {
	run := must(c.Open(ctx, info("shared", "s"))).ID
	for i := first; ; i++ {
		if err := c.Save(ctx, run, trial(i, 1)); err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(i)
	}
}

func TestMain(m *testing.M) {
	role := os.Getenv(childVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	open := func() (*SQLite, error) { return openSQLite(ctx, os.Args[1], journals[os.Args[2]]) }
	children[role](open, must(strconv.Atoi(os.Args[3])))
}

func child(t *testing.T, role, path, journal string, number int) *exec.Cmd {
	command := exec.CommandContext(t.Context(), must(os.Executable()), path, journal, strconv.Itoa(number))
	command.Env, command.Stderr = append(os.Environ(), childVariable+"="+role), os.Stderr
	return command
}

func forEachJournal(t *testing.T, test func(t *testing.T, path, journal string)) {
	for journal := range journals {
		t.Run(journal, func(t *testing.T) { test(t, tempPath(t), journal) })
	}
}

// checkHolds fails unless the file is sound, and its run starts with the trials 0 to n-1.
func checkHolds(t *testing.T, path, journal string, n int) {
	t.Helper()
	c := openFile(t, path, journal)
	defer c.Close()
	var integrity, mode string
	check(c.db.QueryRow("SELECT * FROM pragma_integrity_check, pragma_journal_mode").Scan(&integrity, &mode))
	trials := must(c.Open(ctx, info("shared", "s"))).Trials
	if integrity != "ok" || mode != journal || len(trials) < n {
		t.Fatalf("integrity is %s, the journal %s, and %d of %d trials are left", integrity, mode, len(trials), n)
	}
	same(t, trials[n-1], trial(n-1, 1))
}

func TestSIGKILLLosesNoSavedTrial(t *testing.T) {
	forEachJournal(t, func(t *testing.T, path, journal string) {
		saved := 0
		for round := range 12 {
			command := child(t, "save", path, journal, saved)
			lines := bufio.NewScanner(must(command.StdoutPipe()))
			check(command.Start())
			for n := 0; lines.Scan(); n++ {
				if saved = must(strconv.Atoi(lines.Text())) + 1; n == round {
					check(command.Process.Kill())
				}
			}
			same(t, command.Wait().Error(), "signal: killed")
			checkHolds(t, path, journal, saved)
		}
	})
}

func TestAFullDiskKeepsEarlierTrials(t *testing.T) {
	forEachJournal(t, func(t *testing.T, path, journal string) {
		lines := strings.Split(strings.TrimSpace(string(must(child(t, "fill", path, journal, 200_000).Output()))), "\n")
		if last := lines[len(lines)-1]; !strings.HasPrefix(last, "cache "+path+": the disk is full") {
			t.Fatalf("it ended with %q", last)
		}
		checkHolds(t, path, journal, len(lines)-1)
	})
}

func TestEightProcessesCreateAndShareAFile(t *testing.T) {
	forEachJournal(t, func(t *testing.T, path, journal string) {
		gate, release, err := os.Pipe()
		check(err)
		defer gate.Close()
		var commands []*exec.Cmd
		for i := range 8 {
			command := child(t, "share", path, journal, 10*i)
			command.Stdin = gate
			output := bufio.NewScanner(must(command.StdoutPipe()))
			check(command.Start())
			output.Scan()
			commands = append(commands, command)
		}
		release.Close()
		for _, command := range commands {
			same(t, command.Wait(), nil)
		}
		runs := must(openFile(t, path, journal).Runs(ctx))
		same(t, [3]int{len(runs), runs[0].TrialCount, runs[0].Hits}, [3]int{1, 80, 8})
	})
}

func TestAReadOnlyFileIsRefused(t *testing.T) {
	path := tempPath(t)
	folder := filepath.Dir(path)
	check(openFile(t, path, "wal").Close())
	check(os.Chmod(filepath.Dir(folder), 0o755))
	defer os.Chmod(folder, 0o700) //nolint:errcheck // the folder's removal reports it
	for _, modes := range [][2]os.FileMode{{0o444, 0o777}, {0o666, 0o555}} {
		check(os.Chmod(path, modes[0]))
		check(os.Chmod(folder, modes[1]))
		const nobody = 65534
		same(t, string(must(child(t, "open", path, "wal", nobody).Output())), fmt.Sprintf("cache %s: %v\n", path, errReadOnly))
	}
}
