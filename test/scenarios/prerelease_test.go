package scenarios

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/sim"
)

func TestPreReleaseTaskRunsOnceWithTheNewImageBeforeItIsAdmitted(t *testing.T) {
	w := newWorld(t, shop, sim.Options{})
	for i, image := range []string{w.v1, w.v2} { // the first release has one too
		before := w.Get(worker.Parameter(record.AdmittedImage))
		request := w.Request(worker, image)
		w.Reaches(worker, record.Preparing)
		rig.Equal(t, w.Get(worker.Parameter(record.AdmittedImage)), before)

		w.ends(worker, request, record.Succeeded)
		container := w.TaskDefinition(worker.PreReleaseFamily()).ContainerDefinitions[0]
		if *container.Image != image || !slices.Equal(container.Command, []string{"app", "migrate"}) {
			t.Errorf("the task ran %s with %q", *container.Image, container.Command)
		}
		rig.Equal(t, w.count("ecs:RunTask"), i+1)
	}
}

func TestFailedPreReleaseTaskStopsTheRelease(t *testing.T) {
	w := released(t, worker)
	w.push("badtask")
	r := w.ends(worker, w.Request(worker, "badtask"), record.Failed, says.TaskFailed(says.PreRelease), says.Exited(1))
	rig.Equal(t, r.FailedTask, r.PreReleaseTask)
	rig.Equal(t, w.count("cloudformation:UpdateStack"), 1)
	w.holds(worker, w.v1, 1)
}

func TestPreReleaseTaskIsStoppedAtItsTimeoutAndHoldsUpNoOtherService(t *testing.T) {
	w := released(t, worker)
	w.push("hangtask")
	hung := w.Request(worker, "hangtask")
	other := w.ends(api, w.Request(api, "v1"), record.Succeeded)
	if r := w.ends(worker, hung, record.Failed, says.TaskTimedOut(says.PreRelease, "5m0s")); !other.EndedAt.Before(r.EndedAt) {
		t.Error("the other service's release waited")
	}
	if w.count("ecs:StopTask") == 0 {
		t.Error("the task was left running")
	}
	w.holds(worker, w.v1, 1)
}

// refusing has ECS give the controller each action's refusals, one a call, before it answers as usual.
func refusing(refusals map[string][]string) sim.Options {
	return sim.Options{Configure: func(cfg *aws.Config) {
		next := cfg.HTTPClient
		cfg.HTTPClient = smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
			_, action, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
			left := refusals[action]
			if len(left) == 0 {
				return next.Do(r)
			}
			refusals[action] = left[1:]
			body := fmt.Sprintf(`{"__type": "ClientException", "message": %q}`, left[0])
			return &http.Response{StatusCode: http.StatusBadRequest, Body: io.NopCloser(strings.NewReader(body))}, nil
		})
	}}
}

func TestPreReleaseTaskOutlastsWhatPassesAndFailsOnWhatDoesNot(t *testing.T) {
	refusals := map[string][]string{
		"RegisterTaskDefinition": {"Too many concurrent attempts to create a new revision of the specified family."},
		"RunTask":                {"TaskDefinition not found.", "Tasks provisioning capacity limit exceeded."},
	}
	w := newWorld(t, shop, refusing(refusals))
	w.ends(worker, w.Request(worker, "v1"), record.Succeeded)
	rig.Equal(t, w.count("ecs:RunTask"), 1)
	rig.Equal(t, len(w.Errors), 0)

	refusals["RunTask"] = []string{"ECS was unable to assume the role."}
	w.ends(worker, w.Request(worker, "v2"), record.Failed, says.TaskRefused(says.PreRelease), "unable to assume")
}

