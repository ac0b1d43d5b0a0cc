package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/sandbox"
)

// sleepers has services that can be left with no tasks in each of the possible ways.
const sleepers = `
app: shop
registry: {region: us-east-1}
defaults: {image: {ecr: shop/api}}
services:
  api:
    port: 8080
    routes: [{path: /api/*}]
    scaling: {min: 1, max: 4, cpuPercent: 60}
    preRelease: {command: [bin/migrate]}
    postRelease: {command: [bin/smoke], timeout: 5m}
  web:
    port: 8080
    routes: [{path: /*}]
    command: [bin/serve]
    processes:
      mail: {command: [bin/jobs, mail]}
      pdf: {command: [bin/jobs, pdf]}
  parked: {count: 0}
  cron:
    count: 0
    jobs: {report: {schedule: "cron(0 3 1 1 ? 2099)", command: [bin/report]}}
    postRelease: {command: [bin/smoke]}
environments:
  dev: {region: us-east-1}
  prod: {region: eu-west-1, promotion: {from: dev, required: true}}
`

// awake returns the sleepers with v1 running in one service.
func awake(t *testing.T, service record.Service) *world {
	t.Helper()
	return awakeIn(t, sleepers, service)
}

func awakeIn(t *testing.T, config string, service record.Service) *world {
	t.Helper()
	w := newWorld(t, config)
	rig.Equal(t, w.Release(service, "v1").State, record.Succeeded)
	return w
}

func (w *world) scale(label, flags string) {
	w.t.Helper()
	w.holdfast(0, "scale "+label+" --env dev "+flags)
}

// wantProven wants both the record and a required promotion to agree on an image.
func (w *world) wantProven(service record.Service, image string, want bool) {
	w.t.Helper()
	rig.Equal(w.t, rig.Must(w.Store.Read(ctx, service))(w.t).Proven.Has(image), want)
	inProd := record.Environment{App: "shop", Name: "prod"}.Service(service.Name)
	rig.Equal(w.t, w.In(sandbox.Account, "eu-west-1").Release(inProd, digest(image)).State != record.Rejected, want)
}

func (w *world) awaitCrash(service record.Service) {
	w.t.Helper()
	w.Until(func() bool { return w.Status(service).Active.Progress.Crash != "" }, func() string { return "a crash" })
}

// taskRuns counts the one-off tasks that have been started.
func (w *world) taskRuns() int {
	return len(slices.DeleteFunc(w.Calls(), func(c sandbox.Call) bool { return c.Action != "ecs:RunTask" || c.Error != "" }))
}

func TestCountOfZeroDoesNotSaveARolloutThatCrashes(t *testing.T) {
	for _, c := range []struct{ label, tag string }{
		{"api", "v2-crash"},
		{"web", "v2-failon-serve"},
		{"web/mail", "v2-failon-mail"},
	} {
		t.Run(c.label, func(t *testing.T) {
			name, _, _ := strings.Cut(c.label, "/")
			service := dev.Service(name)
			w := awake(t, service)
			bad := w.push(c.tag)
			request := w.Request(service, c.tag)
			w.awaitCrash(service)
			w.scale(c.label, "--count 0")

			ended := w.Await(service, request)
			rig.Equal(t, ended.State, record.Failed)
			rig.Contains(t, ended.Reason, says.Exited(1))
			rig.Equal(t, slices.Compact(w.Images(service.StackName())), []string{w.v1})
			rig.Equal(t, w.Get(service.Parameter(record.AdmittedImage)), w.v1)
			w.wantProven(service, bad, false)
			rig.Contains(t, w.holdfast(0, "status --env dev "+name).Stdout, says.HeldAt+"0")
		})
	}
}

func TestImageIsUnprovenUntilEachProcessThatShouldRunHasRunIt(t *testing.T) {
	for _, label := range []string{"web", "web/mail"} {
		t.Run(label, func(t *testing.T) {
			w := awake(t, web)
			w.scale(label, "--count 0")
			r := w.Release(web, "v2")
			rig.Equal(t, fmt.Sprint(r.State, " ", r.Unproven), "succeeded true")
			rig.Contains(t, r.Reason, "desired count was 0", label)
			w.Advance(5 * time.Minute)
			w.wantProven(web, w.v2, false)

			w.scale(label, "--reset")
			w.Advance(6 * time.Minute)
			w.wantProven(web, w.v2, true)
		})
	}
}

