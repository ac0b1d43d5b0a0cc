package config_test

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/says"
)

func overrides(resource, properties string) string {
	return "overrides: {" + resource + ": {" + properties + "}}"
}

func percents(properties string) string {
	return overrides("service", "DeploymentConfiguration: {"+properties+"}")
}

func withRoute(lines ...string) string {
	return withAPI(append([]string{"port: 80", "routes: [{path: /*}]"}, lines...)...)
}

func attribute(key, value string) string {
	return overrides("targetGroup", "TargetGroupAttributes: [{Key: "+key+", Value: "+value+"}]")
}

func TestOverrideIsHeldToTheChecksOfItsKey(t *testing.T) {
	const rebalancing = "AvailabilityZoneRebalancing: ENABLED"
	const job = "jobs: {a: {schedule: rate(5 minutes), command: [a]}}"
	container := func(properties string) string { return overrides("container", properties) }
	task := func(properties string) string { return overrides("taskDefinition", properties) }
	service := func(properties string) string { return overrides("service", properties) }
	sidecar := func(settings string) string { return "sidecars: {a: {" + settings + "}}" }
	wantEachReportedOnce(t, []mistake{
		{"both percentages", withAPI(percents("MinimumHealthyPercent: 100, MaximumPercent: 100")),
			says.NoRoomToRoll(1, 100, 100)},
		{"one, with the other's default", withAPI(percents("MaximumPercent: 100")),
			"services.api.overrides.service.DeploymentConfiguration.MaximumPercent: " + says.NoRoomToRoll(1, 100, 100)},
		{"one, with the other's key", withAPI("deployment: {minPercent: 50, maxPercent: 100}", "count: 2", percents("MinimumHealthyPercent: 100")),
			says.NoRoomToRoll(2, 100, 100)},
		{"a process's count", withAPI("count: 4", percents("MaximumPercent: 150"), "processes: {mail: {}}"),
			says.InheritedBy("mail")},
		{"a percentage of zero", withAPI("count: 0", percents("MaximumPercent: 0")), says.OutOfRange(0, 100, 1000)},
		{"a fraction", withAPI(percents("MaximumPercent: 200.5")), "200.5 is not a whole number"},
		{"a daemon's", onEC2("daemon: true", percents("MaximumPercent: 200")), says.DaemonOverlaps},
		{"rebalancing with no room", withAPI("deployment: {minPercent: 0, maxPercent: 100}", service(rebalancing)), "Rebalancing: ECS cannot rebalance"},
		{"rebalancing with no room by override", withAPI(service(rebalancing + ", DeploymentConfiguration: {MinimumHealthyPercent: 0, MaximumPercent: 100}")), "maxPercent of 100"},
		{"rebalancing a daemon", onEC2("daemon: true", service(rebalancing)), "a daemon"},
		{"rebalancing packed tasks", onEC2("placement: {strategies: [{binpack: cpu}]}", service(rebalancing)), "first placement strategy"},
		{"rebalancing in one zone", onEC2(service(rebalancing + ", PlacementConstraints: [{Type: memberOf, Expression: 'attribute:ecs.availability-zone == a'}]")), "names a zone"},
		{"placement on Fargate", withAPI(service("PlacementStrategies: [{Type: random}]")), says.OnlyOnEC2},
		{"a constraint on Fargate", withAPI(task("PlacementConstraints: [{Type: memberOf, Expression: a}]")), says.OnlyOnEC2},
		{"a strategy", onEC2(service("PlacementStrategies: [{Type: binpack, Field: disk}]")), `"disk" is not a choice`},
		{"a platform", withAPI(service("PlatformVersion: 1.3.0")), "not a current platform version"},
		{"a platform on EC2", onEC2(service("PlatformVersion: LATEST")), says.OnlyOnFargate},
		{"the source of tags", withAPI(service("PropagateTags: CLUSTER")), "use NONE, SERVICE or TASK_DEFINITION"},
		{"exec", withAPI("readOnlyRoot: true", service("EnableExecuteCommand: true")),
			"EnableExecuteCommand: " + says.ExecNeedsWritableRoot},
		{"Service Connect", onEC2("networkMode: host", service("ServiceConnectConfiguration: {Enabled: true}")), "does not work in host mode"},
		{"a role", withAPI(service("Role: ecs")), "service-linked role"},

		{"the task's CPU", withAPI(task("Cpu: 1024")), "Cpu: " + says.FargateMemory(512, 1024, says.Steps(2048, 8192, 1024))},
		{"the task's memory in GB", withAPI(task("Memory: 8 GB")), says.FargateMemory(8192, 256, "512, 1024 or 2048")},
		{"no amount", withAPI(task("Cpu: much")), `"much" is not an amount`},
		{"the size of an instance", onEC2(task("Cpu: 4 vCPU")), says.InstanceLacksCPU("t3.medium", 2048, 4096)},
		{"the disk", withAPI(task("EphemeralStorage: {SizeInGiB: 500}")), "use 21 to 200"},
		{"no disk", withAPI(task("EphemeralStorage: {SizeInGiB: 0}")), "use a number above zero"},
		{"a host's folder", withAPI(task("Volumes: [{Name: a, Host: {SourcePath: /a}}]")), says.NoHostToMount},
		{"a file system", withAPI("volumes: {a: {}}", task("Volumes: [{Name: a, EFSVolumeConfiguration: {FilesystemId: a}}]")),
			says.WrongKindOfID("a", "fs")},

		{"a read-only root", withAPI("exec: true", container("ReadonlyRootFilesystem: true")),
			"ReadonlyRootFilesystem: " + says.ExecNeedsWritableRoot},
		{"a time to stop", withAPI(container("StopTimeout: 600")), "StopTimeout: " + says.SecondsOutOfRange("10m", "2s", "2m")},
		{"a reservation", withAPI(container("MemoryReservation: 1024")), "use 6 to 512"},
		{"a memory limit", withAPI(container("Memory: 1024")), "Memory: " + says.OutOfRange(1024, 6, 512)},
		{"a share of the CPU", withAPI(sidecar("cpu: 128"), container("Cpu: 256")), "Cpu: " + says.OutOfRange(256, 0, 128)},
		{"a variable", withAPI(container("Environment: [{Name: a b, Value: c}]")), "cannot name a variable"},
		{"a variable that is a secret", withAPI("secrets: {A: {ssm: /a}}", container("Environment: [{Name: A, Value: c}]")),
			says.SecretIsAlsoVariable("A")},
		{"a long command", withAPI(container("Command: [" + text(70_000) + "]")), says.DefinitionTooLarge},
		{"a command that a job counts on", withAPI("count: 0", strings.Replace(job, ", command: [a]", "", 1), container("Command: [a]")),
			says.JobNeedsCommand},
		{"a label", withAPI(container("DockerLabels: {a b: c}")), says.NotLabelName("a b")},
		{"a limit", withAPI(container("Ulimits: [{Name: core, SoftLimit: 2, HardLimit: 1}]")), says.SoftAboveHard(2, 1)},
		{"a mount", withAPI(container("MountPoints: [{SourceVolume: a, ContainerPath: /a}]")), says.NoSuchVolume("a")},
		{"a host port", withAPI("port: 80", container("PortMappings: [{ContainerPort: 80, HostPort: 81}]")),
			says.HostPortNeedsBridge},
		{"a host port beside a job", onEC2("networkMode: bridge", job, container("PortMappings: [{ContainerPort: 80, HostPort: 81}]")),
			says.JobPortsClash},
		{"UDP behind a route", withRoute(container("PortMappings: [{ContainerPort: 80, Protocol: udp}]")), says.RoutesNeedPort},
		{"a log group", withAPI(container("LogConfiguration: {Options: {awslogs-group: 'arn:aws:logs'}}")),
			says.NotLogGroupName("arn:aws:logs")},
		{"a log option that is a secret", withAPI("logs: {fireLens: {image: 'a:1', options: {Name: a}, secrets: {key: {ssm: /a}}}}",
			container("LogConfiguration: {Options: {key: a}}")), says.SecretIsAlsoOption("key")},
		{"a sidecar's port", withAPI("port: 80", sidecar(container("PortMappings: [{ContainerPort: 80}]"))),
			"a.overrides.container.PortMappings: " + says.PortTaken("app", 80)},
		{"a sidecar's memory", withAPI(sidecar(container("Memory: 512"))), says.SidecarsTooLarge(0, 512, 256, 512)},
		{"a wait for health", withAPI(sidecar(container("DependsOn: [{ContainerName: app, Condition: HEALTHY}]"))),
			says.NeverHealthy("app")},
		{"a wait for nothing", withAPI(container("DependsOn: [{ContainerName: db, Condition: START}]")), `there is no container "db"`},

		{"a health check's path", withRoute(overrides("targetGroup", "HealthCheckPath: up")), `"up" is not a path`},
		{"its timeout", withRoute(overrides("targetGroup", "HealthCheckTimeoutSeconds: 10")), "from 2s to 9s"},
		{"its threshold", withRoute(overrides("targetGroup", "HealthyThresholdCount: 1")), "use 2 to 10"},
		{"HTTP/2 with no certificate", withRoute(overrides("targetGroup", "ProtocolVersion: HTTP2")), "only for an HTTPS listener"},
		{"the time to drain", withRoute(attribute("deregistration_delay.timeout_seconds", "4000")), "from 1s to 1h"},
		{"a cookie's time", withRoute(attribute("stickiness.lb_cookie.duration_seconds", "700000")), "from 1s to 168h"},
		{"a cookie while traffic shifts", withRoute("deployment: {strategy: canary}", attribute("stickiness.enabled", "true")), "set stickiness"},
	})
}

