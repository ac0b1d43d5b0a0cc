package workload

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

// maxTasks is ECS's quota of tasks in a service.
const maxTasks = record.MostTasks

// Scaling keeps each given measure near its target. The busiest one decides.
type Scaling struct {
	// Min is the least number of tasks. By default 1.
	Min *int
	// Max is the greatest number of tasks. Required.
	Max int
	// CPUPercent is the target for average CPU use.
	CPUPercent int
	// MemoryPercent is the target for average memory use.
	MemoryPercent int
	// RequestsPerMinute is the target for the requests that one task gets from the load balancer.
	// If traffic shifts, the requests to both target groups count.
	RequestsPerMinute int
	// Queue scales on the depth of an SQS queue, from zero tasks if Min allows.
	Queue *QueueDepth
	// Cooldown is how long scaling waits after it has changed the count. A single time applies to both scale-in and scale-out.
	Cooldown Cooldown
	// Schedules move the bounds at set times, by name.
	Schedules map[string]Bounds
}

// A Cooldown spaces the changes to a count. By default tasks are added quickly and
// removed slowly: too few hurt users, too many only cost.
type Cooldown struct {
	// In is the time from removing tasks to removing more. By default 5m.
	In time.Duration
	// Out is the time that new tasks get to take load before as many are added again. By default 1m.
	Out time.Duration
}

func (c Cooldown) withDefaults() Cooldown {
	return Cooldown{In: cmp.Or(c.In, 5*time.Minute), Out: cmp.Or(c.Out, time.Minute)}
}

// QueueDepth is a target for the messages that wait for, or are being handled by, each task.
type QueueDepth struct {
	// Store is the name of a queue under stores in holdfast.yaml. Either this or name is required.
	Store string
	// Name is the name in SQS of any other queue in the same account and region.
	Name string
	// MessagesPerTask is the target for the queue's messages divided by the number of tasks. Required.
	MessagesPerTask int
}

// Bounds are limits on the number of tasks that hold from a time on, until other bounds do.
type Bounds struct {
	When
	// Min is the new minimum number of tasks. By default the minimum does not change.
	Min *int
	// Max is the new maximum number of tasks. By default the maximum does not change.
	Max *int
}

var queueName = regexp.MustCompile(`^[\w-]{1,80}(\.fifo)?$`)

// MinCount returns the fewest tasks that the service is ever meant to run.
func (s Settings) MinCount() int {
	switch s = s.WithDefaults(); {
	case s.Daemon:
		return 0
	case s.Scaling == nil:
		return *s.Count
	}
	least := *s.Scaling.Min
	for _, bounds := range s.Scaling.Schedules {
		for _, bound := range []*int{bounds.Min, bounds.Max} {
			if bound != nil {
				least = min(least, *bound)
			}
		}
	}
	return least
}

func (s Settings) checkCount(r report) {
	if s.Scaling == nil {
		r.at("Count").between(*s.Count, 0, maxTasks)
		s.checkDiscovered(r.at("Count"), *s.Count)
		return
	}
	if s.Count != nil {
		r.at("Count").addf("a count would undo the scaling at every deploy; keep count or scaling, not both")
	}
	scaling, at := s.Scaling, r.at("Scaling")
	at.at("Min").between(*scaling.Min, 0, maxTasks)
	if scaling.Max == 0 {
		at.addf("scaling needs an upper bound; add max")
	} else {
		at.at("Max").between(scaling.Max, max(*scaling.Min, 1), maxTasks)
	}
	at.at("CPUPercent").between(scaling.CPUPercent, 0, 100)
	at.at("MemoryPercent").between(scaling.MemoryPercent, 0, 100)
	at.at("RequestsPerMinute").between(scaling.RequestsPerMinute, 0, 1e9)
	if scaling.RequestsPerMinute != 0 && len(s.Routes) == 0 {
		at.at("RequestsPerMinute").addf("the load balancer counts these requests, and the service has no routes; add a route, or scale on CPU")
	}
	if q := scaling.Queue; q != nil {
		if q.Store != "" && q.Name != "" {
			at.at("Queue", "Name").addf("keep store or name, not both; to remove an inherited one, set it to null")
		} else if q.Store == "" && !queueName.MatchString(q.Name) && !isToken(q.Name) {
			at.at("Queue", "Name").addf("%q is not a queue's name; give the name, not the URL or the ARN", q.Name)
		}
		at.at("Queue", "MessagesPerTask").between(q.MessagesPerTask, 1, 1e9)
	}
	at.at("Cooldown", "In").lasts(scaling.Cooldown.In, time.Second, 24*time.Hour)
	at.at("Cooldown", "Out").lasts(scaling.Cooldown.Out, time.Second, 24*time.Hour)
	scaling.checkSchedules(at.at("Schedules"))
	scaling.checkWaking(at)
	_, maxes := scaling.allBounds()
	s.checkDiscovered(at, slices.Max(maxes))
}
