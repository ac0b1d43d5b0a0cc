package plan

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/workload"
)

// unmoved has a service for each move, so that all of them share the configs of their steps.
var unmoved = map[string]string{
	"api":   "routes: [{path: /api/*}]",
	"giver": "routes: [{path: /given/*}]",
	"mode":  "routes: [{path: /mode/*}], capacity: ec2",
	"old":   "routes: [{path: /named/*}]",
	"side":  "routes: [{path: /side/*}]",
	"whole": "routes: [{path: /part/*}], processes: {part: {port: 80}, inner: {port: 80, routes: [{path: /inner/*}]}}",
}

// moved returns a config in which some services differ from the unmoved ones. An empty one is left out.
func moved(changed map[string]string) string {
	var lines []string
	for name, settings := range unmoved {
		if _, differs := changed[name]; !differs {
			lines = append(lines, fmt.Sprintf("  %s: {image: {ecr: shop/api}, port: 80, %s}\n", name, settings))
		}
	}
	for name, settings := range changed {
		if settings != "" {
			lines = append(lines, fmt.Sprintf("  %s: {image: {ecr: shop/api}, port: 80, %s}\n", name, settings))
		}
	}
	slices.Sort(lines)
	_, environments, _ := strings.Cut(shop, "environments:")
	return "app: shop\nregistry: {region: us-east-1}\nservices:\n" + strings.Join(lines, "") +
		"environments:" + environments + "    ec2: {}\n    internalLoadBalancer: {}\n"
}

const (
	noRoutes     = "routes: []"
	internalSide = "routes: [{path: /side/*}], loadBalancer: internal"
	internalPart = "inner: {port: 80, routes: [{path: /inner/*}], loadBalancer: internal}"
)

var allAtOnce = moved(map[string]string{
	"api": "routes: [{path: /api/*}, {path: /given/*}]", "giver": noRoutes,
	"mode": unmoved["mode"] + ", networkMode: bridge",
	"old":  "", "new": unmoved["old"],
	"side":  internalSide,
	"whole": "processes: {part: {port: 80, routes: [{path: /part/*}]}, " + internalPart + "}",
})

// A site is a world in which every unmoved service runs.
type site struct {
	*world
	public, internal string // the listeners
}

func newSite(t *testing.T) site {
	s := site{world: worldOf(t, moved(nil))}
	for _, name := range []string{"giver", "mode", "old", "side", "whole"} {
		s.release(name)
	}
	for _, r := range s.Resources("shop-dev-cluster") {
		if r.Type == "AWS::ElasticLoadBalancingV2::Listener" && strings.HasPrefix(r.LogicalID, "Public") {
			s.public = r.PhysicalID
		} else if r.Type == "AWS::ElasticLoadBalancingV2::Listener" {
			s.internal = r.PhysicalID
		}
	}
	return s
}

func stackOf(service string) string { return dev.Service(service).StackName() }

func (s site) release(service string) {
	s.t.Helper()
	rig.Equal(s.t, s.Release(dev.Service(service), "v1").State, record.Succeeded)
}

// watch waits for a stack, and returns the moving paths that went unanswered at any second.
func (s site) watch(stack string) (dropped []string) {
	for ; strings.HasSuffix(string(s.Stack(stack).StackStatus), "IN_PROGRESS"); s.Advance(time.Second) {
		for _, path := range []string{"/given/", "/mode/", "/named/", "/part/"} {
			if status, _ := s.Answer(s.public, "", path); status != http.StatusOK && !slices.Contains(dropped, path) {
				dropped = append(dropped, path)
			}
		}
	}
	return dropped
}

// step deploys a config, whose plan must have just these dangers. No request may be dropped.
func (s site) step(config, dangers string) {
	s.t.Helper()
	rig.Equal(s.t, dangersOf(s.plan(min(len(dangers), 1), config)), dangers)
	assembly := synth.Config(s.t, config)
	for _, stack := range assembly.Order {
		rig.Must(s.StartDeploy(stack, assembly.Stacks[stack].Body))(s.t)
		rig.Equal(s.t, s.watch(stack), nil)
		rig.Lacks(s.t, s.Settle(stack), "ROLLBACK")
	}
}

func (s site) wantAnswerer(listener, path, stack, logicalID string) {
	s.t.Helper()
	_, service := s.Answer(listener, "", path)
	for _, r := range s.Resources(stack) {
		if r.PhysicalID == service && strings.Contains(r.LogicalID, logicalID) {
			return
		}
	}
	s.t.Fatalf("%s is answered by %q; want %s of %s", path, service, logicalID, stack)
}

func (r result) danger(t *testing.T, kind, service string) plan.Finding {
	t.Helper()
	i := slices.IndexFunc(r.Dangers, func(f plan.Finding) bool { return string(f.Kind) == kind && f.Stack == stackOf(service) })
	if i < 0 {
		t.Fatalf("%s has no danger %s; there are %s", service, kind, dangersOf(r))
	}
	return r.Dangers[i]
}

