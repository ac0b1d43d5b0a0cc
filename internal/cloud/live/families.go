package live

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// OfFamilies returns the running and lately stopped tasks of some task definition families, whoever
// started them: another app's may be among them, and the caller must pick its own. Listings can
// lag, so it also asks by id for the known tasks that they lack.
func (r *Reader) OfFamilies(ctx context.Context, cluster string, families, known []string) ([]types.Task, error) {
	var tasks []types.Task
	for _, family := range families {
		// In this order, a task that stops meanwhile shows twice. In the other, it would not show.
		for _, status := range []types.DesiredStatus{types.DesiredStatusRunning, types.DesiredStatusStopped} {
			listed, err := r.listTasks(ctx, &ecs.ListTasksInput{Cluster: &cluster, Family: &family, DesiredStatus: status})
			if err != nil {
				return nil, err
			}
			tasks = append(tasks, listed...)
		}
	}
	unlisted := slices.DeleteFunc(slices.Clone(known), func(id string) bool {
		return slices.ContainsFunc(tasks, func(t types.Task) bool { return path.Base(aws.ToString(t.TaskArn)) == id })
	})
	const mostPerCall = 100
	for ids := range slices.Chunk(unlisted, mostPerCall) {
		out, err := r.ecs.DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: &cluster, Tasks: ids})
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, out.Tasks...)
	}
	return tasks, nil
}

// FamilyOf returns the family of a task definition, given by its ARN.
func FamilyOf(definition string) string {
	family, _, _ := strings.Cut(path.Base(definition), ":")
	return family
}

// Task returns a task, or nil if ECS does not know it.
func (r *Reader) Task(ctx context.Context, cluster, id string) (*types.Task, error) {
	out, err := r.ecs.DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: &cluster, Tasks: []string{id}})
	if err != nil || len(out.Tasks) == 0 {
		return nil, err
	}
	return &out.Tasks[0], nil
}
