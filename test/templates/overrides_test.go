package templates

import (
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"

	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/workload"
)

// overridden is shared with the test of imports.
var overridden = dev(importing + `
  api:
    image: {ecr: shop/api}
    port: 8080
    routes: [{path: /*}]
    env: {A: a, B: b}
    deployment: {strategy: canary}
    overrides:
      container:
        SystemControls: [{Namespace: net.core.somaxconn, Value: 1024}]
        StartTimeout: "60"
        DockerLabels: {com.acme.version: 1.10}
        Environment: [{Name: B, Value: changed}, {Name: C, Value: added}]
        PortMappings: [{ContainerPort: 8080, Name: web, AppProtocol: http}]
        LogConfiguration: {Options: {max-buffer-size: 25m}}
      taskDefinition: {PidMode: task, Volumes: [{Name: scratch}]}
      service: {DeploymentConfiguration: {MaximumPercent: 300}}
      targetGroup:
        HealthCheckProtocol: HTTPS
        TargetGroupAttributes: [{Key: slow_start.duration_seconds, Value: 30}]
    sidecars:
      agent:
        overrides:
          container:
            ReadonlyRootFilesystem: true
            LogConfiguration: {LogDriver: splunk, Options: {splunk-url: "https://splunk.example.com"}}
    processes: {mail: {overrides: {taskDefinition: {PidMode: null}}}}
`)

func TestOverridesMergeOverWhatHoldfastWrites(t *testing.T) {
	stack := synth.Config(t, overridden).Stacks["shop-dev-service-api"]
	task := stack.Resources(taskType)[0]
	app, agent := template.Container(task, "app"), template.Container(task, "agent")
	rig.Contains(t, stack.Body, `"Value": "1024"`, `"StartTimeout": 60`, `"com.acme.version": "1.10"`, `"ReadonlyRootFilesystem": true`)
	rig.Equal(t, app.Get("Environment").Compact(), "[{Name: A, Value: a}, {Name: B, Value: changed}, {Name: C, Value: added}]")
	rig.Equal(t, app.Get("PortMappings").Compact(), "[{AppProtocol: http, ContainerPort: 8080, Name: web, Protocol: tcp}]")
	rig.Contains(t, app.Get("LogConfiguration").Compact(), "awslogs-group", "max-buffer-size: 25m")
	rig.Contains(t, agent.Get("LogConfiguration").Compact(), "LogDriver: splunk", "splunk-url")
	rig.Lacks(t, agent.Compact(), "awslogs", "SystemControls")
	rig.Equal(t, task.Get("Properties", "PidMode").String(), "task")
	rig.Equal(t, task.Get("Properties", "Volumes").Compact(), "[{Name: scratch}]")
	rig.Contains(t, stack.ServicesOf(task)[0].Compact(), "MaximumPercent: 300", "DeploymentCircuitBreaker", "CANARY")

	groups := stack.Resources("AWS::ElasticLoadBalancingV2::TargetGroup")
	rig.Equal(t, len(groups), 2)
	for _, group := range groups {
		rig.Contains(t, group.Compact(), "HealthCheckProtocol: HTTPS", "deregistration_delay", "{Key: slow_start.duration_seconds, Value: 30}")
	}

	mail := stack.Get("Resources", record.ProcessKey("mail")+"Task").Compact()
	rig.Contains(t, mail, "somaxconn", "splunk")
	rig.Lacks(t, mail, "PidMode")
}

func TestOverridesInGoTakeTokensAndKeepWhatTheAppAdds(t *testing.T) {
	stack := ownStack(t, func(o own) {
		queue := awssqs.NewQueue(o.stack, str("Queue"), nil)
		o.props.Overrides.Container = workload.Properties{
			"Environment": []map[string]string{{"Name": "QUEUE", "Value": *queue.QueueUrl()}}, "StartTimeout": 60,
		}
		o.service().Container.AddEnvironment(str("LATER"), str("kept"))
	})
	rig.Contains(t, stack.Props(t, taskType).Compact(), "[{Name: LATER, Value: kept}, {Name: QUEUE, Value: {Ref: Queue", "StartTimeout: 60")
}

func TestOverridesInGoAreCheckedToo(t *testing.T) {
	err := tryOwn(t, func(o own) {
		o.service().AddProcess("mail", &constructs.ProcessProps{Settings: workload.Settings{Overrides: workload.Overrides{
			Container: workload.Properties{"Image": "nginx"}, Service: workload.Properties{"PlatformVerson": "1.4.0"},
		}}})
	})
	rig.Refused(t, err, "Overrides.Container.Image: "+says.NotOverridable, says.UnknownProperty("PlatformVersion"))
}
