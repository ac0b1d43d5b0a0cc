package sandbox_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/test/sandbox"
)

var ctx = context.Background()

// A world is a sandbox on the fake clock, with an administrator's clients.
type world struct {
	*sandbox.Sandbox
	t   testing.TB
	cfn *cfn.Client
	ecs *ecs.Client
	ecr *ecr.Client
	ssm *ssm.Client
}

func newWorld(t testing.TB, options sandbox.Options) *world {
	return worldOf(t, sandbox.New(options))
}

func worldOf(t testing.TB, s *sandbox.Sandbox) *world {
	config := s.Config(sandbox.Caller{})
	return &world{s, t, cfn.NewFromConfig(config), ecs.NewFromConfig(config), ecr.NewFromConfig(config), ssm.NewFromConfig(config)}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func want[T comparable](t testing.TB, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Fatalf("%s = %v, want %v", what, got, wanted)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("error = %v, want one with %q", err, text)
	}
}

var capabilities = []cfntypes.Capability{cfntypes.CapabilityCapabilityNamedIam}

// parameters takes key=value pairs.
func parameters(pairs ...string) (list []cfntypes.Parameter) {
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		list = append(list, cfntypes.Parameter{ParameterKey: &key, ParameterValue: &value})
	}
	return list
}

func (w *world) create(name, body string, pairs ...string) string {
	must(w.cfn.CreateStack(ctx, &cfn.CreateStackInput{StackName: &name, TemplateBody: &body, Parameters: parameters(pairs...), Capabilities: capabilities}))
	return w.settle(name)
}

// startUpdate keeps the template, and gives each parameter its default unless it is listed.
func (w *world) startUpdate(name string, pairs ...string) error {
	return errorOf(w.cfn.UpdateStack(ctx, &cfn.UpdateStackInput{StackName: &name, UsePreviousTemplate: new(true), Parameters: parameters(pairs...), Capabilities: capabilities}))
}

func (w *world) update(name string, pairs ...string) string {
	w.t.Helper()
	if err := w.startUpdate(name, pairs...); err != nil {
		w.t.Fatal(err)
	}
	return w.settle(name)
}

func (w *world) destroy(name string) string {
	id := *w.stack(name).StackId
	must(w.cfn.DeleteStack(ctx, &cfn.DeleteStackInput{StackName: &id}))
	return w.settle(id)
}

func (w *world) stack(name string) cfntypes.Stack {
	return must(w.cfn.DescribeStacks(ctx, &cfn.DescribeStacksInput{StackName: &name})).Stacks[0]
}

// settle returns the stack's status once it is idle, or after half an hour.
func (w *world) settle(name string) (status string) {
	for range 90 {
		w.Advance(20 * time.Second)
		if status = string(w.stack(name).StackStatus); !strings.HasSuffix(status, "_IN_PROGRESS") {
			break
		}
	}
	return status
}

// reasons returns the reasons of the stack's latest events.
func (w *world) reasons(name string) error {
	var all []error
	for _, event := range must(w.cfn.DescribeStackEvents(ctx, &cfn.DescribeStackEventsInput{StackName: &name})).StackEvents {
		if event.ResourceStatusReason != nil {
			all = append(all, errors.New(*event.ResourceStatusReason))
		}
	}
	return errors.Join(all...)
}

func (w *world) resource(stack, logicalID string) sandbox.Resource {
	all := w.Resources(stack)
	if i := slices.IndexFunc(all, func(r sandbox.Resource) bool { return r.LogicalID == logicalID }); i >= 0 {
		return all[i]
	}
	return sandbox.Resource{}
}

func (w *world) failOn(logicalID string, operations ...sandbox.Operation) {
	w.FailResource(func(_, id, _ string, op sandbox.Operation) error {
		if id == logicalID && slices.Contains(operations, op) {
			return errors.New("made to fail")
		}
		return nil
	})
}

func (w *world) write(name, value string) error {
	return errorOf(w.ssm.PutParameter(ctx, &ssm.PutParameterInput{Name: &name, Value: &value, Type: "String", Overwrite: new(true)}))
}

