package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecr"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/internal/engine/controller"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
	"github.com/holdfast/holdfast/workload"
)

// One service's name starts the other's.
const exporters = `
app: shop
registry: {region: us-east-1}
services:
  dump:
    image: {ecr: shop/api}
    count: 0
    jobs: {all: {schedule: "rate(30 minutes)"}}
    processes: {mail: {count: 0, jobs: {digest: {schedule: "rate(30 minutes)", timeout: 20m}}}}
  dump-more:
    image: {ecr: shop/api}
    count: 0
    jobs: {all: {schedule: "rate(30 minutes)"}}
environments:
  dev: {region: us-east-1}
`

var dump, dumpMore = dev.Service("dump"), dev.Service("dump-more")

// A busyWorld has a run of each job, which never ends.
type busyWorld struct {
	*world
	service *types.Service // of dump
}

func exporting(t *testing.T, options sim.Options) busyWorld {
	w := newWorld(t, exporters, options)
	w.push("hangtask")
	for _, service := range []record.Service{dump, dumpMore} {
		w.ends(service, w.Request(service, "hangtask"), record.Succeeded)
	}
	w.minutes(1)
	busy := busyWorld{w, w.Service(dump.StackName())}
	rig.Equal(t, busy.running(), []string{"dump all", "dump-more all", "dump/mail digest"})
	return busy
}

// running names each task that is meant to run: by its job, or else by who started it.
func (w busyWorld) running() (names []string) {
	arns := rig.Must(w.ECS.ListTasks(ctx, &ecs.ListTasksInput{Cluster: w.service.ClusterArn}))(w.t).TaskArns
	for chunk := range slices.Chunk(arns, 100) {
		for _, task := range rig.Must(w.ECS.DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: w.service.ClusterArn, Tasks: chunk}))(w.t).Tasks {
			name := aws.ToString(task.StartedBy)
			if job, ok := record.ParseJob(*task.Group); ok {
				name = record.Label(job.Service.Name, job.Process) + " " + job.Name
			}
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// start runs a task that never ends, in a family of its own.
func (w busyWorld) start(family, by string, group *string) {
	rig.Must(w.ECS.RegisterTaskDefinition(ctx, &ecs.RegisterTaskDefinitionInput{
		Family: &family, ContainerDefinitions: w.TaskDefinition(*w.service.TaskDefinition).ContainerDefinitions,
	}))(w.t)
	rig.Must(w.ECS.RunTask(ctx, &ecs.RunTaskInput{Cluster: w.service.ClusterArn, TaskDefinition: &family, StartedBy: &by, Group: group}))(w.t)
}

func TestDestroyOfTheEnvironmentStopsItsTasksFirst(t *testing.T) {
	for name, eventsLost := range map[string]bool{"as events come": false, "with every event lost": true} {
		t.Run(name, func(t *testing.T) {
			w := exporting(t, sim.Options{})
			w.start(dump.RunFamily(), dump.RunBy(""), nil)
			w.start(dump.PreReleaseFamily(), dump.StartedBy(), nil)
			w.LoseEvents(func(sandbox.Event) bool { return eventsLost })
			started := w.Now()
			for _, stack := range slices.Backward(synth.Config(t, exporters).Order) {
				w.Destroy(stack) // the cluster's fails if a task has not stopped
			}
			rig.Equal(t, w.count("ecs:StopTask"), 5)
			rig.Equal(t, w.Now().Sub(started) < 10*time.Minute, true)
		})
	}
}

func TestDeletedStackTakesOnlyItsOwnTasksWithIt(t *testing.T) {
	w := exporting(t, sim.Options{})
	prod := record.Environment{App: "shop", Name: "prod"}.Service("dump")
	w.start(dump.RunFamily(), dump.RunBy("mail"), nil)
	w.start(dumpMore.RunFamily(), dumpMore.RunBy(""), nil)
	w.start(prod.RunFamily(), prod.RunBy(""), nil)
	w.start(prod.PreReleaseFamily(), prod.StartedBy(), nil)
	w.start("other", "someone", nil)
	w.Destroy(dump.StackName())
	w.minutes(1)
	others := []string{"dump-more all", "holdfast-run/dump", "holdfast-run/dump-more", "holdfast/shop/prod/dump", "someone"}
	rig.Equal(t, w.running(), others)

	w.start("late", "chronos-schedule/late", new(record.Job{Service: dump, Name: "all"}.Group()))
	w.minutes(1)
	rig.Equal(t, w.running(), others)
	rig.Equal(t, fmt.Sprint(w.Errors), "[]")
	for _, n := range w.Notifications() {
		rig.Equal(t, strings.HasPrefix(n.Attributes["state"], "job-"), false)
	}
}

func TestTasksStopThoughTheirSecurityGroupHoldsUpTheDeletion(t *testing.T) {
	w := exporting(t, sim.Options{})
	w.FailResource(func(_, _, kind string, _ sandbox.Operation) error {
		if kind == "AWS::EC2::SecurityGroup" {
			return errors.New("resource has a dependent object")
		}
		return nil
	})
	rig.Must(w.CFN.DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: new(dump.StackName()), RoleARN: w.ExecutionRole()}))(t)
	rig.Equal(t, w.Settle(dump.StackName()), "DELETE_FAILED")
	w.minutes(1)
	rig.Equal(t, w.running(), []string{"dump-more all"})
}

