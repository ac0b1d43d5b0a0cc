package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/holdfast/holdfast/internal/engine/controller"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/jobs"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/sandbox"
)

// The sandbox's clock starts at midnight UTC, so report first runs at 00:30 and digest at 00:40.
var scheduled = `
app: shop
registry: {region: us-east-1}
services:
  web:
    image: {ecr: shop/api}
    jobs: {report: {schedule: "cron(30 * * * ? *)", command: [report], timeout: 5m}}
    processes:
      mail: {command: [mail], jobs: {digest: {schedule: "cron(40 1 * * ? *)", timeZone: Europe/Paris, command: [digest]}}}
  worker:
    image: {ecr: shop/api}
    count: 0
    jobs:
` + manyJobs(40) + `
environments:
  dev:
    region: us-east-1
` + operator

// manyJobs returns yearly jobs with the longest names, for more than one parameter.
func manyJobs(n int) (yaml string) {
	for i := range n {
		yaml += fmt.Sprintf("      j%039d: {schedule: 'cron(0 0 1 6 ? *)', command: [yearly]}\n", i)
	}
	return yaml
}

// withJobs returns a world in which web runs an image, and an operator is at the shell.
func withJobs(t *testing.T, tag string) *world {
	w := newWorld(t, scheduled).asOperator()
	w.push(tag)
	rig.Equal(t, w.Release(web, tag).State, record.Succeeded)
	t.Cleanup(func() { rig.Equal(t, fmt.Sprint(w.Errors), "[]") })
	return w
}

// until moves the clock to a time of its first day.
func (w *world) until(hour, minute int) {
	w.Advance(time.Date(2030, time.January, 1, hour, minute, 0, 0, time.UTC).Sub(w.Now()))
}

// alerts returns the summaries of what the alerts topic has had.
func (w *world) alerts() (summaries []string) {
	topic := w.Output("shop-dev-release", "AlertsTopic")
	for _, n := range w.Notifications() {
		if n.TopicARN == topic {
			var a controller.Announcement
			rig.Check(w.t, json.Unmarshal([]byte(n.Message), &a))
			rig.Equal(w.t, n.Attributes["state"], "job-"+string(a.Job.Result))
			summaries = append(summaries, a.Summary)
		}
	}
	return summaries
}

func TestJobsShowsRunsAndNextTimes(t *testing.T) {
	w := withJobs(t, "v4")
	rig.Contains(t, w.holdfast(0, "jobs web --env dev").Stdout, "web/mail digest: cron(40 1 * * ? *) Europe/Paris, next 2030-01-01T00:40:00Z", "has not run yet")
	rig.Contains(t, w.holdfast(0, "jobs worker --env dev").Stdout, "There are no jobs", "has had a release")
	rig.Equal(t, w.holdfast(0, "jobs worker --env dev --json").Stdout, "[]\n")
	rig.Contains(t, w.holdfast(1, "logs web --env dev --job report").Stderr, "no task of report")

	w.until(1, 32)
	rig.Equal(t, strings.Split(w.holdfast(0, "jobs --env dev").Stdout, "\n"), []string{
		"SERVICE   JOB     LAST RUN              RESULT     DURATION  NEXT                  SCHEDULE",
		"web       report  2030-01-01T01:30:20Z  succeeded  11s       2030-01-01T02:30:00Z  cron(30 * * * ? *)",
		"web/mail  digest  2030-01-01T00:40:20Z  succeeded  11s       2030-01-02T00:40:00Z  cron(40 1 * * ? *) Europe/Paris",
		"",
	})
	rig.Equal(t, len(decode[[]jobs.Job](t, w.holdfast(0, "jobs web --env dev --json"))[0].Runs), 2)
	rig.Lacks(t, w.holdfast(0, "status --env dev").Stdout, "the run of")
	rig.Equal(t, w.alerts(), nil)
	rig.Equal(t, w.holdfast(0, "__complete logs web --env dev --job", "").Stdout, "report\ndigest\n:4\n")
	rig.Equal(t, w.holdfast(0, "__complete jobs --env dev web", "").Stdout, "worker\n:4\n")

	// The controller's silence is no success.
	w.Down = true
	w.until(3, 10)
	rig.Contains(t, w.holdfast(0, "status web --env dev").Stdout, "the run of report at 2030-01-01T02:30:00Z has no known result", "may be down")
}

func TestFailedJobIsReportedOnceAndShowsItsLog(t *testing.T) {
	for name, mishap := range map[string]func(*world){
		"as events come":     func(*world) {},
		"with events lost":   func(w *world) { w.LoseEvents(func(e sandbox.Event) bool { return e.Source == "aws.ecs" }) },
		"with stale records": func(w *world) { w.StaleParameters(func(name string) bool { return strings.HasSuffix(name, "/runs") }) },
	} {
		t.Run(name, func(t *testing.T) {
			w := withJobs(t, "failon-digest")
			mishap(w)
			w.until(0, 40)
			w.TakeEvents()
			w.Advance(32 * time.Second)
			for _, event := range w.TakeEvents() {
				if event.Source == "aws.ecs" {
					w.Redeliver(event)
				}
			}
			w.until(1, 5)
			failed := " at 2030-01-01T00:40:20Z failed: Essential container in task exited, container app " + says.Exited(1)
			rig.Equal(t, w.alerts(), []string{"shop/dev/web/mail: the run of digest" + failed})
			rig.Contains(t, w.holdfast(0, "status --env dev").Stdout, "the run of mail's digest"+failed)

			_, hint, _ := strings.Cut(w.holdfast(0, "jobs web --env dev").Stdout, "To see its log, run: holdfast ")
			rig.Contains(t, w.holdfast(0, hint).Stdout, "fatal: this image is tagged failon-digest")
			rig.Contains(t, w.holdfast(0, "logs web --env dev --job digest").Stdout, "fatal:")
			rig.Equal(t, w.holdfast(0, "logs web --env dev --job report").Stdout, "")
		})
	}
}