func (w *world) put(name, value string) {
	w.t.Helper()
	if err := w.write(name, value); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) get(name string) string {
	return *must(w.ssm.GetParameter(ctx, &ssm.GetParameterInput{Name: &name})).Parameter.Value
}

// serviceTemplate takes its image from the SSM parameter /image, unless Literal is set.
const serviceTemplate = `
Parameters:
  Image: {Type: "AWS::SSM::Parameter::Value<String>", Default: /image}
  Literal: {Type: String, Default: ""}
  Count: {Type: String, Default: ""}
  Grace: {Type: Number, Default: 0}
  Checked: {Type: String, Default: "yes"}
Conditions:
  Released: !Not [!Equals [!Ref Image, none]]
  FromSSM: !Equals [!Ref Literal, ""]
  Scales: !Equals [!Ref Count, ""]
  IsChecked: !Equals [!Ref Checked, "yes"]
Resources:
  Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: main}}
  Logs: {Type: AWS::Logs::LogGroup, Properties: {LogGroupName: web}}
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      Family: web
      ContainerDefinitions:
        - Name: app
          Image: !If [FromSSM, !Ref Image, !Ref Literal]
          HealthCheck: !If [IsChecked, {Command: [CMD, check]}, !Ref AWS::NoValue]
          LogConfiguration: {LogDriver: awslogs, Options: {awslogs-group: !Ref Logs, awslogs-stream-prefix: web}}
  Service:
    Type: AWS::ECS::Service
    Condition: Released
    Properties:
      ServiceName: web
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      DesiredCount: !If [Scales, !Ref AWS::NoValue, !Ref Count]
      HealthCheckGracePeriodSeconds: !Ref Grace
      DeploymentConfiguration: {DeploymentCircuitBreaker: {Enable: true, Rollback: true}}
  After:
    Type: AWS::CloudWatch::Alarm
    Condition: Released
    Properties: {AlarmDescription: !Sub "${Service.Name} ${Grace}"}
`

// newService returns a world whose stack "web" runs app:v1.
func newService(t testing.TB, readings sandbox.Readings, pairs ...string) *world {
	w := newWorld(t, sandbox.Options{Readings: readings})
	w.put("/image", "app:v1")
	want(t, "status", w.create("web", serviceTemplate, pairs...), "CREATE_COMPLETE")
	return w
}

func (w *world) service() ecstypes.Service {
	return must(w.ecs.DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: new("main"), Services: []string{"web"}})).Services[0]
}

func (w *world) tasks(status ecstypes.DesiredStatus) []ecstypes.Task {
	arns := must(w.ecs.ListTasks(ctx, &ecs.ListTasksInput{Cluster: new("main"), DesiredStatus: status})).TaskArns
	if len(arns) == 0 {
		return nil
	}
	return must(w.ecs.DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: new("main"), Tasks: arns})).Tasks
}

func (w *world) wantRunning(image string, count int) {
	w.t.Helper()
	tasks := w.tasks(ecstypes.DesiredStatusRunning)
	want(w.t, "tasks", len(tasks), count)
	for _, task := range tasks {
		want(w.t, "image", *task.Containers[0].Image, image)
	}
}

func (w *world) register(image string) *string {
	return must(w.ecs.RegisterTaskDefinition(ctx, &ecs.RegisterTaskDefinitionInput{
		Family: new("web"), ContainerDefinitions: []ecstypes.ContainerDefinition{{Name: new("app"), Image: &image}},
	})).TaskDefinition.TaskDefinitionArn
}

// updateThroughECS changes the service behind CloudFormation's back.
func (w *world) updateThroughECS(definition *string, count int32) {
	must(w.ecs.UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: new("main"), Service: new("web"), TaskDefinition: definition, DesiredCount: &count}))
	w.Advance(time.Minute)
}

func (w *world) resolvedImage() string {
	for _, p := range w.stack("web").Parameters {
		if *p.ParameterKey == "Image" {
			return *p.ResolvedValue
		}
	}
	return ""
}