func TestNothingButADeletionStopsARun(t *testing.T) {
	w := exporting(t, sim.Options{})
	all := w.running()
	w.DeployConfig(rig.Edit(t, exporters, `    jobs: {all: {schedule: "rate(30 minutes)"}}`+"\n    processes", "    processes"))
	w.DeleteParameter(dumpMore.Parameter(record.SpecRecord))
	w.start("late", "chronos-schedule/late", new(record.Job{Service: dumpMore, Name: "all"}.Group()))
	w.minutes(5)
	for _, name := range all {
		rig.Equal(t, slices.Contains(w.running(), name), true)
	}
	rig.Equal(t, w.count("ecs:StopTask"), 0)
}

func TestDeletionOfTheReleaseStackSurvivesADeniedLook(t *testing.T) {
	s := sim.New(t, sim.Options{Adjust: func(c *controller.Controller) { c.Cluster = "another" }})
	s.DeployConfig(exporters)
	for _, stack := range []string{dump.StackName(), dumpMore.StackName(), dev.StackName("release")} {
		s.Destroy(stack)
	}
	rig.Contains(t, s.Log(), "could not stop the tasks whose stacks are gone")
}

func TestControllerOfAnyClusterFindsADeletedStacksTasks(t *testing.T) {
	w := &world{Sim: sim.New(t, sim.Options{}), t: t}
	assembly := synth.App(t, func(app awscdk.App) {
		shared := awscdk.NewStack(app, new("shared"), nil)
		vpc := awsec2.NewVpc(shared, new("Vpc"), &awsec2.VpcProps{RestrictDefaultSecurityGroup: new(false)})
		c := constructs.NewController(awscdk.NewStack(app, new("release"), nil), "Controller",
			&constructs.ControllerProps{App: dev.App, Environment: dev.Name})
		stack := awscdk.NewStack(app, new("odd-name"), nil)
		job := workload.Job{When: workload.When{Schedule: "rate(30 minutes)"}}
		c.Manage(constructs.NewDecoupledService(stack, "Service", &constructs.DecoupledServiceProps{
			Cluster:        awsecs.NewCluster(shared, new("Cluster"), &awsecs.ClusterProps{Vpc: vpc}),
			ImageParameter: c.ImageParameter(dump.Name), WaitForFirstRelease: true,
			Repository: constructs.Repository{ECR: awsecr.NewRepository(shared, new("Images"), &awsecr.RepositoryProps{RepositoryName: new("shop/api")})},
			Settings:   workload.Settings{Count: new(0), Jobs: map[string]workload.Job{"all": job}},
		}))
	})
	w.DeployAssembly(assembly)
	w.push("hangtask")
	w.ends(dump, w.Request(dump, "hangtask"), record.Succeeded)
	w.minutes(1)
	w.LoseEvents(func(sandbox.Event) bool { return true })
	w.Destroy("odd-name")
	w.Destroy("release")
	rig.Equal(t, w.count("ecs:StopTask"), 1)
	w.WantNothingUnmodelled()
}
