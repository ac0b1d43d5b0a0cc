package ecsservice

import (
	"cmp"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
)

func (s *service) readCount() {
	count, scaling := s.doc.Get("desiredCount"), s.doc.Get("scaling")
	s.Unset("count")
	count.MarkRead()
	switch {
	case s.doc.Get("schedulingStrategy").Text() == "DAEMON":
		s.Set(draft.Flag("daemon", true))
	case scaling.Get("maxCapacity").Number(0) > 0:
		s.Set(s.readScaling(scaling))
		if least := scaling.Get("minCapacity").Number(0); count.Number(0) > least {
			count.With(scaling).Note(draft.Changed, "%d tasks run today, and the new service may start with its min of %d",
				count.Number(0), least)
		}
	default:
		scaling.Drop("the maximum capacity is 0, so the service gets a fixed count instead")
		s.Set(count.CopyBare("count", ""))
	}
}

// keysOfMetrics gives the key under scaling for each metric that Holdfast can track.
var keysOfMetrics = map[string]string{
	"ECSServiceAverageCPUUtilization":    "cpuPercent",
	"ECSServiceAverageMemoryUtilization": "memoryPercent",
	"ALBRequestCountPerTarget":           "requestsPerMinute",
}

func (s *service) readScaling(f draft.Field) *draft.Entry {
	f.Skip("resourceId", "roleARN", "scalableDimension", "serviceNamespace", "scalableTargetARN", "predictedCapacity")
	for _, state := range f.Get("suspendedState").Children() {
		if state.Flag(false) {
			state.Drop("the new service's scaling is not suspended")
		}
	}
	scaling := draft.Mapping("scaling",
		f.Get("minCapacity").CopyBare("min", "").Vital(),
		f.Get("maxCapacity").CopyBare("max", "").Vital()).From(f)
	cooldown, schedules := draft.Mapping("cooldown"), draft.Mapping("schedules")
	for _, policy := range f.Get("policies").Items() {
		tracking := policy.Get("targetTrackingScalingPolicyConfiguration")
		key := keysOfMetrics[tracking.Get("predefinedMetricSpecification", "predefinedMetricType").Peek()]
		policy.MarkRead()
		if key == "" || scaling.Has(key) {
			policy.Drop("%s is not the first target for CPU, memory or requests; "+
				"for a queue's depth use scaling.queue, and add any other in Go",
				policy.Get("policyName").Peek())
			continue
		}
		scaling.Add(tracking.Get("targetValue").CopyRounded(key))
		if off := tracking.Get("disableScaleIn"); off.Flag(false) {
			off.Drop("Holdfast's target tracking policies always scale in too")
		}
		for _, way := range []string{"In", "Out"} {
			given, key := tracking.Get("scale"+way+"Cooldown"), strings.ToLower(way)
			rest := draft.Seconds(key, max(1, given.Number(0))).From(given)
			if !given.Given() {
				rest = draft.Seconds(key, 300).From(policy) // AWS's default for ECS
			}
			if !cooldown.Has(key) {
				cooldown.Add(rest)
			}
			if kept := cooldown.Child(key).Value(); kept != cmp.Or(given.Peek(), "300")+"s" {
				given.Note(draft.Changed, "%s; a service has one cooldown each way, of a second or more", kept)
			}
		}
	}
	actions := f.Get("schedules").Items()
	for i, name := range newNames(actions, func(a draft.Field) string { return a.Get("scheduledActionName").Text() }) {
		action := actions[i]
		action.NoteName("schedule", action.Get("scheduledActionName").Peek(), name)
		action.Skip("resourceId", "scheduledActionARN", "serviceNamespace", "scalableDimension")
		bounds := action.Get("scalableTargetAction")
		schedules.Add(draft.Mapping(name,
			action.Get("schedule").Copy("schedule"),
			action.Get("timezone").Copy("timeZone"),
			bounds.Get("minCapacity").CopyBare("min", ""),
			bounds.Get("maxCapacity").CopyBare("max", "")).From(action).Whole())
	}
	if len(schedules.Children) > 0 {
		f.Note(draft.Changed, "min and max are today's, which a schedule may have moved; check them")
	}
	if s.old.Scaling != nil {
		for i, action := range s.old.Scaling.Schedules {
			if action.StartTime != nil || action.EndTime != nil {
				actions[i].Note(draft.Changed,
					"a scaling schedule in holdfast.yaml has no start time and no end time")
			}
		}
	}
	return scaling.Add(cooldown, schedules)
}
