package templates

import (
	"testing"

	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/workload"
)

var awkwardKeys = dev(`
  api:
    image: {ecr: shop/api}
    env: {Ref: a}
    secrets: {"Fn::Sub": {ssm: /b}}
    labels: {Ref: c, Condition: d, constructor: e, prototype: f, toJSON: g, resolve: h, $jsii.byref: i}
    tags: {Ref: j, constructor: k}
    jobs: {report: {schedule: rate(5 minutes), command: [a], env: {Ref: l}}}
    sidecars: {agent: {env: {constructor: n, "Fn::Join": o}}}
    overrides:
      container: {DockerLabels: {a.b\c: r}}
      service: {DeploymentConfiguration: {MinimumHealthyPercent: 0, MaximumPercent: 100}}
`)

func TestNamesThatLookLikeFunctionsStayText(t *testing.T) {
	stack := synth.Config(t, awkwardKeys).Stacks["shop-dev-service-api"]
	task := stack.Resources(taskType)[0]
	app, agent := template.Container(task, "app"), template.Container(task, "agent")
	rig.Equal(t, app.Get("Environment").Compact(), "[{Name: Ref, Value: a}]")
	rig.Equal(t, app.Get("Secrets").At(0).Get("Name").String(), "Fn::Sub")
	rig.Contains(t, app.Get("DockerLabels").Compact(), "Ref: c", "Condition: d", "constructor: e", "prototype: f", "toJSON: g", "resolve: h", "$jsii.byref: i", `a.b\c: r`)
	rig.Contains(t, task.Get("Properties", "Tags").Compact(), "{Key: Ref, Value: j}", "{Key: constructor, Value: k}")
	rig.Contains(t, agent.Get("Environment").Compact(), "{Name: constructor, Value: n}", "{Name: Fn::Join, Value: o}")
	rig.Contains(t, stack.Body, `\"name\":\"Ref\",\"value\":\"l\"`)
}

func TestOverriddenMaximumOfHundredTurnsZoneRebalancingOff(t *testing.T) {
	service := synth.Config(t, awkwardKeys).Stacks["shop-dev-service-api"].Props(t, serviceType)
	rig.Equal(t, service.Get("AvailabilityZoneRebalancing").String(), "DISABLED")
}

func TestOverridesInGoAreHeldToTheirFieldsChecks(t *testing.T) {
	rig.Refused(t, tryOwn(t, func(o own) {
		o.props.Labels = map[string]string{"Ref": "x"}
		o.props.Overrides.Service = workload.Properties{"DeploymentConfiguration": map[string]int{"MinimumHealthyPercent": 100, "MaximumPercent": 100}}
		o.service()
	}), "Labels.Ref: "+says.FunctionKey, "Overrides.Service.DeploymentConfiguration.MaximumPercent: "+says.NoRoomToRoll(1, 100, 100))
	rig.Refused(t, tryOwn(t, func(o own) {
		onClassic(o)
		o.props.Placement = workload.Placement{}
		o.props.Overrides.Service = workload.Properties{"AvailabilityZoneRebalancing": "ENABLED"}
		o.service()
	}), "behind a Classic load balancer")
}
