package workload

import (
	"cmp"
	"time"

	"github.com/holdfast/holdfast/internal/model/schema"
)

// A Queue is the settings of an SQS queue, which comes with a dead-letter queue. The zero value is a standard one.
type Queue struct {
	// FIFO keeps the messages of each group in order. Changing it replaces the queue. By default false.
	FIFO bool
	// VisibilityTimeout is how long a receiver has for a message before another can get it, up to 12h. By default 30s.
	VisibilityTimeout time.Duration
	// Tries is how often a message is received before it moves to the dead-letter queue. The queue keeps a message for 7
	// days, and the dead-letter queue until it is 14 days old. By default 5.
	Tries int
	// Overrides are properties of the AWS::SQS::Queue, for what has no key of its own. They do not reach the dead-letter
	// queue.
	Overrides Properties
}

// WithDefaults returns the settings with the defaults filled in.
func (q Queue) WithDefaults() Queue {
	q.VisibilityTimeout, q.Tries = cmp.Or(q.VisibilityTimeout, 30*time.Second), cmp.Or(q.Tries, 5)
	return q
}

// Check returns every problem in the settings.
func (q Queue) Check() []Problem {
	r := newReport()
	q = q.WithDefaults()
	r.at("VisibilityTimeout").lasts(q.VisibilityTimeout, time.Second, 12*time.Hour)
	r.at("Tries").between(q.Tries, 1, 1000)
	q.Overrides.check(r.at("Overrides"), schema.Queue)
	for _, property := range []string{"ContentBasedDeduplication", "DeduplicationScope", "FifoThroughputLimit"} {
		if q.Overrides[property] != nil && !q.FIFO {
			r.at("Overrides", property).addf("SQS takes this only for a FIFO queue; set fifo: true, or remove this")
		}
	}
	return *r.problems
}
