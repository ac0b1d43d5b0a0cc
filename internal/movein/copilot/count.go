package copilot

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
)

func (s *service) count() {
	f := s.Get("count")
	switch spot := f.Get("spot"); {
	case !f.Is(template.Map):
		s.keys.Add(draft.Number("count", f.Number(1)).From(f))
	case spot.Given():
		s.keys.Add(draft.Number("count", spot.Number(1)).From(spot))
		s.keys.Add(draft.InlineMapping("spot", draft.Number("spotWeight", 1)).From(spot))
	default:
		s.scaling(f)
	}
}

func (s *service) scaling(f draft.Field) {
	least, most := bounds(f.Get("range"))
	if from := f.Get("range", "spot_from"); from.Given() {
		base := from.Number(1) - 1
		if base+1 < least { // Copilot then keeps no task on regular Fargate
			base = 0
		}
		s.keys.Add(draft.InlineMapping("spot",
			draft.If(base > 0, draft.Number("base", base)),
			draft.Number("spotWeight", 1)).From(from))
	}
	if queue := f.Get("queue_delay"); queue.Given() {
		latency := duration(queue.Get("acceptable_latency"), 0)
		each := duration(queue.Get("msg_processing_time"), time.Second)
		queue.Drop("the manifest does not name the queue; "+
			"in place of count, set scaling: {min: %d, max: %d, queue: {store: %s, messagesPerTask: %.0f}}, "+
			"with name: QUEUE in place of store if you keep Copilot's queue",
			least, most, s.keys.Key, math.Ceil(latency.Seconds()/max(each.Seconds(), 0.001)))
	}
	targets := []*draft.Entry{
		scalingTarget("cpuPercent", f.Get("cpu_percentage")),
		scalingTarget("memoryPercent", f.Get("memory_percentage")),
		scalingTarget("requestsPerMinute", f.Get("requests")),
	}
	isCarried := func(target *draft.Entry) bool { return target != nil }
	if !slices.ContainsFunc(targets, isCarried) || most == 0 {
		f.Note(draft.Changed, "a fixed count of %d, since its range or its targets are not carried", max(least, 1))
		s.keys.Add(draft.Number("count", max(least, 1)).From(f))
		return
	}
	cooldown := draft.InlineMapping("cooldown",
		copyTime("in", f.Get("cooldown", "in"), 2*time.Minute),
		copyTime("out", f.Get("cooldown", "out"), time.Minute),
	).From(f.Get("cooldown"))
	scaling := draft.Mapping("scaling", draft.Number("min", least), draft.Number("max", most)).From(f)
	s.keys.Add(scaling.Add(targets...).Add(cooldown))
}

// bounds reads a range, written as 1-10 or with min and max.
func bounds(f draft.Field) (least, most int) {
	if f.Is(template.Map) {
		return f.Get("min").Number(0), f.Get("max").Number(0)
	}
	most = draft.Parse(f, 0, func(written string) (n int, err error) {
		from, to, _ := strings.Cut(written, "-")
		least, err = strconv.Atoi(from)
		if err != nil {
			return 0, err
		}
		return strconv.Atoi(to)
	}, "a range; write it as in 1-10")
	return least, most
}

func scalingTarget(key string, f draft.Field) *draft.Entry {
	if f.Is(template.Map) {
		f.Get("cooldown").Drop("all of a service's targets share scaling.cooldown")
		f = f.Get("value")
	}
	return copyNumber(key, f, 0)
}
