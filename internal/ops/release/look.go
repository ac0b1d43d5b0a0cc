package release

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// Look brings a shipment up to date with what is recorded of that very request.
func (sh *Shipment) Look(ctx context.Context, s *store.Store) error {
	service := sh.Records.Service
	if sh.RequestedAt.IsZero() {
		// A write returns only the version. The time that completes the id can be read a moment later.
		written, err := s.Version(ctx, service.Parameter(record.DesiredImage), sh.Version)
		if err != nil || written.Version == 0 {
			return err
		}
		sh.ID = written.ID()
	}
	r, err := s.Read(ctx, service)
	if err != nil {
		return err
	}
	sh.Records = r
	switch known, ok := r.Status.Find(sh.ID); {
	case r.LastEnded.Exists() && r.LastEnded.Is(sh.ID):
		sh.Release = r.LastEnded
	case ok:
		sh.Release = known
	case !sh.After(r.Status.Checked):
		return sh.lookInHistory(ctx, s)
	}
	return nil
}

// lookInHistory finds a request that later ones have pushed out of the status.
// It is the last resort, because AWS allows an account few such reads.
func (sh *Shipment) lookInHistory(ctx context.Context, s *store.Store) error {
	history, err := s.History(ctx, sh.Records.Service)
	if err != nil {
		return err
	}
	const patience = 15
	if i := slices.IndexFunc(history, func(r record.Release) bool { return r.Is(sh.ID) }); i >= 0 {
		sh.Release = history[i]
	} else if sh.misses++; sh.misses > patience {
		sh.State, sh.Reason = record.Superseded, "the controller has gone on to later requests, and has no record of this one; desired-image or the history may have been deleted"
	}
	return nil
}

// Tell says how the release stands, each fact on a topic of its own so that only changes need be shown.
func (sh *Shipment) Tell(say func(topic, line string)) {
	say(sh.Service, sh.Story())
	if active := sh.Records.Status.Active; !sh.State.Final() && active.Is(sh.ID) {
		TellProgress(sh.Service, active.Stage, active.Progress, say)
	}
}

// TellProgress says how far a service's rollout has come.
func TellProgress(service string, stage record.Stage, p record.Progress, say func(topic, line string)) {
	for _, counts := range p.Tasks {
		label := record.Label(service, counts.Process)
		say(label+" tasks", label+": "+counts.String())
	}
	if p.Traffic != "" {
		say(service+" traffic", service+": "+p.Traffic)
	}
	if p.Crash != "" {
		say(service+" crash", service+": a new task stopped: "+p.Crash)
	}
	if stage == record.Checking {
		say(service+" check", service+": the new tasks are healthy; running the post-release task")
	}
}

// Unseen reports whether the controller had yet to pick the request up, at the last look.
func (sh *Shipment) Unseen() bool { return sh.RequestedAt.IsZero() || sh.After(sh.Records.Status.ID) }

// SlowController is how long the controller may take to see a write: its sweep, which makes up for a lost event, and a margin.
const SlowController = 90 * time.Second

// ControllerAdvice says where to look once the controller has taken longer than that.
func ControllerAdvice(env record.Environment) string {
	return "the controller, a Lambda function, has not picked this up; look at the alarms and the function's log in the stack " + env.StackName("release")
}

// NeedLevel says so if the environment's controller is too old to know of something.
func NeedLevel(r store.Records, level int, what string) error {
	if r.Roster.Level >= level {
		return nil
	}
	env := r.Service.Environment
	return fmt.Errorf("the controller of %s is too old for %s; deploy the release stack, %s, with this version of Holdfast", env.Name, what, env.StackName("release"))
}
