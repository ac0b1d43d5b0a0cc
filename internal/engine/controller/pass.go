package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/engine/machine"
	"github.com/holdfast/holdfast/internal/model/record"
)

const (
	// passBudget is when a pass with more to do, such as a long backlog of requests, hands over to a new one.
	passBudget = 25 * time.Second
	// mostSteps bounds a pass's writes for each request that it checks. A release takes about half as many.
	mostSteps = 16
	// staleTries is how often a pass starts again on finding that it had read an outdated status.
	staleTries = 4
)

// A pass is one turn at one service.
type pass struct {
	*Controller
	service      record.Service
	log          *slog.Logger
	records      store.Records // as first read
	world        machine.World
	stack        live.Stack
	role         *string           // for an update of the stack; nil leaves it its own
	running      map[string]string // the task definition that ECS runs, by process
	gatesWritten time.Time
	hasWaited    bool // for earlier passes' writes to reach every reader
	movedInSet   bool // this pass has changed a standing, and the service waits for the rest of that set
	// stored is the status as plain readers see it, or "" if they see a void one.
	stored string
}

// Pass takes every step that a service allows now.
func (c *Controller) Pass(ctx context.Context, name string) error {
	service := c.Environment.Service(name)
	for try := 1; ; try++ {
		p := &pass{Controller: c, service: service, log: c.Log.With("service", name)}
		err := p.run(ctx)
		if errors.Is(err, store.ErrStale) && try == staleTries {
			return c.queue.wake(ctx, name)
		}
		if errors.Is(err, store.ErrStale) {
			c.Sleep(time.Second << (try - 1)) // at once, it would miss its own void write and make another
			continue
		}
		if err != nil {
			return fmt.Errorf("service %s: %w", name, err)
		}
		return nil
	}
}

func (p *pass) run(ctx context.Context) error {
	started := p.Now()
	if err := p.observe(ctx); err != nil {
		return err
	}
	if err := p.noticeDeletion(ctx); err != nil {
		return err
	}
	steps := 0 // since the last request was checked
	for p.Now().Sub(started) < passBudget {
		p.world.Now = p.Now().UTC().Truncate(time.Millisecond)
		step := p.Decide(p.world)
		if step.Action.OnlyReads() {
			if err := p.read(ctx, step); err != nil {
				return err
			}
			continue
		}
		if !p.isWorthTaking(step) {
			p.setTimer(ctx)
			return nil
		}
		steps++
		if step.Status.Checked.After(p.world.Status.Checked) {
			steps = 0
		}
		if steps > mostSteps {
			return fmt.Errorf("stopped after %d steps without reaching a stable state; the last rules were %q", mostSteps, step.Rules)
		}
		if err := p.take(ctx, step); err != nil {
			return err
		}
	}
	return p.queue.wake(ctx, p.service.Name)
}

func (p *pass) isWorthTaking(step machine.Step) bool {
	return step.Acts() || p.changes(step.Status)
}

// setTimer asks for a pass at the end of the next waiting time. If that fails, the sweep makes up for it.
func (p *pass) setTimer(ctx context.Context) {
	delay := machine.NextLook(p.world, func(w machine.World) bool { return p.isWorthTaking(p.Decide(w)) })
	if p.movedInSet { // another member that has moved at the same time may not show yet
		delay = min(cmp.Or(delay, record.SpreadTime), record.SpreadTime)
	}
	if delay == 0 {
		return
	}
	if err := p.WakeIn(ctx, delay, p.service.Name); err != nil {
		p.log.Warn("could not set a timer", "error", err)
	}
}

// read adds to the world what a step asks to know.
func (p *pass) read(ctx context.Context, step machine.Step) (err error) {
	switch request := step.Request; step.Action {
	case machine.Inspect:
		p.world.Verdicts[request.Version] = p.inspect(ctx, request)
	case machine.Compare:
		p.world.Mismatches[request.Version], err = p.compare(ctx, request)
	case machine.ReadSet:
		p.world.Sets[request.Version], err = p.readSet(ctx, request)
	case machine.ReadVerdict:
		set := machine.Set{Brief: true}
		set.Verdict, err = p.store.Verdict(ctx, p.Environment, request.Set.Key)
		p.world.Sets[request.Version] = set
	case machine.ReadRemains:
		p.world.Remains, err = p.readRemains(ctx)
	default:
		p.letSpread(step.Update.GateChanged)
		err = p.observe(ctx)
	}
	return err
}

// changes reports whether a status is worth a write. A service that nobody has asked anything of needs none.
func (p *pass) changes(s record.Status) bool {
	exists := p.world.Listed || p.world.Spec != nil
	owesAnswer := exists && (!s.FreezeSeen.IsZero() || len(s.Pauses) > 0 || s.Attention != "")
	untouched := s.Revision == 0 && !s.Exists() && s.Checked.Version == 0 && s.Good == record.NoImage &&
		s.Turn == p.world.Slot.Turn.Count
	if untouched && !owesAnswer {
		return false
	}
	return s.Encode() != p.stored
}

func (p *pass) take(ctx context.Context, step machine.Step) error {
	before := p.world.Status
	status, err := p.store.Swap(ctx, p.service, step.Status)
	if err != nil {
		return err
	}
	p.world.Stored(status)
	p.stored = status.Encode()
	p.log.Info("step", "rules", step.Rules, "action", step.Action, "release", status.Version, "state", status.State,
		"active", status.Active.Version, "phase", machine.PhaseOf(status.Active), "good", status.Good)

	if err := p.tellSets(ctx, before, status); err != nil {
		return err
	}
	p.tellSlot(ctx, before, status)
	if step.Admit {
		if err := p.admit(ctx, status.Admitted(), step.GatesFirst); err != nil {
			return err
		}
	}
	if err := p.act(ctx, step); err != nil {
		return err
	}
	if !status.Notice.At.Equal(before.Notice.At) {
		p.announceNotice(ctx)
	}
	if status.Ended.Exists() {
		if err := p.announceEnding(ctx); err != nil {
			return err
		}
	}
	if step.Admit && step.Action == machine.Wait {
		return p.observeStack(ctx) // a deploy may have read the parameter just before this write
	}
	return nil
}
