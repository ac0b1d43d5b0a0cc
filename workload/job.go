package workload

import (
	"cmp"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/holdfast/holdfast/internal/model/schedule"
)

// A Job is the service's own task, with its released image, run on a schedule with another command.
type Job struct {
	When
	// Command replaces the main container's command. Required, unless the service has count 0 and no command; then the image decides.
	Command []string
	// Env holds environment variables to add to the service's.
	Env map[string]string
	// CPU is the task's size in CPU units. By default the service's, or on Fargate more if the memory needs it.
	CPU int
	// Memory is the task's memory in MiB. By default the service's, or on Fargate more if the CPU needs it.
	Memory int
	// Timeout is when the controller stops a run, counted from the creation of its task. A run keeps the timeout that it started with, and one that had none gets the new one. By default it never does.
	Timeout time.Duration
	// Overlap says what happens when a run is due and another has not stopped: allow, the default, starts it, and skip leaves it out.
	// With neither written, a job gets a warning if its Timeout is longer than the time between two runs, or if it has none and runs twice a day or more.
	Overlap Overlap
}

// An Overlap says whether several runs of a job may run at once.
type Overlap string

// The choices.
const (
	AllowOverlap Overlap = "allow"
	SkipOverlap  Overlap = "skip"
)

// Values lists the choices.
func (Overlap) Values() []string { return []string{string(AllowOverlap), string(SkipOverlap)} }

const (
	maxOverrides   = 8192 // characters in RunTask's overrides, as JSON
	maxJobSchedule = 256  // characters in Scheduler's expression
	maxJobTimeout  = 30 * 24 * time.Hour
)

// JobSize returns the CPU units and the MiB of a job's task.
func (s Settings) JobSize(j Job) (cpu, memory int) {
	s = s.WithDefaults()
	cpu, memory = cmp.Or(j.CPU, s.CPU), cmp.Or(j.Memory, s.Memory)
	if s.Capacity == Fargate && (j.CPU != 0 || j.Memory != 0) {
		cpu, memory = FargateSize(cpu, memory)
	}
	return cmp.Or(j.CPU, cpu), cmp.Or(j.Memory, memory)
}

// JobOverrides returns what a job changes in its task.
func (s Settings) JobOverrides(j Job) TaskOverride {
	overrides := TaskOverride{Containers: []ContainerOverride{{MainContainer, j.Command, variables(j.Env)}}}
	if j.CPU != 0 || j.Memory != 0 {
		cpu, memory := s.JobSize(j)
		overrides.CPU, overrides.Memory = strconv.Itoa(cpu), strconv.Itoa(memory)
	}
	return overrides
}

// A TaskOverride has the shape that RunTask takes as JSON.
type TaskOverride struct {
	Containers []ContainerOverride `json:"containerOverrides"`
	CPU        string              `json:"cpu,omitempty"`
	Memory     string              `json:"memory,omitempty"`
}

// A ContainerOverride is one container's part of a task's overrides.
type ContainerOverride struct {
	Name        string     `json:"name"`
	Command     []string   `json:"command,omitempty"`
	Environment []Variable `json:"environment,omitempty"`
}

// A Variable is an entry of a container's environment, as ECS takes it.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func variables(env map[string]string) (all []Variable) {
	for _, name := range sortedKeys(env) {
		all = append(all, Variable{name, env[name]})
	}
	return all
}

func (s Settings) checkJobs(r report) {
	usesHostPorts, needed := s.UsesHostPorts(), s.containersNeed()
	for _, name := range sortedKeys(s.Jobs) {
		at, job := r.at(name), s.Jobs[name]
		checkPartName(at, name)
		job.check(at)
		if len(job.Schedule) > maxJobSchedule {
			at.at("Schedule").addf("this has %d characters, and Scheduler takes %d; use ranges and steps in place of lists", len(job.Schedule), maxJobSchedule)
		}
		if len(job.Command) == 0 && !s.imageIsTheJob() {
			at.addf(`the job needs a command, such as ["./app", "report"]`)
		}
		if size := utf8.RuneCountInString(compact(s.JobOverrides(job))); size > maxOverrides {
			at.addf("the job's command and env take %d characters as JSON, and ECS starts no task with over %d; "+
				"move long values to the service's env, or the command into a script in the image", size, maxOverrides)
		}
		for _, variable := range sortedKeys(job.Env) {
			if why := CheckVariable(variable); why != "" {
				at.at("Env", variable).warnf("%s", why)
			}
		}
		if job.Timeout != 0 {
			at.at("Timeout").lasts(job.Timeout, time.Minute, maxJobTimeout) // the controller looks once a minute
		}
		job.checkOverlap(at)
		if job.CPU != 0 || job.Memory != 0 {
			s.checkJobSize(at, job, needed)
		}
		if usesHostPorts {
			at.addf("a job uses the service's task definition, so its host ports clash with the service's own tasks; use awsvpc or a free host port, or give the job a service of its own with count: 0")
		}
	}
}

// checkOverlap warns of runs that can pile up, unless the job says that they may.
func (j Job) checkOverlap(r report) {
	oneOf(r.at("Overlap"), j.Overlap)
	s, _ := schedule.Parse(j.Schedule)
	const fix = "so runs that hang would pile up; set overlap: skip, or a timeout of at most %s"
	switch period := s.Period(); {
	case j.Overlap != "" || period == 0:
	case j.Timeout == 0 && period <= 12*time.Hour: // a rarer job's second run raises an alert long before a third starts
		r.warnf("the job has no timeout and can start every %s, "+fix, short(period), short(period))
	case j.Timeout > period:
		r.at("Timeout").warnf("a run may last %s and the job can start every %s, "+fix, short(j.Timeout), short(period), short(period))
	}
}

// imageIsTheJob reports whether the image's own command is free for a job: no task of the service runs it, and nothing replaces it.
func (s Settings) imageIsTheJob() bool { return s.Count != nil && *s.Count == 0 && len(s.Command) == 0 }

// A need is the CPU units and the MiB that a task must have for its containers.
type need struct{ cpu, memory int }

func (s Settings) containersNeed() need {
	shares, limits := 0, 0
	for _, sidecar := range s.Sidecars {
		shares, limits = shares+sidecar.CPU, limits+sidecar.Memory
	}
	return need{shares, max(limits+1, s.reservedMemory())}
}

func (s Settings) checkJobSize(r report, job Job, needed need) {
	cpu, memory := s.JobSize(job)
	s.checkSize(r, cpu, memory)
	if cpu > 0 && memory > 0 && (needed.cpu > cpu || needed.memory > memory) {
		r.addf("the job's task has the service's containers, which take %d CPU units and %d MiB of its %d and %d; make it larger",
			needed.cpu, needed.memory, cpu, memory)
	}
}