func TestMoveThatFailsOrDropsRequestsIsADanger(t *testing.T) {
	s := newSite(t)
	next := synth.Config(t, allAtOnce)
	live, onPaper := s.plan(1, allAtOnce), shell{t: t}.plan(1, "--base", synth.Config(t, moved(nil)).Dir, "--assembly", next.Dir)
	inUse := func(path string) string { return fmt.Sprint("priority ", workload.Route{Path: path}.Order(), ",") }
	expected := []struct{ service, kind, says, failure string }{
		{"api", "route-priority-in-use", inUse("/given/*"), "is currently in use"},
		{"new", "route-priority-in-use", inUse("/named/*"), "is currently in use"},
		{"whole", "route-priority-in-use", inUse("/part/*"), ""},
		{"whole", "target-group-in-use", "/inner/*", ""},
		{"side", "target-group-in-use", "/side/*", "more than one load balancer"},
		{"mode", "network-mode-changed", "from awsvpc to bridge", "Network Configuration is not valid"},
		{"old", "stack-abandoned", "Keep this service until", ""},
	}
	for _, p := range []result{live, onPaper} {
		for _, c := range expected {
			rig.Contains(t, p.danger(t, c.kind, c.service).Text, c.says)
		}
		rig.Equal(t, len(p.Dangers), len(expected))
		rig.Lacks(t, kinds(p.Unknown), "not-compared")
	}
	for _, c := range expected[:len(expected)-1] {
		stack := stackOf(c.service)
		s.Deploy("shop-dev-release", next.Stacks["shop-dev-release"].Body)
		rig.Must(s.StartDeploy(stack, next.Stacks[stack].Body))(t)
		rig.Equal(t, slices.Contains(s.watch(stack), "/mode/"), c.service == "mode")
		rig.Contains(t, s.Settle(stack), "ROLLBACK_COMPLETE")
		rig.Contains(t, s.Failures(stack), c.failure)
	}
}

var advisedPriority = regexp.MustCompile(`"priority: (\d+)"`)

func TestStepsOfThePlanMoveEverythingAndDropNoRequest(t *testing.T) {
	s := newSite(t)
	p := s.plan(1, allAtOnce)
	// advised returns a route with the priority that a danger names for a step.
	advised := func(kind, service, path string, step int) string {
		numbers := advisedPriority.FindAllStringSubmatch(p.danger(t, kind, service).Text, -1)
		return fmt.Sprintf("{path: %s, priority: %s}", path, numbers[min(step, len(numbers)-1)][1])
	}
	stage := func(step int, inner string) map[string]string {
		return map[string]string{
			"api":     "routes: [{path: /api/*}, " + advised("route-priority-in-use", "api", "/given/*", step) + "]",
			"new":     "routes: [" + advised("route-priority-in-use", "new", "/named/*", step) + "]",
			"bridged": "routes: [" + advised("network-mode-changed", "mode", "/mode/*", step) + "], capacity: ec2, networkMode: bridge",
			"whole": "routes: [{path: /part/*}], processes: {" + inner +
				", part: {port: 80, routes: [" + advised("route-priority-in-use", "whole", "/part/*", step) + "]}}",
			"side": []string{noRoutes, internalSide}[step],
		}
	}
	behind, inFront := moved(stage(0, "inner: {port: 80}")), stage(1, internalPart)

	t.Log("skipping the step behind is a danger too")
	skipped := s.plan(1, moved(inFront))
	rig.Contains(t, skipped.danger(t, "route-before-release", "whole").Text, "whole/part", says.UntilHealthy)

	s.step(behind, "")
	s.release("new")
	s.release("bridged")
	s.step(moved(inFront), "")

	inFront["giver"], inFront["old"], inFront["mode"] = noRoutes, "", ""
	inFront["whole"] = rig.Edit(t, inFront["whole"], "routes: [{path: /part/*}], ", "")
	s.step(moved(inFront), "stack-abandoned "+stackOf("mode")+", stack-abandoned "+stackOf("old"))
	for _, stack := range []string{stackOf("mode"), stackOf("old")} {
		rig.Must(s.CFN.DeleteStack(t.Context(), &cloudformation.DeleteStackInput{StackName: &stack}))(t)
		rig.Equal(t, s.watch(stack), nil)
	}

	s.wantAnswerer(s.public, "/given/", apiStack, "Service")
	s.wantAnswerer(s.public, "/named/", stackOf("new"), "Service")
	s.wantAnswerer(s.public, "/mode/", stackOf("bridged"), "Service")
	s.wantAnswerer(s.public, "/part/", stackOf("whole"), record.ProcessKey("part"))
	s.wantAnswerer(s.internal, "/inner/", stackOf("whole"), record.ProcessKey("inner"))
	s.wantAnswerer(s.internal, "/side/", stackOf("side"), "Service")
}

