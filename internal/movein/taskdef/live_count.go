package taskdef

import (
	"cmp"
	"strings"
)

func (s *liveService) readCount() {
	count, scaling := s.doc.get("desiredCount"), s.doc.get("scaling")
	s.unset("count")
	switch count.take(); {
	case s.doc.get("schedulingStrategy").text() == "DAEMON":
		s.set(flag("daemon", true))
	case scaling.get("maxCapacity").integer() > 0:
		s.set(s.readScaling(scaling))
		if least := scaling.get("minCapacity").integer(); count.integer() > least {
			count.note(Changed, "%d tasks run today, and the new service may start with its min of %d", count.integer(), least)
		}
	default:
		scaling.drop("the maximum capacity is 0, so the service gets a fixed count instead")
		s.set(count.verbatim("count", ""))
	}
}

func (s *liveService) readScaling(f field) *entry {
	f.skip("resourceId", "roleARN", "scalableDimension", "serviceNamespace", "scalableTargetARN", "predictedCapacity")
	for _, state := range f.get("suspendedState").children() {
		if state.flag(false) {
			state.drop("the new service's scaling is not suspended")
		}
	}
	scaling := mapping("scaling", f.get("minCapacity").verbatim("min", "").needed(), f.get("maxCapacity").verbatim("max", "").needed()).of(f)
	cooldown, schedules := mapping("cooldown"), mapping("schedules")
	for _, policy := range f.get("policies").items() {
		tracking := policy.get("targetTrackingScalingPolicyConfiguration")
		key := map[string]string{
			"ECSServiceAverageCPUUtilization": "cpuPercent", "ECSServiceAverageMemoryUtilization": "memoryPercent", "ALBRequestCountPerTarget": "requestsPerMinute",
		}[tracking.get("predefinedMetricSpecification").get("predefinedMetricType").peek()]
		if policy.take(); key == "" || scaling.has(key) {
			policy.drop("%s is not the first target for CPU, memory or requests; for a queue's depth use scaling.queue, and add any other in Go",
				policy.get("policyName").peek())
			continue
		}
		scaling.add(tracking.get("targetValue").rounded(key))
		if off := tracking.get("disableScaleIn"); off.flag(false) {
			off.drop("Holdfast's target tracking policies always scale in too")
		}
		for _, way := range []string{"In", "Out"} {
			given, key := tracking.get("scale"+way+"Cooldown"), strings.ToLower(way)
			rest := seconds(key, max(1, given.integer())).of(given)
			if given.empty() {
				rest = seconds(key, 300).of(policy) // AWS's default for ECS
			}
			if !cooldown.has(key) {
				cooldown.add(rest)
			}
			if kept := cooldown.child(key).node.Value; kept != cmp.Or(given.peek(), "300")+"s" {
				given.note(Changed, "%s; a service has one cooldown each way, of a second or more", kept)
			}
		}
	}
	for _, action := range f.get("schedules").items() {
		action.skip("resourceId", "scheduledActionARN", "serviceNamespace", "scalableDimension")
		bounds := action.get("scalableTargetAction")
		schedules.put(mapping(serviceName(action.get("scheduledActionName").text()), copied("schedule", action.get("schedule")),
			copied("timeZone", action.get("timezone")), bounds.get("minCapacity").verbatim("min", ""), bounds.get("maxCapacity").verbatim("max", "")).of(action).whole())
	}
	if len(schedules.children) > 0 {
		f.note(Changed, "min and max are today's, which a schedule may have moved; check them")
	}
	if s.old.Scaling != nil {
		for i, action := range s.old.Scaling.Schedules {
			if action.StartTime != nil || action.EndTime != nil {
				f.get("schedules").items()[i].note(Changed, "a scaling schedule in holdfast.yaml has no start time and no end time")
			}
		}
	}
	return scaling.add(cooldown, schedules)
}
