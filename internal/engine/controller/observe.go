package controller

import (
	"context"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/engine/machine"
	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/model/record"
)

// observe reads the world, and no more of it than the decision can need.
func (p *pass) observe(ctx context.Context) error {
	records, err := p.store.Read(ctx, p.service)
	if err != nil {
		return err
	}
	p.world = machine.World{
		Now: p.Now(), Environment: p.Environment.Name, Name: p.service.Name,
		Listed:        records.Listed(),
		Spec:          records.Spec,
		Status:        records.Status,
		Proven:        records.Proven,
		Scale:         records.Scale,
		Admitted:      machine.Admitted{Image: records.Admitted.Value, Modified: records.Admitted.Modified},
		Verdicts:      map[int64]machine.Verdict{},
		FreezeChanged: records.FreezeChanged(),
	}
	if freeze := records.Freeze(); freeze.Frozen {
		p.world.Frozen = freeze.Describe(freeze.At)
	}
	// A record that an earlier pass saw, and this one does not, has yet to spread. After a minute, it has been deleted.
	spreading := func(seen, read record.ID) bool {
		return seen.After(read) && p.Now().Sub(seen.RequestedAt) < time.Minute
	}
	freezeSeen, freezeRead := record.ID{RequestedAt: records.Status.FreezeSeen}, record.ID{RequestedAt: records.FreezeChanged()}
	if spreading(freezeSeen, freezeRead) || spreading(records.Status.Scaled.ID(), records.Scale.ID()) {
		return store.ErrStale
	}
	if p.world.Pauses, err = p.store.Pauses(ctx, p.Environment); err != nil {
		return err
	}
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
			p.world.Unchecked = append(p.world.Unchecked, releaseFor(request))
		}
	}
	return p.observeStack(ctx)
}

// releaseFor starts the record of a request. Reason holds what is wrong with its form, if anything.
func releaseFor(p store.Parameter) record.Release {
	const mostText = 300
	request, err := record.ParseRequest(p.Value)
	r := request.Pending(p.ID())
	r.RequestedBy, r.Requested, r.Note = p.Writer, record.Clip(r.Requested, mostText), record.Clip(r.Note, mostText)
	if _, err := image.Parse(r.Leaves); err != nil { // it names nothing for a later rollback to skip
		r.Leaves = ""
	}
	if err != nil {
		r.Reason = err.Error()
	}
	return r
}

func (p *pass) observeStack(ctx context.Context) error {
	w, status := &p.world, p.world.Status
	var err error
	if p.stack, err = p.live.Locate(ctx, p.service, p.stackName(p.service), status.StackID, p.records.Spec); err != nil {
		return err
	}
	if w.Spec != nil && !p.stack.Absent() && w.Spec.Stack != p.stack.Name {
		w.Spec, w.SpecFault = nil, "names another stack, "+w.Spec.Stack
	}
	since := earliest(status.Active.Since, status.Repair.Since)
	if p.stack.Status == "UPDATE_ROLLBACK_IN_PROGRESS" { // whoever's it is, it may hang
		since = earliest(since, p.stack.Updated)
	}
	if !since.IsZero() && !p.stack.Absent() {
		if p.stack.Updates, err = p.live.Updates(ctx, p.stack.ID, since); err != nil {
			return err
		}
	}
	// Only record.ReleasedParameter can keep a service that has no image, and another update clears it.
	if p.stack.Image == record.NoImage && p.stack.Outputs[record.OutputServiceARN] != "" && p.stack.ID == status.StackID {
		p.stack.Image = "a service with no image"
	}
	p.observeHeldParameters()
	w.Stack = p.stack.Stack

	inOrder := p.stack.Image == w.Admitted.Image && w.Admitted.Image == status.Admitted()
	if active := status.Tasked(); active.Task() != "" && p.taskCluster() != "" {
		if w.Task, err = p.tasks.Read(ctx, p.taskCluster(), active.Task(), record.MainContainer); err != nil {
			return err
		}
	}
	if w.Spec == nil || p.stack.Absent() || p.stack.Ignores != "" {
		return nil
	}
	if inOrder && !status.Busy() && len(w.Unchecked) == 0 && status.GoodProof == record.Seen && len(w.Heeded()) == 0 {
		return nil
	}
	if err = p.observeProcesses(ctx); err == nil {
		p.observeCapacities(ctx)
	}
	return err
}

func (p *pass) observeProcesses(ctx context.Context) error {
	w := &p.world
	w.Processes, w.Shifts = nil, nil
	for _, process := range w.Spec.ProcessNames() {
		stack, spec, releasing := p.stack.Of(process), w.Spec.Of(process), w.Status.Active.Exists()
		service, err := p.live.Service(ctx, stack, spec)
		if asleep := service.ARN != "" && service.Desired == 0; err == nil && (!asleep || releasing) {
			err = p.live.ReadTasks(ctx, &service, stack, spec)
		}
		if err != nil {
			return err
		}
		if service.Process = process; process == "" {
			w.Service = service.Service
		} else {
			w.Processes = append(w.Processes, service.Service)
		}
		if spec.Shifts && releasing && p.stack.Status == "UPDATE_IN_PROGRESS" && service.ARN != "" {
			// A release can do without this: it shows less, and goes back by way of CloudFormation.
			if shift, err := p.live.Shift(ctx, spec.Cluster, service); err != nil {
				p.log.Warn("cannot read how the traffic shifts", "error", err)
			} else if shift.ARN != "" {
				w.Shifts = append(w.Shifts, shift)
			}
		}
	}
	return nil
}

// earliest ignores zero times.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
