// Package workload describes a service in plain Go values, and knows which
// descriptions AWS would refuse.
//
// It imports neither the CDK nor a file format. The constructs package and the
// config package both build on it, so a mistake gets the same answer in Go as in
// holdfast.yaml, and gets it before anything is deployed.
package workload

import (
	"cmp"
	"time"
)

// Settings are the parts of a service that refer to no other AWS resource. The
// zero value is one small Fargate task with no port.
type Settings struct {
	// CPU is the task's size in CPU units; 1024 is one vCPU. By default 256.
	CPU int
	// Memory is the task's memory in MiB. By default the least that goes with the CPU.
	Memory int
	// Architecture is amd64, the default, or arm64.
	Architecture Architecture
	// Env holds the container's environment variables.
	Env map[string]string

	// Port is where the container listens. By default it has none, which makes the service a worker.
	Port int
	// Routes select the load balancer's requests that go to the port. By default none do.
	Routes []Route
	// HealthCheck is how the load balancer tells that a task is ready.
	HealthCheck HealthCheck

	// Count is a fixed number of tasks. By default 1, unless the service scales.
	Count *int
	// Scaling lets the number of tasks follow the load. No deploy or release resets it.
	Scaling *Scaling

	// Deployment is how new tasks replace old ones.
	Deployment Deployment
	// PreRelease is a task, such as a migration, that must succeed before each new image rolls out.
	PreRelease *PreRelease
	// Logs is how the containers' output is kept.
	Logs Logs
}

// An Architecture is a kind of CPU, named as image registries name it.
type Architecture string

// The architectures that ECS runs.
const (
	AMD64 Architecture = "amd64"
	ARM64 Architecture = "arm64"
)

// Values lists the architectures.
func (Architecture) Values() []string { return []string{string(AMD64), string(ARM64)} }

// A HealthCheck is the load balancer's HTTP probe. The defaults pass a new task in
// about ten seconds, where AWS's own take over two minutes.
type HealthCheck struct {
	// Path is the path to request. By default /.
	Path string
	// Codes are the healthy status codes, such as 200,204 or 200-399. By default 200.
	Codes string
	// Interval is the time between probes. By default 10s.
	Interval time.Duration
	// Timeout is how long a probe may take. By default half the interval.
	Timeout time.Duration
	// HealthyAfter is the number of passes that bring a task back into service. By default 2.
	HealthyAfter int
	// UnhealthyAfter is the number of failures that take a task out. By default 3.
	UnhealthyAfter int
	// GracePeriod is how long a new task may fail its checks. By default 60s.
	GracePeriod time.Duration
}

// Scaling keeps each given measure near its target. The busiest one decides.
type Scaling struct {
	// Min is the least number of tasks. By default 1.
	Min *int
	// Max is the greatest number of tasks. Required.
	Max int
	// CPUPercent is the target for average CPU use.
	CPUPercent int
	// MemoryPercent is the target for average memory use.
	MemoryPercent int
	// RequestsPerMinute is the target for the requests that one task gets from the load balancer.
	RequestsPerMinute int
}

// Deployment is how new tasks replace old ones. The circuit breaker is always on, and rolls back.
type Deployment struct {
	// MinPercent is the share of tasks that stays healthy during a rollout. By default 100.
	MinPercent *int
	// MaxPercent is the share of tasks that may run during a rollout. By default 200.
	MaxPercent int
	// Drain is how long an old task keeps its open requests. By default 30s.
	Drain time.Duration
	// Settle is how long tasks with no health check must stay up before a release succeeds. By default 30s.
	Settle time.Duration
	// Timeout is how long a release may roll out before it is cancelled. By default 30m.
	Timeout time.Duration
}

// PreRelease is the service's own task, run once with the new image and another command.
type PreRelease struct {
	// Command replaces the container's command. Required.
	Command []string
	// Timeout is when the task is stopped and the release fails. By default 15m.
	Timeout time.Duration
}

// Logs is how the containers' output is kept in CloudWatch Logs.
type Logs struct {
	// RetentionDays is one of the periods that CloudWatch Logs offers. By default 30.
	RetentionDays int
}

// WithDefaults returns the settings with every default filled in.
func (s Settings) WithDefaults() Settings {
	s.CPU = cmp.Or(s.CPU, smallestCPU)
	s.Memory = cmp.Or(s.Memory, fargateMemory[s.CPU].min)
	s.Architecture = cmp.Or(s.Architecture, AMD64)
	s.Logs.RetentionDays = cmp.Or(s.Logs.RetentionDays, 30)

	h := &s.HealthCheck
	h.Path = cmp.Or(h.Path, "/")
	h.Codes = cmp.Or(h.Codes, "200")
	h.Interval = cmp.Or(h.Interval, 10*time.Second)
	h.Timeout = cmp.Or(h.Timeout, min(h.Interval/2, 2*time.Minute).Truncate(time.Second))
	h.HealthyAfter = cmp.Or(h.HealthyAfter, 2)
	h.UnhealthyAfter = cmp.Or(h.UnhealthyAfter, 3)
	h.GracePeriod = cmp.Or(h.GracePeriod, time.Minute)

	d := &s.Deployment
	d.MinPercent = cmp.Or(d.MinPercent, new(100))
	d.MaxPercent = cmp.Or(d.MaxPercent, 200)
	d.Drain = cmp.Or(d.Drain, 30*time.Second)
	d.Settle = cmp.Or(d.Settle, 30*time.Second)
	d.Timeout = cmp.Or(d.Timeout, 30*time.Minute)

	if s.Scaling == nil {
		s.Count = cmp.Or(s.Count, new(1))
	} else {
		s.Scaling = new(*s.Scaling)
		s.Scaling.Min = cmp.Or(s.Scaling.Min, new(1))
	}
	if s.PreRelease != nil {
		s.PreRelease = new(*s.PreRelease)
		s.PreRelease.Timeout = cmp.Or(s.PreRelease.Timeout, 15*time.Minute)
	}
	return s
}

// MinCount returns the fewest tasks that the service is ever meant to run.
func (s Settings) MinCount() int {
	if s = s.WithDefaults(); s.Scaling != nil {
		return *s.Scaling.Min
	}
	return *s.Count
}

// HasHealthCheck reports whether ECS can tell a working task from one that merely runs.
func (s Settings) HasHealthCheck() bool { return len(s.Routes) > 0 }