func TestOverrideThatItsKeyWouldAllowIsTaken(t *testing.T) {
	wantNoWarning(t,
		withAPI("count: 2", percents("MinimumHealthyPercent: 50, MaximumPercent: 100")),
		withAPI(percents("MinimumHealthyPercent: !ImportValue least, MaximumPercent: 100")),
		withAPI(overrides("service", "AvailabilityZoneRebalancing: ENABLED, PlacementStrategies: [], PropagateTags: NONE")),
		withAPI("deployment: {minPercent: 0, maxPercent: 100}", overrides("service", "AvailabilityZoneRebalancing: DISABLED")),
		withAPI(overrides("taskDefinition", "Cpu: 0.5 vcpu, Memory: 2GB")),
		withAPI(overrides("taskDefinition", "Cpu: !ImportValue cpu, Memory: 8192")),
		withAPI("port: 80", overrides("container", "PortMappings: [{ContainerPort: 80, HostPort: 80}, {ContainerPortRange: 90-99}], Cpu: 256, Memory: 512")),
		withAPI("overrides: {taskDefinition: {Volumes: [{Name: a}]}, container: {MountPoints: [{SourceVolume: a, ContainerPath: /a}]}}"),
		withAPI("volumes: {a: {}}", "mounts: [{volume: a, path: /a}]", overrides("container", "MountPoints: [{ContainerPath: /a, ReadOnly: true}]")),
		onEC2(overrides("service", "AvailabilityZoneRebalancing: ENABLED, PlacementStrategies: [{Type: spread, Field: 'attribute:ecs.availability-zone'}]")),
		withRoute(attribute("deregistration_delay.timeout_seconds", "0")),
	)
}

