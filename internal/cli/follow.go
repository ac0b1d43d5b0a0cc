package cli

import (
	"context"

	"github.com/holdfast/holdfast/internal/ops/release"
)

// follow waits until the releases have ended. Its failure says why it stopped before that.
func (q *requester) follow(ctx context.Context, releases []*release.Tracker) *failure {
	return q.until(ctx, q.Process, len(releases), func(ctx context.Context) (string, error) { return q.look(ctx, releases) })
}

// look takes one look at each release that has not ended, and names those that go on.
func (q *requester) look(ctx context.Context, releases []*release.Tracker) (string, error) {
	var open []string
	for _, rel := range releases {
		if rel.State.Final() {
			continue
		}
		q.progress.Say(rel.Service, rel.Summary())
		if err := rel.Look(ctx, q.store); err != nil {
			return "", err
		}
		rel.Report(q.progress.Say)
		if rel.State.Final() {
			continue
		}
		open = append(open, rel.Service)
		if rel.Records.Status.Attention != rel.Reason {
			q.attend(rel.Records)
		}
		if rel.Unseen() && q.progress.Elapsed() > release.SlowController {
			q.progress.Say(rel.Service+" unseen", rel.Service+": "+release.ControllerAdvice(q.env))
		}
	}
	return brief(open), nil
}
