package cli

import (
	"errors"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	logtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	ecrtypes "github.com/aws/aws-sdk-go-v2/service/ecr/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/tasks"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

// ran returns the task of a run's JSON, and its definition.
func (w *world) ran(result rig.Result) (types.Task, *types.TaskDefinition) {
	in := &ecs.DescribeTasksInput{Cluster: w.Service(web.StackName()).ClusterArn, Tasks: []string{decode[tasks.Task](w.t, result).ID}}
	task := rig.Must(w.ECS.DescribeTasks(ctx, in))(w.t).Tasks[0]
	return task, w.TaskDefinition(*task.TaskDefinitionArn)
}

func (w *world) runs(status types.DesiredStatus) []string {
	in := &ecs.ListTasksInput{Cluster: w.Service(web.StackName()).ClusterArn, Family: new(web.RunFamily()), DesiredStatus: status}
	return rig.Must(w.ECS.ListTasks(ctx, in))(w.t).TaskArns
}

// fragile returns the operated shop on an image that a test can then give a behaviour.
func fragile(t *testing.T) (w *world, behave func(tag string)) {
	w = operating(t)
	behave = func(tag string) { w.PushManifest("shop/api", tag, fragileManifest) }
	behave("fragile")
	rig.Equal(t, w.Release(web, "fragile").State, record.Succeeded)
	return w, behave
}

func TestRunIsTheServicesTaskWithAnotherCommandAndNoPartOfARelease(t *testing.T) {
	w := operating(t)
	rig.Contains(t, w.holdfast(1, "run web --env dev -- bin/backfill").Stderr, "before the first release")
	w.Release(web, "v1")
	w.Advance(time.Hour)
	own, revision := w.TaskDefinition(*w.Service(web.StackName()).TaskDefinition), w.Status(web).Revision

	task, definition := w.ran(w.holdfast(0, "run web --env dev --json -- bin/backfill --since", "last week"))
	main := definition.ContainerDefinitions[0]
	rig.Equal(t, main.Command, []string{"bin/backfill", "--since", "last week"})
	rig.Equal(t, []string{*main.Image, *definition.TaskRoleArn, *definition.Memory}, []string{w.v1, *own.TaskRoleArn, *own.Memory})
	rig.Equal(t, len(main.Secrets), 3)
	rig.Equal(t, task.LaunchType, types.LaunchTypeFargate) // though the service is on Spot
	rig.Equal(t, strings.HasPrefix(*task.StartedBy, dev.Service("").StartedBy()), false)
	rig.Equal(t, w.Status(web).Revision, revision)

	_, definition = w.ran(w.holdfast(0, "run web/mail --env dev --json --memory 8192 -- bin/retry")) // it has no tasks
	rig.Equal(t, []string{*definition.Cpu, *definition.Memory}, []string{"1024", "8192"})
	rig.Contains(t, *definition.ContainerDefinitions[0].Secrets[2].ValueFrom, "mail-token")
	w.holdfast(0, "status --env dev")

	w.Request(web, "v2")
	w.Until(func() bool { return w.Images(web.StackName())[0] == w.v2 }, func() string { return "the rollout" })
	result := w.holdfast(0, "run web --env dev --json -- bin/backfill")
	rig.Contains(t, result.Stderr, "is under way")
	rig.Equal(t, decode[tasks.Task](t, result).Image, w.v1)
	rig.Equal(t, w.Await(web, 2).State, record.Succeeded)
	w.WantNothingUnmodelled()
}

func TestRunOfAJobTakesItsCommandVariablesAndSize(t *testing.T) {
	w := operating(t, "v1")
	task, definition := w.ran(w.holdfast(0, "run web --env dev --json --job report"))
	variable := task.Overrides.ContainerOverrides[0].Environment[0]
	rig.Equal(t, append(definition.ContainerDefinitions[0].Command, *variable.Name, *variable.Value, *definition.Memory),
		[]string{"bin/report", "é", "FORMAT", "csv", "4096"})
	_, definition = w.ran(w.holdfast(0, "run web --env dev --json --job report --memory 16384"))
	rig.Equal(t, *definition.Cpu, "2048")
	rig.Equal(t, decode[tasks.Task](t, w.holdfast(0, "run web --env dev --json --job digest")).Process, "mail")
	w.Advance(time.Minute)
	rig.Contains(t, w.holdfast(0, "jobs web --env dev --json").Stdout, `"result": "succeeded"`, `"byHand": true`)
	rig.Contains(t, w.holdfast(2, "run web/mail --env dev --job report").Stderr, says.NoSuchJob("web/mail", "report"))
	rig.Equal(t, w.holdfast(0, "__complete run web --env dev --job", "").Stdout, "report\ndigest\n:4\n")
	w.WantNothingUnmodelled()
}

func TestRunPrintsTheLogAndFailsWithTheContainer(t *testing.T) {
	w, behave := fragile(t)
	behave("failon-backfill")
	result := w.holdfast(1, "run web/mail --env dev -- bin/backfill")
	rig.Equal(t, strings.Count(result.Stdout, "fatal: "), 1)
	rig.Contains(t, result.Stderr, says.Exited(1))
	result = w.holdfast(1, "run web --env dev --json -- bin/backfill")
	rig.Equal(t, aws.ToInt32(decode[tasks.Task](t, result).ExitCode), 1)
	rig.Contains(t, result.Stderr, "fatal: ")

	behave("outofmemory")
	rig.Contains(t, w.holdfast(1, "run web --env dev -- bin/other").Stderr, says.Exited(137)+": "+says.OutOfMemory)
}

func TestInterruptedRunHasStreamedItsLogAndSaysHowToStopTheTask(t *testing.T) {
	w, behave := fragile(t)
	behave("hangtask")
	polls, id := 0, ""
	w.meanwhile = func() {
		if polls++; polls == 20 {
			id = path.Base(w.runs(types.DesiredStatusRunning)[0])
			rig.Must(cloudwatchlogs.NewFromConfig(w.Config(w.Caller)).PutLogEvents(ctx, &cloudwatchlogs.PutLogEventsInput{
				LogGroupName: &rig.Must(w.Store.Read(ctx, web))(t).Spec.LogGroup, LogStreamName: new("ecs/app/" + id),
				LogEvents: []logtypes.InputLogEvent{{Timestamp: new(w.Now().UnixMilli()), Message: new("halfway \x1b]0;title\a")}},
			}))(t)
		} else if polls == 25 {
			w.interrupt()
		}
	}
	result := w.holdfast(1, "run web --env dev -- bin/backfill")
	rig.Equal(t, result.Stdout, `halfway \x1b]0;title\x07`+"\n")
	cluster := w.Service(web.StackName()).ClusterArn
	rig.Contains(t, result.Stderr, "interrupted", "aws ecs stop-task --cluster "+*cluster+" --task "+id)

	rig.Must(ecs.NewFromConfig(w.Config(w.caller)).StopTask(ctx, &ecs.StopTaskInput{Cluster: cluster, Task: &id}))(t)
	rig.Contains(t, w.holdfast(1, "run web --env dev --timeout 1m -- bin/backfill").Stderr, says.Timeout("1m"), "stop-task")
	rig.Contains(t, w.holdfast(0, "tasks web --env dev").Stdout, id, "stopped on request")
}

func TestRunWhoseAnswerIsLostStartsOneTask(t *testing.T) {
	w := operating(t, "v1")
	lost := 0
	w.network = func(r *http.Request, send sender) (*http.Response, error) {
		answer, err := send(r)
		if strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".RunTask") && lost < 4 {
			lost++
			return nil, errors.New("connection reset")
		}
		return answer, err
	}
	w.holdfast(0, "run web --env dev -- bin/backfill")
	rig.Equal(t, []int{lost, len(w.runs(types.DesiredStatusStopped))}, []int{4, 1})
}

