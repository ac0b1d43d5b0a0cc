// Package rig is what the tests and the demo share: a sandbox account with the
// handles of a pipeline and an operator, the real cdk command pointed at it, and
// builds of the project's programs.
package rig

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// T is the part of testing.TB that the rig needs. The demo and rapid have it too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Must returns a check that ends the test if a call has failed: Must(call())(t).
func Must[V any](value V, err error) func(T) V {
	return func(t T) V {
		t.Helper()
		if err != nil {
			t.Fatalf("%v", err)
		}
		return value
	}
}

// Check ends the test on an error.
func Check(t T, err error) {
	t.Helper()
	Must(0, err)(t)
}

// Root returns the folder of the module.
var Root = sync.OnceValue(func() string {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic(err)
	}
	return filepath.Dir(strings.TrimSpace(string(out)))
})

// TempDir returns a folder that goes when the test ends.
func TempDir(t T) string {
	t.Helper()
	dir := Must(os.MkdirTemp("", "holdfast-"))(t)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// WriteFile writes text to a new file with the given name, and returns its path.
func WriteFile(t T, name, text string) string {
	t.Helper()
	path := filepath.Join(TempDir(t), name)
	Check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// ReadFile returns the text of the file at a path, which may be given in parts.
func ReadFile(t T, path ...string) string {
	t.Helper()
	return string(Must(os.ReadFile(filepath.Join(path...)))(t))
}

// Decode reads JSON.
func Decode[V any](t T, text string) (value V) {
	t.Helper()
	Check(t, json.Unmarshal([]byte(text), &value))
	return value
}

// Edit replaces the first old in text, which must be there.
func Edit(t T, text, old, replacement string) string {
	t.Helper()
	if !strings.Contains(text, old) {
		t.Fatalf("no %q to replace in:\n%s", old, text)
	}
	return strings.Replace(text, old, replacement, 1)
}

// Example returns the text of the project's own holdfast.yaml.
func Example(t T) string {
	t.Helper()
	return ReadFile(t, Root(), "holdfast.yaml")
}
