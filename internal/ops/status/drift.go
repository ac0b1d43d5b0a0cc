package status

import (
	"context"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// Drifted names the processes in which ECS runs an image that the stack does not have.
func (r Report) Drifted() []string {
	return labels(r.answering(), func(p Process) bool { return p.Drift })
}

// confirmDrift looks again at what seems to have drifted. The reads are not of one
// moment, and a release or deploy that starts or ends between them looks the same.
func (v Reader) confirmDrift(ctx context.Context, services []store.Records, statuses []Service) error {
	if len(Report{Services: statuses}.Drifted()) == 0 {
		return nil
	}
	if err := v.Sleep(ctx, record.SpreadTime); err != nil {
		return err
	}
	v.many = false // neither a snapshot nor the listing may stand in for the stack
	for i, first := range statuses {
		if !first.Drift {
			continue
		}
		r, err := v.Store.Read(ctx, services[i].Service)
		if err != nil {
			return err
		}
		again, err := v.observeAll(ctx, []store.Records{r})
		if err != nil {
			return err
		}
		statuses[i] = again[0]
	}
	return nil
}
