package ecsservice

import (
	"fmt"
	"strings"
	"testing"

	scaling "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/text/term"
	"github.com/holdfast/holdfast/test/harness/rig"
)

const (
	balancing = "arn:aws:elasticloadbalancing:eu-west-1:111122223333:"
	blue      = balancing + "targetgroup/blue/0123456789abcdef"
	green     = balancing + "targetgroup/green/0123456789abcdef"
)

func oldService(name string, subnets ...string) *existing.Service {
	return &existing.Service{
		Service: types.Service{
			ServiceName: &name, LaunchType: types.LaunchTypeFargate, DesiredCount: 4,
			NetworkConfiguration: &types.NetworkConfiguration{AwsvpcConfiguration: &types.AwsVpcConfiguration{Subnets: subnets}},
		},
		Definition: &ecs.DescribeTaskDefinitionOutput{TaskDefinition: &types.TaskDefinition{
			Family: &name, Revision: 3, Cpu: new("256"), Memory: new("512"), NetworkMode: types.NetworkModeAwsvpc,
			ContainerDefinitions: []types.ContainerDefinition{{
				Name: &name, Image: new("ghcr.io/acme/shop:1"), PortMappings: []types.PortMapping{{ContainerPort: new(int32(80))}},
			}},
		}},
	}
}

// oldWeb returns a service of the group blue, behind one rule that forwards to a group.
func oldWeb(priority, group string, conditions ...elb.RuleCondition) *existing.Service {
	s := oldService("web", "subnet-0000000a", "subnet-0000000b")
	b := &existing.Balancer{LoadBalancer: elb.LoadBalancer{Type: elb.LoadBalancerTypeEnumApplication, SecurityGroups: []string{"sg-0000000d"}}}
	b.Listeners = []*existing.Listener{{
		Listener: elb.Listener{ListenerArn: new(balancing + "listener/app/main/0123456789abcdef/0123456789abcdef")}, Balancer: b,
		Rules: []elb.Rule{{Priority: &priority, Conditions: conditions, Actions: []elb.Action{{TargetGroupArn: &group}}}},
	}}
	s.Group = &existing.Group{TargetGroup: elb.TargetGroup{TargetGroupArn: new(blue)}, Balancer: b}
	s.LoadBalancers = []types.LoadBalancer{{TargetGroupArn: new(blue), ContainerName: new("web"), ContainerPort: new(int32(80))}}
	return s
}

func byPath(paths ...string) elb.RuleCondition {
	return elb.RuleCondition{Field: new("path-pattern"), Values: paths}
}

func scaled(s *existing.Service, target float64) *existing.Service {
	s.Scaling = &existing.Scaling{
		ScalableTarget: scaling.ScalableTarget{MinCapacity: new(int32(1)), MaxCapacity: new(int32(9))},
		Policies: []scaling.ScalingPolicy{{TargetTrackingScalingPolicyConfiguration: &scaling.TargetTrackingScalingPolicyConfiguration{
			TargetValue:                   &target,
			PredefinedMetricSpecification: &scaling.PredefinedMetricSpecification{PredefinedMetricType: "ECSServiceAverageCPUUtilization"},
		}}},
	}
	return s
}

func importLive(services ...*existing.Service) (*draft.Result, []Step, error) {
	return Import(&existing.Cluster{Name: "main", Region: "eu-west-1", Account: "111122223333", Services: services}, draft.Options{App: "shop"}, term.Commands{})
}

// movedIn returns the environment, and the notes and steps. It fails if a line is neither a command nor a remark.
func movedIn(t *testing.T, services ...*existing.Service) (*config.Environment, string) {
	t.Helper()
	result, steps, err := importLive(services...)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := config.Parse(config.DefaultFile, result.YAML)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range steps {
		for _, line := range step.Lines {
			first, _, _ := strings.Cut(line, " ")
			if first != "#" && (!strings.Contains("aws holdfast npx", first) || strings.Contains(line, ", ")) {
				t.Errorf("%q mixes a command and prose", line)
			}
		}
	}
	return parsed.Environments["dev"], fmt.Sprint(result.Notes, steps)
}

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		rig.Contains(t, text, part)
		_, text, _ = strings.Cut(text, part)
	}
}

func TestBlueGreenServiceIsMetInTheGroupThatServes(t *testing.T) {
	guarded, joined := oldWeb("default", green), oldWeb("20", green, elb.RuleCondition{Field: new("source-ip")})
	for _, s := range []*existing.Service{guarded, joined} {
		s.LoadBalancers[0].AdvancedConfiguration = &types.AdvancedConfiguration{AlternateTargetGroupArn: new(green)}
	}
	_, report := movedIn(t, guarded)
	inOrder(t, report, "Stop the old pipeline", "create-rule", "TargetGroupArn="+green)
	env, report := movedIn(t, joined)
	rig.Alike(t, env.Services["web"].TargetGroup, green)
	rig.Contains(t, report, "swaps its two target groups")
}