// routed is a stack with a service behind a listener of another stack.
const routed = `{"Resources": {
  "Group": {"Type": "AWS::ElasticLoadBalancingV2::TargetGroup", "Properties": {"Port": 80}},
  "Rule": {"Type": "AWS::ElasticLoadBalancingV2::ListenerRule", "Properties": {"Priority": 10, "Actions": [{"TargetGroupArn": {"Ref": "Group"}}],
    "ListenerArn": "arn:aws:elasticloadbalancing:us-east-1:123456789012:listener/app/main/1/http", "Conditions": [{"PathPatternConfig": {"Values": ["/a/*"]}}]}},
  "Opening": {"Type": "AWS::EC2::SecurityGroupIngress", "Properties": {"GroupId": "sg-1", "SourceSecurityGroupId": "sg-2", "IpProtocol": "-1"}},
  "Task": {"Type": "AWS::ECS::TaskDefinition", "Properties": {"NetworkMode": "bridge", "ContainerDefinitions": [{"Name": "app", "Image": "app:v1"}]}},
  "Web": {"Type": "AWS::ECS::Service", "Properties": {"TaskDefinition": {"Ref": "Task"}, "LoadBalancers": [{"TargetGroupArn": {"Ref": "Group"}}]}}
}}`

func TestRouteHandedOverWithinAStackMustGoInFront(t *testing.T) {
	const giver = `"Resources": {
  "Old": {"Type": "AWS::ElasticLoadBalancingV2::TargetGroup"},
  "Giver": {"Type": "AWS::ECS::Service", "Properties": {"LoadBalancers": [{"TargetGroupArn": {"Ref": "Old"}}]}},`
	before := edit(t, routed, `"Actions": [{"TargetGroupArn": {"Ref": "Group"}}]`, `"Actions": [{"TargetGroupArn": {"Ref": "Old"}}]`,
		`"Resources": {`, giver)
	after := edit(t, routed, `"Rule"`, `"Next"`,
		`"Resources": {`, `"Resources": {"Giver": {"Type": "AWS::ECS::Service", "Properties": {"LoadBalancers": []}},`)
	for priority, dangers := range map[string]string{"9": "", "11": "route-handed-over"} {
		p := shell{t: t}.plan(min(len(dangers), 1), "--base", assemble(t, before), "--assembly", assemble(t, edit(t, after, "10", priority)))
		rig.Equal(t, kinds(p.Dangers), dangers)
	}
}

func TestSuccessorOfAServiceThatShiftsTrafficStartsRolling(t *testing.T) {
	shifting := edit(t, routed, `"LoadBalancers": [{`, `"LoadBalancers": [{"AdvancedConfiguration": {"ProductionListenerRule": {"Ref": "Rule"}}, `)
	rig.Contains(t, edited(t, 1, shifting, "bridge", "awsvpc").text, "rolling until")
	rig.Lacks(t, edited(t, 1, routed, "bridge", "awsvpc").text, "rolling until")
}

func TestEachChangeToRoutingIsJudged(t *testing.T) {
	other := edit(t, routed, "10", "20", "/a/*", "/b/*")
	for name, c := range map[string]struct {
		one, two      []string
		dangers, says string
	}{
		"a free priority":                  {one: []string{"10", "11"}},
		"a priority that is kept":          {one: []string{"10", "20"}, dangers: "route-priority-in-use", says: `Give this route "priority: 21"`},
		"a swap":                           {[]string{"10", "20"}, []string{`": 20`, `": 10`}, "route-priority-in-use route-priority-in-use", ""},
		"a rule under a new id":            {one: []string{`"Rule"`, `"Renamed"`}, dangers: "route-priority-in-use", says: `"priority: 9"`},
		"a route handed over at once":      {[]string{`"Rule"`, `"Taken"`, "10", "19", "/a/*", "/b/*"}, []string{`"Rule"`, `"Next"`, `": 20`, `": 30`, "/b/*", "/c/*"}, "route-handed-over", "Keep the old route"},
		"another listener of the balancer": {one: []string{"/http", "/https"}},
		"another balancer":                 {one: []string{"main/1", "side/2"}, dangers: "target-group-in-use"},
		"another protocol":                 {one: []string{`"Port": 80`, `"ProtocolVersion": "GRPC", "Port": 80`}, dangers: "target-group-replaced", says: "ProtocolVersion"},
		"a replaced target group":          {one: []string{`"Port": 80`, `"Port": 81`}, dangers: "target-group-replaced", says: "Port"},
		"a mode on the same network":       {one: []string{"bridge", "host"}},
		"a mode on another network":        {one: []string{"bridge", "awsvpc"}, dangers: "network-mode-changed"},
		"a security rule under a new id":   {one: []string{`"Opening"`, `"Renamed"`}, dangers: "security-rule-in-use"},
	} {
		t.Run(name, func(t *testing.T) {
			p := shell{t: t}.plan(min(len(c.dangers), 1), "--base", assemble(t, routed, other), "--assembly", assemble(t, edit(t, routed, c.one...), edit(t, other, c.two...)))
			rig.Equal(t, kinds(p.Dangers), c.dangers)
			rig.Contains(t, p.text, c.says)
		})
	}
}
