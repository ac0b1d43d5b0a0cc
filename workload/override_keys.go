package workload

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/model/schema"
)

// substitutes returns the overrides that stand for keys, and reports the values that no key could hold.
func (s Settings) substitutes(r report) (all []substitute) {
	if len(s.Sidecars) > maxContainers { // reported already
		return nil
	}
	read := func(r report, p Properties, shape schema.Shape, each func(override)) {
		if len(p) > 0 {
			each(overrideOf(r, p, shape, &all))
		}
	}
	at, o := r.at("Overrides"), s.Overrides
	read(at.at("Service"), o.Service, schema.Service, readService)
	read(at.at("TaskDefinition"), o.TaskDefinition, schema.TaskDefinition, readTaskDefinition)
	if len(s.Routes) > 0 {
		read(at.at("TargetGroup"), o.TargetGroup, schema.TargetGroup, s.readTargetGroup)
	}
	read(at.at("Container"), o.Container, schema.Container, func(o override) { s.readContainer(o, MainContainer) })
	for _, name := range sortedKeys(s.Sidecars) {
		read(r.at("Sidecars", name, "Overrides", "Container"), s.Sidecars[name].Overrides.Container, schema.Container,
			func(o override) { s.readContainer(o, name) })
	}
	return all
}

func inSeconds(n int) time.Duration { return time.Duration(n) * time.Second }

func readService(o override) {
	least, most := o.get("DeploymentConfiguration").get("MinimumHealthyPercent"), o.get("DeploymentConfiguration").get("MaximumPercent")
	minPercent, ok := least.whole()
	// One that only the deploy can tell is taken to leave room.
	least.standsFor("deployment.minPercent", ok || least.isDeferred(), func(s *Settings) { s.Deployment.MinPercent = &minPercent })
	maxPercent, ok := most.whole()
	most.standsFor("deployment.maxPercent", ok, func(s *Settings) { s.Deployment.MaxPercent = maxPercent })
	most.standsFor("deployment.maxPercent", most.isDeferred(), func(s *Settings) {
		if !s.Daemon {
			s.Deployment.MaxPercent = 200
		}
	})

	exec, version, connect := o.get("EnableExecuteCommand"), o.get("PlatformVersion"), o.get("ServiceConnectConfiguration").get("Enabled")
	exec.standsFor("exec", exec.isKnown(), func(s *Settings) { s.Exec = exec.value == true })
	version.standsFor("platformVersion", version.isKnown(), func(s *Settings) { s.PlatformVersion = version.text() })
	connect.standsFor("discovery", connect.value == true, func(s *Settings) { s.Discovery = ServiceConnect })
	managed, tags := o.get("EnableECSManagedTags"), o.get("PropagateTags")
	managed.standsFor("managedTags", managed.isKnown(), func(s *Settings) { s.ManagedTags = new(managed.value == true) })
	source, ok := choice(tags, map[string]TagSource{"SERVICE": "service", "TASK_DEFINITION": "taskDefinition", "NONE": "none"})
	tags.standsFor("propagateTags", ok, func(s *Settings) { s.PropagateTags = source })

	strategies, constraints := o.get("PlacementStrategies"), o.get("PlacementConstraints")
	var placement Placement
	for _, item := range strategies.items() {
		field := item.get("Field").text()
		kinds := map[string]Strategy{"spread": {Spread: field}, "binpack": {Binpack: Resource(strings.ToLower(field))}, "random": {Random: true}}
		if strategy, ok := choice(item.get("Type"), kinds); ok && !isToken(field) {
			placement.Strategies = append(placement.Strategies, strategy)
		}
	}
	strategies.standsFor("placement.strategies", strategies.isSet(), func(s *Settings) { s.Placement.Strategies = placement.Strategies })
	placement.MemberOf, placement.DistinctInstance = readConstraints(constraints)
	constraints.standsFor("placement", constraints.isSet(), func(s *Settings) {
		s.Placement.MemberOf, s.Placement.DistinctInstance = placement.MemberOf, placement.DistinctInstance
	})
}

func readConstraints(o override) (memberOf []string, distinctInstance bool) {
	for _, item := range o.items() {
		distinct, ok := choice(item.get("Type"), map[string]bool{"distinctInstance": true, "memberOf": false})
		if ok && !distinct {
			memberOf = append(memberOf, item.get("Expression").text())
		}
		distinctInstance = distinctInstance || distinct
	}
	return memberOf, distinctInstance
}