func TestRunRefusesBadRequestsAndNamesAMissingRight(t *testing.T) {
	w := operating(t, "v1")
	for arguments, want := range map[string]string{
		"web":                               "either a command after --, or --job",
		"web bin/backfill":                  "either a command after --, or --job",
		"web --job report -- ls":            "either a command after --, or --job",
		"-- ls":                             "name one service",
		"web/post -- ls":                    says.NoSuchProcess("web", "post"),
		"web --cpu -1 -- ls":                "invalid argument",
		"web --cpu 256 --memory 4096 -- ls": "the nearest is --cpu 512 --memory 4096",
	} {
		rig.Contains(t, w.holdfast(2, "run --env dev "+arguments).Stderr, want)
	}
	release := synth.Config(t, operated).Stacks["shop-dev-release"].Body
	without := func(action string) {
		w.Deploy("shop-dev-release", strings.ReplaceAll(release, `"`+action+`"`, `"ecs:ListClusters"`))
	}
	for _, action := range []string{"ecs:RegisterTaskDefinition", "iam:PassRole", "ecs:RunTask", "scheduler:GetSchedule"} {
		without(action)
		said := w.holdfast(2, "run web --env dev --job report").Stderr
		rig.Contains(t, said, says.Denied(action))
		rig.Lacks(t, said, "may have started")
	}
	rig.Equal(t, len(w.runs(types.DesiredStatusStopped))+len(w.runs(types.DesiredStatusRunning)), 0)
	without("logs:FilterLogEvents")
	rig.Contains(t, w.holdfast(0, "run web --env dev -- ls").Stderr, "logs:FilterLogEvents")

	w.caller = sandbox.Caller{ARN: w.Output("shop-dev-release", "PipelineRoleCi")}
	for _, line := range []string{"run web --env dev -- ls", "tasks web --env dev", "secret list web --env dev"} {
		rig.Contains(t, w.holdfast(2, line).Stderr, says.Denied("cloudformation:DescribeStacks"))
	}
}

