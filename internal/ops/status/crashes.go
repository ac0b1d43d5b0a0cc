package status

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// Crashing names the processes whose tasks keep stopping.
func (r Report) Crashing() []string {
	return labels(r.answering(), func(p Process) bool { return p.Crashing != "" })
}

// crashing returns the latest failure if the good image's tasks keep stopping, or "". A rollout answers for its own.
func (v Reader) crashing(ctx context.Context, r store.Records, stack live.Stack, service live.Service) (string, error) {
	if service.Desired == 0 || r.Status.Active.Exists() && service.Image != r.Status.Good {
		return "", nil
	}
	if v.tasks != nil {
		stopped, err := v.tasks.in(ctx, v.Live, r.Spec.Cluster, types.DesiredStatusStopped)
		if err != nil || !service.HasCrashAmong(stopped) {
			return "", err
		}
	}
	if err := v.Live.ReadTasks(ctx, &service, stack, r.Spec); err != nil {
		return "", err
	}
	verdict := health.Judge(v.Now(), service.Service, health.Goal{Health: r.Spec.Health, Image: service.Image})
	// The controller's word is for the whole service, so it counts only against a process that shows some sign of it.
	suspect := verdict.Crash.ID != "" || service.Running < service.Desired
	if verdict.Crashing || r.Status.GoodProof == record.Crashing && !verdict.Healthy() && suspect {
		return verdict.Crash.String(), nil
	}
	return "", nil
}
