//go:build outside

package outside

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
)

const releasedCommit = "c31d472"

// buildReleased builds the holdfast command of the released commit, which a shallow clone lacks.
func buildReleased(t *testing.T) string {
	source := t.TempDir()
	archive := filepath.Join(source, "source.tar")
	if out, err := exec.Command("git", "-C", rig.Root(), "archive", "--output", archive, releasedCommit).CombinedOutput(); err != nil {
		t.Skipf("this clone has no commit %s: %s", releasedCommit, out)
	}
	for _, cmd := range []*exec.Cmd{exec.Command("tar", "-xf", archive), exec.Command("go", "build", "-buildvcs=false", "./cmd/holdfast")} {
		cmd.Dir = source
		wantExit(t, rig.Run(t, cmd), 0)
	}
	return filepath.Join(source, "holdfast")
}

func (d deployed) releasedCommandWorks(t *testing.T) {
	program, web := buildReleased(t), devAPI.Environment.Service("web")
	released := func(exit int, line string, parts ...string) {
		t.Helper()
		wantExit(t, d.run(t, "", append([]string{program}, strings.Fields(line+" --env dev")...)...), exit, parts...)
	}
	account := rig.NewAccount(t, d.Sandbox, d.Caller)
	first, second := account.Push("shop/api", "web-1"), account.Push("shop/api", "web-2")
	released(0, "release web --image "+first, "succeeded")
	released(0, "release web --image "+second, "succeeded")
	released(1, "release web --image "+account.Push("shop/api", "web-failon-smoke"), "the post-release task failed")

	// It must not take the record of a cancel for a release to go back to.
	hung := account.Request(web, account.Push("shop/api", "web-hangtask"))
	account.Until(func() bool { return account.Status(web).Active.Stage == record.Checking }, func() string { return "the smoke test" })
	wantExit(t, d.run(t, "", "holdfast", "cancel", "web", "--env", "dev"), 0)
	rig.Equal(t, account.Await(web, hung).State, record.Failed)
	released(0, "status web", second)
	released(0, "history web", "failed", "succeeded")
	released(0, "rollback web", first)
	rig.Equal(t, account.Images(web.StackName()), []string{first, first})
}
