package scaffold_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/movein/scaffold"
	"github.com/holdfast/holdfast/test/harness/rig"
)

func read(t *testing.T, path ...string) string {
	return string(rig.Must(os.ReadFile(filepath.Join(path...)))(t))
}

func TestNewRepositoryMatchesTheCheckout(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	rig.Must(scaffold.Write(dir, "store", "v1.2.3"))(t)
	for _, name := range []string{"app.go", "cdk.json", "holdfast.schema.json"} {
		if read(t, dir, name) != read(t, rig.Root(), name) {
			t.Errorf("the checkout's %s differs; make it a link to internal/movein/scaffold/files/%[1]s.txt again", name)
		}
	}
	rig.Contains(t, read(t, dir, "package.json"), regexp.MustCompile(`"aws-cdk": "[\d.]+"`).FindStringSubmatch(read(t, rig.Root(), "package.json"))[0])
	rig.Contains(t, read(t, dir, "go.mod"), "require "+scaffold.Module+" v1.2.3\n")
	rig.Equal(t, rig.Must(config.Load(filepath.Join(dir, "holdfast.yaml")))(t).App, "store")
}

func TestBuildThatGoCannotFetchIsNotRequired(t *testing.T) {
	for _, version := range []string{"(devel)", "v0.0.0-20260101000000-0123456789ab+dirty"} {
		dir := t.TempDir()
		rig.Must(scaffold.Write(dir, "store", version))(t)
		rig.Lacks(t, read(t, dir, "go.mod"), "require")
	}
}

func TestCheckoutTakesThePlaceOfThePublishedVersion(t *testing.T) {
	dir, clone := t.TempDir(), filepath.Join(t.TempDir(), "my clone")
	rig.Check(t, os.Mkdir(clone, 0o700))
	for _, name := range []string{"go.mod", "go.sum"} {
		rig.Check(t, os.WriteFile(filepath.Join(clone, name), []byte(read(t, rig.Root(), name)), 0o600))
	}
	rig.Must(scaffold.Write(dir, "store", "v1.2.3"))(t)
	rig.Check(t, rig.Must(scaffold.OpenCheckout(clone))(t).UseIn(dir))
	mod := read(t, dir, "go.mod")
	rig.Contains(t, mod, fmt.Sprintf("replace %s => %q\n", scaffold.Module, clone), scaffold.Module+" v0.0.0\n", "aws-cdk-go/awscdk/v2 ")
	rig.Lacks(t, mod, "v1.2.3")
	rig.Equal(t, read(t, dir, "go.sum"), read(t, clone, "go.sum"))
}

func TestNothingIsOverwritten(t *testing.T) {
	dir := filepath.Dir(rig.WriteFile(t, "holdfast.yaml", "mine"))
	_, err := scaffold.Write(dir, "store", "")
	rig.Refused(t, err, "already has holdfast.yaml")
	rig.Equal(t, read(t, dir, "holdfast.yaml"), "mine")
	rig.Equal(t, len(rig.Must(os.ReadDir(dir))(t)), 1)
}