func TestKeyThatWouldNotStayTextIsRefused(t *testing.T) {
	var mistakes []mistake
	for _, place := range []string{
		"labels: {@}",
		"sidecars: {a: {labels: {@}}}",
		"permissions: [{actions: [s3:GetObject], resources: ['*'], conditions: {StringEquals: {@}}}]",
		overrides("container", "DockerLabels: {@}"),
		overrides("container", "LogConfiguration: {LogDriver: splunk, Options: {@}}"),
		overrides("container", "FirelensConfiguration: {Options: {@}}"),
		overrides("taskDefinition", "Volumes: [{Name: a, DockerVolumeConfiguration: {DriverOpts: {@}}}]"),
		overrides("service", "ServiceConnectConfiguration: {LogConfiguration: {Options: {@}}}"),
		percents("LifecycleHooks: [{LifecycleStages: [POST_SCALE_UP], HookDetails: {a: [{@}]}}]"),
	} {
		value := "x"
		if strings.HasPrefix(place, "permissions") {
			value = "[x]"
		}
		for _, keys := range []string{"Ref: @", "Condition: @", "'Fn::Sub': @", "a: @, 'Fn::Transform': @"} {
			settings := filledWith(place, strings.ReplaceAll(keys, "@", value))
			mistakes = append(mistakes, mistake{settings, withAPI(settings), says.FunctionKey})
		}
	}
	wantEachReportedOnce(t, append(mistakes, []mistake{
		{"what a null leaves", withAPI("labels: {Ref: x, a: b}", "processes: {mail: {labels: {a: null}}}"),
			says.InheritedBy("mail")},
		{"a log option", withAPI("logs: {fireLens: {image: 'a:1', options: {Name: a, 'Fn::Transform': x}}}"), says.FunctionKey},
		{"an operator", withAPI("permissions: [{actions: [s3:GetObject], resources: ['*'], conditions: {'Fn::Transform': {Name: [x]}}}]"),
			says.FunctionKey},
		{"a service's tag", withAPI("tags: {Ref: x}"), "services.api.tags.Ref: " + says.FunctionKey},
		{"an environment's tag", withDev("tags: {'Fn::Sub': x}"), says.FunctionKey},
		{"a variable that JavaScript names", withAPI("env: {__proto__: a}"), "env.__proto__: JavaScript reserves this name"},
		{"a name that overrides lose", withAPI(overrides("container", "DockerLabels: {constructor: a}")), "the CDK drops"},
	}...))
	wantNoWarning(t, withAPI("labels: {Ref: x, Condition: y}", "env: {Ref: x}", "secrets: {'Fn::Sub': {ssm: !Sub '/${env}/a'}}"))
}