func TestPreReleaseTaskTakesNoSettingFromADeployThatRollsBack(t *testing.T) {
	refusals := map[string][]string{}
	w := newWorld(t, shop, refusing(refusals))
	w.ends(worker, w.Request(worker, "v1"), record.Succeeded)
	refusals["RegisterTaskDefinition"] = []string{"Too many concurrent attempts to create a new revision of the specified family."}
	request := w.Request(worker, "v2")
	w.Reaches(worker, record.Preparing) // committed, with the task definition still to be copied

	w.Down = true // until the deploy has made its task definition
	broken := "    sidecars: {proxy: {image: " + w.push("crash") + "}}\n    preRelease:"
	rig.Must(w.StartDeploy(worker.StackName(), w.template(worker, "    preRelease:", broken)))(t)
	w.Until(func() bool { return len(w.Service(worker.StackName()).Deployments) > 1 }, func() string { return "the deploy's rollout" })
	w.Down = false
	rig.Equal(t, w.Settle(worker.StackName()), "UPDATE_ROLLBACK_COMPLETE")

	w.ends(worker, request, record.Succeeded)
	containers := w.TaskDefinition(worker.PreReleaseFamily()).ContainerDefinitions
	rig.Equal(t, len(containers), 1)
	rig.Equal(t, *containers[0].Image, w.v2)
}

func TestOnlyTheCommandCanEndThePreReleaseTask(t *testing.T) {
	const helpers = `    sidecars: {proxy: {image: ghcr.io/acme/proxy:1}}
    logs: {fireLens: {image: ghcr.io/acme/fluent-bit:1, options: {Name: stdout}}}
`
	w := newWorld(t, rig.Edit(t, shop, "    preRelease:", helpers+"    preRelease:"), sim.Options{})
	w.ends(worker, w.Request(worker, "v1"), record.Succeeded)
	essential := map[string]bool{}
	for _, c := range w.TaskDefinition(worker.PreReleaseFamily()).ContainerDefinitions {
		essential[*c.Name] = *c.Essential
	}
	rig.Equal(t, fmt.Sprint(essential), "map[app:true log-router:false proxy:false]")
}

func TestRollbackRunsNoPreReleaseTask(t *testing.T) {
	w := released(t, worker)
	w.ends(worker, w.Request(worker, "v2"), record.Succeeded)
	w.ends(worker, w.Request(worker, rollbackTo(w.v1)), record.Succeeded)
	rig.Equal(t, w.count("ecs:RunTask"), 2)
	w.holds(worker, w.v1, 1)
}

func TestStartedTaskKeepsItsTimeoutWhenADeployRemovesIt(t *testing.T) {
	w := released(t, worker)
	w.push("hangtask")
	hung := w.Request(worker, "hangtask")
	w.Until(func() bool { return w.Status(worker).Active.PreReleaseTask != "" }, func() string { return "the task" })
	w.Deploy(worker.StackName(), w.template(worker, "    preRelease: {command: [app, migrate], timeout: 5m}\n", ""))
	w.ends(worker, hung, record.Failed, says.TaskTimedOut(says.PreRelease, "5m0s"))
}

func TestSidecarThatWaitsForTheServerDoesNotKeepAMigrationFromStarting(t *testing.T) {
	const helpers = `    probe: {command: [check]}
    after: {db: healthy}
    sidecars:
      db: {image: ghcr.io/acme/db-proxy:1, probe: {command: [check]}}
      proxy: {image: ghcr.io/acme/proxy:1, probe: {command: [check]}, after: {app: healthy}}
      warmer: {image: ghcr.io/acme/warmer:1, after: {proxy: healthy}}
`
	w := newWorld(t, rig.Edit(t, shop, "    preRelease:", helpers+"    preRelease:"), sim.Options{})
	w.ends(worker, w.Request(worker, "v1"), record.Succeeded)
	waits := map[string]string{}
	for _, c := range w.TaskDefinition(worker.PreReleaseFamily()).ContainerDefinitions {
		for _, d := range c.DependsOn {
			waits[*c.Name] += *d.ContainerName + " " + string(d.Condition)
		}
	}
	rig.Equal(t, waits, map[string]string{"app": "db HEALTHY", "warmer": "proxy START"})
}
