package gobuild_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/synth/gobuild"
	"github.com/holdfast/holdfast/test/harness/rig"
)

const holdfast = "github.com/holdfast/holdfast"

func write(t *testing.T, dir string, files map[string]string) {
	for name, text := range files {
		rig.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		rig.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
}

// commit returns the id of a new commit of all that a folder has.
func commit(t *testing.T, dir string) (id string) {
	for _, args := range []string{
		"init --quiet", "add --all", "-c user.name=test -c user.email=test@example.com commit --quiet --allow-empty --message=more",
		"rev-parse --short=12 HEAD",
	} {
		git := exec.Command("git", strings.Fields(args)...)
		git.Dir = dir
		id = strings.TrimSpace(string(rig.Must(git.Output())(t)))
	}
	return id
}

// sourcesIn makes a Holdfast with nothing but an empty controller.
func sourcesIn(t *testing.T, dir string) {
	write(t, dir, map[string]string{"go.mod": "module " + holdfast + "\n\ngo 1.26.0\n", "cmd/controller/main.go": "package main\n\nfunc main() {}\n"})
}

func appIn(t *testing.T, dir, clone string) {
	write(t, dir, map[string]string{"go.mod": "module app\n\ngo 1.26.0\n\nrequire " + holdfast + " v1.2.3\n\nreplace " + holdfast + " => " + clone + "\n"})
}

func versionIn(t *testing.T, module string) string {
	folder := filepath.Join(t.TempDir(), "out")
	rig.Check(t, gobuild.Build(module, folder))
	return rig.Must(gobuild.VersionOf(module, folder))(t)
}

func TestVersionOfAReplacementIsItsOwnCommit(t *testing.T) {
	top := t.TempDir()
	app, clone := filepath.Join(top, "app"), filepath.Join(top, "clone")
	sourcesIn(t, clone)
	appIn(t, app, "../clone")
	id := commit(t, clone)
	commit(t, app)
	t.Setenv("GIT_DIR", filepath.Join(app, ".git")) // as in a hook
	rig.Equal(t, versionIn(t, app), id)
	write(t, clone, map[string]string{"cmd/controller/main.go": "package main\n\nfunc main() { println() }\n"})
	rig.Equal(t, versionIn(t, app), id+"+dirty")
}

func TestCommitsOfTheAppsOwnRepositoryAreNoVersion(t *testing.T) {
	for name, places := range map[string]struct{ app, sources, replacement string }{
		"the app is the checkout":    {".", ".", ""},
		"the app is in the checkout": {"infra", ".", "../"},
		"the checkout is in the app": {".", "holdfast", "./holdfast"},
	} {
		t.Run(name, func(t *testing.T) {
			top := t.TempDir()
			appIn(t, filepath.Join(top, places.app), places.replacement)
			sourcesIn(t, filepath.Join(top, places.sources))
			commit(t, top)
			rig.Equal(t, versionIn(t, filepath.Join(top, places.app)), "(devel)")
		})
	}
}
