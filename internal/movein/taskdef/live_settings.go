package taskdef

import (
	"cmp"
	"strings"
)

func (s *liveService) override(resource string, property *entry) {
	s.set(mapping("overrides", mapping(resource, property)))
}

func (s *liveService) readSettings() {
	d := s.doc
	d.skip("serviceName")
	d.get("serviceName").note(Changed, "CloudFormation names the new ECS service; update the alarms and dashboards that name this one")
	if role := d.get("roleArn"); strings.Contains(role.peek(), "/aws-service-role/") {
		role.take()
	}
	if controller := d.get("deploymentController").get("type"); cmp.Or(controller.text(), "ECS") != "ECS" {
		controller.note(Changed, "ECS deploys the new service; to shift traffic, set deployment.strategy after the cutover")
	}
	tags := mapping("tags")
	for _, tag := range d.get("tags").items() {
		if key, value := tag.get("key").text(), tag.get("value").text(); strings.HasPrefix(key, "aws:") {
			tag.drop("AWS itself set %s", key)
		} else if isHoldfasts(tag) {
			tag.drop("Holdfast sets %s itself", key)
		} else {
			tags.add(quoted(key, value).of(tag))
		}
	}
	groups, vpc := list("securityGroups"), d.get("networkConfiguration").get("awsvpcConfiguration")
	vpc.skip("subnets", "assignPublicIp") // the environment has them
	for _, group := range vpc.get("securityGroups").items() {
		groups.add(copied("", group))
	}
	if !vpc.empty() {
		vpc.get("securityGroups").note(Changed, "the tasks also join a group of the new service's own, which lets all traffic out")
	}
	exec := d.get("enableExecuteCommand")
	s.set(groups.of(vpc.get("securityGroups")), tags, flag("exec", exec.flag(false)).of(exec),
		d.get("enableECSManagedTags").verbatim("managedTags", "").unless("true"), copied("platformVersion", d.get("platformVersion")).unless("LATEST"),
		d.get("propagateTags").choice("propagateTags", map[string]string{"SERVICE": "", "TASK_DEFINITION": "taskDefinition", "NONE": "none"}),
		s.readSpot(), s.readPlacement(), s.readDeployment())
	s.override("service", copied("AvailabilityZoneRebalancing", d.get("availabilityZoneRebalancing")))
}

func (s *liveService) readSpot() *entry {
	launch, strategy := s.doc.get("launchType"), s.doc.get("capacityProviderStrategy")
	launch.take()
	strategy.take()
	spot, used := mapping("spot").of(strategy), false
	for _, item := range strategy.items() {
		switch base, weight := item.get("base"), item.get("weight"); item.get("capacityProvider").peek() {
		case "FARGATE":
			spot.add(number("base", base.integer()), number("regularWeight", weight.integer()))
		case "FARGATE_SPOT":
			if used = weight.integer() > 0; base.integer() > 0 {
				base.drop("only regular Fargate can have a base")
			}
			spot.add(number("spotWeight", weight.integer()))
		}
	}
	if !used && !s.task.onEC2 && !strategy.empty() {
		strategy.note(Changed, "the launch type FARGATE, since Spot has no share")
	}
	return only(used, spot.whole())
}

func (s *liveService) readPlacement() *entry {
	strategies, placement := list("strategies"), mapping("placement").of(s.doc.get("placementConstraints"))
	for _, item := range s.doc.get("placementStrategy").items() {
		kind, by := item.get("type").text(), item.get("field").text()
		how := quoted(kind, by)
		switch kind {
		case "random":
			how = flag(kind, true)
		case "binpack":
			how = quoted(kind, strings.ToLower(by))
		}
		strategies.add(mapping("", how).of(item).whole())
	}
	expressions := list("memberOf")
	if own := s.keys.child("placement").child("memberOf"); own != nil {
		expressions.add(own.children...)
	}
	for _, item := range s.doc.get("placementConstraints").items() {
		if item.get("type").text() == "distinctInstance" {
			placement.add(flag("distinctInstance", true).of(item))
		} else {
			expressions.add(copied("", item.get("expression")))
		}
	}
	return placement.add(strategies, expressions)
}

func (s *liveService) readDeployment() *entry {
	f := s.doc.get("deploymentConfiguration")
	breaker := f.get("deploymentCircuitBreaker")
	if on, back := breaker.get("enable").flag(false), breaker.get("rollback").flag(false); !on || !back {
		breaker.note(Changed, "Holdfast's circuit breaker is always on, and rolls back")
	}
	strategy := f.get("strategy").choice("strategy", map[string]string{"ROLLING": "", "BLUE_GREEN": "blueGreen", "CANARY": "canary", "LINEAR": "linear"})
	canary, linear := f.get("canaryConfiguration"), f.get("linearConfiguration")
	deployment := mapping("deployment", strategy, f.get("minimumHealthyPercent").verbatim("minPercent", ""), f.get("maximumPercent").verbatim("maxPercent", ""),
		cmp.Or(canary.get("canaryPercent").rounded("stepPercent"), linear.get("stepPercent").rounded("stepPercent")),
		cmp.Or(canary.get("canaryBakeTimeInMinutes").verbatim("stepTime", "m"), linear.get("stepBakeTimeInMinutes").verbatim("stepTime", "m")))
	if bake := f.get("bakeTimeInMinutes"); bake.integer() > 0 {
		deployment.add(bake.verbatim("bakeTime", "m"))
	} else if strategy != nil {
		bake.note(Changed, "5m, as Holdfast always keeps the old tasks for a while")
	}
	alarms := f.get("alarms")
	if names := alarms.get("alarmNames"); alarms.get("enable").flag(false) {
		deployment.add(words("rollbackAlarms", names, names.items()))
		alarms.skip("rollback")
		names.note(Changed, "each of these alarms rolls a release back; point any that watches the old service or its target group at the new one")
	} else if names.empty() {
		alarms.take()
	}
	return deployment.of(f)
}
