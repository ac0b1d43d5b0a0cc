package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/model/record"
)

// An orphan is a job's task or a one-off task whose service's stack has gone, or is going. CloudFormation knows of no
// such task, and while one runs it can delete neither the task's security group nor the cluster.
//
// The controller stops a service's orphans when it sees the deletion, so that stack needs no custom resource that could
// fail it. The release stack may be deleted next, so its own custom resource first waits for all of them to stop.

const (
	// orphansMessage starts a message that asks for a look at a service's orphans.
	orphansMessage = "orphans:"
	// orphansPeriod is the time between two such looks during a deletion.
	orphansPeriod = 15 * time.Second
	// drainLimit allows for the longest stopTimeout on Fargate, and for ECS to release the network interface.
	drainLimit = 5 * time.Minute
)

func isDeleting(stack live.Stack) bool {
	return !stack.Absent() && strings.HasPrefix(stack.Status, "DELETE_")
}

// noticeDeletion asks for a look at the orphans, before a step makes the status forget the stack.
func (p *pass) noticeDeletion(ctx context.Context) error {
	if isDeleting(p.stack) || p.stack.Absent() && p.world.Status.StackID != "" {
		return p.queue.wake(ctx, orphansMessage+p.service.Name)
	}
	return nil
}

// stackIsGone reports whether a service's tasks are orphans, and returns its stack. CloudFormation cancels a deletion
// if another stack imports from this one. So a deletion counts only once it has removed the spec, which goes first.
func (c *Controller) stackIsGone(ctx context.Context, service record.Service, name string) (bool, live.Stack, error) {
	records, err := c.store.Read(ctx, service)
	if err != nil {
		return false, live.Stack{}, err
	}
	stack, err := c.live.Locate(ctx, service, name, records.Status.StackID, records.Spec)
	return err == nil && (stack.Absent() || isDeleting(stack) && records.Spec == nil), stack, err
}

// watchOrphans stops those of a service. It looks again while the deletion lasts, since a schedule may fire until it has gone.
func (c *Controller) watchOrphans(ctx context.Context, name string) error {
	service := c.Environment.Service(name)
	tasks, err := c.live.OneOffs(ctx, c.Environment, c.Cluster) // first, so that none of them can be a later stack's
	if err != nil {
		return fmt.Errorf("service %s: looking for tasks that outlast its stack: %w", name, err)
	}
	gone, stack, err := c.stackIsGone(ctx, service, c.stackName(service))
	if gone {
		err = c.stopOrphans(ctx, service, tasks[service])
	}
	if stack.Status == "DELETE_IN_PROGRESS" { // looks that set a timer in the same period share it
		timer := fmt.Sprint(orphansMessage, name, "/", c.Now().Truncate(orphansPeriod).Unix())
		err = cmp.Or(err, c.WakeIn(ctx, orphansPeriod, timer))
	}
	if err != nil {
		return fmt.Errorf("service %s: stopping the tasks that outlast its stack: %w", name, err)
	}
	return nil
}

func (c *Controller) stopOrphans(ctx context.Context, service record.Service, tasks []types.Task) error {
	var errs []error
	for _, t := range tasks {
		if task := live.TaskOf(t, ""); !task.Stopping {
			c.Log.Warn("stopping a task whose stack is gone", "service", service.Name, "task", task.ID)
			errs = append(errs, c.tasks.Stop(ctx, aws.ToString(t.ClusterArn), task.ID, "Holdfast: the stack of "+service.Name+" was deleted"))
		}
	}
	return errors.Join(errs...)
}

// drain stops the environment's orphans, and waits until they have stopped. It never fails, since that would
// keep the release stack from being deleted. Stacks has the names of the app's stacks, by service.
func (c *Controller) drain(ctx context.Context, stacks map[string]string) {
	const cleanLooks = 3 // in a row, since ECS may not show a task at once
	deadline := c.Now().Add(drainLimit)
	for clean := 0; ctx.Err() == nil && c.Now().Before(deadline); c.Sleep(record.SpreadTime) {
		left, err := c.stopAllOrphans(ctx, stacks)
		if err != nil {
			c.Log.Error("could not stop the tasks whose stacks are gone", "error", err)
		}
		switch {
		case left > 0, err != nil && !awsclient.Denied(err):
			clean = 0
		case clean+1 == cleanLooks:
			return
		default:
			clean++
		}
	}
	c.Log.Error("gave up waiting for the tasks whose stacks are gone; stop them, or the cluster cannot be deleted")
}

// stopAllOrphans returns how many it is worth waiting for.
func (c *Controller) stopAllOrphans(ctx context.Context, stacks map[string]string) (left int, _ error) {
	all, err := c.live.OneOffs(ctx, c.Environment, c.Cluster)
	errs := []error{err}
	for service, tasks := range all {
		gone, _, err := c.stackIsGone(ctx, service, cmp.Or(stacks[service.Name], service.StackName()))
		if gone {
			err = c.stopOrphans(ctx, service, tasks)
		}
		if errs = append(errs, err); gone && err == nil {
			left += len(tasks)
		}
	}
	return left, errors.Join(errs...)
}
