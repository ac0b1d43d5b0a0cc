package live

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/model/record"
)

// OneOffOwner returns the service of an environment whose job, release or holdfast run has started a task.
func OneOffOwner(e record.Environment, t types.Task) (record.Service, bool) {
	if job, ok := record.ParseJob(aws.ToString(t.Group)); ok {
		return job.Service, job.Service.Environment == e
	}
	by, anyService := aws.ToString(t.StartedBy), e.Service("")
	if name, ok := strings.CutPrefix(by, anyService.StartedBy()); ok {
		return e.Service(name), record.CheckName(name) == nil
	}
	label, byHand := strings.CutPrefix(by, anyService.RunBy(""))
	name, _, _ := strings.Cut(label, "/")
	service := e.Service(name)
	return service, byHand && FamilyOf(aws.ToString(t.TaskDefinitionArn)) == service.RunFamily() // only that names the app
}

// OneOffs returns an environment's jobs and one-off tasks that have not stopped, by service. It needs no record or
// stack, and so reads the whole cluster. For the cluster "" it reads every one in the account and region.
func (r *Reader) OneOffs(ctx context.Context, e record.Environment, cluster string) (map[record.Service][]types.Task, error) {
	clusters := []string{cluster}
	if cluster == "" {
		clusters = nil
		for pages := ecs.NewListClustersPaginator(r.ecs, &ecs.ListClustersInput{}); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return nil, err
			}
			clusters = append(clusters, page.ClusterArns...)
		}
	}
	found := map[record.Service][]types.Task{}
	for _, cluster := range clusters {
		for _, status := range []types.DesiredStatus{types.DesiredStatusRunning, types.DesiredStatusStopped} {
			tasks, err := r.listTasks(ctx, &ecs.ListTasksInput{Cluster: &cluster, DesiredStatus: status})
			if err != nil && !awsclient.Is(err, "ClusterNotFoundException") {
				return nil, err
			}
			for _, t := range slices.DeleteFunc(tasks, func(t types.Task) bool { return TaskOf(t, "").Stopped }) {
				if service, ok := OneOffOwner(e, t); ok {
					found[service] = append(found[service], t)
				}
			}
		}
	}
	return found, nil
}
