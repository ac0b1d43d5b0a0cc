package live

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/holdfast/holdfast/internal/model/cfn"
)

// Updates returns the updates of a stack that started after a time, newest first.
func (r *Reader) Updates(ctx context.Context, stackID string, since time.Time) ([]cfn.Update, error) {
	const clockSkew = 5 * time.Second
	since = since.Add(-clockSkew)
	var events []types.StackEvent
	pages := cloudformation.NewDescribeStackEventsPaginator(r.cfn, &cloudformation.DescribeStackEventsInput{StackName: &stackID})
	for pages.HasMorePages() && (len(events) == 0 || !events[len(events)-1].Timestamp.Before(since)) {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		events = append(events, page.StackEvents...)
	}

	var updates []cfn.Update
	for _, e := range slices.Backward(events) {
		ofStack, status := aws.ToString(e.PhysicalResourceId) == stackID, string(e.ResourceStatus)
		if ofStack && status == "UPDATE_IN_PROGRESS" && !e.Timestamp.Before(since) {
			updates = slices.Insert(updates, 0, cfn.Update{Token: aws.ToString(e.ClientRequestToken), Started: *e.Timestamp})
		}
		if len(updates) == 0 {
			continue
		}
		u, reason := &updates[0], aws.ToString(e.ResourceStatusReason)
		if ofStack {
			u.Status, u.Changed = status, *e.Timestamp
		}
		// When one resource fails, CloudFormation cancels the others and reports them as failed too.
		failure := strings.HasSuffix(status, "_FAILED") && !strings.HasSuffix(reason, " cancelled") || ofStack && status == "UPDATE_ROLLBACK_IN_PROGRESS"
		if failure && u.Failure == "" && reason != "" {
			u.Failure = aws.ToString(e.LogicalResourceId) + ": " + handlerMessage.ReplaceAllString(reason, "$1")
		}
	}
	return updates, nil
}

var handlerMessage = regexp.MustCompile(`(?s)^Resource handler returned message: "(.*)" \([^()]*HandlerErrorCode: \w+\)$`)
