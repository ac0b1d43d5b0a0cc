package config

import (
	"cmp"
	"regexp"
	"strconv"

	"github.com/holdfast/holdfast/workload"
)

// A room is an amount of CPU units and of MiB.
type room struct{ cpu, memory int }

var (
	burstable = regexp.MustCompile(`^t(2|3|3a|4g)\.(\w+)$`)
	// regular matches the families whose every size has the same memory for each vCPU. That of c5n is odd.
	regular = regexp.MustCompile(`^([cmr])[5-8][a-z]*(?:-flex)?\.(?:(medium)|(large)|(\d*)xlarge)$`)

	burstableSizes = map[string]room{
		"nano": {2048, 512}, "micro": {2048, 1024}, "small": {2048, 2048}, "medium": {2048, 4096},
		"large": {2048, 8192}, "xlarge": {4096, 16384}, "2xlarge": {8192, 32768},
	}
	gibPerCPU = map[string]int{"c": 2, "m": 4, "r": 8}
)

// instanceRoom returns the size of an instance type, if its name tells.
func instanceRoom(instanceType string) (size room, known bool) {
	if m := burstable.FindStringSubmatch(instanceType); m != nil {
		if size, known = burstableSizes[m[2]]; m[1] == "2" && size.memory <= 2048 {
			size.cpu = 1024
		}
		return size, known
	}
	m := regular.FindStringSubmatch(instanceType)
	if m == nil || instanceType[:4] == "c5n." {
		return room{}, false
	}
	multiple, _ := strconv.Atoi(m[4])
	cpus := 4 * max(multiple, 1)
	if m[2] != "" {
		cpus = 1
	} else if m[3] != "" {
		cpus = 2
	}
	return room{1024 * cpus, 1024 * cpus * gibPerCPU[m[1]]}, true
}

// burstableInterfaces returns how many network interfaces a burstable type has.
// The other families can have more, by trunking.
func burstableInterfaces(instanceType string) (most int, known bool) {
	if most, known = map[string]int{"t3a.small": 2, "t2.xlarge": 3, "t2.2xlarge": 3}[instanceType]; known {
		return most, true
	}
	if m := burstable.FindStringSubmatch(instanceType); m != nil {
		most, known = map[string]int{"nano": 2, "micro": 2, "small": 3, "medium": 3, "large": 3, "xlarge": 4, "2xlarge": 4}[m[2]]
	}
	return most, known
}

// checkFit looks for tasks that the fleet has no room for. ECS leaves such a task pending until its deployment times out.
func (e *Environment) checkFit(p place) {
	if e.EC2 == nil {
		return
	}
	fleet := e.EC2.WithDefaults()
	size, known := instanceRoom(fleet.InstanceType)
	if !known {
		return
	}
	// ECS gets what the kernel leaves, which AWS does not publish. This errs low.
	usable := size.memory - size.memory/16 - 64
	var everywhere room
	for _, m := range e.members() {
		own := m.takenEverywhere()
		everywhere = room{everywhere.cpu + own.cpu, everywhere.memory + own.memory}
	}
	for _, m := range e.members() {
		s, own := m.Overridden(), m.takenEverywhere()
		daemons := room{everywhere.cpu - own.cpu, everywhere.memory - own.memory}
		if s.Capacity != workload.EC2 || s.CPU <= 0 || s.Memory <= 0 {
			continue
		}
		const fix = "make the task smaller, or set a larger ec2.instanceType"
		for _, name := range sortedKeys(s.Jobs) {
			if job := s.Jobs[name]; job.CPU > size.cpu || job.Memory >= size.memory {
				p.at(m.path("jobs", name)...).addf("a %s has %d CPU units and %d MiB, so this job would never start; %s", fleet.InstanceType, size.cpu, size.memory, fix)
			} else if job.Memory > usable {
				p.at(m.path("jobs", name, "memory")...).warnf("a %s leaves tasks about %d MiB, so this job may never start; %s", fleet.InstanceType, usable, fix)
			}
		}
		each := min((size.cpu-daemons.cpu)/s.CPU, (size.memory-daemons.memory-1)/s.Memory)
		if s.UsesHostPorts() || s.Placement.DistinctInstance {
			each = min(each, 1)
		}
		if most, known := burstableInterfaces(fleet.InstanceType); known && s.NetworkMode == workload.AWSVPC {
			each = min(each, most-1) // each task takes one, and the instance keeps one
		}
		at := p.at(m.path()...)
		switch count := wanted(s); {
		case s.CPU > size.cpu:
			at.overriddenAt("cpu", "taskDefinition", "Cpu").addf("a %s has %d CPU units, so a task of %d would never start; %s", fleet.InstanceType, size.cpu, s.CPU, fix)
		case s.Memory >= size.memory:
			at.overriddenAt("memory", "taskDefinition", "Memory").addf("a %s has %d MiB, of which the system keeps some, so a task of %d would never start; %s",
				fleet.InstanceType, size.memory, s.Memory, fix)
		case s.Memory > usable:
			at.overriddenAt("memory", "taskDefinition", "Memory").warnf("a %s leaves tasks about %d of its %d MiB, so one of %d may never start; %s",
				fleet.InstanceType, usable, size.memory, s.Memory, fix)
		case s.CPU+daemons.cpu > size.cpu || s.Memory+daemons.memory > usable:
			at.warnf("daemons take %d CPU units and %d MiB of each %s, so this task may not fit beside them; %s",
				daemons.cpu, daemons.memory, fleet.InstanceType, fix)
		case count > each*fleet.Max && fleet.Max > 0:
			at.warnf("a %s holds %d of these tasks and ec2.max is %d, so the service cannot reach %d; raise ec2.max, or ask for fewer",
				fleet.InstanceType, each, fleet.Max, count)
		}
	}
}

// takenEverywhere returns what a daemon takes of each instance.
func (m member) takenEverywhere() room {
	if !m.Daemon || len(m.Placement.MemberOf) > 0 {
		return room{}
	}
	s := m.Overridden()
	return room{s.CPU, s.Memory}
}

// wanted returns the number of tasks that a deploy waits for.
func wanted(s workload.Settings) int {
	if s.Scaling != nil {
		return *s.Scaling.Min
	}
	return *cmp.Or(s.Count, new(0))
}