func TestTasksSaysWhatRunsAndWhyTasksStopped(t *testing.T) {
	rig.Contains(t, operating(t).holdfast(0, "tasks web --env dev").Stdout, "No task runs")
	w, behave := fragile(t)
	w.holdfast(0, "run web/mail --env dev -- bin/retry")
	summary := func(label string) (all []string) {
		for _, task := range decode[tasks.Report](t, w.holdfast(0, "tasks --env dev --json "+label)).Tasks {
			all = append(all, strings.TrimSpace(strings.Join([]string{task.Process, string(task.Kind), task.Status, task.Cause}, " ")))
		}
		return all
	}
	rig.Equal(t, summary("web"), []string{"service running", "service running", "mail run stopped finished", "pre-release stopped finished"})
	rig.Equal(t, summary("web/mail"), []string{"mail run stopped finished"})

	behave("outofmemory")
	w.holdfast(1, "restart web --env dev")
	rig.Contains(t, w.holdfast(0, "tasks web --env dev").Stdout, "fragile", "us-east-1a", " 137 ",
		says.OutOfMemory, "OutOfMemoryError", "Latest events:", "(deployment ")

	gone := &ecr.BatchDeleteImageInput{RepositoryName: new("shop/api"), ImageIds: []ecrtypes.ImageIdentifier{{ImageTag: new("agent")}}}
	rig.Must(ecr.NewFromConfig(w.Config(w.Caller)).BatchDeleteImage(ctx, gone))(t)
	rig.Contains(t, w.holdfast(1, "run web --env dev -- ls").Stderr, "did not run: "+says.CannotPull)
	rig.Contains(t, w.holdfast(0, "tasks web --env dev").Stdout, says.CannotPull+": CannotPullContainerError", "shop/api:agent")
	w.WantNothingUnmodelled()
}