func TestJobPastItsTimeoutIsStoppedAndReported(t *testing.T) {
	w := withJobs(t, "hangtask")
	w.until(0, 34)
	rig.Contains(t, w.holdfast(0, "jobs --env dev").Stdout, "running  3m40s")
	w.until(0, 55)
	rig.Equal(t, w.alerts(), []string{"shop/dev/web: the run of report at 2030-01-01T00:30:20Z timed out: it was stopped at its timeout of 5m0s"})
	rig.Equal(t, decode[[]jobs.Job](t, w.holdfast(0, "jobs --env dev --json"))[1].Runs[0].Result, record.RunRunning) // digest has no timeout
}

func TestJobThatCannotStartIsOverdueUntilItRunsAgain(t *testing.T) {
	w := withJobs(t, "v4")
	rig.Must(w.ECS.DeregisterTaskDefinition(ctx, &ecs.DeregisterTaskDefinitionInput{TaskDefinition: w.Service(web.StackName()).TaskDefinition}))(t)
	w.until(1, 5)
	const overdue = "the run of report at 2030-01-01T00:30:00Z is overdue: Scheduler started no task"
	rig.Equal(t, w.alerts(), []string{"shop/dev/web: " + overdue})
	rig.Contains(t, w.holdfast(0, "status web --env dev").Stdout, overdue)
	rig.Lacks(t, w.holdfast(0, "status web/mail --env dev").Stdout, overdue)

	rig.Equal(t, w.Release(web, "v2").State, record.Succeeded)
	w.until(1, 32)
	rig.Lacks(t, w.holdfast(0, "status web --env dev").Stdout, overdue)
	rig.Contains(t, w.holdfast(0, "jobs web --env dev").Stdout, "succeeded", "overdue")
}

func TestLogsOfAJobRefusesWhatNamesNoRun(t *testing.T) {
	w := withJobs(t, "v4")
	rig.Contains(t, w.holdfast(2, "logs web/mail --env dev --job report").Stderr,
		says.NoSuchJob("web/mail", "report"), "web --job report, web/mail --job digest")
	rig.Contains(t, w.holdfast(1, "logs web --env dev --job report --run abc").Stderr, `starts with "abc"`, "holdfast jobs web")
	rig.Contains(t, w.holdfast(2, "logs web --env dev --run abc").Stderr, "--job")
	w.holdfast(2, "logs web --env dev --job report --release 1")
}

func TestJobsNamesAMissingRightAndStatusDoesWithoutIt(t *testing.T) {
	w := withJobs(t, "v4")
	w.network = func(r *http.Request, send sender) (*http.Response, error) {
		body := rig.Must(io.ReadAll(r.Body))(t)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte("/runs")) {
			return &http.Response{StatusCode: http.StatusBadRequest, Body: io.NopCloser(strings.NewReader(`{"__type": "AccessDeniedException"}`))}, nil
		}
		return send(r)
	}
	rig.Contains(t, w.holdfast(2, "jobs --env dev").Stderr, "ssm:GetParameters")
	rig.Contains(t, w.holdfast(0, "status web --env dev").Stdout, says.JobsUnreadable("ssm:GetParameters"))
}

func TestPrintedCommandsRemoveTheRunsOfJobs(t *testing.T) {
	w := withJobs(t, "v4")
	rig.Equal(t, w.Release(worker, "v1").State, record.Succeeded)
	rig.Equal(t, len(decode[[]jobs.Job](t, w.holdfast(0, "jobs worker --env dev --json"))), 40)
	rig.Contains(t, w.Get(worker.JobList(2)), "039")
	w.until(0, 45)
	w.Destroy(web.StackName())
	w.Put(dev.Roster(), record.Roster{}.Encode())

	for _, service := range decode[[]struct{ Remove []string }](t, w.holdfast(0, "status --env dev --json")) {
		for _, command := range service.Remove {
			w.paste(command)
		}
	}
	w.Advance(2 * time.Minute)
	rig.Equal(t, rig.Must(w.Store.List(ctx, dev.Path()))(t), []string{dev.Roster()})
}

func TestNewTimeoutStopsARunThatStartedWithNone(t *testing.T) {
	const config = `
app: shop
registry: {region: us-east-1}
services:
  web: {image: {ecr: shop/api}, count: 0, jobs: {poll: {schedule: "cron(0/5 * * * ? *)", command: [poll], overlap: allow}}}
environments: {dev: {region: us-east-1}}
`
	w := newWorld(t, config)
	w.push("hangon-poll")
	w.Release(web, "hangon-poll")
	w.Advance(20 * time.Minute)
	rig.Contains(t, w.holdfast(0, "status --env dev").Stdout, "piled up")

	w.DeployConfig(rig.Edit(t, config, "overlap: allow", "timeout: 2m"))
	w.Advance(10 * time.Minute)
	said := w.holdfast(0, "status --env dev").Stdout
	rig.Contains(t, said, "its timeout of 2m0s")
	rig.Lacks(t, said, "piled up")
}
