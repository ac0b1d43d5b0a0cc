package plan

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
)

// A scaling is the scalable target of a service in each version, if it has one.
type scaling struct{ before, after *change }

func (v *service) scaling() (found scaling) {
	scales := func(target, service *value, id string) bool {
		name := service.Get("ServiceName").String()
		return v.mentions(target.Get("ResourceId"), id) || name != "" && strings.HasSuffix(target.Get("ResourceId").String(), "/"+name)
	}
	for _, target := range v.all(template.ScalableTargetType) {
		if scales(target.before, v.resource.before, v.oldID) {
			found.before = target
		}
		if scales(target.after, v.resource.after, v.resource.id) {
			found.after = target
		}
	}
	return found
}

// clamp moves a count within the bounds, as writing the target does.
func (s scaling) clamp(count *int) *int {
	if count == nil || s.after == nil || s.after.action == kept {
		return count
	}
	least, most := number(s.after.after.Get("MinCapacity")), number(s.after.after.Get("MaxCapacity"))
	if least == nil || most == nil {
		return count
	}
	return new(min(max(*count, *least), *most))
}

func bounds(target *value) text {
	return concat(target.Get("MinCapacity").Text(), literal("-"), target.Get("MaxCapacity").Text())
}

func (v *service) describeScaling(s scaling) (verdict Verdict, sentences []string) {
	switch {
	case s.before == nil && s.after == nil:
		return "", nil
	case s.after == nil:
		return Unscaled, []string{"Scaling is removed (its bounds were " + bounds(s.before.before).String() + ")"}
	case s.before == nil:
		return Rebounded, []string{"Scaling is added, within " + bounds(s.after.after).String()}
	case s.before != s.after && v.resource.action != replaced:
		return Unknown, []string{"Scaling may stop: the scalable target has a new logical id, and deleting the old target may deregister both"}
	}
	switch from, to := bounds(s.before.before), bounds(s.after.after); compareText(from, to) {
	case same:
		sentences = []string{"Scaling stays within " + to.String()}
	case mayDiffer:
		verdict, sentences = Unknown, []string{"The new scaling bounds cannot be resolved: " + to.String()}
	case differs:
		verdict, sentences = Rebounded, []string{"The scaling bounds change from " + from.String() + " to " + to.String()}
	}
	for _, property := range []string{"ScheduledActions", "SuspendedState"} {
		if slices.Contains(s.after.changed, property) {
			sentences = append(sentences, "The scalable target's "+property+" setting changes")
		}
	}
	for _, policy := range v.all("AWS::ApplicationAutoScaling::ScalingPolicy") {
		if policy.action != kept && (v.mentions(policy.before, s.before.id) || v.mentions(policy.after, s.after.id)) {
			sentences = append(sentences, "The scaling policy "+policy.id+" is "+verbs[policy.action])
		}
	}
	return verdict, append(sentences, v.describeScalingRoles(s)...)
}

var verbs = map[action]string{mayUpdate: "perhaps changed", updated: "changed", mayReplace: "perhaps replaced", replaced: "replaced", created: "added", deleted: "removed"}

// describeScalingRoles explains the role that a library upgrade deletes.
func (v *service) describeScalingRoles(s scaling) (sentences []string) {
	next := s.after.after.Get("RoleARN")
	serviceLinked := next == nil || strings.Contains(next.String(), ":role/aws-service-role/ecs.application-autoscaling.")
	for _, role := range v.all(roleType) {
		forScaling := v.mentions(s.before.before.Get("RoleARN"), role.id) || strings.Contains(role.before.Get("AssumeRolePolicyDocument").line().String(), "application-autoscaling.")
		switch {
		case role.action != deleted || !forScaling:
		case serviceLinked:
			sentences = append(sentences, "The scaling role "+role.id+" is deleted. The scalable target uses the service-linked role, so scaling is unaffected")
		default:
			sentences = append(sentences, "The scaling role "+role.id+" is deleted. The plan cannot tell whether the new role "+next.String()+" may scale the service")
		}
	}
	return sentences
}
