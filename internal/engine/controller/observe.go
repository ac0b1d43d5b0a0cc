package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/engine/machine"
	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/model/record"
)

// observe reads the world, and no more of it than the decision can need.
func (p *pass) observe(ctx context.Context) error {
	readAt := p.Now()
	records, err := p.store.Read(ctx, p.service)
	if err != nil {
		return err
	}
	if records.Status.Format == 0 && records.Desired.Version != 0 && !p.hasWaited {
		// Only the other records can tell whether the request has ended, and a read may not show that yet.
		p.hasWaited = true
		p.Sleep(record.SpreadTime)
		return p.observe(ctx)
	}
	p.world = machine.World{
		Now: p.Now(), ReadAt: readAt, Environment: p.Environment.Name, Name: p.service.Name,
		Listed:        records.Listed(),
		Spec:          records.Spec,
		Status:        records.Status,
		Proven:        records.Proven,
		Scale:         records.Scale,
		Admitted:      machine.Admitted{Image: records.Admitted.Value, Modified: records.Admitted.Modified},
		Verdicts:      map[int64]machine.Verdict{},
		Mismatches:    map[int64]record.Mismatch{},
		Sets:          map[int64]machine.Set{},
		FreezeChanged: records.FreezeChanged(),
	}
	if freeze := records.Freeze(); freeze.Frozen {
		p.world.Frozen = freeze.Describe(freeze.At)
	}
	if p.missesWrite(records) {
		return store.ErrStale
	}
	p.world.Pauses, err = p.store.Pauses(ctx, p.Environment)
	if err != nil {
		return err
	}
	gates, err := p.store.Gates(ctx, p.service)
	if err != nil {
		return err
	}
	p.world.Gates, p.gatesWritten = gates.Value, gates.Modified
	p.records = records
	if !records.StatusVoid {
		p.stored = records.Status.Encode()
	}
	if p.world.Status.Format == 0 {
		if err := p.recall(ctx); err != nil {
			return err
		}
	}
	if records.Desired.Version != 0 && records.Desired.ID().After(p.world.Status.Checked) {
		requests, err := p.store.Requests(ctx, p.service, p.world.Status.Checked)
		if err != nil {
			return err
		}
		for _, request := range requests {
			p.world.Unchecked = append(p.world.Unchecked, p.releaseFor(request))
		}
	}
	if err := p.observeSlot(ctx); err != nil {
		return err
	}
	return p.observeStack(ctx)
}

// missesWrite reports whether this read does not show a freeze or a held count that an earlier pass has seen.
func (p *pass) missesWrite(records store.Records) bool {
	misses := func(seen, read record.ID) bool {
		return seen.After(read) && p.Now().Sub(seen.RequestedAt) < record.GoneAfter
	}
	freezeSeen := record.ID{RequestedAt: records.Status.FreezeSeen}
	freezeRead := record.ID{RequestedAt: records.FreezeChanged()}
	return misses(freezeSeen, freezeRead) || misses(records.Status.Scaled.ID(), records.Scale.ID())
}

// releaseFor starts the record of a request. Reason holds what is wrong with its form, if anything.
func (p *pass) releaseFor(written store.Parameter) record.Release {
	const mostText, mostImages = 300, 1200 // the second has room for three released sidecars
	request, err := record.ParseRequest(written.Value)
	if request.Set.Exists() && !slices.Contains(request.Set.Members(), p.service.Name) {
		err = fmt.Errorf("the set %s does not list %s; list every service of the set in each of their requests", request.Set.ID, p.service.Name)
		request.Set = record.Set{}
	}
	if fault := p.misdirected(request); fault != nil {
		request, err = record.Request{Image: request.Image, Note: request.Note}, fault
	}
	r := request.Pending(written.ID())
	r.RequestedBy = written.Writer
	r.Requested, r.Note = record.Clip(r.Requested, mostImages), record.Clip(r.Note, mostText)
	if _, err := image.Parse(image.Split(r.Leaves).Main); err != nil { // it names nothing for a later rollback to skip
		r.Leaves = ""
	}
	if err != nil {
		r.Reason = err.Error()
	}
	return r
}

