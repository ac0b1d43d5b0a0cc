// Package status says how each service stands: what was asked for, what its stack
// has, what ECS runs, and whether those have drifted apart. It changes nothing.
package status

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/freeze"
	"github.com/holdfast/holdfast/internal/ops/jobs"
	"github.com/holdfast/holdfast/internal/ops/release"
	"github.com/holdfast/holdfast/internal/ops/scale"
	"github.com/holdfast/holdfast/internal/text/term"
)

// A Service is all that status says of one service.
type Service struct {
	Service string `json:"service"`
	// Copy is set for a copy in a slot, and Preview while that slot is taken.
	Copy    record.Copy `json:"copy,omitzero"`
	Preview Preview     `json:"preview,omitzero"`
	// Release is the latest request.
	Release   record.Release `json:"release,omitzero"`
	Requested string         `json:"requested"`
	Admitted  string         `json:"admitted"`
	Deployed  string         `json:"deployed"`
	// Images describes each image that is named by its digest here.
	//manual:publish
	Images map[string]Origin `json:"images,omitempty"`
	// Process is the main one, except that Drift, Crashing and Unknown speak for all that were asked about.
	//manual:publish
	Process
	Processes []Process `json:"processes,omitempty"`
	// Asked holds the processes that were asked about, the main one first.
	Asked       []Process `json:"-"`
	Stack       string    `json:"stack"`
	StackStatus string    `json:"stackStatus,omitempty"`
	// StackRole is set if releases run under the stack's own role, and not under the update role.
	StackRole bool `json:"stackRole,omitempty"`
	// Unproven is set while the good image has not been seen to work.
	Unproven bool `json:"unproven,omitempty"`
	// Mismatch is how the service's variables differ from those that the good image came with.
	Mismatch  record.Mismatch `json:"mismatch,omitzero"`
	Attention string          `json:"attention,omitempty"`
	Notice    record.Notice   `json:"notice,omitzero"`
	Freeze    *freeze.InForce `json:"freeze,omitempty"`
	// Paused is set while a deploy keeps the service's releases waiting.
	Paused bool `json:"held,omitempty"`
	// Stage and Progress are those of the release that is rolling out.
	Stage    record.Stage    `json:"stage,omitempty"`
	Progress record.Progress `json:"progress,omitzero"`
	// Set is that of a release that has not ended.
	Set record.Set `json:"set,omitzero"`
	// FailedJobs holds the jobs whose last run went wrong.
	FailedJobs []FailedJob `json:"failedJobs,omitempty"`
	// Stores are those that the processes which were asked about use.
	Stores []StoreUse `json:"stores,omitempty"`
	// Removed marks a service that is no longer in the app, and Remove holds the commands that remove the rest.
	Removed bool     `json:"removed,omitempty"`
	Remove  []string `json:"remove,omitempty"`
	// Controller repeats the report's, since the JSON of one environment is only a list of services.
	Controller Version `json:"controllerVersion,omitempty"`
}

// A Report is all that status says of one environment.
type Report struct {
	Services []Service `json:"services"`
	Stores   []Store   `json:"stores,omitempty"`
	// Unlisted is the action for want of which some stores may be left out, or "".
	Unlisted string `json:"-"`
	// Previews are those of the slots that are taken.
	Previews []Preview  `json:"previews,omitempty"`
	Slots    SlotCounts `json:"slots,omitzero"`
	// Controller is the version of the environment's controller, or "" if it has none.
	Controller Version `json:"controllerVersion,omitempty"`

	named bool
}

// KeepUsedStores drops the stores that none of its services uses.
func (r *Report) KeepUsedStores() {
	r.Stores = slices.DeleteFunc(r.Stores, func(store Store) bool {
		return !slices.ContainsFunc(r.Services, func(s Service) bool {
			return slices.ContainsFunc(s.Stores, func(use StoreUse) bool { return use.Name == store.Name })
		})
	})
}

// NeedingAttention names the services, the stores and the slots for which a person has to act.
func (r Report) NeedingAttention() (names []string) {
	for _, s := range r.answering() {
		if s.Attention != "" {
			names = append(names, s.Service)
		}
	}
	for _, s := range r.Stores {
		if s.Attention != "" {
			names = append(names, "the store "+s.Name)
		}
	}
	return append(names, r.stuckSlots()...)
}

// A Reader looks at the services of one environment.
type Reader struct {
	Environment record.Environment
	AWS         aws.Config
	Store       *store.Store
	Live        *live.Reader
	Commands    term.Commands
	Now         func() time.Time
	Sleep       func(context.Context, time.Duration) error
	// Only holds, by service, the processes to judge. A service that it lacks is judged whole.
	Only map[string][]string
	// Configured names the stores that the config file has, if there is one.
	Configured []string
	// Named is set if someone asked for just these services. Slots then has only those of the copies among them.
	Named bool
	Slots Slots

	// These are read once for many services, and are nil for one.
	tasks *clusterTasks
	jobs  []jobs.Job
	// many is set if there are enough services for a listing of all stacks or all running tasks to pay.
	many bool
}

const manyServices = 10

