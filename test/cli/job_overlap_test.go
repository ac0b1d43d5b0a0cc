package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/jobs"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/sandbox"
)

// poller returns a config whose one job has some keys.
func poller(keys string) string {
	return `
app: shop
registry: {region: us-east-1}
services:
  web:
    image: {ecr: shop/api}
    count: 0
    tags: {team: feeds}
    jobs: {poll: {` + keys + `}}
environments:
  dev:
    region: us-east-1
` + operator
}

const (
	eachMinute = "schedule: rate(1 minute)"
	skipping   = eachMinute + ", overlap: skip"
)

func polling(t *testing.T, keys, tag string) *world {
	w := newWorld(t, poller(keys)).asOperator()
	w.push(tag)
	rig.Equal(t, w.Release(web, tag).State, record.Succeeded)
	t.Cleanup(func() { rig.Equal(t, fmt.Sprint(w.Errors), "[]") })
	return w
}

// polls returns the ids of the tasks that are meant to run.
func (w *world) polls() (arns []string) {
	pages := ecs.NewListTasksPaginator(w.ECS, &ecs.ListTasksInput{Cluster: w.Service(web.StackName()).ClusterArn})
	for pages.HasMorePages() {
		arns = append(arns, rig.Must(pages.NextPage(ctx))(w.t).TaskArns...)
	}
	return arns
}

func (w *world) stopPolls() {
	for _, task := range w.polls() {
		rig.Must(w.ECS.StopTask(ctx, &ecs.StopTaskInput{Cluster: w.Service(web.StackName()).ClusterArn, Task: &task}))(w.t)
	}
}

func (w *world) poll() jobs.Job {
	return decode[[]jobs.Job](w.t, w.holdfast(0, "jobs --env dev --json"))[0]
}

type jamOf struct {
	Job, Result string
	Running     int
}

func TestPileUpShowsAndAlertsOnce(t *testing.T) {
	w := polling(t, eachMinute, "hangtask")
	w.Advance(119 * time.Minute)
	count := len(w.polls())
	rig.Equal(t, count >= 119, true)
	rig.Equal(t, len(w.alerts()), 1)
	rig.Contains(t, w.alerts()[0], "2 runs of poll have piled up", "overlap: skip")
	for _, verb := range []string{"status", "jobs"} {
		rig.Contains(t, w.holdfast(0, verb+" --env dev").Stdout, fmt.Sprint(count, " runs of poll have piled up"))
	}
	jam := decode[[]struct{ FailedJobs []jamOf }](t, w.holdfast(0, "status --env dev --json"))[0].FailedJobs[0]
	rig.Equal(t, jam, jamOf{"poll", "piled-up", count})

	rig.Equal(t, w.Release(web, "v1").State, record.Succeeded)
	w.stopPolls()
	w.Advance(3 * time.Minute)
	rig.Lacks(t, w.holdfast(0, "status --env dev").Stdout, "piled up")
}

func TestNoRunOfAPileUpEscapesItsTimeout(t *testing.T) {
	w := polling(t, eachMinute+", timeout: 2h", "hangtask")
	w.Advance(130 * time.Minute)
	rig.Equal(t, len(w.polls()) <= 121, true)
	rig.Equal(t, w.Release(web, "v1").State, record.Succeeded)
	w.Advance(123 * time.Minute)
	rig.Equal(t, len(w.polls()) <= 1, true)
}

func TestSkippingJobStartsNoRunWhileOneHangs(t *testing.T) {
	w := polling(t, skipping, "hangtask")
	w.Advance(45 * time.Minute)
	rig.Equal(t, len(w.polls()), 1)
	rig.Equal(t, w.alerts(), nil)
	job := w.poll()
	rig.Equal(t, len(job.Runs), 1)
	rig.Equal(t, job.Runs[0].Skipped >= 44, true)
	rig.Contains(t, w.holdfast(0, "jobs --env dev").Stdout, fmt.Sprintf("running, %d skipped", job.Runs[0].Skipped))
	rig.Contains(t, w.holdfast(1, "run web --env dev --job poll").Stderr, "overlap: skip", "stop-task", job.Runs[0].Task)

	// With no timeout, nothing else would say that the job has stopped working.
	w.Advance(75 * time.Minute)
	rig.Equal(t, len(w.polls()), 1)
	rig.Equal(t, len(w.alerts()), 1)
	rig.Contains(t, w.alerts()[0], "is still running", "set a timeout")
	rig.Contains(t, w.holdfast(0, "status --env dev").Stdout, "is still running")
	w.WantNothingUnmodelled()
}