// observeStack reads the stack, and then what runs in ECS.
func (p *pass) observeStack(ctx context.Context) error {
	w := &p.world
	if err := p.locateStack(ctx); err != nil {
		return err
	}
	if w.Spec != nil && !p.stack.Absent() && w.Spec.Stack != p.stack.Name {
		w.SpecFault = "names another stack, " + w.Spec.Stack
		w.Spec = nil
	}
	p.observeStoredCounts()
	w.Stack = p.stack.Stack
	p.takeSnapshot(ctx)

	if err := p.chooseRole(ctx); err != nil {
		return err
	}
	if err := p.observeTask(ctx); err != nil {
		return err
	}
	if err := p.observeVariables(ctx); err != nil {
		return err
	}
	if !p.needsProcesses() {
		return nil
	}
	if err := p.observeProcesses(ctx); err != nil {
		return err
	}
	p.observeCapacities(ctx)
	return p.observeIncoming(ctx)
}

// locateStack reads the service's stack, with the updates that can matter.
func (p *pass) locateStack(ctx context.Context) (err error) {
	status := p.world.Status
	p.stack, err = p.live.Locate(ctx, p.service, p.stackName(p.service), status.StackID, p.records.Spec)
	if err != nil {
		return err
	}
	since := earliest(earliest(status.Active.Since, status.Active.DeploySince), status.Repair.Since)
	// Whoever started it, an update may wait at a gate, and a rollback may hang.
	if p.stack.Status == "UPDATE_IN_PROGRESS" && p.stack.ReadsGates || p.stack.Status == "UPDATE_ROLLBACK_IN_PROGRESS" {
		since = earliest(since, p.stack.Updated)
	}
	if !since.IsZero() && !p.stack.Absent() {
		p.stack.Updates, err = p.live.Updates(ctx, p.stack.ID, since)
	}
	return err
}

// observeTask reads the one-off task, if one has started.
func (p *pass) observeTask(ctx context.Context) (err error) {
	task, cluster := p.world.Status.TaskOwner().Task(), p.taskCluster()
	if task != "" && cluster != "" {
		p.world.Task, err = p.tasks.Read(ctx, cluster, task, record.MainContainer)
	}
	return err
}

// needsProcesses reports whether the decision can depend on ECS. For a proven image with nothing asked, it cannot.
func (p *pass) needsProcesses() bool {
	w := &p.world
	if w.Spec == nil || p.stack.Absent() || p.stack.Ignores != "" {
		return false
	}
	inOrder := p.stack.Image == w.Admitted.Image && w.Admitted.Image == w.Status.Admitted()
	hasWork := w.Status.Busy() || len(w.Unchecked) > 0 || len(w.WatchedCounts()) > 0
	return !inOrder || hasWork || w.Status.GoodProof != record.Seen
}

func (p *pass) observeProcesses(ctx context.Context) error {
	w := &p.world
	w.Processes, w.Shifts, p.running = nil, nil, map[string]string{}
	for _, process := range w.Spec.ProcessNames() {
		service, err := p.readProcess(ctx, process)
		if err != nil {
			return err
		}
		if process == "" {
			w.Service = service.Service
		} else {
			w.Processes = append(w.Processes, service.Service)
		}
		p.running[process] = service.TaskDefinition
		p.observeShift(ctx, service)
	}
	return nil
}

// readProcess reads an ECS service with its tasks. Those of one that is asleep matter only in a release.
func (p *pass) readProcess(ctx context.Context, process string) (live.Service, error) {
	stack, spec := p.stack.Of(process), p.world.Spec.Of(process)
	service, err := p.live.Service(ctx, stack, spec)
	if err != nil {
		return service, err
	}
	asleep := service.ARN != "" && service.Desired == 0
	if !asleep || p.world.Status.Active.Exists() {
		err = p.live.ReadTasks(ctx, &service, stack, spec)
	}
	service.Process = process
	// A deploy may bring the image that runs already, and then only the revision says that ECS has its settings.
	if p.world.Status.Active.Gated && service.TaskDefinition != stack.Outputs[record.OutputTaskDefinition] {
		service.Completed = time.Time{}
	}
	return service, err
}

// observeShift only logs a failure. A release then shows less, and goes back by way of CloudFormation.
func (p *pass) observeShift(ctx context.Context, service live.Service) {
	w := &p.world
	spec := w.Spec.Of(service.Process)
	rollsOut := w.Status.Active.Exists() && p.stack.Status == "UPDATE_IN_PROGRESS"
	if !spec.Shifts || !rollsOut || service.ARN == "" {
		return
	}
	shift, err := p.live.Shift(ctx, spec.Cluster, service)
	if err != nil {
		p.log.Warn("cannot read how the traffic shifts", "error", err)
		return
	}
	if shift.ARN != "" {
		w.Shifts = append(w.Shifts, shift)
	}
}

// earliest ignores zero times.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
