package long

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
)

// TestTutorialShowsWhatItsCommandsPrint does what docs/tutorial.md says, block by block:
//
//	console                 types each command, and compares its output
//	console keeps-running   does that in a terminal of its own
//	yaml FILE               writes the file
//	diff FILE               edits it
func TestTutorialShowsWhatItsCommandsPrint(t *testing.T) {
	t.Parallel()
	r := newReader(t)
	shell := r.openTerminal()
	blocks := blocksOf(string(rig.Must(os.ReadFile(filepath.Join(rig.Root(), "docs", "tutorial.md")))(t)))
	for _, b := range blocks {
		file := func() string {
			folder, _ := shell.run("pwd")
			return filepath.Join(strings.TrimSpace(folder), b.note)
		}
		switch {
		case b.language == "console" && b.note == "keeps-running":
			r.leaveRunning(b.exchanges()[0])
		case b.language == "console":
			r.follow(shell, b.exchanges())
		case b.language == "yaml":
			rig.Check(t, os.WriteFile(file(), []byte(b.text), 0o600))
		case b.language == "diff":
			before, after := b.sides()
			rig.Check(t, os.WriteFile(file(), []byte(rig.Edit(t, string(rig.Must(os.ReadFile(file()))(t)), before, after)), 0o600))
		default:
			t.Fatalf("the test cannot follow a block of %q:\n%s", b.language, b.text)
		}
	}
	if _, err := os.Stat(r.folder); err == nil {
		t.Errorf("after %d blocks, the tutorial leaves its folder behind", len(blocks))
	}
}

// A reader has a clone, and a folder that stands for ~/holdfast-tutorial.
type reader struct {
	t      *testing.T
	folder string
	env    []string
}

// newReader gives Go and npm all that the page has them download, and then takes them off the network.
func newReader(t *testing.T) reader {
	// The folder is the same each time, since its path is in the keys of Go's cache.
	folder := filepath.Join(rig.Root(), ".tools", "tutorial")
	rig.Check(t, os.RemoveAll(folder))

	rig.CDKProgram(t)
	rig.Check(t, os.CopyFS(filepath.Join(folder, "shop", "node_modules"), os.DirFS(filepath.Join(rig.Root(), "node_modules"))))
	download := exec.Command("go", "list", "-deps", ".", "./cmd/...", "./test/cmd/sandbox")
	download.Dir = rig.Root()
	if result := rig.Run(t, download); result.Exit != 0 {
		t.Fatalf("%s: %s", download, result.Stderr)
	}

	// Even a page that fails to point the shell at its sandbox must stay on loopback.
	fallback := rig.Serve(t)
	t.Cleanup(func() {
		if calls := fallback.Calls(); len(calls) > 0 {
			t.Errorf("%d calls missed the sandbox that the tutorial starts; the first was %s", len(calls), calls[0].Action)
		}
	})
	return reader{t, folder, slices.Concat(fallback.Env, []string{
		"TUTORIAL=" + folder, "GOPROXY=off", "npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false",
	})}
}

func (r reader) typed(command string) string {
	return strings.ReplaceAll(command, "~/holdfast-tutorial", `"$TUTORIAL"`)
}

func (r reader) check(e exchange, printed string) {
	r.t.Helper()
	printed = strings.ReplaceAll(printed, r.folder, "/home/you/holdfast-tutorial")
	r.t.Logf("$ %s\n%s", e.command, printed)
	if err := compare(e.shown, printed); err != nil {
		r.t.Errorf("docs/tutorial.md, at `%s`: %v", e.command, err)
	}
}

// follow wants each command to succeed, unless the page goes on to show its exit code.
func (r reader) follow(shell terminal, exchanges []exchange) {
	r.t.Helper()
	for i, e := range exchanges {
		printed, exit := shell.run(r.typed(e.command))
		r.check(e, printed)
		if shown := i+1 < len(exchanges) && exchanges[i+1].command == "echo $?"; exit != "0" && !shown {
			r.t.Fatalf("docs/tutorial.md, at `%s`: the command exited with %s", e.command, exit)
		}
	}
}

// leaveRunning starts a command, and waits for as many lines as the page shows.
func (r reader) leaveRunning(e exchange) {
	r.t.Helper()
	own := r.openTerminal()
	fmt.Fprintln(own.keys, "exec", r.typed(e.command))
	printed := ""
	for range strings.Lines(e.shown) {
		line, _ := own.screen.ReadString('\n') // the comparison reports one that is missing
		printed += line
	}
	go func() { _, _ = io.Copy(io.Discard, own.screen) }()
	r.check(e, printed)
}

// A terminal is a shell that starts in the clone, and ends with the test.
type terminal struct {
	t      *testing.T
	keys   io.Writer
	screen *bufio.Reader
}

func (r reader) openTerminal() terminal {
	sh := exec.Command("sh")
	sh.Dir, sh.Env = rig.Root(), r.env
	keys, screen := rig.Must(sh.StdinPipe())(r.t), rig.Must(sh.StdoutPipe())(r.t)
	sh.Stderr = sh.Stdout
	rig.Check(r.t, sh.Start())
	r.t.Cleanup(func() {
		_ = sh.Process.Signal(syscall.SIGTERM) // it may have ended
		_ = sh.Wait()                          // reports the signal
	})
	return terminal{r.t, keys, bufio.NewReader(screen)}
}

// run types a command, and returns what it printed and its exit code. The shell's $? keeps that code.
func (s terminal) run(command string) (printed, exit string) {
	s.t.Helper()
	const prompt = "the command exited with "
	fmt.Fprintf(s.keys, "{ %s\n} </dev/null; code=$?; echo %s$code; (exit $code)\n", command, prompt)
	for {
		line, err := s.screen.ReadString('\n')
		if err != nil {
			s.t.Fatalf("the shell ended at `%s`:\n%s%s", command, printed, line)
		}
		text, code, ended := strings.Cut(line, prompt)
		if printed += text; ended {
			return printed, strings.TrimSpace(code)
		}
	}
}
