package cli

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

func TestCommandDoesNotLinkTheCDK(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "./cmd/holdfast")
	list.Dir = rig.Root()
	packages := rig.Run(t, list).Stdout
	rig.Contains(t, packages, "holdfast/internal/cli")
	rig.Lacks(t, packages, "aws-cdk-go", "jsii", "constructs", "holdfast/test")
}

func TestBadUsageExitsWithTwoAndCallsNothing(t *testing.T) {
	w := released(t)
	for line, want := range map[string]string{
		"relase":                               "release",
		"help relase":                          "release",
		"completion bsh":                       "bsh",
		"completion":                           "name a shell",
		"rollback api --env dev --timeout -5s": "is negative",
		"release api --env dev":                `"image" not set`,
		"release api --env dev --image=":       "names no image",
		"release --env dev --image v1":         "at least one service",
		"history api worker --env dev":         "one service",
		"status --env ../prod":                 says.UnusableName("../prod"),
		"status --env dev --colour":            "holdfast status --help",
		"promote api --from dev --to dev":      "two environments",
		"status --env dev --profile other":     "no profile other",
	} {
		rig.Equal(t, w.callsOf(func() {
			result := w.holdfast(2, line)
			rig.Contains(t, result.Stderr, want)
			rig.Equal(t, result.Stdout, "")
		}), "")
	}
}

func TestAppComesFromAConfigThatIsOtherwiseBroken(t *testing.T) {
	w := released(t)
	w.variables = nil
	t.Chdir(t.TempDir())
	rig.Contains(t, w.holdfast(2, "history api --env dev").Stderr, "--app", "HOLDFAST_APP")
	t.Chdir(filepath.Dir(rig.WriteFile(t, "holdfast.yaml", "tags:\n  app: other\n<<<<<<< HEAD\napp: 'shop' # ours\nservices: [\n")))
	w.holdfast(0, "history api --env dev")
	w.variables = map[string]string{"HOLDFAST_APP": "other"}
	w.holdfast(2, "history api --env dev")
	w.holdfast(0, "history api --env dev --app shop")
}

func TestShellCompletesServicesAndEnvironments(t *testing.T) {
	w := released(t)
	rig.Contains(t, w.holdfast(0, "completion bash").Stdout, "__complete")
	rig.Equal(t, strings.Fields(w.holdfast(0, "__complete release --env dev --image v1 api", "").Stdout)[0], "worker")
	rig.Equal(t, w.holdfast(0, "__complete history --env dev api", "").Stdout, ":4\n")
	rig.Equal(t, w.holdfast(0, "__complete exec --env dev", "").Stdout, "api\nworker\n:4\n")
	rig.Equal(t, w.holdfast(0, "__complete status --env", "").Stdout, "dev\n:4\n")
	rig.Contains(t, w.holdfast(0, "help release").Stdout, "--image")
}
