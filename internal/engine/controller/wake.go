package controller

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/holdfast/holdfast/internal/model/record"
)

// Detail holds the fields by which the kinds of event name a service.
type Detail struct {
	Parameter string `json:"name"`
	StackID   string `json:"stack-id"`
	StartedBy string `json:"startedBy"`
	// Group and Containers are those of a job's task, or of a service's task that has crashed.
	Group      string                   `json:"group"`
	Containers []struct{ Image string } `json:"containers"`
}

// ServiceOf returns the service that an event is about.
func (c *Controller) ServiceOf(d Detail) (string, bool) {
	name, ok := "", false
	switch {
	case d.Parameter != "":
		service, _, _ := record.ParseName(d.Parameter)
		name, ok = service.Name, service.Environment == c.Environment
	case d.StartedBy != "":
		name, ok = strings.CutPrefix(d.StartedBy, c.Environment.Service("").StartedBy())
	default:
		_, rest, _ := strings.Cut(d.StackID, "/")
		stack, _, _ := strings.Cut(rest, "/")
		for service, customName := range c.Stacks {
			if customName == stack {
				return service, true
			}
		}
		name, ok = strings.CutPrefix(stack, c.Environment.Service("").StackName())
	}
	return name, ok && record.CheckName(name) == nil
}

type queue struct {
	sqs *sqs.Client
	url string
}

func newQueue(cfg aws.Config, url string) queue { return queue{sqs.NewFromConfig(cfg), url} }

// wake asks for a pass over each service.
func (q queue) wake(ctx context.Context, services ...string) error {
	const mostPerCall = 10
	for batch := range slices.Chunk(services, mostPerCall) {
		in := &sqs.SendMessageBatchInput{QueueUrl: &q.url}
		for i, service := range batch {
			in.Entries = append(in.Entries, types.SendMessageBatchRequestEntry{
				Id: aws.String(strconv.Itoa(i)), MessageBody: &service, MessageGroupId: &service,
				MessageDeduplicationId: aws.String(rand.Text()), // a second wake-up is news, though it reads the same
			})
		}
		out, err := q.sqs.SendMessageBatch(ctx, in)
		if err != nil {
			return err
		}
		if len(out.Failed) > 0 {
			return fmt.Errorf("the queue refused a message: %s", aws.ToString(out.Failed[0].Message))
		}
	}
	return nil
}
