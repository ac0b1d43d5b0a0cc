package templates

import (
	"fmt"
	"strings"
	"testing"

	elb "github.com/aws/aws-cdk-go/awscdk/v2/awselasticloadbalancingv2"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/metricmath"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/workload"
)

const scaledOnRequests = `
app: shop
registry: {region: us-east-1}
services:
  web:
    image: {ecr: shop/web}
    port: 80
    routes: [{path: /*}]
    deployment: {strategy: blueGreen}
    scaling: {min: 2, max: 12, requestsPerMinute: 600, cooldown: {in: 10m, out: 30s}}
    overrides: {targetGroup: {HealthCheckProtocol: HTTP}}
    processes:
      admin: {port: 80, routes: [{path: /admin/*}], deployment: {strategy: canary}, scaling: {max: 3, requestsPerMinute: 50}}
environments:
  dev:
    region: us-east-1
    domain: {hostedZone: Z0123456789ABCDEFGHIJ, zoneName: example.com, name: dev.example.com}
    previews: {slots: 1, services: {web: {scaling: {max: 2}, deployment: {strategy: linear}}}}
  old:
    region: us-east-1
    network:
      existing: {id: vpc-0123abcd, cidr: 10.9.0.0/16,
        subnets: [{zone: us-east-1a, private: subnet-0000000a}, {zone: us-east-1b, private: subnet-0000000b}]}
    loadBalancer:
      existing: {listener: "arn:aws:elasticloadbalancing:us-east-1:111111111111:listener/app/a/1/2", securityGroup: sg-0000000d}
`

const scalingPolicyType = "AWS::ApplicationAutoScaling::ScalingPolicy"

func trackingOf(policy *template.Value) *template.Value {
	return policy.Get("Properties", "TargetTrackingScalingPolicyConfiguration")
}

// wantBothGroups checks that a policy reads the two target groups of the service that it scales, and no others.
func wantBothGroups(t *testing.T, stack synth.Stack, policy *template.Value) {
	t.Helper()
	target := stack.Get("Resources", policy.Get("Properties", "ScalingTargetId", "Ref").String())
	rig.Equal(t, policy.Get("Condition").String(), target.Get("Condition").String())
	rig.Lacks(t, policy.Compact(), "PredefinedMetricSpecification")
	watched := 0
	for _, service := range stack.Resources(serviceType) {
		for _, group := range stack.Resources("AWS::ElasticLoadBalancingV2::TargetGroup") {
			if template.RefersTo(target, service.Key) && template.RefersTo(policy, group.Key) {
				rig.Equal(t, template.RefersTo(service.Get("Properties", "LoadBalancers"), group.Key), true)
				watched++
			}
		}
	}
	rig.Equal(t, watched, 2)
}

func TestEachShiftingProcessScalesOnItsOwnTwoGroups(t *testing.T) {
	stacks, policies := synth.Config(t, scaledOnRequests).Stacks, 0
	for _, stack := range stacks {
		for _, policy := range stack.Resources(scalingPolicyType) {
			wantBothGroups(t, stack, policy)
			policies++
		}
	}
	rig.Equal(t, policies, 5) // two processes in each environment, and the copy
	rig.Contains(t, all(stacks["shop-old-service-web"], scalingPolicyType),
		"{Name: LoadBalancer, Value: app/a/1}", "TargetValue: 600", "TargetValue: 50", "ScaleInCooldown: 600", "ScaleOutCooldown: 30")
}