func readTaskDefinition(o override) {
	if cpu, memory := o.get("Cpu"), o.get("Memory"); !cpu.isDeferred() && !memory.isDeferred() { // only the pair can be judged
		units, ok := readAmount(cpu, "vCPU")
		cpu.standsFor("cpu", ok, func(s *Settings) { s.CPU = units })
		mib, ok := readAmount(memory, "GB")
		memory.standsFor("memory", ok, func(s *Settings) { s.Memory = mib })
	}
	disk := o.get("EphemeralStorage").get("SizeInGiB")
	gib, ok := disk.positive()
	disk.standsFor("ephemeralStorage", ok, func(s *Settings) { s.EphemeralStorage = gib })

	constraints := o.get("PlacementConstraints")
	memberOf, _ := readConstraints(constraints)
	constraints.standsFor("placement.memberOf", len(memberOf) > 0, func(s *Settings) { s.Placement.MemberOf = slices.Concat(s.Placement.MemberOf, memberOf) })

	volumes := o.get("Volumes")
	volumes.standsFor("volumes", volumes.isSet(), func(s *Settings) {
		s.Volumes = cloned(s.Volumes)
		for _, item := range volumes.items() {
			name := item.get("Name").text()
			v := s.Volumes[name]
			v.HostPath = cmp.Or(item.get("Host").get("SourcePath").text(), v.HostPath)
			if given := item.get("EFSVolumeConfiguration"); given.isSet() {
				efs := *cmp.Or(v.EFS, &EFS{})
				efs.FileSystem = cmp.Or(given.get("FilesystemId").text(), efs.FileSystem)
				efs.AccessPoint = cmp.Or(given.get("AuthorizationConfig").get("AccessPointId").text(), efs.AccessPoint)
				v.EFS = &efs
			}
			s.Volumes[name] = v
		}
	})
}

var amount = regexp.MustCompile(`^(\d{1,7}|\d{0,4}\.\d+) ?([A-Za-z]*)$`)

// readAmount reads a task's size as ECS does: 1024, or 1 of the larger unit.
func readAmount(o override, unit string) (int, bool) {
	if !o.isSet() {
		return 0, false
	}
	if m := amount.FindStringSubmatch(strings.TrimSpace(o.text())); m != nil {
		number, _ := strconv.ParseFloat(m[1], 64)
		if strings.EqualFold(m[2], unit) {
			number, m[2] = number*1024, ""
		}
		if m[2] == "" && number > 0 && number == math.Trunc(number) {
			return int(number), true
		}
	}
	o.addf("%q is not an amount; write a whole number above zero, or one like 2 %s", o.text(), unit)
	return 0, false
}

func (s Settings) readTargetGroup(o override) {
	path, timeout, threshold, version := o.get("HealthCheckPath"), o.get("HealthCheckTimeoutSeconds"), o.get("HealthyThresholdCount"), o.get("ProtocolVersion")
	path.standsFor("healthCheck.path", path.isKnown(), func(s *Settings) { s.HealthCheck.Path = path.text() })
	limit, ok := timeout.whole()
	timeout.standsFor("healthCheck.timeout", ok, func(s *Settings) { s.HealthCheck.Timeout = inSeconds(limit) })
	count, ok := threshold.whole()
	threshold.standsFor("healthCheck.healthyAfter", ok, func(s *Settings) { s.HealthCheck.HealthyAfter = count })
	protocol, ok := choice(version, map[string]Protocol{"HTTP1": HTTP, "HTTP2": HTTP2, "GRPC": GRPC})
	version.standsFor("protocol", ok, func(s *Settings) { s.Protocol = protocol })

	attributes := map[string]override{} // the last of a key wins
	for _, item := range o.get("TargetGroupAttributes").items() {
		attributes[item.get("Key").text()] = item.get("Value")
	}
	delay, cookie, sticky := attributes["deregistration_delay.timeout_seconds"], attributes["stickiness.lb_cookie.duration_seconds"], attributes["stickiness.enabled"]
	drain, ok := delay.whole()
	// AWS takes no time at all, which the key cannot say.
	delay.standsFor("deployment.drain", ok && drain != 0, func(s *Settings) { s.Deployment.Drain = inSeconds(drain) })
	lifetime, ok := cookie.positive()
	cookie.standsFor("stickiness", ok, func(s *Settings) { s.Stickiness = inSeconds(lifetime) })
	if strings.EqualFold(sticky.text(), "true") && s.Stickiness == 0 && s.Deployment.Shifts() {
		sticky.addf("a rule that shifts traffic between sticky target groups must be sticky too; set stickiness instead, which does both")
	}
}

// checkKeyless looks at the overrides that no key stands for, and that some keys rule out. The settings are the overridden ones.
func (s Settings) checkKeyless(r report) {
	service := overrideOf(r.at("Overrides", "Service"), s.Overrides.Service, schema.Service, nil)
	rebalancing := service.get("AvailabilityZoneRebalancing")
	if enabled, _ := choice(rebalancing, map[string]bool{"ENABLED": true, "DISABLED": false}); enabled && s.RebalancingObstacle() != "" {
		rebalancing.addf("ECS cannot rebalance the zones of %s; remove this, or change that", s.RebalancingObstacle())
	}
	if role := service.get("Role"); role.isSet() && s.NetworkMode == AWSVPC {
		role.addf("in awsvpc mode ECS must use its service-linked role; remove this")
	}
	main := overrideOf(r.at("Overrides", "Container"), s.Overrides.Container, schema.Container, nil)
	if cpu, ok := main.get("Cpu").whole(); ok && !s.sizeIsDeferred() {
		main.get("Cpu").between(cpu, 0, max(s.CPU-s.containersNeed().cpu, 0))
	}
	if memory, ok := main.get("Memory").whole(); ok && !s.sizeIsDeferred() {
		main.get("Memory").between(memory, min(max(s.MemoryReservation, 6), s.Memory), s.Memory)
	}
}

func (s Settings) sizeIsDeferred() bool {
	task := overrideOf(newReport(), s.Overrides.TaskDefinition, schema.TaskDefinition, nil)
	return task.get("Cpu").isDeferred() || task.get("Memory").isDeferred()
}
