package scenarios

import (
	"context"
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/smithy-go/middleware"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
)

const kinds = `
app: shop
registry: {region: us-east-1}
environments:
  dev: {region: us-east-1, ec2: {}}
x-all: &all {image: {ecr: shop/api}, env: {NOTE: one}}
services:
  ec2: {<<: *all, capacity: ec2, networkMode: bridge, preRelease: {command: [migrate]},
    placement: {memberOf: ["attribute:role == batch"]}, jobs: {sweep: {schedule: "cron(0 3 * * ? *)", command: [sweep]}}}
  daemon: {<<: *all, capacity: ec2, daemon: true}
  canary: {<<: *all, port: 80, routes: [{path: /*}], deployment: {strategy: canary}}
  job:
    <<: *all
    count: 0
    jobs: {daily_report: {schedule: "cron(0 3 * * ? *)", command: [report], timeout: 10m}}
`

func TestDeployKeepsTheImageOfEveryKindOfService(t *testing.T) {
	w := newWorld(t, kinds, sim.Options{})
	names := []string{"ec2", "daemon", "canary", "job"}
	rig.Equal(t, w.Resource(dev.Service("job").StackName(), "AWS::Scheduler::Schedule").Type, "") // no job runs before there is an image
	for _, name := range names {
		w.ends(dev.Service(name), w.Request(dev.Service(name), "v1"), record.Succeeded)
		w.ends(dev.Service(name), w.Request(dev.Service(name), "v2"), record.Succeeded)
	}

	w.DeployConfig(rig.Edit(t, kinds, "NOTE: one", "NOTE: two"))
	for _, name := range names {
		service := w.Service(dev.Service(name).StackName())
		rig.Equal(t, service.DesiredCount == 0, name == "job")
		w.holds(dev.Service(name), w.v2, int(service.DesiredCount))
		rig.Equal(t, *w.TaskDefinition(*service.TaskDefinition).ContainerDefinitions[0].Environment[0].Value, "two")
	}
	job := dev.Service("job").StackName()
	rig.Contains(t, fmt.Sprint(w.Resource(job, "AWS::Scheduler::Schedule").Properties), "TaskDefinitionArn:"+*w.Service(job).TaskDefinition)
}

// ECS may have reversed the rule's weights, and a rewrite would send all traffic to the empty group.
func TestRuleOfAServiceThatShiftsTrafficIsNeverRewritten(t *testing.T) {
	w := newWorld(t, kinds, sim.Options{})
	canary := dev.Service("canary")
	w.ends(canary, w.Request(canary, "v1"), record.Succeeded)
	rule := func() string {
		return fmt.Sprint(w.Resource(canary.StackName(), "AWS::ElasticLoadBalancingV2::ListenerRule"))
	}
	edited := func(old, replacement string) string {
		return synth.Config(t, rig.Edit(t, kinds, old, replacement)).Stacks[canary.StackName()].Body
	}
	before := rule()

	w.Deploy(canary.StackName(), edited("app: shop", "app: shop\ntags: {team: a}"))
	rig.Equal(t, rule(), before)

	rig.Must(w.StartDeploy(canary.StackName(), edited("{path: /*}", "{path: /*, priority: 7}")))(t)
	rig.Equal(t, w.Settle(canary.StackName()), "UPDATE_ROLLBACK_COMPLETE")
	rig.Contains(t, w.Failures(canary.StackName()), "RouteCannotChangeWhileTrafficShifts")
	rig.Equal(t, rule(), before)
}

func TestMigrationsAndJobsKeepToTheServicesInstances(t *testing.T) {
	var asked []types.PlacementConstraint
	w := newWorld(t, kinds, sim.Options{Configure: func(cfg *aws.Config) {
		cfg.APIOptions = append(cfg.APIOptions, func(stack *middleware.Stack) error {
			return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("see", func(
				ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
			) (middleware.InitializeOutput, middleware.Metadata, error) {
				if run, ok := in.Parameters.(*ecs.RunTaskInput); ok {
					asked = run.PlacementConstraints
				}
				return next.HandleInitialize(ctx, in)
			}), middleware.After)
		})
	}})
	service := dev.Service("ec2")
	w.ends(service, w.Request(service, "v1"), record.Succeeded)
	rig.Equal(t, asked, []types.PlacementConstraint{{Type: "memberOf", Expression: new("attribute:role == batch")}})
	rig.Contains(t, fmt.Sprint(w.Resource(service.StackName(), "AWS::Scheduler::Schedule").Properties), "Expression:attribute:role == batch")
}
