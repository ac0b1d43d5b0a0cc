package cli

import (
	"path"
	"testing"
	"time"

	scaling "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/tasks"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/sandbox"
)

// sharedCluster holds a service that Holdfast did not make.
const sharedCluster = `
Resources:
  Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: main}}
  Task: {Type: AWS::ECS::TaskDefinition, Properties: {ContainerDefinitions: [{Name: app, Image: "nginx:1"}]}}
  Service:
    Type: AWS::ECS::Service
    Properties:
      {Cluster: !Ref Cluster, ServiceName: stranger, TaskDefinition: !Ref Task, EnableExecuteCommand: true, EnableECSManagedTags: true}
`

// tenant returns the config of an app whose environments all use the shared cluster.
func tenant(app string, environments ...string) string {
	config := `
app: ` + app + `
registry: {region: us-east-1}
services:
  api:
    image: {ecr: ` + app + `/api}
    exec: true
    preRelease: {command: [migrate]}
    jobs: {report: {schedule: 'cron(30 * * * ? *)', command: [report], timeout: 5m}}
    processes: {mail: {command: [mail], propagateTags: none}}
environments:
`
	for _, name := range environments {
		config += `  ` + name + `:
    region: us-east-1
    cluster: {existing: {name: main}}
    infrastructure: {operator: ` + anyone + `, review: ` + anyone + `, deploy: ` + anyone + `}
    services: {api: {processes: {mail: {serviceName: mail-of-` + app + `-` + name + `}}}}
`
	}
	return config
}

var (
	// neighbour has the task definition families of api, and names that start as api's do.
	neighbour = record.Environment{App: "shop-dev-service", Name: "dev"}.Service("api")
	sibling   = record.Environment{App: "shop", Name: "prod"}.Service("api")
)

// inSharedCluster returns a world in which api and then its neighbour have had a release. A test can give their image a behaviour.
func inSharedCluster(t *testing.T) *world {
	s := sim.New(t, sim.Options{})
	s.Deploy("platform", sharedCluster)
	w := worldIn(t, s, tenant("shop", "dev", "prod"))
	w.DeployConfig(tenant(neighbour.Environment.App, "dev"))
	for _, service := range []record.Service{api, neighbour} {
		w.behave(service, "fragile")
		rig.Equal(t, w.Release(service, "fragile").State, record.Succeeded)
	}
	return w
}

func (w *world) behave(service record.Service, tag string) {
	w.PushManifest(service.Environment.App+"/api", tag, fragileManifest)
}

func (w *world) tasksIn(in ecs.ListTasksInput) []string {
	in.Cluster = new("main")
	return rig.Must(w.ECS.ListTasks(ctx, &in))(w.t).TaskArns
}

// jobTask waits for the next run of a service's job, and returns its task.
func (w *world) jobTask(service record.Service) (arn string) {
	w.Until(func() bool {
		running := rig.Must(w.ECS.DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: new("main"), Tasks: w.tasksIn(ecs.ListTasksInput{})}))(w.t)
		for _, task := range running.Tasks {
			if job, ok := record.ParseJob(*task.Group); ok && job.Service == service {
				arn = *task.TaskArn
			}
		}
		return arn != ""
	}, func() string { return "a run of the job" })
	return arn
}

func (w *world) role(output string) *rig.Account {
	return rig.NewAccount(w.t, w.Sandbox, sandbox.Caller{ARN: w.Output("shop-dev-release", output)})
}

func (w *world) controllerRole() *rig.Account {
	role := w.Resource("shop-dev-release", "AWS::Lambda::Function").Properties["Role"].(string)
	return rig.NewAccount(w.t, w.Sandbox, sandbox.Caller{ARN: role})
}

func stopAs(a *rig.Account, task string) error {
	_, err := a.ECS.StopTask(ctx, &ecs.StopTaskInput{Cluster: new("main"), Task: &task})
	return err
}

func enterAs(a *rig.Account, task string) error {
	_, err := a.ECS.ExecuteCommand(ctx, &ecs.ExecuteCommandInput{Cluster: new("main"), Task: &task, Command: new("sh"), Interactive: true})
	return err
}

