package workload

import (
	"regexp"
	"strings"
)

// A Capacity is what tasks run on.
type Capacity string

// The kinds of capacity.
const (
	Fargate Capacity = "fargate"
	EC2     Capacity = "ec2"
)

// Values lists the kinds of capacity.
func (Capacity) Values() []string { return []string{"fargate", "ec2"} }

// An Architecture is a kind of CPU, named as image registries name it.
type Architecture string

// The architectures that ECS runs.
const (
	AMD64 Architecture = "amd64"
	ARM64 Architecture = "arm64"
)

// Values lists the architectures.
func (Architecture) Values() []string { return []string{"amd64", "arm64"} }

// A NetworkMode is how a task is attached to the network.
type NetworkMode string

// The network modes.
const (
	AWSVPC NetworkMode = "awsvpc" // an address and a security group of its own
	Bridge NetworkMode = "bridge" // ports mapped to the instance's
	Host   NetworkMode = "host"   // the instance's own ports
)

// Values lists the network modes.
func (NetworkMode) Values() []string { return []string{"awsvpc", "bridge", "host"} }

// Spot shares a Fargate service's tasks between regular and Spot capacity.
type Spot struct {
	// Base is the number of tasks that always run on regular Fargate. By default 0.
	Base int
	// RegularWeight is regular Fargate's share of the rest. By default 0.
	RegularWeight int
	// SpotWeight is Fargate Spot's share of the rest. By default 1.
	SpotWeight int
}

// Placement says which instances get a service's tasks, on EC2.
type Placement struct {
	// Strategies apply in order. By default ECS spreads tasks over the zones.
	Strategies []Strategy
	// MemberOf holds expressions, in ECS's cluster query language, that an instance must match.
	MemberOf []string
	// DistinctInstance keeps two tasks off one instance. By default false.
	DistinctInstance bool
}

// A Strategy is one way to choose among instances. Set one field.
type Strategy struct {
	// Spread evens tasks out over zone, host, or an attribute such as attribute:ecs.instance-type.
	Spread string
	// Binpack fills instances by cpu or by memory.
	Binpack Resource
	// Random picks any instance.
	Random bool
}

// A Resource is something of an instance's that tasks use up.
type Resource string

// Values lists the resources.
func (Resource) Values() []string { return []string{"cpu", "memory"} }

// UsesHostPorts reports whether two of the service's tasks would collide on one instance.
func (s Settings) UsesHostPorts() bool {
	for _, c := range s.containers() {
		for _, p := range c.Ports {
			if p.HostPort != 0 || s.NetworkMode == Host {
				return true
			}
		}
	}
	return false
}

const zoneAttribute = "attribute:ecs.availability-zone"

// RebalancingObstacle names what keeps ECS from moving the service's tasks between zones, or returns "".
func (s Settings) RebalancingObstacle() string {
	p := s.Placement
	switch {
	case s.Daemon:
		return "a daemon"
	case s.Deployment.MaxPercent == 100:
		return "a service with a maxPercent of 100"
	case len(p.Strategies) > 0 && p.Strategies[0].Spread != "zone" && p.Strategies[0].Spread != zoneAttribute:
		return "a service whose first placement strategy does not spread over zones"
	case strings.Contains(strings.Join(p.MemberOf, " "), zoneAttribute):
		return "a service whose placement constraint names a zone"
	}
	return ""
}

var platformVersion = regexp.MustCompile(`^(LATEST|1\.4\.\d+)$`)

func (s Settings) checkCapacity(r report) {
	oneOf(r.at("Capacity"), s.Capacity)
	oneOf(r.at("Architecture"), s.Architecture)
	oneOf(r.at("NetworkMode"), s.NetworkMode)
	placed := len(s.Placement.Strategies)+len(s.Placement.MemberOf) > 0 || s.Placement.DistinctInstance
	s.checkSize(r, s.CPU, s.Memory)
	if s.Capacity == EC2 {
		refuseAll(r, "is for Fargate; remove it, or remove capacity: ec2", map[string]bool{
			"Spot": s.Spot != nil, "PlatformVersion": s.PlatformVersion != "", "EphemeralStorage": s.EphemeralStorage != 0,
		})
		s.Placement.check(r.at("Placement"))
		return
	}
	refuseAll(r, "needs instances, and Fargate has none; remove it, or set capacity: ec2", map[string]bool{
		"Daemon": s.Daemon, "Placement": placed, "NetworkMode": s.NetworkMode != AWSVPC,
	})
	if s.PlatformVersion != "" && !platformVersion.MatchString(s.PlatformVersion) {
		r.at("PlatformVersion").addf("%q is not a current platform version; use 1.4.0 or LATEST", s.PlatformVersion)
	}
	if s.EphemeralStorage != 0 {
		r.at("EphemeralStorage").between(s.EphemeralStorage, 21, 200)
	}
	if s.Spot != nil {
		r.at("Spot", "Base").between(s.Spot.Base, 0, maxTasks)
		r.at("Spot", "RegularWeight").between(s.Spot.RegularWeight, 0, 1000)
		r.at("Spot", "SpotWeight").between(s.Spot.SpotWeight, 1, 1000)
	}
}

func (s Settings) checkSize(r report, cpu, memory int) {
	if s.Capacity != EC2 {
		checkFargateSize(r, cpu, memory)
		return
	}
	r.at("CPU").between(cpu, 128, 196_608)
	r.at("Memory").between(memory, 6, 1<<22)
}

// refuseAll reports each field that is set.
func refuseAll(r report, why string, set map[string]bool) {
	for _, field := range sortedKeys(set) {
		if set[field] {
			r.at(field).addf("this setting %s", why)
		}
	}
}

func (p Placement) check(r report) {
	if len(p.Strategies) > 5 || len(p.MemberOf) > 9 {
		r.addf("a service can have at most 5 placement strategies and 9 memberOf expressions; use fewer")
	}
	for i, s := range p.Strategies {
		at := r.item("Strategies", i)
		oneOf(at.at("Binpack"), s.Binpack)
		if howMany(s.Spread != "", s.Binpack != "", s.Random) != 1 {
			at.addf("set one of spread, binpack and random, as in {binpack: memory}")
		} else if s.Spread != "" && s.Spread != "zone" && s.Spread != "host" && s.Spread != "instanceId" && !strings.HasPrefix(s.Spread, "attribute:") {
			at.at("Spread").addf("ECS cannot spread over %q; use zone, host or attribute:NAME", s.Spread)
		}
	}
	for i, expression := range p.MemberOf {
		if expression == "" || len(expression) > 2000 {
			r.item("MemberOf", i).addf("write an expression of up to 2000 characters, as in attribute:ecs.instance-type =~ m7g.*")
		}
	}
}

func (s Settings) checkDaemon(r report, given Settings) {
	refuseAll(r, "does not apply to a daemon, which runs one task on each instance; remove it", map[string]bool{
		"Count": given.Count != nil, "Scaling": given.Scaling != nil,
	})
	if len(s.Placement.Strategies) > 0 || s.Placement.DistinctInstance {
		r.at("Placement").addf("a daemon runs one task on each instance; keep only memberOf, which chooses the instances")
	}
	if d := s.Deployment; d.MaxPercent != 100 || *d.MinPercent == 100 || d.Shifts() {
		r.at("Deployment").addf("a daemon's old task must stop before its new one starts; use a rolling deployment, a maxPercent of 100 and a minPercent below 100")
	}
}
