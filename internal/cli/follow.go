package cli

import (
	"context"

	"github.com/holdfast/holdfast/internal/ops/release"
)

// follow takes one look at each shipment that has not ended, and names those that go on.
func (s *shipper) follow(ctx context.Context, shipments []*release.Shipment) (string, error) {
	var open []string
	for _, sh := range shipments {
		if sh.State.Final() {
			continue
		}
		s.progress.Say(sh.Service, sh.Story())
		if err := sh.Look(ctx, s.store); err != nil {
			return "", err
		}
		sh.Tell(s.progress.Say)
		if sh.State.Final() {
			continue
		}
		open = append(open, sh.Service)
		if sh.Records.Status.Attention != sh.Reason {
			s.attend(sh.Records)
		}
		if sh.Unseen() && s.progress.Elapsed() > release.SlowController {
			s.progress.Say(sh.Service+" unseen", sh.Service+": "+release.ControllerAdvice(s.env))
		}
	}
	return brief(open), nil
}
