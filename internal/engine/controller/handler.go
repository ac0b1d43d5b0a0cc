package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-lambda-go/cfn"
	"github.com/aws/aws-lambda-go/events"

	"github.com/holdfast/holdfast/internal/model/record"
)

// An invocation is any of the things that Lambda hands the controller.
type invocation struct {
	// From the queue.
	Records []events.SQSMessage
	// From EventBridge.
	Source string
	Detail Detail
	// From CloudFormation.
	RequestType        cfn.RequestType
	ResourceProperties struct {
		Stacks map[string]string
		Roles  []string
	}
}

// Invoke makes the controller a Lambda handler.
func (c *Controller) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	var in invocation
	if err := json.Unmarshal(payload, &in); err != nil {
		return nil, fmt.Errorf("unreadable event: %w", err)
	}
	err := c.handle(ctx, in, payload)
	if err != nil {
		c.Log.Error("failed", "error", err)
	}
	return nil, err
}

func (c *Controller) handle(ctx context.Context, in invocation, payload []byte) error {
	switch {
	case in.RequestType != "":
		return c.handleResource(ctx, in, payload)
	case len(in.Records) > 0:
		var errs []error
		for _, message := range in.Records {
			errs = append(errs, c.handleMessage(ctx, message.Body))
		}
		return errors.Join(errs...)
	case in.Source == "aws.events", c.concernsAll(in.Detail.Parameter):
		found, err := c.Sweep(ctx)
		if err != nil {
			return fmt.Errorf("sweep: %w", err)
		}
		return errors.Join(c.queue.wake(ctx, slices.Concat(found.Due, found.Slots)...), c.wakeJobs(ctx, found.Jobs))
	case strings.HasPrefix(in.Detail.Group, "service:"):
		return c.queueCrash(ctx, in.Detail)
	}
	if slot, isClaim := c.Environment.ParseClaim(in.Detail.Parameter); isClaim {
		return c.wakeSlot(ctx, slot)
	}
	job, isJob := record.ParseJob(in.Detail.Group)
	if isJob && job.Service.Environment == c.Environment && record.CheckName(job.Service.Name) == nil {
		return c.queue.wake(ctx, record.JobsMessage+job.Service.Name)
	}
	if service, ok := c.ServiceOf(in.Detail); ok {
		return c.queue.wake(ctx, service)
	}
	c.Log.Warn("ignored an event that names no service", "source", in.Source, "detail", in.Detail)
	return nil
}

// concernsAll reports whether a change of a parameter may call for a pass over any of the environment's services.
func (c *Controller) concernsAll(parameter string) bool {
	return parameter == c.Environment.Freeze() || strings.HasPrefix(parameter, c.Environment.Pauses())
}

func (c *Controller) handleMessage(ctx context.Context, body string) error {
	if images, ok := strings.CutPrefix(body, crashMessage); ok {
		return c.wakeForCrash(ctx, images)
	}
	if service, ok := strings.CutPrefix(body, record.JobsMessage); ok {
		return c.watchJobs(ctx, service, nil)
	}
	if job, tick, ok := record.ParseTick(body); ok {
		return c.takeTick(ctx, job, tick)
	}
	if service, ok := strings.CutPrefix(body, removedMessage); ok {
		return c.watchRemovedJobs(ctx, service)
	}
	if service, ok := strings.CutPrefix(body, orphansMessage); ok {
		return c.watchOrphans(ctx, service)
	}
	if slot, ok := strings.CutPrefix(body, slotMessage); ok {
		number, _ := strconv.Atoi(slot)
		return c.watchSlot(ctx, number)
	}
	if services, ok := strings.CutPrefix(body, timerMessage); ok {
		return c.queue.ring(ctx, c.Now(), services)
	}
	return c.Pass(ctx, body)
}
