package templates

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/workload"
)

func TestProcessAddedAfterManageInheritsAndIsManaged(t *testing.T) {
	stack := ownStack(t, func(o own) {
		o.props.Settings = workload.Settings{
			Port: 80, Count: new(3),
			Container: workload.Container{Env: map[string]string{"A": "shared", "B": "shared"}, Probe: &workload.Probe{Command: []string{"ok"}}},
			Sidecars:  map[string]workload.Sidecar{"agent": {Container: workload.Container{After: map[string]workload.Milestone{"app": workload.Healthy}}}},
		}
		service := o.managed()
		service.AddProcess("mail", &constructs.ProcessProps{Settings: workload.Settings{
			CPU: 1024, Container: workload.Container{Env: map[string]string{"B": "own"}}, Deployment: workload.Deployment{RollbackAlarms: []string{"backlog"}},
		}})
		service.AddProcess("bare", &constructs.ProcessProps{Complete: true})
	})
	spec := specOf(t, stack)
	rig.Equal(t, strings.Join(spec.ProcessNames(), " "), " bare mail")
	rig.Equal(t, *spec.Of("mail").Count, 1)
	task := func(process string) string {
		return stack.Get("Resources", spec.Of(process).TaskDefinitionID).Compact()
	}
	rig.Contains(t, task("mail"), "[{Name: A, Value: shared}, {Name: B, Value: own}]", "Memory: 2048", "Condition: START", "Managed: true")
	rig.Lacks(t, task("mail"), "PortMappings", "HealthCheck")
	rig.Contains(t, task(""), "{Name: B, Value: shared}", "Condition: HEALTHY")
	rig.Lacks(t, task("bare"), "shared", "agent")
	rig.Equal(t, stack.Get("Parameters", record.QuickParameter, "Type").String(), "String")
	rig.Equal(t, len(stack.ImageParameters()), 1)
}

func TestProcessThatCannotWorkIsRefused(t *testing.T) {
	for want, build := range map[string]func(own){
		"has a process mail already": func(o own) {
			service := o.service()
			service.AddProcess("mail", nil)
			service.AddProcess("mail", nil)
		},
		"the process mail has this name in ECS": func(o own) {
			service, named := o.service(), &constructs.ProcessProps{Settings: workload.Settings{ServiceName: "web"}}
			service.AddProcess("mail", named)
			service.AddProcess("bulk", named)
		},
		"a process cannot have processes": func(o own) { o.service().AddProcess("mail", nil).AddProcess("more", nil) },
		"runs once in a release": func(o own) {
			o.service().AddProcess("mail", &constructs.ProcessProps{Settings: workload.Settings{PreRelease: &workload.PreRelease{Command: []string{"m"}}}})
		},
		"no longer comes from": func(o own) {
			task := o.service().AddProcess("mail", nil).TaskDefinition.Node().DefaultChild()
			task.(interface{ AddPropertyOverride(*string, any) }).AddPropertyOverride(str("ContainerDefinitions.0.Image"), "nginx:1")
		},
		"SSM allows 4096": func(o own) {
			o.props.PostRelease = &workload.PostRelease{Command: []string{strings.Repeat("x", 3400)}}
			o.managed()
		},
	} {
		t.Run(want, func(t *testing.T) { rig.Contains(t, fmt.Sprint(tryOwn(t, build)), want) })
	}
}

func TestTenProcessesWithTheLongestNamesFitTheSpec(t *testing.T) {
	long := func(start string) string { return start + strings.Repeat("x", record.MaxName-len(start)) }
	id := record.Environment{App: long("a"), Name: long("e")}.Service(long("s"))
	config := fmt.Sprintf(`app: %s
registry: {region: us-east-1}
environments: {%s: {region: us-east-1}}
services:
  %s:
    image: {ecr: %s}
    port: 80
    routes: [{path: /*}]
    preRelease: {command: [bundle, exec, rails, "db:migrate"]}
    postRelease: {command: [bundle, exec, rake, "smoke:all"]}
    processes:
`, id.Environment.App, id.Environment.Name, id.Name, strings.Repeat("r", 128))
	for i := range record.MaxProcesses {
		config += fmt.Sprintf("      %s: {count: 1000, deployment: {settle: 20m}}\n", long(fmt.Sprint("p", i)))
	}
	spec := *rig.Must(sim.Deployed(t, config).SSM.GetParameter(t.Context(), &ssm.GetParameterInput{Name: new(id.Parameter(record.SpecRecord))}))(t).Parameter.Value
	t.Logf("%d bytes", len(spec))
	rig.Contains(t, spec, long("p9"), "subnet-", "smoke:all")
	rig.Equal(t, len(spec) <= record.MaxBytes, true)
}

func TestStackWideMistakeIsFoundOnceForAllProcesses(t *testing.T) {
	body := strings.Replace(synth.Config(t, application).Stacks["shop-dev-service-web"].Body, `"Parameters": {`, `"Parameters": {"Other": {"Type": "AWS::SSM::Parameter::Value<String>", "Default": "/other"},`, 1)
	value, fault := template.ParseJSON([]byte(body))
	rig.Equal(t, fault, nil)
	rig.Equal(t, len(template.Template{Value: value}.Guard()), 1)
}
