package cli

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestPlanRefusesACDKOutThatIsOlderThanTheConfigOrTheCode(t *testing.T) {
	d := newDeployment(t)
	t.Chdir(filepath.Dir(rig.WriteFile(t, "holdfast.yaml", deployable)))
	rig.Check(t, os.CopyFS("cdk.out", os.DirFS(d.folder)))
	dated := func(path string, age time.Duration) {
		rig.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		rig.Check(t, rig.Must(os.OpenFile(path, os.O_CREATE, 0o600))(t).Close())
		rig.Check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	}
	for _, source := range []string{"holdfast.yaml", "app.go", "extras/queue.go", "go.mod", "cdk.json"} {
		dated(source, -time.Hour)
		out := d.holdfast(2, "plan --env dev")
		rig.Contains(t, out.Stderr, source, "npx cdk synth", "--assembly cdk.out")
		rig.Equal(t, out.Stdout, "")
		rig.Contains(t, d.holdfast(0, "plan --env dev --assembly cdk.out").Stderr, "Warning: "+source)
		dated(source, time.Hour)
	}
	for _, other := range []string{"plan.md", "app_test.go", "node_modules/a/a.go", ".git/a.go", "main.out/tree.json", "main.out/asset.1/a.go"} {
		dated(other, -time.Hour)
	}
	rig.Contains(t, d.holdfast(0, "plan --env dev").Stderr, "Reviewing cdk.out")
}
