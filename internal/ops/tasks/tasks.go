// Package tasks shows a service's running and lately stopped tasks, and says in plain words why one stopped.
// It changes nothing.
package tasks

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Kind says what started a task.
type Kind string

// The kinds.
const (
	OfService   Kind = "service"
	OfJob       Kind = "job"
	OfRun       Kind = "run"
	PreRelease  Kind = "pre-release"
	PostRelease Kind = "post-release"
	Other       Kind = "other" // something else has run the service's task definition
)

// A Task is what ECS says of one.
type Task struct {
	ID        string    `json:"task"`
	Process   string    `json:"process,omitempty"`
	Kind      Kind      `json:"kind,omitempty"`
	Status    string    `json:"status"`
	Health    string    `json:"health,omitempty"` // by its containers' own checks
	Image     string    `json:"image"`
	Zone      string    `json:"zone,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	StoppedAt time.Time `json:"stoppedAt,omitzero"`
	// Container is the one that made it stop, or else the main one. ExitCode is that container's.
	Container string `json:"container"`
	ExitCode  *int32 `json:"exitCode,omitempty"`
	// Cause is why it stops, in a few plain words, and Reason the same in ECS's.
	//manual:publish
	Cause  string `json:"cause,omitempty"`
	Reason string `json:"reason,omitempty"`

	Seen health.Task `json:"-"`
}

// Describe reads a task, but for its process and its kind.
func Describe(t types.Task, mainContainer string) Task {
	seen := live.TaskOf(t, mainContainer)
	task := Task{
		ID: seen.ID, Status: strings.ToLower(aws.ToString(t.LastStatus)), Image: seen.Image, Zone: aws.ToString(t.AvailabilityZone),
		CreatedAt: seen.Created.UTC(), StoppedAt: aws.ToTime(t.StoppedAt).UTC(), Container: seen.Container, Seen: seen,
	}
	if t.HealthStatus != types.HealthStatusUnknown {
		task.Health = strings.ToLower(string(t.HealthStatus))
	}
	// When a sidecar runs out of memory, the main container is stopped, and may then fail too.
	i := slices.IndexFunc(t.Containers, func(c types.Container) bool { return outOfMemory.MatchString(aws.ToString(c.Reason)) })
	if i < 0 || !live.OfService(t) {
		i = slices.IndexFunc(t.Containers, func(c types.Container) bool { return aws.ToString(c.Name) == seen.Container })
	}
	reason := aws.ToString(t.StoppedReason)
	if i >= 0 {
		culprit := t.Containers[i]
		task.Container, task.ExitCode = aws.ToString(culprit.Name), culprit.ExitCode
		if own := aws.ToString(culprit.Reason); !strings.Contains(reason, own) {
			reason = strings.TrimPrefix(reason+": "+own, ": ")
		}
	}
	if seen.Stopping || seen.Stopped {
		task.Reason, task.Cause = reason, causeOf(t, reason, task.ExitCode)
	}
	return task
}

// An Event is one of an ECS service's.
type Event struct {
	At      time.Time `json:"at"`
	Process string    `json:"process,omitempty"`
	Message string    `json:"message"`
}

// A Report has the tasks that have not stopped first. Within that, and in Events, the newest is first.
type Report struct {
	Service string  `json:"service"`
	Tasks   []Task  `json:"tasks"`
	Events  []Event `json:"events"`
}

// A family is a family of task definitions, and what is known of the service's tasks in it. Another app may share it.
type family struct {
	name, process string
	kind          Kind
	stack         live.Stack // of the process, if the family is a process's
}

// Read reports on one process or, with "", on them all and on the releases' tasks.
func Read(ctx context.Context, account *live.Reader, service record.Service, spec *record.Spec, stack live.Stack, only string) (Report, error) {
	const eventsOfEach = 5
	report := Report{service.Name, []Task{}, []Event{}}
	processes, families := []string{only}, []family{{name: service.RunFamily(), kind: OfRun}}
	if only == "" {
		processes = spec.ProcessNames()
		families = append(families, family{name: service.PreReleaseFamily(), kind: PreRelease}, family{name: service.PostReleaseFamily(), kind: PostRelease})
	}
	for _, process := range processes {
		if definition := stack.Of(process).Outputs[record.OutputTaskDefinition]; definition != "" {
			families = append(families, family{live.FamilyOf(definition), process, Other, stack.Of(process)})
		}
		running, err := account.Service(ctx, stack.Of(process), spec.Of(process))
		if err != nil {
			return report, err
		}
		events := running.Described.Events
		for _, e := range events[:min(len(events), eventsOfEach)] {
			report.Events = append(report.Events, Event{aws.ToTime(e.CreatedAt).UTC(), process, aws.ToString(e.Message)})
		}
	}
	found, err := awsclient.ReadEach(ctx, families, func(ctx context.Context, f family) ([]types.Task, error) {
		return account.OfFamilies(ctx, spec.Cluster, []string{f.name}, nil)
	})
	if err != nil {
		return report, err
	}
	byID := map[string]Task{} // one that stopped meanwhile is there twice, the later view last
	for i, f := range families {
		for _, t := range found[i] {
			task := Describe(t, spec.Container)
			task.Process, task.Kind = f.origin(service, t)
			if f.isOwn(service, t) && (only == "" || task.Process == only) {
				byID[task.ID] = task
			}
		}
	}
	report.Tasks = slices.AppendSeq(report.Tasks, maps.Values(byID))
	slices.SortFunc(report.Tasks, func(a, b Task) int {
		if a.StoppedAt.IsZero() != b.StoppedAt.IsZero() {
			return a.StoppedAt.Compare(b.StoppedAt)
		}
		return cmp.Or(b.StoppedAt.Compare(a.StoppedAt), b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	slices.SortStableFunc(report.Events, func(a, b Event) int { return b.At.Compare(a.At) })
	return report, nil
}

// isOwn reports whether one of the family's tasks is the service's.
func (f family) isOwn(service record.Service, t types.Task) bool {
	if job, ok := record.ParseJob(aws.ToString(t.Group)); ok {
		return job.Service == service
	}
	switch by := aws.ToString(t.StartedBy); {
	case live.OfService(t):
		return f.stack.Runs(t)
	case f.kind == Other:
		return aws.ToString(t.TaskDefinitionArn) == f.stack.Outputs[record.OutputTaskDefinition]
	case f.kind == OfRun:
		return strings.HasPrefix(by+"/", service.RunBy("")+"/")
	default:
		return by == service.StartedBy()
	}
}

func (f family) origin(service record.Service, t types.Task) (process string, kind Kind) {
	process, kind = f.process, f.kind
	if own, ok := strings.CutPrefix(aws.ToString(t.StartedBy), service.RunBy("")+"/"); ok {
		process = own
	}
	if _, ok := record.ParseJob(aws.ToString(t.Group)); ok {
		kind = OfJob
	} else if live.OfService(t) {
		kind = OfService
	}
	return process, kind
}
