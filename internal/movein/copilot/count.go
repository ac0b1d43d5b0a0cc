package copilot

import (
	"math"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/movein/taskdef"
	"github.com/holdfast/holdfast/internal/review/template"
)

func (s *service) count() {
	f := s.at("count")
	switch spot := f.at("spot"); {
	case !f.is(template.Map):
		s.set(keys{{"count", f.gives(integer(f.number(1)))}})
	case spot.given():
		s.set(keys{{"count", spot.gives(integer(spot.number(1)))}, {"spot", spot.gives(inline(keys{{"spotWeight", integer(1)}}))}})
	default:
		s.scaling(f)
	}
}

func (s *service) scaling(f field) {
	least, most := bounds(f.at("range"))
	if from := f.at("range", "spot_from"); from.given() {
		base := from.number(1) - 1
		if base+1 < least { // Copilot then keeps no task on regular Fargate
			base = 0
		}
		s.set(keys{{"spot", from.gives(inline(keys{{"base", when(base > 0, integer(base))}, {"spotWeight", integer(1)}}))}})
	}
	if queue := f.at("queue_delay"); queue.given() {
		latency, each := queue.at("acceptable_latency").duration(0), queue.at("msg_processing_time").duration(time.Second)
		queue.leave("the manifest does not name the queue; once you have one, set scaling: {min: %d, max: %d, queue: {name: QUEUE, messagesPerTask: %.0f}}",
			least, most, math.Ceil(latency.Seconds()/max(each.Seconds(), 0.001)))
	}
	targets := keys{
		{"cpuPercent", scalingTarget(f.at("cpu_percentage"))},
		{"memoryPercent", scalingTarget(f.at("memory_percentage"))},
		{"requestsPerMinute", scalingTarget(f.at("requests"))},
	}
	if len(mapping(targets).Content) == 0 || most == 0 {
		f.note(taskdef.Changed, "a fixed count of %d, since its range or its targets are not carried", max(least, 1))
		s.set(keys{{"count", f.gives(integer(max(least, 1)))}})
		return
	}
	scaling := extend(mapping(keys{{"min", integer(least)}, {"max", integer(most)}}), targets)
	s.set(keys{{"scaling", f.gives(extend(scaling, keys{{"cooldown", f.at("cooldown").gives(inline(keys{
		{"in", f.at("cooldown", "in").time(2 * time.Minute)}, {"out", f.at("cooldown", "out").time(time.Minute)},
	}))}}))}})
}

// bounds reads a range, written as 1-10 or with min and max.
func bounds(f field) (least, most int) {
	if f.is(template.Map) {
		return f.at("min").number(0), f.at("max").number(0)
	}
	most = parsed(f, 0, func(written string) (n int, err error) {
		from, to, _ := strings.Cut(written, "-")
		if least, err = strconv.Atoi(from); err != nil {
			return 0, err
		}
		return strconv.Atoi(to)
	}, "a range; write it as in 1-10")
	return least, most
}

func scalingTarget(f field) *yaml.Node {
	if f.is(template.Map) {
		f.at("cooldown").leave("all of a service's targets share scaling.cooldown")
		f = f.at("value")
	}
	return f.integer(0)
}
