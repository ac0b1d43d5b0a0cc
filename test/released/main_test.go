// Package released fails when a change would break the users of an earlier release. Each folder in testdata is named
// for a released commit, and holds what that commit's code produced:
//
//	configs/         frozen copies of its holdfast.yaml and its examples, and configs that use most keys
//	stacks/          for each of those: stack names, logical ids, replacing properties, parameters and exports
//	api/             the exported Go API, as export data
//	tapes/           every write that its CLI and its controller made in some stories, and the services' templates
//	records/         a record of each kind, with every field set
//	flags.txt        the CLI's verbs and flags
//	answers.txt      the CLI's exit codes, and the fields of its JSON and of the controller's events
//	config-keys.txt  the keys of holdfast.schema.json
//
// Additions pass. Only what is gone or changed fails, and the fix is then in the product: these files are never
// rewritten, so there is no -update flag. A change that the changelog announces is listed in announced_test.go.
//
// To pin a release, check out its commit, copy the configs to testdata/COMMIT/configs, and run:
//
//	go test ./test/released -pin COMMIT
//
// That writes the other files, and refuses to replace any. Every folder here was made in this way.
package released

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

var pinning = flag.String("pin", "", "write the files of a new release to testdata/`COMMIT`")

func TestMain(m *testing.M) { synth.MainUnvalidated(m) }

// pins is the folder of what a released commit stored.
type pins string

// eachRelease runs a test against every release, or against only the one that is being pinned.
func eachRelease(t *testing.T, test func(*testing.T, pins)) {
	for _, folder := range pins("testdata").glob(t, "*") {
		if name := filepath.Base(folder); *pinning == "" || *pinning == name {
			t.Run(name, func(t *testing.T) { test(t, pins(folder)) })
		}
	}
	if *pinning != "" {
		rig.Must(os.Stat(filepath.Join("testdata", *pinning, "configs")))(t)
	}
}

// glob returns the files that match. There must be some.
func (r pins) glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths := rig.Must(filepath.Glob(filepath.Join(string(r), pattern)))(t)
	if len(paths) == 0 {
		t.Fatalf("%s has no %s", r, pattern)
	}
	return paths
}

// has reports whether the release has a file, or is to get it. It has none for what was added after it.
func (r pins) has(name string) bool {
	_, err := os.Stat(filepath.Join(string(r), name))
	return err == nil || *pinning != ""
}

// file returns a stored file. While a release is being pinned, it first stores what today returns.
func (r pins) file(t *testing.T, name string, today func() string) string {
	t.Helper()
	path := filepath.Join(string(r), name)
	if *pinning != "" {
		text := today()
		rig.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		f := rig.Must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644))(t)
		rig.Must(f.WriteString(text))(t)
		rig.Check(t, f.Close())
	}
	return rig.ReadFile(t, path)
}

// wantKept fails for each line of a stored file that today's lines lack. It returns the stored lines.
func (r pins) wantKept(t *testing.T, name string, today []string) []string {
	t.Helper()
	today = slices.Compact(slices.Sorted(slices.Values(today)))
	stored := lines(r.file(t, name, func() string { return strings.Join(today, "\n") + "\n" }))
	for _, line := range stored {
		_, kept := slices.BinarySearch(today, line)
		if kept || slices.Contains(today, announced[line]) || isWithdrawn(line) {
			continue
		}
		subject, _, _ := strings.Cut(line, " = ")
		if i := slices.IndexFunc(today, func(l string) bool { return strings.HasPrefix(l, subject+" = ") }); i >= 0 {
			t.Errorf("changed:\nreleased: %s\ntoday:    %s", line, today[i])
		} else {
			t.Errorf("gone: %s", line)
		}
	}
	return stored
}

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }
