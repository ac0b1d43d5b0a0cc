// Package workload describes a service and its stores in plain Go values, and knows which
// descriptions AWS would refuse.
//
// It imports neither the CDK nor a file format. The constructs package and the
// config package both build on it, so a mistake gets the same answer in Go as in
// holdfast.yaml, and gets it before anything is deployed.
package workload

import (
	"cmp"
	"regexp"
	"time"

	"github.com/holdfast/holdfast/internal/model/schema"
)

// Settings are the parts of a service that refer to no CDK construct. The zero
// value is one small Fargate task with no port.
//
// Each field's tag says what a process makes of it: it inherits the service's value, has its own,
// shares the service's and cannot change it, or never has one.
type Settings struct {
	// CPU is the task's size in CPU units; 1024 is one vCPU. By default 256.
	CPU int `process:"inherits"`
	// Memory is the task's memory in MiB. By default the least that Fargate offers with the CPU, or 512 on EC2.
	Memory int `process:"inherits"`
	// Architecture is amd64, the default, or arm64.
	Architecture Architecture `process:"shares" refusal:"every process runs the service's image, which is checked for {value}; remove this, or make it a service"`

	// Container is the main container, which runs the released image.
	Container
	// Sidecars are the task's other containers, by name.
	Sidecars map[string]Sidecar `process:"inherits"`
	// Volumes are what the containers can mount, by name.
	Volumes map[string]Volume `process:"inherits"`
	// EphemeralStorage is the task's disk on Fargate, from 21 to 200 GiB. By default 20.
	EphemeralStorage int `process:"inherits"`
	// Permissions are IAM statements for the task's role.
	Permissions []Permission `process:"inherits"`
	// Exec lets operators open a shell in a task through ECS Exec. By default false.
	Exec bool `process:"inherits"`
	// Logs is where the containers' output goes.
	Logs Logs `process:"byField"`

	// Port is where the main container listens. By default it has none, which makes the service a worker.
	Port int `process:"own"`
	// HostPort is the instance's port for Port, in bridge mode. By default a free one is picked.
	HostPort int `process:"own"`
	// Routes select the load balancer's requests that go to the port. By default none do.
	Routes []Route `process:"own"`
	// Target is the sidecar, such as a proxy, whose first TCP port takes the load balancer's requests. By default Port does.
	Target string `process:"own"`
	// TargetGroup is the ARN of an existing target group for the tasks to join, beside any routes. By default there is none.
	TargetGroup string `process:"own"`
	// Protocol is what the load balancer speaks to the tasks: http, the default, http2 or grpc. The last two need an HTTPS listener.
	Protocol Protocol `process:"own"`
	// Stickiness is how long a cookie keeps a client with one task. By default each request can go to any.
	Stickiness time.Duration `process:"own"`
	// HealthCheck is how the load balancer tells that a task is ready.
	HealthCheck HealthCheck `process:"own"`
	// Discovery is how other services find this one: cloudMap or serviceConnect. By default they cannot.
	Discovery Discovery `process:"own"`

	// Count is a fixed number of tasks. By default 1, unless the service scales or is a daemon.
	Count *int `process:"own"`
	// Scaling lets the number of tasks follow the load. No deploy or release resets it.
	Scaling *Scaling `process:"own"`
	// Daemon runs one task on each instance, on EC2. Changing it replaces the service. By default false.
	Daemon bool `process:"own"`

	// Capacity is fargate, the default, or ec2.
	Capacity Capacity `process:"inherits"`
	// Spot moves a share of the tasks to Fargate Spot. By default none run there.
	Spot *Spot `process:"inherits"`
	// PlatformVersion is the Fargate platform version. By default the latest.
	PlatformVersion string `process:"inherits"`
	// NetworkMode is awsvpc, the default, or on EC2 bridge or host.
	NetworkMode NetworkMode `process:"shares" refusal:"a process shares its service's security group, and so its {value} mode; remove this, or make it a service"`
	// Placement says which instances get the tasks, on EC2.
	Placement Placement `process:"inherits"`

	// Deployment is how new tasks replace old ones.
	Deployment Deployment `process:"byField"`
	// PreRelease is a task, such as a migration, that must succeed before each new image rolls out.
	PreRelease *PreRelease `process:"never" refusal:"this setting runs once in a release, for all processes; move it to the service"`
	// PostRelease is a task, such as a smoke test, that runs once every process is healthy on a new image. If it fails, the release is taken back.
	PostRelease *PostRelease `process:"never" refusal:"this setting runs once in a release, for all processes; move it to the service"`
	// ReleaseAfter names services that go first. In a set that has both, this service rolls out only once that one has passed,
	// and goes back before it. By default a set's services roll out side by side.
	ReleaseAfter []string `process:"never" refusal:"a service's processes are released together; move this to the service"`
	// Jobs run on a schedule with the released image, by name.
	Jobs map[string]Job `process:"own"`

	// ServiceName is the name in ECS. A named service cannot be replaced, so by default CloudFormation picks one.
	ServiceName string `process:"own"`
	// Tags go on the service's resources. They merge over the environment's. Holdfast adds holdfast:environment, on which
	// its roles' rights rest.
	Tags map[string]string `process:"inherits"`
	// ManagedTags has ECS tag tasks with their cluster and service. By default true.
	ManagedTags *bool `process:"inherits"`
	// PropagateTags is where tasks get their other tags from: service, the default, taskDefinition or none.
	PropagateTags TagSource `process:"inherits"`

	// Overrides set what has no key of its own, in CloudFormation's names. By default there are none.
	Overrides Overrides `process:"byField"`
}

// A Discovery is a way for services to find one another.
type Discovery string

// The ways.
const (
	CloudMap       Discovery = "cloudMap"       // DNS records for the tasks
	ServiceConnect Discovery = "serviceConnect" // a proxy in each task, the callers' too
)

// Values lists the ways.
func (Discovery) Values() []string { return []string{"cloudMap", "serviceConnect"} }

// A TagSource is where tasks get their tags from.
type TagSource string

// Values lists the sources.
func (TagSource) Values() []string { return []string{"service", "taskDefinition", "none"} }

// WithDefaults returns the settings with the defaults filled in.
func (s Settings) WithDefaults() Settings {
	s.Capacity, s.Architecture, s.NetworkMode = cmp.Or(s.Capacity, Fargate), cmp.Or(s.Architecture, AMD64), cmp.Or(s.NetworkMode, AWSVPC)
	s.CPU = cmp.Or(s.CPU, smallestCPU)
	if s.Capacity == EC2 {
		s.Memory = cmp.Or(s.Memory, 512)
	}
	s.Memory = cmp.Or(s.Memory, fargateMemory[s.CPU].min)
	if s.Logs.Group == "" {
		s.Logs.RetentionDays = cmp.Or(s.Logs.RetentionDays, 30)
	}
	s.ManagedTags, s.PropagateTags = cmp.Or(s.ManagedTags, new(true)), cmp.Or(s.PropagateTags, "service")
	s.HealthCheck, s.Deployment = s.HealthCheck.withDefaults(s.Protocol), s.Deployment.withDefaults(s.Daemon)

	// What is behind a pointer is copied first, since it is the caller's.
	if s.Scaling != nil {
		s.Scaling = new(*s.Scaling)
		s.Scaling.Min = cmp.Or(s.Scaling.Min, new(1))
		s.Scaling.Cooldown = s.Scaling.Cooldown.withDefaults()
	} else if !s.Daemon {
		s.Count = cmp.Or(s.Count, new(1))
	}
	if s.Spot != nil {
		s.Spot = new(*s.Spot)
		s.Spot.SpotWeight = cmp.Or(s.Spot.SpotWeight, 1)
	}
	s.PreRelease, s.PostRelease = s.PreRelease.withDefaults(), s.PostRelease.withDefaults()
	return s
}

var serviceName = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,254}$`)

// Check returns every problem in the settings. Balanced says that the service is
// behind a load balancer even without routes, as it can be in Go.
func (s Settings) Check(balanced bool) []Problem {
	return s.examine(balanced, func(r report) []Problem { return *r.problems })
}

// Warnings returns the settings that AWS may take, and that may not do what they say.
func (s Settings) Warnings() []Problem {
	return s.examine(false, func(r report) []Problem { return *r.warnings })
}

// examine returns one kind of finding: those of the keys and the overrides as they are written, then
// those that are there only once the overrides apply.
func (s Settings) examine(balanced bool, kind func(report) []Problem) []Problem {
	given, s := s, s.WithDefaults()
	r := s.checkKeys(given, balanced)
	s.checkOverrides(r)
	all := s.substitutes(r)
	s.substituted(all).checkKeyless(r)
	if len(all) == 0 {
		return kind(r)
	}
	with := func(some []substitute) []Problem { return kind(s.substituted(some).checkKeys(given, balanced)) }
	return append(kind(r), blame(added(with(all), kind(r)), all, with)...)
}

// checkKeys looks at all but the overrides. The settings have their defaults, which given lacks.
func (s Settings) checkKeys(given Settings, balanced bool) report {
	r := newReport()
	s.checkCapacity(r)
	s.checkContainers(r)
	s.checkTask(r)
	s.checkSizes(r)
	s.checkRouting(r, given.HealthCheck, balanced)
	s.checkServing(r, balanced)
	if s.Daemon {
		s.checkDaemon(r, given)
	} else {
		s.checkCount(r)
	}
	s.checkDeployment(r.at("Deployment"))
	s.checkJobs(r.at("Jobs"))
	checkTags(r.at("Tags"), s.Tags)
	r.at("Tags").addFaults(schema.FunctionKeys(s.Tags)) // some resources take their tags as a mapping
	oneOf(r.at("PropagateTags"), s.PropagateTags)
	if s.ServiceName != "" && !serviceName.MatchString(s.ServiceName) && !isToken(s.ServiceName) {
		r.at("ServiceName").addf("%q cannot name an ECS service; use up to 255 letters, digits, hyphens and underscores", s.ServiceName)
	}
	return r
}