func TestPromotionStraightAfterTheProofIsNotRejectedOnAStaleRead(t *testing.T) {
	w := awake(t, web)
	w.scale("web", "--count 0")
	rig.Equal(t, w.Release(web, "v2").Unproven, true)
	w.scale("web", "--reset")
	isProven := func() bool { return rig.Must(w.Store.Read(ctx, web))(t).Proven.Has(w.v2) }
	w.Until(isProven, func() string { return "the proof" })

	w.StaleParameters(func(name string) bool { return name == web.Parameter(record.ProvenRecord) })
	rig.Equal(t, isProven(), false)
	inProd := record.Environment{App: "shop", Name: "prod"}.Service(web.Name)
	rig.Equal(t, w.In(sandbox.Account, "eu-west-1").Release(inProd, digest(w.v2)).State, record.Succeeded)
}

func TestCrashIsRememberedForLongerThanECSShowsIt(t *testing.T) {
	w := awake(t, api)
	request := w.Request(api, w.push("v2-crash"))
	w.awaitCrash(api)
	w.Down = true
	w.Scale(api.StackName(), 0)
	w.Advance(2 * time.Hour)
	w.Down = false
	ended := w.Await(api, request)
	rig.Equal(t, ended.State, record.Failed)
	rig.Contains(t, ended.Reason, says.Exited(1))
}

// A worker whose template lets it sleep is not needed for a proof, unless there is reason to want it.
func TestWorkerThatMaySleepMustRunIfItIsHeldOrHasCrashed(t *testing.T) {
	config := rig.Edit(t, sleepers, "[bin/jobs, mail]}", "[bin/jobs, mail], scaling: {min: 0, max: 4, queue: {name: mail, messagesPerTask: 5}}}")
	w := awakeIn(t, config, web)
	autoscale := func(count int32) {
		mail := w.Services(web.StackName())[1]
		rig.Must(w.ECS.UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: mail.ClusterArn, Service: mail.ServiceArn, DesiredCount: &count}))(t)
	}
	autoscale(0)
	rig.Equal(t, w.Release(web, "v2").Unproven, false)

	autoscale(1)
	bad := w.push("v4-failon-mail")
	request := w.Request(web, bad)
	w.awaitCrash(web)
	autoscale(0)
	rig.Equal(t, w.Await(web, request).State, record.Failed)
	rig.Equal(t, w.Release(web, bad).Unproven, true)
	w.Advance(10 * time.Minute)
	w.wantProven(web, bad, false)

	w.scale("web/mail", "--count 0")
	rig.Equal(t, w.Release(web, "v3").Unproven, true)
}

func TestImageThatCrashedIsNotProvenByParkingItsWorker(t *testing.T) {
	w := awake(t, web)
	bad := w.push("v2-failon-mail")
	w.scale("web/mail", "--count 0")
	w.Release(web, bad)
	w.scale("web/mail", "--reset")
	w.Advance(10 * time.Minute)
	w.holdfast(1, "status web --env dev")
	w.DeployConfig(rig.Edit(t, sleepers, "[bin/jobs, mail]}", "[bin/jobs, mail], count: 0}"))
	w.Advance(10 * time.Minute)
	w.wantProven(web, bad, false)
}

func TestPausedWorkerDoesNotTurnTheSmokeTestOff(t *testing.T) {
	w := awakeIn(t, rig.Edit(t, sleepers, "[bin/serve]\n", "[bin/serve]\n    postRelease: {command: [bin/smoke]}\n"), web)
	w.scale("web/mail", "--count 0")
	rig.Equal(t, w.Release(web, w.push("v2-failon-smoke")).State, record.Failed)

	before := w.taskRuns()
	rig.Equal(t, w.Release(web, "v3").Unproven, true)
	w.scale("web/mail", "--reset")
	w.Advance(10 * time.Minute)
	rig.Equal(t, w.taskRuns()-before, 1)
	w.wantProven(web, w.v3, true)
}

func TestServiceThatRunsNothingProvesNothing(t *testing.T) {
	w, parked := newWorld(t, sleepers), dev.Service("parked")
	bad := w.push("v1-crash")
	rig.Contains(t, w.holdfast(0, "release parked --env dev --image v1-crash").Stderr, "unproven")
	w.Advance(5 * time.Minute)
	w.wantProven(parked, bad, false)
}

func TestServiceOfJobsAloneMustPassItsSmokeTest(t *testing.T) {
	cron := dev.Service("cron")
	w := awake(t, cron)
	bad := w.push("v2-failon-smoke")
	rig.Equal(t, w.Release(cron, bad).State, record.Failed)
	w.wantProven(cron, bad, false)
	w.wantProven(cron, w.v1, true)
}