func TestExecEntersNoTaskOfAnotherApp(t *testing.T) {
	w := inSharedCluster(t)
	own, theirs := w.tasks(api)[0], w.tasks(neighbour)[0]
	standIns(t, `printf '[%s]' "$@"`, "aws", "session-manager-plugin")
	rig.Contains(t, w.holdfast(0, "exec api --env dev").Stdout, own) // though theirs is newer
	rig.Contains(t, w.holdfast(2, "exec api --env dev --task "+theirs).Stderr, "matches 0 running tasks")
}

func TestTasksShowsNoTaskOfAnotherApp(t *testing.T) {
	w := inSharedCluster(t)
	ownJob, theirJob := w.jobTask(api), w.jobTask(neighbour)
	byHand := func(service record.Service) string {
		s := w.Service(service.StackName())
		in := &ecs.RunTaskInput{Cluster: s.ClusterArn, TaskDefinition: s.TaskDefinition, NetworkConfiguration: s.NetworkConfiguration}
		return *rig.Must(w.ECS.RunTask(ctx, in))(t).Tasks[0].TaskArn
	}
	ownByHand, theirsByHand := byHand(api), byHand(neighbour)

	kinds := map[string]tasks.Kind{}
	for _, task := range decode[tasks.Report](t, w.holdfast(0, "tasks api --env dev --json")).Tasks {
		kinds[task.ID] = task.Kind
		rig.Contains(t, task.Image, "/shop/api@")
	}
	for arn, kind := range map[string]tasks.Kind{
		w.tasks(api)[0]: tasks.OfService, ownJob: tasks.OfJob, ownByHand: tasks.Other,
		w.tasks(neighbour)[0]: "", theirJob: "", theirsByHand: "",
	} {
		rig.Equal(t, kinds[path.Base(arn)], kind)
	}
}

// Two apps may run the same image, from one repository. The crashes of one say nothing of the other.
func TestCrashesOfAnotherAppFailNoRelease(t *testing.T) {
	w := inSharedCluster(t)
	next := w.push("failon-theirs")
	theirs := w.Service(neighbour.StackName())
	definition := w.TaskDefinition(*theirs.TaskDefinition)
	definition.ContainerDefinitions[0].Image, definition.ContainerDefinitions[0].Command = &next, []string{"theirs"}
	crashing := rig.Must(w.ECS.RegisterTaskDefinition(ctx, &ecs.RegisterTaskDefinitionInput{
		Family: definition.Family, ContainerDefinitions: definition.ContainerDefinitions, NetworkMode: definition.NetworkMode,
	}))(t).TaskDefinition

	release := w.Request(api, "failon-theirs")
	w.Reaches(api, record.RollingOut)
	rig.Must(w.ECS.UpdateService(ctx, &ecs.UpdateServiceInput{
		Cluster: theirs.ClusterArn, Service: theirs.ServiceArn, TaskDefinition: crashing.TaskDefinitionArn, DesiredCount: new(int32(20)),
	}))(t)
	ended := w.Await(api, release)
	rig.Equal(t, string(ended.State)+ended.Reason, string(record.Succeeded))
	w.holdfast(0, "status --env dev")
}