func TestSkippingJobKeepsItsSettingsAndFollowsTheImage(t *testing.T) {
	w := polling(t, skipping+", command: [poll], env: {A: b}, memory: 4096, timeout: 5m", "hangtask")
	w.Advance(8 * time.Minute)
	rig.Equal(t, len(w.alerts()), 1)
	rig.Contains(t, w.alerts()[0], "timed out")
	rig.Equal(t, w.Release(web, "v2").State, record.Succeeded)
	w.Advance(10 * time.Minute)
	rig.Equal(t, w.poll().Runs[1].Result, record.RunSucceeded)

	ended := w.endedTasks(live.FamilyOf(*w.Service(web.StackName()).TaskDefinition))
	last := ended[len(ended)-1]
	app := last.Overrides.ContainerOverrides[0]
	rig.Equal(t, []string{*last.Containers[0].Image, app.Command[0], *app.Environment[0].Value, *last.Overrides.Memory, string(last.LaunchType)},
		[]string{w.Status(web).Good, "poll", "b", "4096", string(types.LaunchTypeFargate)})
	rig.Equal(t, len(tagsByKey(last.Tags)), 3) // with the environment's and the cluster's
	rig.Equal(t, tagsByKey(last.Tags)["team"], "feeds")
	w.WantNothingUnmodelled()
}

func TestRunByHandKeepsASkippingJobFromStarting(t *testing.T) {
	w := polling(t, "schedule: 'cron(30 * * * ? *)', overlap: skip", "hangtask")
	w.holdfast(1, "run web --env dev --job poll --timeout 1m")
	w.until(0, 55)
	rig.Equal(t, len(w.polls()), 1)
	rig.Contains(t, w.holdfast(0, "jobs --env dev").Stdout, "running, by hand, 1 skipped")
	rig.Equal(t, w.alerts(), nil)
}

func TestReleaseDoesNotRunASkippingJobAgain(t *testing.T) {
	w := polling(t, "schedule: rate(1 day), overlap: skip", "v4")
	w.Advance(5 * time.Minute)
	rig.Equal(t, w.Release(web, "v2").State, record.Succeeded)
	w.Advance(5 * time.Minute)
	rig.Equal(t, len(w.poll().Runs), 1)
}

func TestSkippingCanBeSwitchedOnAndOff(t *testing.T) {
	w := polling(t, eachMinute, "hangtask")
	w.Advance(3 * time.Minute)
	w.DeployConfig(poller(skipping))
	before := len(w.polls())
	w.Advance(30 * time.Minute)
	rig.Equal(t, len(w.polls()), before)

	w.DeployConfig(poller(eachMinute))
	w.Advance(time.Minute)
	before = len(w.polls())
	w.Advance(30 * time.Minute)
	rig.Equal(t, len(w.polls()), before+30)
	rig.Lacks(t, strings.Join(w.alerts(), "\n"), "overdue")
	w.WantNothingUnmodelled()
}

func TestSkippingJobReportsARunThatDidNotStart(t *testing.T) {
	for want, mishap := range map[string]func(*world){
		"could not start its task": func(w *world) {
			in := &ecs.DeregisterTaskDefinitionInput{TaskDefinition: w.Service(web.StackName()).TaskDefinition}
			rig.Must(w.ECS.DeregisterTaskDefinition(ctx, in))(w.t)
		},
		"did not reach the controller": func(w *world) {
			w.Down = true
			w.until(0, 40)
			w.Down = false
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := polling(t, "schedule: 'cron(30 * * * ? *)', overlap: skip", "v4")
			mishap(w)
			w.until(1, 5)
			rig.Equal(t, len(w.alerts()), 1)
			rig.Contains(t, w.alerts()[0], "2030-01-01T00:30:00Z is overdue", want)
		})
	}
}

func TestSkippingJobHoldsWithLostEventsAndStaleRecords(t *testing.T) {
	w := newWorld(t, poller(skipping+", timeout: 10m"))
	w.push("hangtask")
	w.LoseEvents(func(e sandbox.Event) bool { return e.Source == "aws.ecs" })
	w.StaleParameters(func(name string) bool { return strings.HasSuffix(name, "/runs") })
	rig.Equal(t, w.Release(web, "hangtask").State, record.Succeeded)
	started := map[string]bool{}
	for i := range 360 {
		w.Down = i%90 > 70 // so that ticks queue up, and come again
		w.Advance(10 * time.Second)
		running := w.polls()
		rig.Equal(t, len(running) <= 1, true)
		for _, task := range running {
			started[task] = true
		}
	}
	rig.Equal(t, len(started) > 3, true)
}

func TestRunOfARemovedJobKeepsItsTimeout(t *testing.T) {
	const keys = "schedule: rate(30 minutes), timeout: 15m"
	w := polling(t, keys, "hangtask")
	w.Advance(time.Minute)
	w.DeployConfig(rig.Edit(t, poller(keys), "    jobs: {poll: {"+keys+"}}\n", ""))
	w.Advance(5 * time.Minute)
	rig.Equal(t, len(w.polls()), 1)
	w.Advance(15 * time.Minute)
	rig.Equal(t, len(w.polls()), 0)
	rig.Equal(t, len(w.alerts()), 1)
	rig.Contains(t, w.alerts()[0], "timed out")
}
