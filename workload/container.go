package workload

import (
	"cmp"
	"maps"
	"time"
)

// Names that Holdfast gives to containers.
const (
	// MainContainer runs the released image.
	MainContainer = "app"
	// LogRouter is the FireLens container.
	LogRouter = "log-router"
)

// Container holds what the main container and a sidecar have in common.
type Container struct {
	// Command replaces the image's CMD. By default the image decides.
	Command []string `process:"inherits"`
	// EntryPoint replaces the image's ENTRYPOINT. By default the image decides.
	EntryPoint []string `process:"inherits"`
	// Env holds environment variables.
	Env map[string]string `process:"inherits"`
	// EnvFiles are files of variables that ECS reads when a task starts, as in s3://bucket/app.env. Env wins over them.
	// New tasks get a changed file without a deploy, and a rollback does not bring the old one back.
	EnvFiles []string `process:"inherits"`
	// User is a user, a uid or uid:gid to run as. By default the image decides.
	User string `process:"inherits"`
	// WorkingDirectory is where the command starts. By default the image decides.
	WorkingDirectory string `process:"inherits"`
	// Ports are ports on which the container listens, beside the service's port.
	Ports []Port `process:"own"`
	// Mounts put the task's volumes in the container.
	Mounts []Mount `process:"inherits"`
	// Probe is a health check that ECS runs inside the container. By default there is none.
	Probe *Probe `process:"own"`
	// After says, by container name, what must happen before this one starts. The main container is called app.
	After map[string]Milestone `process:"inherits"`
	// StopTimeout is the time from SIGTERM to SIGKILL. By default 30s.
	StopTimeout time.Duration `process:"inherits"`
	// ReadOnlyRoot makes the root file system read-only. By default false.
	ReadOnlyRoot bool `process:"inherits"`
	// Init runs an init process, which passes signals on and reaps orphaned processes. By default false.
	Init bool `process:"inherits"`
	// Restart starts the container again within its task if it fails after running for five minutes. An earlier crash
	// still fails a release. By default false.
	Restart bool `process:"inherits"`
	// MemoryReservation is a soft limit in MiB, which holds when memory is short. By default there is none.
	MemoryReservation int `process:"inherits"`
	// Ulimits are limits by name, such as nofile. One number is both the soft and the hard limit.
	Ulimits map[string]Ulimit `config:"whole" process:"inherits"`
	// Labels are Docker labels, such as those by which an agent finds what to monitor.
	Labels map[string]string `process:"inherits"`
}

// A Sidecar is another container in each task.
type Sidecar struct {
	// Image is a fixed image with a tag or a digest. In holdfast.yaml it can be a repository instead, as in {ecr: shop/proxy},
	// whose images are released with the service. By default the sidecar shares the service's released image.
	Image string
	// Credentials is the name or ARN of a Secrets Manager secret with a username and a password, for a private, fixed Image outside ECR.
	Credentials string
	// Essential is false if the task should live on when this container exits. By default true.
	Essential *bool
	// CPU is the sidecar's share of the task's CPU units. By default it has no reserved share.
	CPU int
	// Memory is the sidecar's limit in MiB. By default only the task's limit applies.
	Memory int

	Container
	// Overrides set what has no key of its own, in CloudFormation's names. By default there are none.
	Overrides SidecarOverrides
}

// IsEssential reports whether the task stops when the sidecar does.
func (s Sidecar) IsEssential() bool { return s.Essential == nil || *s.Essential }

// A Port is one on which a container listens.
type Port struct {
	// Port is the container's port. Required.
	Port int
	// HostPort is the instance's port, in bridge mode. By default a free one is picked.
	HostPort int
	// UDP makes it a UDP port. By default it is TCP.
	UDP bool
}

// A Mount puts a volume in a container.
type Mount struct {
	// Volume is one of the service's volumes. Required.
	Volume string
	// Path is where it appears in the container. Required.
	Path string
	// ReadOnly keeps the container from writing to it. By default false.
	ReadOnly bool
}

// A Probe is a command that ECS runs in a container to tell whether it is healthy.
type Probe struct {
	// Command must exit with 0. It runs without a shell; start it with CMD-SHELL for one. Required.
	Command []string
	// Interval is the time between probes. By default 10s.
	Interval time.Duration
	// Timeout is how long a probe may take, from 2s to 60s, whatever the interval. By default 5s.
	Timeout time.Duration
	// Retries is the number of failures that make the container unhealthy. By default 3.
	Retries int
	// StartPeriod is how long failures do not count after a start. By default 60s.
	StartPeriod time.Duration
}

// WithDefaults returns the probe with every default filled in.
func (p Probe) WithDefaults() Probe {
	p.Interval, p.Timeout = cmp.Or(p.Interval, 10*time.Second), cmp.Or(p.Timeout, 5*time.Second)
	p.Retries, p.StartPeriod = cmp.Or(p.Retries, 3), cmp.Or(p.StartPeriod, time.Minute)
	return p
}

// A Milestone is a point in a container's life that another can wait for.
type Milestone string

// The milestones.
const (
	Started   Milestone = "start"
	Healthy   Milestone = "healthy"  // its probe passes
	Completed Milestone = "complete" // it has exited
	Succeeded Milestone = "success"  // it has exited with 0
)

// Values lists the milestones.
func (Milestone) Values() []string { return []string{"start", "healthy", "complete", "success"} }

// FixedImages returns the images in the task that no release changes.
func (s Settings) FixedImages() []string {
	var images []string
	for _, name := range sortedKeys(s.Sidecars) {
		if fixed := s.Sidecars[name].Image; fixed != "" {
			images = append(images, fixed)
		}
	}
	if s.Logs.FireLens != nil {
		images = append(images, s.Logs.FireLens.Image)
	}
	return images
}

// AllPorts returns the ports of the main container, the service's own first.
func (s Settings) AllPorts() []Port {
	if s.Port == 0 {
		return s.Ports
	}
	return append([]Port{{Port: s.Port, HostPort: s.HostPort}}, s.Ports...)
}

// Router returns the FireLens container. The settings must have FireLens, and their defaults.
func (s Settings) Router() Sidecar {
	router := Sidecar{Image: s.Logs.FireLens.Image, Essential: s.Logs.FireLens.Essential}
	// One that the task outlives is started again, or the task would run on without logs.
	router.MemoryReservation, router.Restart = min(50, s.Memory/4+4), !router.IsEssential()
	return router
}

// containers returns every container by name, the main one as a sidecar like the others.
func (s Settings) containers() map[string]Sidecar {
	all := map[string]Sidecar{}
	maps.Copy(all, s.Sidecars)
	if s.Logs.FireLens != nil {
		all[LogRouter] = s.Router()
	}
	main := Sidecar{Container: s.Container}
	main.Ports = s.AllPorts()
	all[MainContainer] = main
	return all
}
