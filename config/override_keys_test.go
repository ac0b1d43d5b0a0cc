package config_test

import (
	"strings"
	"testing"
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
	const stuck, rebalancing = "ECS may neither stop an old task nor start a new one", "AvailabilityZoneRebalancing: ENABLED"
	const job = "jobs: {a: {schedule: rate(5 minutes), command: [a]}}"
	container := func(properties string) string { return overrides("container", properties) }
	task := func(properties string) string { return overrides("taskDefinition", properties) }
	service := func(properties string) string { return overrides("service", properties) }
	sidecar := func(settings string) string { return "sidecars: {a: {" + settings + "}}" }
	wantEachReportedOnce(t, []mistake{
		{"both percentages", withAPI(percents("MinimumHealthyPercent: 100, MaximumPercent: 100")), stuck},
		{"one, with the other's default", withAPI(percents("MaximumPercent: 100")),
			"services.api.overrides.service.DeploymentConfiguration.MaximumPercent: at a count of 1 and 100 to 100 percent"},
		{"one, with the other's key", withAPI("deployment: {minPercent: 50, maxPercent: 100}", "count: 2", percents("MinimumHealthyPercent: 100")), stuck},
		{"a process's count", withAPI("count: 4", percents("MaximumPercent: 150"), "processes: {mail: {}}"), "(as inherited by mail)"},
		{"a percentage of zero", withAPI("count: 0", percents("MaximumPercent: 0")), "0 is out of range; use 100 to 1000"},
		{"a fraction", withAPI(percents("MaximumPercent: 200.5")), "200.5 is not a whole number"},
		{"a daemon's", onEC2("daemon: true", percents("MaximumPercent: 200")), "a daemon's old task must stop"},
		{"rebalancing with no room", withAPI("deployment: {minPercent: 0, maxPercent: 100}", service(rebalancing)), "Rebalancing: ECS cannot rebalance"},
		{"rebalancing with no room by override", withAPI(service(rebalancing + ", DeploymentConfiguration: {MinimumHealthyPercent: 0, MaximumPercent: 100}")), "maxPercent of 100"},
		{"rebalancing a daemon", onEC2("daemon: true", service(rebalancing)), "a daemon"},
		{"rebalancing packed tasks", onEC2("placement: {strategies: [{binpack: cpu}]}", service(rebalancing)), "first placement strategy"},
		{"rebalancing in one zone", onEC2(service(rebalancing + ", PlacementConstraints: [{Type: memberOf, Expression: 'attribute:ecs.availability-zone == a'}]")), "names a zone"},
		{"placement on Fargate", withAPI(service("PlacementStrategies: [{Type: random}]")), "needs instances"},
		{"a constraint on Fargate", withAPI(task("PlacementConstraints: [{Type: memberOf, Expression: a}]")), "needs instances"},
		{"a strategy", onEC2(service("PlacementStrategies: [{Type: binpack, Field: disk}]")), `"disk" is not a choice`},
		{"a platform", withAPI(service("PlatformVersion: 1.3.0")), "not a current platform version"},
		{"a platform on EC2", onEC2(service("PlatformVersion: LATEST")), "is for Fargate"},
		{"the source of tags", withAPI(service("PropagateTags: CLUSTER")), "use NONE, SERVICE or TASK_DEFINITION"},
		{"exec", withAPI("readOnlyRoot: true", service("EnableExecuteCommand: true")), "EnableExecuteCommand: ECS Exec's agent must write"},
		{"Service Connect", onEC2("networkMode: host", service("ServiceConnectConfiguration: {Enabled: true}")), "does not work in host mode"},
		{"a role", withAPI(service("Role: ecs")), "service-linked role"},

		{"the task's CPU", withAPI(task("Cpu: 1024")), "Cpu: Fargate does not offer 512 MiB with cpu 1024"},
		{"the task's memory in GB", withAPI(task("Memory: 8 GB")), "8192 MiB with cpu 256"},
		{"no amount", withAPI(task("Cpu: much")), `"much" is not an amount`},
		{"the size of an instance", onEC2(task("Cpu: 4 vCPU")), "a task of 4096 would never start"},
		{"the disk", withAPI(task("EphemeralStorage: {SizeInGiB: 500}")), "use 21 to 200"},
		{"no disk", withAPI(task("EphemeralStorage: {SizeInGiB: 0}")), "use a number above zero"},
		{"a host's folder", withAPI(task("Volumes: [{Name: a, Host: {SourcePath: /a}}]")), "Fargate has no host"},
		{"a file system", withAPI("volumes: {a: {}}", task("Volumes: [{Name: a, EFSVolumeConfiguration: {FilesystemId: a}}]")), "not the right kind of id"},

		{"a read-only root", withAPI("exec: true", container("ReadonlyRootFilesystem: true")), "ReadonlyRootFilesystem: ECS Exec's agent"},
		{"a time to stop", withAPI(container("StopTimeout: 600")), "StopTimeout: 10m is out of range"},
		{"a reservation", withAPI(container("MemoryReservation: 1024")), "use 6 to 512"},
		{"a memory limit", withAPI(container("Memory: 1024")), "Memory: 1024 is out of range; use 6 to 512"},
		{"a share of the CPU", withAPI(sidecar("cpu: 128"), container("Cpu: 256")), "Cpu: 256 is out of range; use 0 to 128"},
		{"a variable", withAPI(container("Environment: [{Name: a b, Value: c}]")), "cannot name a variable"},
		{"a variable that is a secret", withAPI("secrets: {A: {ssm: /a}}", container("Environment: [{Name: A, Value: c}]")), "A is also under env"},
		{"a long command", withAPI(container("Command: [" + text(70_000) + "]")), "the task definition would take"},
		{"a command that a job counts on", withAPI("count: 0", strings.Replace(job, ", command: [a]", "", 1), container("Command: [a]")), "the job needs a command"},
		{"a label", withAPI(container("DockerLabels: {a b: c}")), "cannot name a label"},
		{"a limit", withAPI(container("Ulimits: [{Name: core, SoftLimit: 2, HardLimit: 1}]")), "above the hard limit"},
		{"a mount", withAPI(container("MountPoints: [{SourceVolume: a, ContainerPath: /a}]")), `there is no volume "a"`},
		{"a host port", withAPI("port: 80", container("PortMappings: [{ContainerPort: 80, HostPort: 81}]")), "only bridge mode maps"},
		{"a host port beside a job", onEC2("networkMode: bridge", job, container("PortMappings: [{ContainerPort: 80, HostPort: 81}]")), "its host ports clash"},
		{"UDP behind a route", withRoute(container("PortMappings: [{ContainerPort: 80, Protocol: udp}]")), "routes need a port"},
		{"a log group", withAPI(container("LogConfiguration: {Options: {awslogs-group: 'arn:aws:logs'}}")), "not a log group's name"},
		{"a log option that is a secret", withAPI("logs: {fireLens: {image: 'a:1', options: {Name: a}, secrets: {key: {ssm: /a}}}}",
			container("LogConfiguration: {Options: {key: a}}")), "key is also under options"},
		{"a sidecar's port", withAPI("port: 80", sidecar(container("PortMappings: [{ContainerPort: 80}]"))), "a.overrides.container.PortMappings: container app already has port 80"},
		{"a sidecar's memory", withAPI(sidecar(container("Memory: 512"))), "make the task larger"},
		{"a wait for health", withAPI(sidecar(container("DependsOn: [{ContainerName: app, Condition: HEALTHY}]"))), "app has no probe"},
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
	const function = "CloudFormation would read this as a function"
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
			mistakes = append(mistakes, mistake{settings, withAPI(settings), function})
		}
	}
	wantEachReportedOnce(t, append(mistakes, []mistake{
		{"what a null leaves", withAPI("labels: {Ref: x, a: b}", "processes: {mail: {labels: {a: null}}}"), "(as inherited by mail)"},
		{"a log option", withAPI("logs: {fireLens: {image: 'a:1', options: {Name: a, 'Fn::Transform': x}}}"), function},
		{"an operator", withAPI("permissions: [{actions: [s3:GetObject], resources: ['*'], conditions: {'Fn::Transform': {Name: [x]}}}]"), function},
		{"a service's tag", withAPI("tags: {Ref: x}"), "services.api.tags.Ref: " + function},
		{"an environment's tag", withDev("tags: {'Fn::Sub': x}"), function},
		{"a variable that JavaScript names", withAPI("env: {__proto__: a}"), "env.__proto__: JavaScript reserves this name"},
		{"a name that overrides lose", withAPI(overrides("container", "DockerLabels: {constructor: a}")), "the CDK drops"},
	}...))
	wantNoWarning(t, withAPI("labels: {Ref: x, Condition: y}", "env: {Ref: x}", "secrets: {'Fn::Sub': {ssm: !Sub '/${env}/a'}}"))
}