func TestOldServiceStaysWhileSomeRequestsHaveNoRoute(t *testing.T) {
	second, classic := oldWeb("20", blue, byPath("/a")), oldService("web")
	second.LoadBalancers = append(second.LoadBalancers, types.LoadBalancer{TargetGroupArn: new(green)})
	classic.LoadBalancers = []types.LoadBalancer{{LoadBalancerName: new("old")}}
	for way, s := range map[string]*existing.Service{
		"the target group " + green: second, "the Classic load balancer old": classic, "the route /b c": oldWeb("20", blue, byPath("/a", "/b c")),
	} {
		_, report := movedIn(t, s)
		inOrder(t, report, "web must not be stopped until the requests through "+way, "--desired-count 0")
	}
	_, report := movedIn(t, oldWeb("20", blue, byPath("/a")))
	rig.Alike(t, strings.Contains(report, "must not be stopped"), false)
}

func TestServiceThatJoinsAGroupOrARegistryIsScaledUp(t *testing.T) {
	registered := oldService("web")
	registered.ServiceRegistries = []types.ServiceRegistry{{RegistryArn: new("arn:aws:servicediscovery:eu-west-1:111122223333:service/srv-web")}}
	for _, s := range []*existing.Service{registered, oldWeb("20", blue, elb.RuleCondition{Field: new("source-ip")})} {
		_, report := movedIn(t, scaled(s, 60))
		inOrder(t, report, "holdfast scale web --min 4", "--desired-count 0")
	}
}

func TestExpressServiceIsRefused(t *testing.T) {
	s := oldService("web")
	s.ResourceManagementType = types.ResourceManagementTypeEcs
	_, _, err := importLive(s)
	rig.Contains(t, fmt.Sprint(err), "Express service", "describe-task-definition --task-definition web:3")
}

func TestNumberThatHoldfastCannotTakeBecomesTheNearest(t *testing.T) {
	s := scaled(oldWeb("20", blue, byPath("/a")), 62.5)
	s.HealthCheckGracePeriodSeconds = new(int32(2147483647))
	env, report := movedIn(t, s)
	rig.Alike(t, fmt.Sprint(env.Services["web"].HealthCheck.GracePeriod, env.Services["web"].Scaling.CPUPercent), "2h0m0s 63")
	rig.Contains(t, report, "7200s, the longest", "62.5 is rounded to 63")
}

func TestRefusalDropsOnlyItsCauseAndTellsTheProcessThatSharedIt(t *testing.T) {
	web, worker := oldWeb("20", blue, byPath("/a")), oldService("worker")
	web.DesiredCount, web.Group.Attributes = 1, map[string]string{"deregistration_delay.timeout_seconds": "45"}
	web.DeploymentConfiguration = &types.DeploymentConfiguration{MinimumHealthyPercent: new(int32(50)), MaximumPercent: new(int32(150))}
	for _, s := range []*existing.Service{web, worker} {
		s.Definition.TaskDefinition.ContainerDefinitions[0].StopTimeout = new(int32(900))
	}
	env, report := movedIn(t, web, worker)
	d := env.Services["web"].Deployment
	rig.Alike(t, fmt.Sprint(d.Drain, *d.MinPercent, d.MaxPercent), "45s 50 0")
	rig.Contains(t, report, "web: not carried: deploymentConfiguration.maximumPercent", "worker:3: not carried: containerDefinitions[0].stopTimeout")
}

func TestServiceWithRoutesDecidesTheNetworkAndNoSubnetIsMadeUp(t *testing.T) {
	narrow := oldWeb("20", blue, byPath("/a"))
	narrow.NetworkConfiguration.AwsvpcConfiguration.Subnets = []string{"subnet-0000000a"}
	for want, web := range map[string]*existing.Service{
		"subnet-0000000a subnet-0000000b": oldWeb("20", blue, byPath("/a")), "subnet-0000000a subnet-0000000c": narrow,
	} {
		env, _ := movedIn(t, oldService("worker", "subnet-0000000c", "subnet-0000000d"), web)
		rig.Alike(t, env.Network.Existing.Subnets[0].Private+" "+env.Network.Existing.Subnets[1].Private, want)
	}
}

func TestProcessInAnExistingLogGroupGetsNoRetention(t *testing.T) {
	web := oldWeb("20", blue, byPath("/a"))
	web.Definition.TaskDefinition.ContainerDefinitions[0].LogConfiguration = &types.LogConfiguration{
		LogDriver: types.LogDriverAwslogs, Options: map[string]string{"awslogs-group": "/ecs/web"},
	}
	_, report := movedIn(t, web, oldService("worker"))
	rig.Alike(t, strings.Contains(report, "retentionDays"), false)
}

func TestScheduleWithAUniversalTargetIsNamed(t *testing.T) {
	result, _, err := Import(&existing.Cluster{
		Name: "main", Region: "eu-west-1", Account: "111122223333", Services: []*existing.Service{oldService("web")},
		Scheduled: []existing.ScheduledTask{{Name: "nightly", Group: "default", Call: "runTask"}},
	}, draft.Options{}, term.Commands{})
	rig.Alike(t, err, nil)
	rig.Contains(t, fmt.Sprint(result.Notes), "not carried: the task: the schedule default/nightly calls ecs:runTask")
}
