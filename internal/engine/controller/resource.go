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
	if in.RequestType == cfn.RequestDelete && event.ResourceType == record.SeedsType {
		c.drain(work, in.ResourceProperties.Stacks)
	} else if in.RequestType != cfn.RequestDelete {
		var err error
		if event.ResourceType == record.UntaggedType {
			answer.Data, err = c.untagged(work, in.ResourceProperties.Stacks)
		} else if err = c.Seed(work, in.ResourceProperties.Stacks); err == nil {
			answer.Data = map[string]any{}
			answer.Data[record.FormerRoles], err = c.formerRoles(work, event.StackID, in.ResourceProperties.Roles)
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
