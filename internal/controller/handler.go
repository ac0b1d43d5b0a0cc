package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/aws/aws-lambda-go/cfn"
	"github.com/aws/aws-lambda-go/events"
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
		return c.handleSeeds(ctx, in, payload)
	case len(in.Records) > 0:
		var errs []error
		for _, message := range in.Records {
			errs = append(errs, c.Pass(ctx, message.Body))
		}
		return errors.Join(errs...)
	case in.Source == "aws.events":
		due, err := c.Sweep(ctx)
		if err != nil {
			return fmt.Errorf("sweep: %w", err)
		}
		return c.queue.wake(ctx, due...)
	}
	if service, ok := c.ServiceOf(in.Detail); ok {
		return c.queue.wake(ctx, service)
	}
	c.Log.Warn("ignored an event that names no service", "source", in.Source, "detail", in.Detail)
	return nil
}

// handleSeeds answers CloudFormation, whatever happens: without an answer the deploy would hang.
func (c *Controller) handleSeeds(ctx context.Context, in invocation, payload []byte) error {
	var event cfn.Event
	if err := json.Unmarshal(payload, &event); err != nil {
		return err
	}
	_, err := cfn.LambdaWrap(func(ctx context.Context, _ cfn.Event) (string, map[string]any, error) {
		if in.RequestType == cfn.RequestDelete {
			return event.PhysicalResourceID, nil, nil
		}
		return c.Environment.Path(), nil, c.Seed(ctx, in.ResourceProperties.Stacks)
	})(ctx, event)
	return err
}
