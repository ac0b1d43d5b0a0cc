package template

import (
	"slices"
	"strings"
)

// checkCount judges a count that is set on a scaled service. One that a custom resource gives may be the live one.
func (t Template) checkCount(service *Value, report *Report) {
	fixed := slices.ContainsFunc(t.readings(service.Get("Properties", "DesiredCount"), service), func(r reading) bool {
		return !slices.ContainsFunc(r, t.isLookedUp)
	})
	for _, f := range t.countOnScaledService(service) {
		if fixed {
			report.Hazards = append(report.Hazards, f)
			continue
		}
		report.Advice = append(report.Advice, Finding{
			notFollowed, f.Line, f.Resource,
			"the service scales, and its DesiredCount comes from a custom resource, which cannot be judged from this file",
			"make sure that the resource runs at every deploy and gives the running count; or remove DesiredCount",
		})
	}
}

func (t Template) isLookedUp(p piece) bool {
	id, _, _ := strings.Cut(p.name, ".")
	kind := t.Get("Resources", id, "Type").String()
	return strings.HasPrefix(kind, "Custom::") || kind == "AWS::CloudFormation::CustomResource"
}

func (t Template) countOnScaledService(service *Value) []Finding {
	count := service.Get("Properties", "DesiredCount")
	if count == nil {
		return nil
	}
	for _, target := range t.Resources(ScalableTargetType) {
		if len(t.within(service, target).branches(count)) > 0 && t.scales(target, service) {
			return []Finding{{
				"count-on-scaled-service", count.Line, service.Key,
				"the service sets DesiredCount and " + target.Key + " scales it, so any change to the service resets the number of tasks",
				"remove DesiredCount and let the scalable target's minimum hold; on a DecoupledService, set Scaling and no Count",
			}}
		}
	}
	return nil
}

// scales reports whether a scalable target names a service, by reference or by its ServiceName.
func (t Template) scales(target, service *Value) bool {
	if t.excludes(target.Get("Condition").String(), service.Get("Condition").String()) {
		return false
	}
	id := target.Get("Properties", "ResourceId")
	if RefersTo(id, service.Key) {
		return true
	}
	names := t.spellings(service.Get("Properties", "ServiceName"), service)
	return len(names) > 0 && slices.ContainsFunc(t.spellings(id, target), func(path string) bool {
		return strings.HasPrefix(path, "service/") && slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(path, "/"+name) })
	})
}
