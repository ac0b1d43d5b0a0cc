package cli

import (
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
)

// standIns makes PATH hold only the named programs, each a shell script with the given body.
func standIns(t *testing.T, body string, programs ...string) {
	dir := t.TempDir()
	for _, name := range programs {
		rig.Check(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+body+"\n"), 0o700))
	}
	t.Setenv("PATH", dir)
}

func TestExecSaysWhatIsMissingUntilItCanConnect(t *testing.T) {
	w := released(t, "v1")
	template := synth.Config(t, rig.Edit(t, shop, "count: 2", "count: 2\n    exec: true")).Stacks[api.StackName()].Body
	const plugin = "session-manager-plugin"

	standIns(t, "")
	rig.Contains(t, w.holdfast(2, "exec api --env dev").Stderr, "exec: true", "aws is not on PATH", plugin+" is not on PATH")
	standIns(t, `printf '[%s]' "$@"`, "aws", plugin)
	rig.Contains(t, w.holdfast(2, "exec worker --env dev").Stderr, "first release")

	w.Deploy(api.StackName(), template)
	rig.Contains(t, w.holdfast(2, "exec api --env dev").Stderr, "started before exec was turned on", "holdfast restart api --env dev")
	w.holdfast(0, "restart api --env dev")

	rig.Contains(t, w.holdfast(0, "exec api --env dev").Stdout, "[ecs][execute-command]", "[--container][app][--interactive][--command=/bin/sh][--region][us-east-1]")
	for _, task := range w.tasks(api) {
		out := w.holdfast(0, "exec api --env dev --task "+path.Base(task)[:8]+" -- ls -l", "my files").Stdout
		rig.Contains(t, out, "[--task]["+task+"]", "[--command=ls -l 'my files']")
	}
	rig.Contains(t, w.holdfast(2, "exec api --env dev --task zz").Stderr, path.Base(w.tasks(api)[0]))
	rig.Contains(t, w.holdfast(2, "exec api --env dev --container db").Stderr, "use one of app")

	standIns(t, "echo 'An error occurred (AccessDeniedException)' >&2; exit 254", "aws", plugin)
	rig.Contains(t, w.holdfast(2, "exec api --env dev").Stderr, says.Denied("ecs:ExecuteCommand"))
	standIns(t, "echo 'An error occurred (TargetNotConnectedException)' >&2; exit 254", "aws", plugin)
	rig.Contains(t, w.holdfast(2, "exec api --env dev").Stderr, "agent", "ssmmessages")
}
