package rig

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

var builds sync.Map

// programs returns the folder for this checkout's built programs. It lies outside the module: each build touches its
// program, and Go runs a test again if a file in the module that the test has run was touched.
func programs() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	return filepath.Join(cache, "holdfast", fmt.Sprintf("test-programs-%.8x", sha256.Sum256([]byte(Root()))))
}

// Build compiles a main package of the module, such as "." or "./cmd/holdfast", once a process.
func Build(t T, pkg string) string {
	t.Helper()
	folder := programs()
	path := filepath.Join(folder, strings.ReplaceAll(filepath.Join("app", pkg), "/", "-"))
	build, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() ([]byte, error) {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return nil, err
		}
		cmd := exec.Command("go", "build", "-o", path, pkg)
		cmd.Dir, cmd.Env = Root(), append(os.Environ(), "GOTMPDIR="+folder) // so that the result appears whole
		out, err := cmd.CombinedOutput()
		if err != nil {
			return out, err
		}
		return nil, watchSources(pkg, "./cmd/controller") // an app builds the controller
	}))
	if out, err := build.(func() ([]byte, error))(); err != nil {
		t.Fatalf("go build %s: %v\n%s", pkg, err, out)
	}
	return path
}

// listSources has `go list` print the folder and the files of each package in the module.
const listSources = `{{if and .Module .Module.Main}}
{{.Module.GoMod}}
{{.Dir}}
{{range .GoFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{.}}
{{end}}{{end}}`

// watchSources makes Go run the test again after an edit to a program. Go keeps a test's result until a
// file that the test has looked at changes, and it cannot see what another process reads.
func watchSources(pkgs ...string) error {
	list := exec.Command("go", append([]string{"list", "-deps", "-f", listSources}, pkgs...)...)
	list.Dir = Root()
	paths, err := list.Output()
	for path := range strings.FieldsFuncSeq(string(paths), func(r rune) bool { return r == '\n' }) {
		_, _ = os.Stat(path) // only the look matters
	}
	return err
}
