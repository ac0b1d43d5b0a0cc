package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

func TestValidateNeedsNoNode(t *testing.T) {
	w, example := released(t), rig.Example(t)
	t.Setenv("PATH", "")
	t.Chdir(filepath.Dir(rig.WriteFile(t, "holdfast.yaml", example)))
	rig.Equal(t, w.holdfast(0, "validate").Stdout, "holdfast.yaml is valid.\n")
	rig.Contains(t, w.holdfast(2, "validate absent.yaml").Stderr, "absent.yaml: no such file")

	bad := rig.WriteFile(t, "bad.yaml", rig.Edit(t, example, "cpu: 512", "cpus: 512"))
	rig.Contains(t, w.holdfast(1, "validate", bad).Stdout, "services.api.cpus: "+says.UnknownKey("cpu"))
	rig.Equal(t, decode[config.Problems](t, w.holdfast(1, "validate --json", bad))[0].Line, 11)

	asleep := rig.WriteFile(t, "asleep.yaml", rig.Edit(t, example, "min: 2", "min: 0"))
	warned := w.holdfast(0, "validate --json", asleep)
	rig.Contains(t, warned.Stderr, "warning: ", "asleep.yaml:15:20: services.api.scaling.min: ")
	rig.Equal(t, len(decode[config.Problems](t, warned)), 0)
}

func TestInitSaysWhatIsMissing(t *testing.T) {
	w, dir := released(t), filepath.Join(t.TempDir(), "My Shop")
	t.Setenv("PATH", "")
	rig.Contains(t, w.holdfast(2, "init", dir).Stderr, says.UnusableName(filepath.Base(dir)), "--app")
	rig.Contains(t, w.holdfast(2, "init --app shop", dir).Stderr, "The files are in place", "go mod tidy")
	rig.Must(os.Stat(filepath.Join(dir, "app.go")))(t)
}

func TestInitWritesNothingUnlessTheCheckoutIsHoldfasts(t *testing.T) {
	w, dir := released(t), t.TempDir()
	for checkout, cause := range map[string]string{
		t.TempDir(): "go.mod: no such file",
		filepath.Dir(rig.WriteFile(t, "go.mod", "module other")): "is not that of",
		filepath.Dir(rig.WriteFile(t, "go.mod", "")):             "is not that of",
	} {
		rig.Contains(t, w.holdfast(2, "init --app shop --checkout", checkout, dir).Stderr, cause, "Name the top folder of a clone")
	}
	rig.Equal(t, len(rig.Must(os.ReadDir(dir))(t)), 0)
}
