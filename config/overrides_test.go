package config_test

import (
	"fmt"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

func overriding(properties string) string {
	return withAPI("port: 80", "routes: [{path: /*}]", "processes: {mail: {}}", "overrides: {"+properties+"}")
}

func TestMistypedOverrideIsRefusedAtItsLine(t *testing.T) {
	wantEachReportedOnce(t, []mistake{
		{"a name", overriding("taskDefinition: {PidMod: task}"),
			":10:42: services.api.overrides.taskDefinition.PidMod: " + says.UnknownProperty("PidMode")},
		{"a name from ECS's API", overriding("container: {systemControls: []}"), says.UnknownProperty("SystemControls")},
		{"a name as the CDK spells it", overriding("service: {EnableEcsManagedTags: true}"),
			says.UnknownProperty("EnableECSManagedTags")},
		{"a name in a list", overriding("container: {Ulimits: [{Name: nofile, SoftLimt: 1, HardLimit: 1}]}"),
			"Ulimits[0].SoftLimt: " + says.UnknownProperty("SoftLimit")},
		{"a name like no other", overriding("container: {LinuxParameters: {Zzz: 1}}"), "the properties here are Capabilities, Devices,"},
		{"a sidecar's", withAPI("sidecars: {a: {overrides: {container: {Hostnam: a}}}}"),
			"sidecars.a.overrides.container.Hostnam: " + says.UnknownProperty("Hostname")},
		{"a resource on a sidecar", withAPI("sidecars: {a: {overrides: {service: {}}}}"), says.UnknownKeyAmong("container")},
		{"a required property", overriding("container: {Ulimits: [{Name: core, SoftLimit: 0}]}"), "Ulimits[0]: CloudFormation requires HardLimit"},
		{"a number", overriding("container: {StartTimeout: 30s}"), `"30s" is not a number`},
		{"a switch", overriding("container: {Privileged: yes}"), says.NotBoolean("yes")},
		{"a value for a list", overriding("container: {DnsServers: 10.0.0.2}"), "takes a list here"},
		{"an empty item", overriding("container: {Environment: [~]}"), "Environment[0]: this item is empty"},
		{"a list for a mapping", overriding("container: {DockerLabels: [a]}"), "takes keys and values here"},
		{"a function", overriding("container: {Hostname: {Ref: Host}}"), "takes a single value here"},
		{"a tag", overriding("container: {StartTimeout: !Ref Host}"), says.UnknownTag("!Ref")},
		{"a dynamic reference", overriding("container: {Hostname: '{{resolve:ssm:/host}}'}"), says.DynamicReference},
		{"a worker's target group", withAPI("overrides: {targetGroup: {HealthCheckProtocol: HTTPS}}"), "only routes make a target group"},
	})
}

func TestOverrideThatWouldBreakAPromiseIsRefusedWithTheReason(t *testing.T) {
	const breaker = "service: {DeploymentConfiguration: {DeploymentCircuitBreaker: {%s}}}"
	wantEachReportedOnce(t, []mistake{
		{"the image", overriding("container: {Image: nginx}"),
			"container.Image: " + says.NotOverridable + "a deploy could replace the released image"},
		{"a sidecar's image", withAPI("sidecars: {a: {overrides: {container: {Image: nginx}}}}"), "could replace the released image"},
		{"the containers", overriding("taskDefinition: {ContainerDefinitions: []}"), "could replace the released image"},
		{"the task definition", overriding("service: {TaskDefinition: other}"), "could replace the released image"},
		{"a count", withAPI("scaling: {max: 4}", "overrides: {service: {DesiredCount: 0}}"), "would reset a scaled count"},
		{"the deployment controller", overriding("service: {DeploymentController: {Type: EXTERNAL}}"), "relies on ECS's own deployments"},
		{"the network", overriding("service: {NetworkConfiguration: {}}"), "must start where the service's tasks do"},
		{"the circuit breaker", overriding(fmt.Sprintf(breaker, "Enable: False")), "Enable: " + says.NotOverridable},
		{"its rollback", overriding(fmt.Sprintf(breaker, "Enable: true, Rollback: 'false'")), "Rollback: " + says.NotOverridable},
		{"the strategy", overriding("service: {DeploymentConfiguration: {Strategy: CANARY}}"), "set deployment.strategy instead"},
		{"the health check", overriding("targetGroup: {HealthCheckEnabled: false}"), "to tell a bad release"},
		{"a process's", withAPI("processes: {a: {overrides: {container: {Name: b}}}}"),
			"processes.a.overrides.container.Name: " + says.NotOverridable},
	})
}

func TestOverridesMergeThroughEnvironmentsAndProcesses(t *testing.T) {
	api := parse(t, header+`
services:
  api:
    image: {ecr: shop/api}
    port: 80
    routes: [{path: /*}]
    overrides:
      container: {LinuxParameters: {MaxSwap: 1, Swappiness: 2}, DnsServers: [a, b], Hostname: a}
      targetGroup: {HealthCheckProtocol: HTTPS}
    processes: {mail: {overrides: {container: {LinuxParameters: null}}}}
environments:
  dev: {region: us-east-1, services: {api: {overrides: {container: {LinuxParameters: {MaxSwap: 3}, DnsServers: [c], Hostname: null}}}}}
`).Environments["dev"].Services["api"]
	rig.Equal(t, fmt.Sprint(api.Overrides.Container), "map[DnsServers:[c] LinuxParameters:map[MaxSwap:3 Swappiness:2]]")
	rig.Equal(t, fmt.Sprint(api.Processes["mail"].Overrides), "{map[DnsServers:[c]] map[] map[] map[]}")
}

func TestVolumeThatOnlyTheServiceGetsIsAWarningBesideAMigration(t *testing.T) {
	const volume = "overrides: {service: {VolumeConfigurations: [{Name: data}]}}"
	rig.Contains(t, parse(t, withAPI(volume, "preRelease: {command: [migrate]}")).Warnings().Error(), "get no such volume")
	rig.Equal(t, len(parse(t, withAPI(volume)).Warnings()), 0)
}
