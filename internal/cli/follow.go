package cli

import (
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/record"
)

// follow takes one look at each shipment that has not ended, and names those that go on.
func (s *shipper) follow(ctx context.Context, shipments []*shipment) (string, error) {
	var open []string
	for _, sh := range shipments {
		if sh.State.Final() {
			continue
		}
		s.progress.Say(sh.Service, sh.story())
		if err := s.look(ctx, sh); err != nil {
			return "", err
		}
		s.progress.Say(sh.Service, sh.story())
		if sh.State.Final() {
			continue
		}
		open = append(open, sh.Service)
		status := sh.records.Status
		if status.Attention != sh.Reason {
			s.attend(sh.records)
		}
		if unseen := sh.RequestedAt.IsZero() || sh.After(status.ID); unseen && s.progress.Elapsed() > slowController {
			s.progress.Say(sh.Service+" unseen", sh.Service+": "+s.controllerAdvice())
		}
	}
	return brief(open), nil
}

// look brings a shipment up to date with what is recorded of that very request.
func (s *shipper) look(ctx context.Context, sh *shipment) error {
	service := sh.records.Service
	if sh.RequestedAt.IsZero() {
		// A write returns only the version. The time that completes the id can be read a moment later.
		written, err := s.store.Version(ctx, service.Parameter(record.DesiredImage), sh.Version)
		if err != nil || written.Version == 0 {
			return err
		}
		sh.ID = written.ID()
	}
	r, err := s.store.Read(ctx, service)
	if err != nil {
		return err
	}
	sh.records = r
	switch known, ok := r.Status.Find(sh.ID); {
	case r.LastEnded.Exists() && r.LastEnded.Is(sh.ID):
		sh.Release = r.LastEnded
	case ok:
		sh.Release = known
	case !sh.After(r.Status.Checked):
		return s.lookInHistory(ctx, sh)
	}
	return nil
}

// lookInHistory finds a request that later ones have pushed out of the status.
// It is the last resort, because AWS allows an account few such reads.
func (s *shipper) lookInHistory(ctx context.Context, sh *shipment) error {
	history, err := s.store.History(ctx, sh.records.Service)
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
