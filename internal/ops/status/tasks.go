package status

import (
	"context"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/cloud/live"
)

// clusterTasks reads each cluster's running or stopped tasks once, which spares many services their own calls.
type clusterTasks struct{ read sync.Map }

func (c *clusterTasks) in(ctx context.Context, account *live.Reader, cluster string, status types.DesiredStatus) ([]types.Task, error) {
	read, _ := c.read.LoadOrStore([2]string{cluster, string(status)},
		sync.OnceValues(func() ([]types.Task, error) { return account.OfServices(ctx, cluster, status) }))
	return read.(func() ([]types.Task, error))()
}

// running returns the tasks that a process is meant to run.
func (v Reader) running(ctx context.Context, p Process) ([]types.Task, error) {
	if !v.many {
		return v.Live.Tasks(ctx, p.stack, p.spec, types.DesiredStatusRunning)
	}
	all, err := v.tasks.in(ctx, v.Live, p.spec.Cluster, types.DesiredStatusRunning)
	return slices.DeleteFunc(slices.Clone(all), func(t types.Task) bool { return !p.stack.Runs(t) }), err
}
