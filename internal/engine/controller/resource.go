package controller

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"github.com/holdfast/holdfast/internal/model/record"
)

// handleResource answers CloudFormation, whatever happens: without an answer the deploy would hang.
func (c *Controller) handleResource(ctx context.Context, in invocation, payload []byte) error {
	var event cfn.Event
	if err := json.Unmarshal(payload, &event); err != nil {
		return err
	}
	answer := cfn.NewResponse(&event)
	answer.Status, answer.PhysicalResourceID = cfn.StatusSuccess, cmp.Or(event.PhysicalResourceID, c.Environment.Path())
	work, stop := leaveTime(ctx, 10*time.Second)
	defer stop()
	var err error
	if answer.Data, err = c.serveResource(work, event, in); err != nil {
		answer.Status, answer.Reason = cfn.StatusFailed, record.Clip(err.Error(), 1000)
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

// serveResource does a custom resource's work, and returns its attributes.
func (c *Controller) serveResource(ctx context.Context, event cfn.Event, in invocation) (map[string]any, error) {
	stacks := in.ResourceProperties.Stacks
	switch {
	case in.RequestType == cfn.RequestDelete:
		if event.ResourceType == record.SeedsType {
			c.drain(ctx, stacks)
		}
		return nil, nil
	case event.ResourceType == record.UntaggedType:
		return c.untagged(ctx, stacks)
	case event.ResourceType == record.FormerRolesType:
		roles, err := c.formerRoles(ctx, event.StackID, in.ResourceProperties.Roles)
		return map[string]any{record.FormerRoles: roles}, err
	}
	return nil, c.Seed(ctx, stacks)
}

// leaveTime returns a context that ends a little before the function does.
func leaveTime(ctx context.Context, margin time.Duration) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(ctx, deadline.Add(-margin))
	}
	return context.WithCancel(ctx)
}
