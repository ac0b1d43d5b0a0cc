package sandbox_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	ecrtypes "github.com/aws/aws-sdk-go-v2/service/ecr/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/test/sandbox"
)

// This is the control: a stack that keeps its image proves nothing unless a naive one loses it here.
func TestNaiveStackIsResetByAnUnrelatedUpdate(t *testing.T) {
	w := newService(t, sandbox.Readings{}, "Literal=app:old", "Count=2")
	w.updateThroughECS(w.register("app:new"), 7)
	w.wantRunning("app:new", 7)

	want(t, "status", w.update("web", "Literal=app:old", "Count=2", "Grace=30"), "UPDATE_COMPLETE")
	w.wantRunning("app:old", 2)
}

func TestStackTagResetsTheServiceWithoutANewRevision(t *testing.T) {
	w := newService(t, sandbox.Readings{})
	revision := w.resource("web", "Task").PhysicalID
	w.updateThroughECS(w.register("app:new"), 3)
	must(w.cfn.UpdateStack(ctx, &cfn.UpdateStackInput{StackName: new("web"), UsePreviousTemplate: new(true), Tags: []cfntypes.Tag{{Key: new("team"), Value: new("a")}}}))
	w.settle("web")
	want(t, "revision", *w.service().TaskDefinition, revision)

	w.update("web", "Grace=1")
	want(t, "tags kept when omitted", len(w.stack("web").Tags), 1)
}

func TestNewSSMValueRollsTheServiceAndKeepsAnOmittedCount(t *testing.T) {
	w := newService(t, sandbox.Readings{})
	old := w.service().TaskDefinition
	w.updateThroughECS(nil, 7)
	wantError(t, w.startUpdate("web"), "No updates are to be performed.")

	w.put("/image", "app:v2")
	want(t, "status", w.update("web"), "UPDATE_COMPLETE")
	w.wantRunning("app:v2", 7)
	wantError(t, errorOf(w.ecs.RunTask(ctx, &ecs.RunTaskInput{Cluster: new("main"), TaskDefinition: old})), "TaskDefinition is inactive")
}

func TestConditionCreatesAndDeletesTheService(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.put("/image", "none")
	w.create("web", serviceTemplate)
	w.wantRunning("", 0)

	w.put("/image", "app:crash")
	want(t, "status", w.update("web"), "UPDATE_ROLLBACK_COMPLETE")
	want(t, "service", *w.service().Status, "INACTIVE")
	w.put("/image", "app:v1")
	w.update("web")
	w.wantRunning("app:v1", 1)
	w.put("/image", "none")
	w.update("web")
	w.wantRunning("", 0)
	want(t, "status", w.destroy("web"), "DELETE_COMPLETE")
}

func TestCrashingImageUnderEachReading(t *testing.T) {
	for name, test := range map[string]struct {
		readings                sandbox.Readings
		checked                 string
		status, resolved, image string
	}{
		"the breaker rolls the stack back": {sandbox.Readings{}, "yes", "UPDATE_ROLLBACK_COMPLETE", "app:v1", "app:v1"},
		"the resolved value may stay":      {sandbox.Readings{ResolvedValueSurvivesRollback: true}, "yes", "UPDATE_ROLLBACK_COMPLETE", "app:crash", "app:v1"},
		"a rollback may read SSM again":    {sandbox.Readings{RollbackRereadsSSM: true}, "yes", "UPDATE_ROLLBACK_FAILED", "app:crash", "app:v1"},
		"the rollout may hang":             {sandbox.Readings{BreakerIgnoresExits: true, ResolvedValueLagsUpdate: true}, "yes", "UPDATE_IN_PROGRESS", "app:v1", "app:crash"},
		"a worker may look stable":         {sandbox.Readings{BreakerIgnoresExits: true}, "no", "UPDATE_COMPLETE", "app:crash", "app:crash"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newService(t, test.readings, "Checked="+test.checked)
			w.put("/image", "app:crash")
			want(t, "status", w.update("web", "Checked="+test.checked), test.status)
			want(t, "resolved value", w.resolvedImage(), test.resolved)
			definition := must(w.ecs.DescribeTaskDefinition(ctx, &ecs.DescribeTaskDefinitionInput{TaskDefinition: w.service().TaskDefinition}))
			want(t, "image", *definition.TaskDefinition.ContainerDefinitions[0].Image, test.image)
			want(t, "SSM", w.get("/image"), "app:crash")

			lines := must(logs.NewFromConfig(w.Config(sandbox.Caller{})).FilterLogEvents(ctx, &logs.FilterLogEventsInput{LogGroupName: new("web"), FilterPattern: new("fatal")}))
			want(t, "a crash is logged", len(lines.Events) > 0, true)
		})
	}
}

