package controller

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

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
	ResourceProperties struct{ Stacks map[string]string }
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
			if images, crash := strings.CutPrefix(message.Body, crashMessage); crash {
				errs = append(errs, c.wakeForCrash(ctx, images))
			} else if service, jobs := strings.CutPrefix(message.Body, jobsMessage); jobs {
				errs = append(errs, c.watchJobs(ctx, service))
			} else {
				errs = append(errs, c.Pass(ctx, message.Body))
			}
		}
		return errors.Join(errs...)
	case in.Source == "aws.events", in.Detail.Parameter == c.Environment.Freeze(), strings.HasPrefix(in.Detail.Parameter, c.Environment.Pauses()):
		found, err := c.Sweep(ctx)
		if err != nil {
			return fmt.Errorf("sweep: %w", err)
		}
		return errors.Join(c.queue.wake(ctx, found.Due...), c.wakeJobs(ctx, found.Jobs))
	case strings.HasPrefix(in.Detail.Group, "service:"):
		return c.queueCrash(ctx, in.Detail)
	}
	if job, ok := record.ParseJob(in.Detail.Group); ok && job.Service.Environment == c.Environment && record.CheckName(job.Service.Name) == nil {
		return c.queue.wake(ctx, jobsMessage+job.Service.Name)
	}
	if service, ok := c.ServiceOf(in.Detail); ok {
		return c.queue.wake(ctx, service)
	}
	c.Log.Warn("ignored an event that names no service", "source", in.Source, "detail", in.Detail)
	return nil
}

// handleResource answers CloudFormation, whatever happens: without an answer the deploy would hang.
func (c *Controller) handleResource(ctx context.Context, in invocation, payload []byte) error {
	var event cfn.Event
	if err := json.Unmarshal(payload, &event); err != nil {
		return err
	}
	answer := cfn.NewResponse(&event)
	answer.Status, answer.PhysicalResourceID = cfn.StatusSuccess, cmp.Or(event.PhysicalResourceID, c.Environment.Path())
	if in.RequestType != cfn.RequestDelete {
		work, stop := leaveTime(ctx, 10*time.Second)
		defer stop()
		var err error
		if event.ResourceType == record.UntaggedType {
			answer.Data, err = c.untagged(work, in.ResourceProperties.Stacks)
		} else {
			err = c.Seed(work, in.ResourceProperties.Stacks)
		}
		if err != nil {
			answer.Status, answer.Reason = cfn.StatusFailed, record.Clip(err.Error(), 1000)
		}
	}
	body, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, event.ResponseURL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := c.http.Do(request)
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	if response != nil {
		_ = response.Body.Close()
	}
	if err != nil {
		return fmt.Errorf("answering CloudFormation: %w", err)
	}
	return nil
}

// leaveTime returns a context that ends a little before the function does.
func leaveTime(ctx context.Context, margin time.Duration) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(ctx, deadline.Add(-margin))
	}
	return context.WithCancel(ctx)
}