func TestRolesHaveNoRightsOverOthersInASharedCluster(t *testing.T) {
	w := inSharedCluster(t)
	rig.Equal(t, w.Release(sibling, "v1").State, record.Succeeded)
	w.behave(neighbour, "hangtask")
	theirJob := w.jobTask(neighbour)
	controller, operator := w.controllerRole(), w.role("OperatorRole")
	wantDenied := func(attempt string, err error) {
		if !awsclient.Denied(err) && !awsclient.Says(err, "missing the following permissions") {
			t.Errorf("%s: got %v; want a denial", attempt, err)
		}
	}

	others := []string{"stranger"}
	for _, s := range append(w.Services(neighbour.StackName()), w.Services(sibling.StackName())...) {
		others = append(others, *s.ServiceName)
	}
	for _, name := range others {
		task := w.tasksIn(ecs.ListTasksInput{ServiceName: &name})[0]
		wantDenied("the operator enters a task of "+name, enterAs(operator, task))
		for who, as := range map[string]*rig.Account{
			"the controller": controller, "the operator": operator, "the reviewer": w.role("ReviewRole"), "the deployer": w.role("DeployRole"),
		} {
			_, err := as.ECS.DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: new("main"), Services: []string{name}})
			wantDenied(who+" reads "+name, err)
			_, err = as.ECS.UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: new("main"), Service: &name, DesiredCount: new(int32(1))})
			wantDenied(who+" updates "+name, err)
			wantDenied(who+" stops a task of "+name, stopAs(as, task))
		}
		deployments := rig.Must(w.ECS.ListServiceDeployments(ctx, &ecs.ListServiceDeploymentsInput{Cluster: new("main"), Service: &name}))(t)
		_, err := controller.ECS.StopServiceDeployment(ctx, &ecs.StopServiceDeploymentInput{
			ServiceDeploymentArn: deployments.ServiceDeployments[0].ServiceDeploymentArn, StopType: types.StopServiceDeploymentStopTypeRollback,
		})
		wantDenied("the controller stops a deployment of "+name, err)
		_, err = scaling.NewFromConfig(w.Config(controller.Caller)).RegisterScalableTarget(ctx, &scaling.RegisterScalableTargetInput{
			ServiceNamespace: "ecs", ScalableDimension: "ecs:service:DesiredCount", ResourceId: new("service/main/" + name),
			MinCapacity: new(int32(1)), MaxCapacity: new(int32(2)),
		})
		wantDenied("the controller scales "+name, err)
	}
	wantDenied("the controller stops another app's job", stopAs(controller, theirJob))
	wantDenied("the operator stops another app's job", stopAs(operator, theirJob))

	// With api's own roles in place of the neighbour's, iam:PassRole is no obstacle.
	target := w.Resource(api.StackName(), "AWS::Scheduler::Schedule").Properties["Target"].(map[string]any)
	scheduler := rig.NewAccount(t, w.Sandbox, sandbox.Caller{ARN: target["RoleArn"].(string)})
	own, theirs := w.TaskDefinition(*w.Service(api.StackName()).TaskDefinition), w.Service(neighbour.StackName())
	_, err := scheduler.ECS.RunTask(ctx, &ecs.RunTaskInput{
		Cluster: theirs.ClusterArn, TaskDefinition: theirs.TaskDefinition, NetworkConfiguration: theirs.NetworkConfiguration,
		Overrides: &types.TaskOverride{TaskRoleArn: own.TaskRoleArn, ExecutionRoleArn: own.ExecutionRoleArn},
	})
	wantDenied("the jobs' role runs another app's task", err)
}

func TestRolesKeepTheirRightsOverTheirOwnInASharedCluster(t *testing.T) {
	w := inSharedCluster(t).asOperator()
	operator := w.role("OperatorRole")
	for _, s := range w.Services(api.StackName()) { // mail has a fixed name, and passes no tag on
		rig.Check(t, enterAs(operator, w.tasksIn(ecs.ListTasksInput{ServiceName: s.ServiceName})[0]))
	}
	for _, line := range []string{"status", "tasks api", "restart api", "scale api/mail --count 2", "scale api --count 2"} {
		w.holdfast(0, line+" --env dev")
	}
	w.WantRunning(api.StackName(), w.Status(api).Good, 2)

	w.push("hangtask-migration")
	w.Request(api, "hangtask-migration")
	w.Reaches(api, record.Preparing)
	w.Advance(time.Minute)
	w.holdfast(0, "cancel api --env dev")
	rig.Equal(t, len(w.tasksIn(ecs.ListTasksInput{Family: new(api.PreReleaseFamily())})), 0)

	w.behave(api, "hangtask")
	w.holdfast(1, "run api --env dev --timeout 1m -- backfill")
	rig.Check(t, stopAs(operator, w.tasksIn(ecs.ListTasksInput{Family: new(api.RunFamily())})[0]))
	w.jobTask(api)
	w.Advance(8 * time.Minute)
	rig.Contains(t, w.holdfast(0, "jobs api --env dev --json").Stdout, `"timed-out"`)
	w.WantNothingUnmodelled()
}