// releasedAsleep returns a world in which api has taken an image with no task, and so without its smoke test.
func releasedAsleep(t *testing.T, tag string) (w *world, image string) {
	t.Helper()
	config := sleepers
	if strings.Contains(tag, "hangtask") { // the migration would hang too
		config = rig.Edit(t, sleepers, "    preRelease: {command: [bin/migrate]}\n", "")
	}
	w = awakeIn(t, config, api)
	w.scale("api", "--count 0")
	image = w.push(tag)
	rig.Equal(t, w.Release(api, tag).PostReleaseSkipped, true)
	return w, image
}

func TestSkippedSmokeTestRunsWhenTheServiceWakes(t *testing.T) {
	w, image := releasedAsleep(t, "v4")
	before := w.taskRuns()
	w.scale("api", "--reset")
	w.Advance(15 * time.Minute)
	rig.Equal(t, w.taskRuns()-before, 1)
	w.wantProven(api, image, true)
	rig.Lacks(t, w.holdfast(0, "status api --env dev").Stdout, "unproven")
	w.WantNothingUnmodelled()
}

func TestImageThatFailsItsLateSmokeTestIsNeverProven(t *testing.T) {
	w, bad := releasedAsleep(t, "v2-failon-smoke")
	runs, notices := w.taskRuns(), len(w.Notifications())
	w.scale("api", "--reset")
	w.Advance(30 * time.Minute)
	rig.Equal(t, [2]int{w.taskRuns() - runs, len(w.Notifications()) - notices}, [2]int{1, 1})
	w.wantProven(api, bad, false)
	rig.Contains(t, w.holdfast(1, "status api --env dev").Stdout, says.TaskFailed(says.PostRelease), says.Exited(1), "roll back")

	t.Log("neither a rollback to it nor another release of it passes for the test")
	rig.Equal(t, w.Release(api, record.Request{Image: bad, Intent: record.Rollback}.Encode()).Unproven, true)
	rig.Contains(t, w.holdfast(1, "release api --env dev --image v2-failon-smoke").Output(), says.TaskFailed(says.PostRelease))
	w.wantProven(api, bad, false)

	t.Log("nor does a count of zero, or a release that fails, make anyone forget")
	w.scale("api", "--count 0")
	rig.Contains(t, w.holdfast(1, "release api --env dev --image v2-failon-smoke").Output(), says.CheckCannotRunAgain)
	rig.Equal(t, w.Release(api, w.push("v3-failon-migrate")).State, record.Failed)
	w.holdfast(1, "status api --env dev")
	rig.Contains(t, w.holdfast(1, "promote api --from dev --to prod --region eu-west-1").Stderr, "has failed in dev")

	w.scale("api", "--reset")
	w.holdfast(0, "rollback api --env dev")
	w.WantRunning(api.StackName(), w.v1, 1)
	w.holdfast(0, "status api --env dev")
}

func TestRollbackDoesNotWaitForALateSmokeTest(t *testing.T) {
	w, image := releasedAsleep(t, "v2-hangtask")
	before := w.taskRuns()
	w.scale("api", "--reset")
	w.Until(func() bool { return w.taskRuns() > before }, func() string { return "the smoke test" })
	w.Advance(30 * time.Second)
	request := w.Request(api, record.Request{Image: w.v1, Intent: record.Rollback}.Encode())
	w.Advance(10 * time.Second)
	rig.Equal(t, w.Status(api).Active.Version, request)
	rig.Equal(t, slices.ContainsFunc(w.Calls(), func(c sandbox.Call) bool { return c.Action == "ecs:StopTask" }), true)
	rig.Equal(t, w.Await(api, request).State, record.Succeeded)
	w.wantProven(api, image, false)
}

func TestImageThatADeployBroughtIsProvenOnlyByItsSmokeTest(t *testing.T) {
	w := awake(t, api)
	bad := w.push("v2-failon-smoke")
	w.Down = true
	w.Put(api.Parameter(record.AdmittedImage), bad)
	w.DeployConfig(sleepers)
	w.Down = false
	w.Advance(15 * time.Minute)
	rig.Equal(t, w.Status(api).Good, bad)
	w.wantProven(api, bad, false)
	w.holdfast(1, "status api --env dev")
}

func TestStatusSaysNoWhileTheControllerAsksForAPerson(t *testing.T) {
	w := awake(t, api)
	w.DeleteParameter(api.Parameter(record.SpecRecord))
	w.Until(func() bool { return w.Status(api).Attention != "" }, func() string { return "the controller to notice" })
	for _, line := range []string{"status api --env dev", "status --env dev", "status --env dev --json"} {
		rig.Contains(t, w.holdfast(1, line).Stderr, "a person has to act on api")
	}
	w.holdfast(0, "status web --env dev")
	rig.Contains(t, w.holdfast(1, "scale api --env dev --count 0").Stderr, "spec parameter of api is missing")
}