func TestCancelEndsAHungRollout(t *testing.T) {
	w := newService(t, sandbox.Readings{BreakerIgnoresExits: true})
	w.put("/image", "app:crash")
	w.update("web")
	must(w.cfn.CancelUpdateStack(ctx, &cfn.CancelUpdateStackInput{StackName: new("web")}))
	want(t, "status", w.settle("web"), "UPDATE_ROLLBACK_COMPLETE")
	w.wantRunning("app:v1", 1)
}

func TestFailingDeployRollsBackToTheStacksOwnRevision(t *testing.T) {
	w := newService(t, sandbox.Readings{})
	w.updateThroughECS(w.register("app:v2"), 1)
	w.put("/image", "app:v2")
	w.failOn("After", sandbox.Update)
	want(t, "status", w.update("web", "Grace=9"), "UPDATE_ROLLBACK_COMPLETE")
	w.wantRunning("app:v1", 1)
}

func TestRolloutNeverDropsBelowTheHealthyMinimum(t *testing.T) {
	w := newService(t, sandbox.Readings{}, "Count=4")
	w.put("/image", "app:v2")
	want(t, "error", w.startUpdate("web", "Count=4"), nil)
	for range 40 {
		w.Advance(time.Second)
		if running := w.service().RunningCount; running < 4 || running > 8 {
			t.Fatalf("%d tasks run", running)
		}
	}
	w.wantRunning("app:v2", 4)
}

func TestScalableTargetMovesTheCountIntoRange(t *testing.T) {
	w := newService(t, sandbox.Readings{})
	w.create("scaling", `
Resources:
  Target:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties: {ServiceNamespace: ecs, ResourceId: service/main/web, MinCapacity: 3, MaxCapacity: 9}`)
	w.wantRunning("app:v1", 3)
}

func (w *world) push(tag string) string {
	out := must(w.ecr.PutImage(ctx, &ecr.PutImageInput{RepositoryName: new("app"), ImageTag: &tag, ImageManifest: new(fmt.Sprintf(`{"tag":%q}`, tag))}))
	return sandbox.Account + ".dkr.ecr.us-east-1.amazonaws.com/app@" + *out.Image.ImageId.ImageDigest
}

func TestOneOffTaskEndsAsItsImageSays(t *testing.T) {
	w := newService(t, sandbox.Readings{})
	must(w.ecr.CreateRepository(ctx, &ecr.CreateRepositoryInput{RepositoryName: new("app")}))
	for image, outcome := range map[string]string{
		w.push("v1"):           "STOPPED EssentialContainerExited 0",
		w.push("v2-badtask"):   "STOPPED EssentialContainerExited 1",
		w.push("hangtask"):     "RUNNING ",
		w.push("hangon-other"): "STOPPED EssentialContainerExited 0",
		sandbox.Account + ".dkr.ecr.us-east-1.amazonaws.com/app:absent": "STOPPED TaskFailedToStart",
	} {
		arn := must(w.ecs.RunTask(ctx, &ecs.RunTaskInput{Cluster: new("main"), TaskDefinition: w.register(image)})).Tasks[0].TaskArn
		w.Advance(time.Minute)
		task := must(w.ecs.DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: new("main"), Tasks: []string{*arn}})).Tasks[0]
		got := *task.LastStatus + " " + string(task.StopCode)
		if code := task.Containers[0].ExitCode; code != nil {
			got += fmt.Sprint(" ", *code)
		}
		want(t, image, got, outcome)
	}
}

