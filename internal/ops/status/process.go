package status

import (
	"context"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/scale"
)

// A Process is what status says of one ECS service.
type Process struct {
	Name    string `json:"name,omitempty"`
	Running string `json:"running"`
	// Incoming is the image of a rollout that has yet to replace the running one.
	Incoming string     `json:"incoming,omitempty"`
	Tasks    TaskCounts `json:"tasks"`
	URL      string     `json:"url,omitempty"`
	Drift    bool       `json:"drift"`
	// Scale is its held count, while that is in force.
	Scale *record.HeldCount `json:"scale,omitempty"`
	// Crashing holds the latest failure, if tasks of the running image keep stopping.
	Crashing string `json:"crashing,omitempty"`
	// Unknown says what could not be read for want of a right.
	Unknown string `json:"unknown,omitempty"`
	// Keep is the command that makes a drifted image the released one, and Undo the one that removes it.
	//manual:publish
	Keep string `json:"keep,omitempty"`
	Undo string `json:"undo,omitempty"`

	// These are what it was judged by, as if it were the whole service.
	stack   live.Stack
	spec    *record.Spec
	service live.Service
}

// definition returns the ARN of the task definition that its stack has, or "".
func (p Process) definition() string { return p.stack.Outputs[record.OutputTaskDefinition] }

// TaskCounts are those of all of an ECS service's deployments.
type TaskCounts struct {
	Desired int `json:"desired"`
	Running int `json:"running"`
	Pending int `json:"pending"`
	// Template is the template's fixed count, if ECS wants another. The next release or deploy of the service puts it back.
	Template *int `json:"template,omitempty"`
	// Minimum is the fewest tasks that the template's scaling ever allows, if ECS wants fewer still.
	Minimum int `json:"minimum,omitempty"`
}

// process reads and judges one process of a service.
func (v Reader) process(ctx context.Context, r store.Records, stack live.Stack, name string) (Process, error) {
	stack = stack.Of(name)
	p := Process{Name: name, URL: stack.Outputs[record.OutputURL]}
	if r.Spec == nil {
		return p, nil
	}
	r.Spec = r.Spec.Of(name)
	service, err := v.Live.Service(ctx, stack, r.Spec)
	p.stack, p.spec, p.service = stack, r.Spec, service
	if err != nil || service.ARN == "" {
		return p, err
	}
	p.Running, p.Tasks = service.Image, TaskCounts{Desired: service.Desired, Running: service.AllRunning, Pending: service.AllPending}
	p.Scale = scale.Held(r, name, v.Now())
	if p.Scale == nil && stack.Idle() {
		p.Tasks.compareWith(r.Spec.Health)
	}

	p.Crashing, err = v.crashing(ctx, r, stack, service)
	if awsclient.Denied(err) {
		p.Unknown = "whether tasks keep stopping, since these credentials lack " + awsclient.Action(err)
	} else if err != nil {
		return p, err
	}

	p.Drift = service.Image != stack.Image && stack.Idle() && !r.Status.Active.Exists()
	if p.Drift {
		if _, err := image.Resolve(image.Split(service.Image).Main, r.Spec.Repository.URI); err == nil {
			p.Keep = v.Commands.Holdfast("release", r.Service.Name, "--image", service.Image)
		}
		p.Undo = v.Commands.AWS("ecs", "update-service", "--cluster", r.Spec.Cluster, "--service", service.ARN,
			"--task-definition", stack.Outputs[record.OutputTaskDefinition])
		return p, nil
	}
	if service.Outgoing == "" {
		return p, nil
	}
	p.Running, err = v.Live.ImageOf(ctx, service.Outgoing, r.Spec.Container)
	if p.Running != service.Image {
		p.Incoming = service.Image
	}
	return p, err
}

// compareWith notes where the desired count is not one that the template gives.
func (c *TaskCounts) compareWith(template record.Health) {
	if template.Count != nil && *template.Count != c.Desired {
		c.Template = template.Count
	} else if template.MaxCount > 0 && c.Desired < template.MinCount {
		c.Minimum = template.MinCount
	}
}

// labels names the processes that are in some state.
func labels(statuses []Service, in func(Process) bool) (names []string) {
	for _, s := range statuses {
		for _, p := range s.Asked {
			if in(p) {
				names = append(names, record.Label(s.Service, p.Name))
			}
		}
	}
	return names
}
