package ecsservice

import (
	"cmp"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/taskdef"
)

func (s *service) override(resource string, property *draft.Entry) {
	s.Set(draft.Mapping("overrides", draft.Mapping(resource, property)))
}

func (s *service) readSettings() {
	d := s.doc
	d.Skip("serviceName")
	d.Get("serviceName").Note(draft.Changed,
		"CloudFormation names the new ECS service; update the alarms and dashboards that name this one")
	if role := d.Get("roleArn"); strings.Contains(role.Peek(), "/aws-service-role/") {
		role.MarkRead()
	}
	if controller := d.Get("deploymentController", "type"); cmp.Or(controller.Text(), "ECS") != "ECS" {
		controller.Note(draft.Changed,
			"ECS deploys the new service; to shift traffic, set deployment.strategy after the cutover")
	}
	tags := draft.Mapping("tags")
	for _, tag := range d.Get("tags").Items() {
		if key, value := tag.Get("key").Text(), tag.Get("value").Text(); strings.HasPrefix(key, "aws:") {
			tag.Drop("AWS itself set %s", key)
		} else if taskdef.IsHoldfastTag(tag) {
			tag.Drop("Holdfast sets %s itself", key)
		} else {
			tags.Add(draft.Text(key, value).From(tag))
		}
	}
	groups, vpc := draft.List("securityGroups"), d.Get("networkConfiguration", "awsvpcConfiguration")
	vpc.Skip("subnets", "assignPublicIp") // the environment has them
	for _, group := range vpc.Get("securityGroups").Items() {
		groups.Add(group.Copy(""))
	}
	if vpc.Given() {
		vpc.Get("securityGroups").Note(draft.Changed,
			"the tasks also join a group of the new service's own, which lets all traffic out")
	}
	exec := d.Get("enableExecuteCommand")
	s.Set(groups.From(vpc.Get("securityGroups")), tags, draft.Flag("exec", exec.Flag(false)).From(exec),
		d.Get("enableECSManagedTags").CopyBare("managedTags", "").Unless("true"),
		d.Get("platformVersion").Copy("platformVersion").Unless("LATEST"),
		d.Get("propagateTags").CopyChoice("propagateTags",
			map[string]string{"SERVICE": "", "TASK_DEFINITION": "taskDefinition", "NONE": "none"}),
		draft.If(!d.Get("propagateTags").Given(), draft.Text("propagateTags", "none")), // as in ECS
		s.readSpot(), s.readPlacement(), s.readDeployment())
	s.override("service", d.Get("availabilityZoneRebalancing").Copy("AvailabilityZoneRebalancing"))
}

func (s *service) readSpot() *draft.Entry {
	launch, strategy := s.doc.Get("launchType"), s.doc.Get("capacityProviderStrategy")
	launch.MarkRead()
	strategy.MarkRead()
	spot, used := draft.Mapping("spot").From(strategy), false
	for _, item := range strategy.Items() {
		switch base, weight := item.Get("base"), item.Get("weight"); item.Get("capacityProvider").Peek() {
		case "FARGATE":
			spot.Add(draft.NonZero("base", base.Number(0)), draft.NonZero("regularWeight", weight.Number(0)))
		case "FARGATE_SPOT":
			used = weight.Number(0) > 0
			if base.Number(0) > 0 {
				base.Drop("only regular Fargate can have a base")
			}
			spot.Add(draft.NonZero("spotWeight", weight.Number(0)))
		}
	}
	if !used && !s.task.OnEC2 && strategy.Given() {
		strategy.Note(draft.Changed, "the launch type FARGATE, since Spot has no share")
	}
	return draft.If(used, spot.Whole())
}

func (s *service) readPlacement() *draft.Entry {
	strategies, placement := draft.List("strategies"), draft.Mapping("placement").From(s.doc.Get("placementConstraints"))
	for _, item := range s.doc.Get("placementStrategy").Items() {
		kind, by := item.Get("type").Text(), item.Get("field").Text()
		how := draft.Text(kind, by)
		switch kind {
		case "random":
			how = draft.Flag(kind, true)
		case "binpack":
			how = draft.Text(kind, strings.ToLower(by))
		}
		strategies.Add(draft.Mapping("", how).From(item).Whole())
	}
	expressions := draft.List("memberOf")
	if own := s.Keys.Child("placement", "memberOf"); own != nil {
		expressions.Add(own.Children...)
	}
	for _, item := range s.doc.Get("placementConstraints").Items() {
		if item.Get("type").Text() == "distinctInstance" {
			placement.Add(draft.Flag("distinctInstance", true).From(item))
		} else {
			expressions.Add(item.Get("expression").Copy(""))
		}
	}
	return placement.Add(strategies, expressions)
}

// readSteps takes only those of the service's strategy, since ECS also keeps those of earlier ones.
func readSteps(f draft.Field) (percent, minutes *draft.Entry) {
	canary, linear := f.Get("canaryConfiguration"), f.Get("linearConfiguration")
	switch f.Get("strategy").Peek() {
	case "CANARY":
		linear.MarkRead()
		return canary.Get("canaryPercent").CopyRounded("stepPercent"), canary.Get("canaryBakeTimeInMinutes").CopyBare("stepTime", "m")
	case "LINEAR":
		canary.MarkRead()
		return linear.Get("stepPercent").CopyRounded("stepPercent"), linear.Get("stepBakeTimeInMinutes").CopyBare("stepTime", "m")
	}
	f.Skip("canaryConfiguration", "linearConfiguration")
	return nil, nil
}

func (s *service) readDeployment() *draft.Entry {
	f := s.doc.Get("deploymentConfiguration")
	breaker := f.Get("deploymentCircuitBreaker")
	if on, back := breaker.Get("enable").Flag(false), breaker.Get("rollback").Flag(false); !on || !back {
		breaker.Note(draft.Changed, "Holdfast's circuit breaker is always on, and rolls back")
	}
	strategy := f.Get("strategy").CopyChoice("strategy",
		map[string]string{"ROLLING": "", "BLUE_GREEN": "blueGreen", "CANARY": "canary", "LINEAR": "linear"})
	percent, minutes := readSteps(f)
	deployment := draft.Mapping("deployment",
		strategy,
		f.Get("minimumHealthyPercent").CopyBare("minPercent", ""),
		f.Get("maximumPercent").CopyBare("maxPercent", ""),
		percent, minutes)
	if bake := f.Get("bakeTimeInMinutes"); bake.Number(0) > 0 {
		deployment.Add(bake.CopyBare("bakeTime", "m"))
	} else if strategy != nil {
		bake.Note(draft.Changed, "5m, as Holdfast always keeps the old tasks for a while")
	}
	alarms := f.Get("alarms")
	if names := alarms.Get("alarmNames"); alarms.Get("enable").Flag(false) {
		deployment.Add(names.CopyWords("rollbackAlarms", names.Items()))
		alarms.Skip("rollback")
		names.Note(draft.Changed, "each of these alarms rolls a release back; "+
			"point any that watches the old service or its target group at the new one")
	} else if !names.Given() {
		alarms.MarkRead()
	}
	return deployment.From(f)
}