func TestClientTokenRunsATaskOnce(t *testing.T) {
	w := newService(t, sandbox.Readings{})
	in := &ecs.RunTaskInput{Cluster: new("main"), TaskDefinition: new("web"), ClientToken: new("once")}
	want(t, "task", *must(w.ecs.RunTask(ctx, in)).Tasks[0].TaskArn, *must(w.ecs.RunTask(ctx, in)).Tasks[0].TaskArn)
	want(t, "tasks", len(w.tasks(ecstypes.DesiredStatusRunning)), 2)
	in.TaskDefinition = w.register("app:other")
	wantError(t, errorOf(w.ecs.RunTask(ctx, in)), "ConflictException")
}

func TestImmutableTagCannotMove(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	must(w.ecr.CreateRepository(ctx, &ecr.CreateRepositoryInput{RepositoryName: new("app"), ImageTagMutability: ecrtypes.ImageTagMutabilityImmutable}))
	w.push("v1")
	wantError(t, errorOf(w.ecr.PutImage(ctx, &ecr.PutImageInput{RepositoryName: new("app"), ImageTag: new("v1"), ImageManifest: new("{}")})), "ImageTagAlreadyExistsException")
}

func TestLayerIsDownloadedFromAnotherAccountsRegistry(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	const emptyObject = "sha256:44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"
	name := must(w.ecr.CreateRepository(ctx, &ecr.CreateRepositoryInput{RepositoryName: new("app")})).Repository.RepositoryName
	other := ecr.NewFromConfig(w.Config(sandbox.Caller{Account: "222222222222"}))
	ask := &ecr.GetDownloadUrlForLayerInput{RepositoryName: name, LayerDigest: new(emptyObject)}
	wantError(t, errorOf(other.GetDownloadUrlForLayer(ctx, ask)), "RepositoryNotFoundException")
	ask.RegistryId = new(sandbox.Account)
	wantError(t, errorOf(other.GetDownloadUrlForLayer(ctx, ask)), "LayersNotFoundException")

	upload := must(w.ecr.InitiateLayerUpload(ctx, &ecr.InitiateLayerUploadInput{RepositoryName: name})).UploadId
	must(w.ecr.UploadLayerPart(ctx, &ecr.UploadLayerPartInput{RepositoryName: name, UploadId: upload, PartFirstByte: new(int64(0)), PartLastByte: new(int64(1)), LayerPartBlob: []byte("{}")}))
	must(w.ecr.CompleteLayerUpload(ctx, &ecr.CompleteLayerUploadInput{RepositoryName: name, UploadId: upload, LayerDigests: []string{emptyObject}}))
	response, err := w.HTTPClient().Get(*must(other.GetDownloadUrlForLayer(ctx, ask)).DownloadUrl)
	if err != nil {
		t.Fatal(err)
	}
	want(t, "layer", string(must(io.ReadAll(response.Body))), "{}")
	want(t, "error", response.Body.Close(), nil)
}

func TestSameCallsGiveTheSameHistory(t *testing.T) {
	history := func() string {
		w := newService(t, sandbox.Readings{}, "Count=3")
		w.put("/image", "app:crash")
		w.update("web")
		w.destroy("web")
		var b strings.Builder
		for _, event := range w.TakeEvents() {
			fmt.Fprintln(&b, event.ID, event.Time, string(event.Detail))
		}
		return b.String()
	}
	first := history()
	for range 5 {
		want(t, "same history", history() == first, true)
	}
}

func BenchmarkCreateAndUpdate(b *testing.B) {
	for b.Loop() {
		w := newService(b, sandbox.Readings{})
		w.put("/image", "app:v2")
		w.update("web")
	}
}