func TestChangeOfStrategyKeepsTheRequestPolicyInGo(t *testing.T) {
	with := func(strategy workload.Rollout) synth.Stack {
		return ownStack(t, func(o own) {
			balancer := elb.NewApplicationLoadBalancer(o.stack, str("Lb"), &elb.ApplicationLoadBalancerProps{Vpc: o.props.Cluster.Vpc()})
			o.props.Listener = balancer.AddListener(str("Web"), &elb.BaseApplicationListenerProps{
				Port: jsii.Number(80), DefaultAction: elb.ListenerAction_FixedResponse(jsii.Number(404), nil),
			})
			o.props.Port, o.props.Routes, o.props.Deployment.Strategy = 80, []workload.Route{{Path: "/*"}}, strategy
			o.props.Scaling = &workload.Scaling{Max: 4, RequestsPerMinute: 600}
			o.service()
		})
	}
	linear := with(workload.Linear)
	before, after := with(workload.Rolling).One(t, scalingPolicyType), linear.One(t, scalingPolicyType)
	wantBothGroups(t, linear, after)
	rig.Contains(t, before.Compact(), "ALBRequestCountPerTarget")
	rig.Equal(t, after.Key, before.Key)
	rig.Equal(t, after.Get("Properties", "PolicyName").String(), before.Get("Properties", "PolicyName").String())
}

func TestRequestsOfTwoGroupsOnLateAndMissingPoints(t *testing.T) {
	policy := synth.Config(t, scaledOnRequests).Stacks["shop-dev-service-web"].Resources(scalingPolicyType)[0]
	queries := trackingOf(policy).Get("CustomizedMetricSpecification", "Metrics")
	const none, zero, four = "- - -", "0 0 0", "4 4 4"
	for _, c := range []struct{ name, requests, tasks, otherRequests, otherTasks, want string }{
		{"the empty group reports 0", "700 800 900", four, zero, none, "700 800 900"},
		{"the empty group is silent", "700 800 900", four, none, none, "700 800 900"},
		{"in mid-shift", "800 400 0", four, "0 400 800", four, "800 800 800"},
		{"the old tasks go", "0 0 -", "4 - -", "800 800 800", four, "800 800 800"},
		{"no traffic", zero, four, zero, none, zero},
		{"no traffic, and the empty group is silent", zero, four, none, none, zero},
		{"no traffic, and no count of tasks", zero, none, zero, none, zero},
		{"no healthy task", "900 900 900", zero, none, none, "900 900 900"},
		{"the count of tasks is late", "900 900 900", "4 4 -", none, none, "900 900 900"},
		{"the live group's requests are late", "900 900 -", four, zero, none, "900 900 -"},
		{"all of the live group is late", "900 900 -", "4 4 -", zero, zero, "900 900 -"},
		{"one share is late in mid-shift", "720 720 -", four, "80 80 80", four, "800 800 -"},
		{"nothing is reported", none, none, none, none, none},
	} {
		for _, order := range [][2]string{{"ServiceTargets", "ServiceAlternateTargets"}, {"ServiceAlternateTargets", "ServiceTargets"}} {
			t.Run(c.name+" in "+order[0], func(t *testing.T) {
				rig.Equal(t, metricmath.Evaluate(t, namedByGroup(t, queries), metricmath.Metrics{
					order[0] + " RequestCountPerTarget Sum": c.requests, order[0] + " HealthyHostCount Maximum": c.tasks,
					order[1] + " RequestCountPerTarget Sum": c.otherRequests, order[1] + " HealthyHostCount Maximum": c.otherTasks,
				}).String(), c.want)
			})
		}
	}
}

// namedByGroup returns queries in which each metric's name is its target group, its name and its statistic.
func namedByGroup(t *testing.T, queries *template.Value) *template.Value {
	t.Helper()
	var items []string
	for _, q := range queries.All() {
		stat, name := q.Get("MetricStat"), ""
		if stat != nil {
			group := stat.Get("Metric", "Dimensions").At(1).Get("Value", "Fn::GetAtt").At(0).String()
			name = group[:len(group)-8] + " " + stat.Get("Metric", "MetricName").String() + " " + stat.Get("Stat").String()
		}
		items = append(items, fmt.Sprintf(`{"Id": %q, "Expression": %q, "ReturnData": %s, "MetricStat": {"Metric": {"MetricName": %q}}}`,
			q.Get("Id").String(), q.Get("Expression").String(), q.Get("ReturnData").String(), name))
	}
	renamed, _ := template.ParseJSON([]byte("[" + strings.Join(items, ",") + "]"))
	return renamed
}
