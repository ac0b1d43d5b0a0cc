package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

// withMany returns the shop with enough running services for status to list them, and the names of all, sorted.
func withMany(t *testing.T) (*world, []string) {
	var names []string
	entries := "services:\n"
	for i := range 12 {
		names = append(names, fmt.Sprintf("s%02d", i))
		entries += fmt.Sprintf("  %s: {image: {ecr: shop/api}, %s}\n", names[i], map[int]string{
			0: "processes: {mail: {command: [mail]}}",
			1: "scaling: {max: 4, cpuPercent: 60}",
			2: "jobs: {report: {schedule: 'rate(5 minutes)', command: [report]}}",
			3: "jobs: {other: {schedule: 'cron(0 0 1 6 ? *)', command: [other]}}",
		}[i])
	}
	w := newWorld(t, rig.Edit(t, shop, "services:\n", entries))
	names = append([]string{"api"}, names...)
	for _, name := range names {
		w.Request(dev.Service(name), "v1")
	}
	w.Advance(5 * time.Minute)
	return w, append(names, "worker")
}

// refuse denies each call whose target and body together hold the text.
func (w *world) refuse(text string) {
	w.network = func(r *http.Request, send sender) (*http.Response, error) {
		body := rig.Must(io.ReadAll(r.Body))(w.t)
		if r.Body = io.NopCloser(bytes.NewReader(body)); strings.Contains(r.Header.Get("X-Amz-Target")+string(body), text) {
			return deny()
		}
		return send(r)
	}
}

func TestStatusOfManyServicesSaysWhatItSaysOfEachAlone(t *testing.T) {
	w, names := withMany(t)
	crashing := dev.Service("s01")
	w.push("crash")
	w.push("badtask")
	w.Scale(crashing.StackName(), 0)
	w.Release(crashing, "crash")
	w.Scale(crashing.StackName(), 2)
	w.Release(dev.Service("s02"), "badtask")
	w.Release(dev.Service("s04"), "crash")
	w.ShipThroughECS(dev.Service("s05").StackName(), w.v2)
	w.Scale(dev.Service("s06").StackName(), 0)
	w.holdfast(0, "freeze s07 --env dev --reason audit")
	w.Advance(10 * time.Minute)
	w.Request(api, "v2")
	w.Reaches(api, record.RollingOut)
	w.Advance(5 * time.Second)
	w.paused = true

	same := func(crashesShow bool) {
		t.Helper()
		together := w.holdfast(1, "status --env dev --json")
		rig.Contains(t, together.Stdout, `"drift": true`, `"failedJobs"`, "audit", "UPDATE_ROLLBACK_COMPLETE", "UPDATE_IN_PROGRESS")
		rig.Equal(t, strings.Contains(together.Stdout, `"crashing"`), crashesShow)
		rows := decode[[]json.RawMessage](t, together)
		rig.Equal(t, len(rows), len(names))
		for i, name := range names {
			exit := 0
			if name == "s05" || name == crashing.Name && crashesShow {
				exit = 1
			}
			rig.Equal(t, string(rows[i]), string(decode[[]json.RawMessage](t, w.holdfast(exit, "status --env dev --json", name))[0]))
		}
	}
	// One is for the busy stack, one for the service that has had no release, and one confirms the drift.
	rig.Equal(t, strings.Count(w.callsOf(func() { w.holdfast(1, "status --env dev") }), "DescribeStacks"), 3)
	t.Chdir(filepath.Dir(rig.WriteFile(t, "holdfast.yaml", shop)))
	rig.Equal(t, strings.Count(w.callsOf(func() { w.holdfast(1, "status") }), "DescribeStacks"), 3)
	same(true)
	w.asOperator() // which may not describe all stacks at once
	same(true)
	w.refuse("ListTasks") // nor may the first release's roles list tasks
	same(false)
	w.refuse("/runs")
	rig.Equal(t, strings.Count(w.holdfast(1, "status --env dev").Stdout, says.JobsUnreadable("ssm:GetParameters")), 2)
	w.refuse("DescribeServices")
	rig.Contains(t, w.holdfast(2, "status --env dev").Stderr, says.Denied("ecs:DescribeServices"))
}

func TestStatusOfManyServicesLooksAgainBeforeItReportsDrift(t *testing.T) {
	w, _ := withMany(t)
	w.ShipThroughECS(api.StackName(), w.v2)
	w.Advance(time.Minute)
	w.holdfast(1, "status --env dev")
	w.once(func() { w.Release(api, "v3") }) // which outdates the first reads of both the stack and ECS
	w.holdfast(0, "status --env dev")
}