// Read returns the status of each service, in the same order, and that of each store.
func (v Reader) Read(ctx context.Context, services []store.Records) (report Report, err error) {
	v.Live = v.Live.WithDefinitions().WithListing(ctx)
	v.many = len(services) >= manyServices
	if len(services) > 1 {
		v.tasks = &clusterTasks{}
	}
	if report.Services, err = v.observeAll(ctx, services); err != nil {
		return report, err
	}
	if err := v.confirmDrift(ctx, services, report.Services); err != nil {
		return report, err
	}
	if err := v.addPreviews(ctx, &report, services); err != nil {
		return report, err
	}
	if err := v.addController(ctx, &report, services); err != nil {
		return report, err
	}
	err = v.addStores(ctx, &report)
	return report, err
}

// observeAll reads the stacks, and after them ECS, in as few calls as the credentials allow.
func (v Reader) observeAll(ctx context.Context, services []store.Records) ([]Service, error) {
	var names []string
	for _, r := range services {
		// Only a stack that is read by itself says whether it is protected, which matters for its removal.
		if _, recalled := v.recall(ctx, r); r.Spec != nil && !recalled && !hasLeft(r) {
			names = append(names, r.Spec.Stack)
		}
	}
	v.Live = v.Live.WithStacks(ctx, names)
	all, err := awsclient.ReadEach(ctx, services, v.locate)
	if err != nil {
		return nil, err
	}
	var processes []live.Process
	for _, l := range all {
		for _, name := range v.processNames(l.Records) {
			if l.Spec != nil {
				processes = append(processes, live.Process{Stack: l.stack.Of(name), Spec: l.Spec.Of(name)})
			}
		}
	}
	v.Live = v.Live.WithServices(ctx, processes)
	v.readJobs(ctx, services)
	return awsclient.ReadEach(ctx, all, v.observe)
}

func (v Reader) observe(ctx context.Context, l located) (_ Service, err error) {
	r, stack := l.Records, l.stack
	latest := release.Latest(r)
	s := Service{
		Service: r.Service.Name, Release: r.Status.Release,
		Requested: latest.Requested, Admitted: r.Admitted.Value, Deployed: stack.Image,
		Stack: stack.Name, StackStatus: stack.Status,
		Attention: r.Status.Attention, Notice: r.Status.Notice, Freeze: freeze.Of(r), Removed: hasLeft(r),
	}
	s.Unproven, s.Mismatch = r.Status.GoodProof != record.Seen, r.Status.GoodMismatch
	s.StackRole = r.Spec != nil && r.Spec.Role == record.StacksOwnRole
	s.Paused, err = v.Store.Paused(ctx, r.Service, r.Status.Pauses, v.Now())
	if err != nil {
		return s, err
	}
	s.Stage, s.Progress = r.Status.Active.Stage, r.Status.Active.Progress
	for _, open := range release.Open(r.Status, latest) {
		if open.Set.Key == latest.Set.Key { // a status that is short of room has only the key
			open.Set = latest.Set
		}
		s.Set = cmp.Or(s.Set, open.Set)
	}
	if s.Removed {
		if s.Remove, err = v.removal(ctx, r, stack); err != nil {
			return s, err
		}
	}
	if latest.Exists() && latest.After(r.Status.ID) {
		s.Release = latest
		if v.Now().Sub(latest.RequestedAt) > release.SlowController {
			s.Release.Reason = release.ControllerAdvice(r.Service.Environment)
		}
	}
	s.Attention = cmp.Or(l.taken, s.Attention, stack.Remedy(), scale.Problem(r))
	processes, err := awsclient.ReadEach(ctx, v.processNames(r), func(ctx context.Context, name string) (Process, error) {
		return v.process(ctx, r, stack, name)
	})
	if err != nil {
		return s, err
	}
	s.Process, s.Processes, s.Asked = processes[0], processes[1:], processes
	if v.Only[s.Service] != nil {
		s.Process, s.Asked = Process{Running: s.Running, Incoming: s.Incoming, Tasks: s.Tasks, URL: s.URL}, s.Processes
	}
	for _, p := range s.Processes {
		s.Drift, s.Unknown = s.Drift || p.Drift, cmp.Or(s.Unknown, p.Unknown)
		if s.Crashing == "" && p.Crashing != "" {
			s.Crashing = record.Label(s.Service, p.Name) + ": " + p.Crashing
		}
	}
	s.Images = v.Origins(ctx, r, s.shown(), []string{s.Admitted, s.Deployed, s.Running})
	failed, unknown, err := v.failedJobs(ctx, r)
	s.FailedJobs, s.Unknown, s.Asked[0].Unknown = failed, cmp.Or(s.Unknown, unknown), cmp.Or(s.Asked[0].Unknown, unknown)
	return s, err
}

// processNames returns the main process, and those others that were asked about.
func (v Reader) processNames(r store.Records) []string {
	if r.Spec == nil {
		return []string{""}
	}
	only := v.Only[r.Service.Name]
	return slices.DeleteFunc(r.Spec.ProcessNames(), func(name string) bool { return name != "" && only != nil && !slices.Contains(only, name) })
}
