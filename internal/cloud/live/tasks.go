package live

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// ReadTasks fills in a service's Up and Crashes.
func (r *Reader) ReadTasks(ctx context.Context, s *Service, stack Stack, spec *record.Spec) error {
	running, err := r.Tasks(ctx, stack, spec, types.DesiredStatusRunning)
	if err != nil {
		return err
	}
	for _, t := range running {
		if aws.ToString(t.TaskDefinitionArn) == s.TaskDefinition && aws.ToString(t.LastStatus) == "RUNNING" && t.StartedAt != nil {
			s.Up = append(s.Up, *t.StartedAt)
		}
	}
	stopped, err := r.Tasks(ctx, stack, spec, types.DesiredStatusStopped)
	images := taskImages{r, spec, map[string]string{s.TaskDefinition: s.Image}}
	for _, t := range stopped {
		if crashed(t) && err == nil {
			crash := TaskOf(t, spec.Container)
			crash.Image, err = images.of(ctx, t, crash.Image)
			crash.Failure = cmp.Or(crash.Failure, "container "+spec.Container+" exited with code 0, but a service's container must keep running")
			s.Crashes = append(s.Crashes, crash)
		}
	}
	slices.SortStableFunc(s.Crashes, func(a, b health.Task) int { return b.Created.Compare(a.Created) })
	return err
}

// crashed reports whether a service's task stopped through a fault of its own.
func crashed(t types.Task) bool {
	return t.StopCode == types.TaskStopCodeEssentialContainerExited || t.StopCode == types.TaskStopCodeTaskFailedToStart ||
		strings.Contains(aws.ToString(t.StoppedReason), "health check")
}

// HasCrashAmong reports whether one of the stopped tasks is the service's, and crashed.
func (s Service) HasCrashAmong(stopped []types.Task) bool {
	return slices.ContainsFunc(stopped, func(t types.Task) bool {
		return startedBy(s.ARN, t) && crashed(t)
	})
}

func startedBy(serviceARN string, t types.Task) bool {
	return aws.ToString(t.Group) == "service:"+path.Base(serviceARN)
}

// Runs reports whether the stack's ECS service has started a task. The task's family does not say, since
// another app with the same names of environment and service has the same family.
func (s Stack) Runs(t types.Task) bool {
	if arn := s.Outputs[record.OutputServiceARN]; arn != "" {
		return startedBy(arn, t)
	}
	// A first release has yet to show its service, or has rolled back and deleted it. A revision is one stack's alone.
	return OfService(t) && aws.ToString(t.TaskDefinitionArn) == s.Outputs[record.OutputTaskDefinition]
}

// OfServices returns the running or the lately stopped tasks of all of a cluster's services.
func (r *Reader) OfServices(ctx context.Context, cluster string, status types.DesiredStatus) ([]types.Task, error) {
	tasks, err := r.listTasks(ctx, &ecs.ListTasksInput{Cluster: &cluster, DesiredStatus: status})
	return slices.DeleteFunc(tasks, func(t types.Task) bool { return !OfService(t) }), err
}

// Tasks returns the tasks of a stack's service. It lists them by family, since the
// rollback of a first release deletes the service whose stopped tasks tell why.
func (r *Reader) Tasks(ctx context.Context, stack Stack, spec *record.Spec, status types.DesiredStatus) ([]types.Task, error) {
	definition := stack.Outputs[record.OutputTaskDefinition]
	if definition == "" {
		return nil, nil
	}
	tasks, err := r.listTasks(ctx, &ecs.ListTasksInput{Cluster: &spec.Cluster, Family: new(FamilyOf(definition)), DesiredStatus: status})
	return slices.DeleteFunc(tasks, func(t types.Task) bool { return !stack.Runs(t) }), err
}

func (r *Reader) listTasks(ctx context.Context, in *ecs.ListTasksInput) ([]types.Task, error) {
	var tasks []types.Task
	for pages := ecs.NewListTasksPaginator(r.ecs, in); pages.HasMorePages(); {
		page, err := r.nextTasks(ctx, in.Cluster, pages)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, page...)
	}
	return tasks, nil
}

// nextTasks describes the next page of a listing. A page holds a hundred, as many as DescribeTasks takes.
func (r *Reader) nextTasks(ctx context.Context, cluster *string, pages *ecs.ListTasksPaginator) ([]types.Task, error) {
	page, err := pages.NextPage(ctx)
	if err != nil || len(page.TaskArns) == 0 {
		return nil, err
	}
	out, err := r.ecs.DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: cluster, Tasks: page.TaskArns})
	if err != nil {
		return nil, err
	}
	return out.Tasks, nil
}
