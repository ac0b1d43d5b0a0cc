// Package logs reads what a service's containers have printed to CloudWatch Logs.
// It needs one right, logs:FilterLogEvents.
package logs

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"github.com/holdfast/holdfast/internal/model/record"
)

// An Event is one message of a container.
type Event struct {
	Time      time.Time `json:"time"`
	Process   string    `json:"process,omitempty"`
	Container string    `json:"container"`
	Task      string    `json:"task"`
	Message   string    `json:"message"`
	id        string
}

// A Query chooses events.
type Query struct {
	Group   string
	Prefix  string // of the service's streams in the group
	Streams []Stream
	Since   time.Time
	Filter  string // a filter pattern of CloudWatch Logs, or ""
}

// QueryOf returns the query for one stream of a service.
func QueryOf(spec *record.Spec, stream Stream, since time.Time) Query {
	return Query{Group: spec.LogGroup, Prefix: spec.LogPrefix, Streams: []Stream{stream}, Since: since}
}

// A Stream is the output of one container of a process: in one task or, with no id, in all.
type Stream struct{ Process, Container, Task string }

// A Reader reads the log groups of one account and region.
type Reader struct{ client *cloudwatchlogs.Client }

// New returns a Reader.
func New(cfg aws.Config) *Reader { return &Reader{cloudwatchlogs.NewFromConfig(cfg)} }

// Read passes on the events of all the streams, oldest first, as their pages arrive. A task that never started has none.
func (r *Reader) Read(ctx context.Context, q Query, emit func(Event) error) error {
	var cursors []*cursor
	for _, stream := range q.Streams {
		cursors = append(cursors, r.open(q, stream))
	}
	for {
		var oldest *cursor
		for _, c := range cursors {
			if err := c.fill(ctx); err != nil {
				return err
			}
			if len(c.unread) > 0 && (oldest == nil || c.unread[0].Time.Before(oldest.unread[0].Time)) {
				oldest = c
			}
		}
		if oldest == nil {
			return nil
		}
		if err := emit(oldest.unread[0]); err != nil {
			return err
		}
		oldest.unread = oldest.unread[1:]
	}
}

// Last returns the last n events.
func (r *Reader) Last(ctx context.Context, q Query, n int) (last []Event, err error) {
	err = r.Read(ctx, q, func(e Event) error {
		last = append(last[max(len(last)+1-n, 0):], e)
		return nil
	})
	return last, err
}
