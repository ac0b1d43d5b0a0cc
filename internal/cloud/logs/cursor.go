package logs

import (
	"context"
	"path"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"github.com/holdfast/holdfast/internal/model/record"
)

// A cursor is how far one Stream has been read.
type cursor struct {
	Stream
	pages  *cloudwatchlogs.FilterLogEventsPaginator
	unread []Event
}

// open gives a task's stream as a prefix. By its name, a stream that does not exist
// would fail the call just as a group that does not exist does.
func (r *Reader) open(q Query, s Stream) *cursor {
	in := &cloudwatchlogs.FilterLogEventsInput{
		LogGroupName: &q.Group, StartTime: aws.Int64(max(q.Since.UnixMilli(), 0)),
		LogStreamNamePrefix: aws.String(q.Prefix + record.StreamPrefix(s.Process) + "/" + s.Container + "/" + s.Task),
	}
	if q.Filter != "" {
		in.FilterPattern = &q.Filter
	}
	stop := func(o *cloudwatchlogs.FilterLogEventsPaginatorOptions) { o.StopOnDuplicateToken = true }
	return &cursor{Stream: s, pages: cloudwatchlogs.NewFilterLogEventsPaginator(r.client, in, stop)}
}

// fill reads on until there is an event, or no more pages. A page may be empty and still not the last.
func (c *cursor) fill(ctx context.Context) error {
	for len(c.unread) == 0 && c.pages.HasMorePages() {
		page, err := c.pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, e := range page.Events {
			at, task := time.UnixMilli(aws.ToInt64(e.Timestamp)).UTC(), path.Base(aws.ToString(e.LogStreamName))
			c.unread = append(c.unread, Event{at, c.Process, c.Container, task, aws.ToString(e.Message), aws.ToString(e.EventId)})
		}
	}
	return nil
}
