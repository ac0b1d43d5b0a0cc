package template

import (
	"regexp"
	"slices"

	"github.com/holdfast/holdfast/internal/model/record"
)

// IsGatesParameter reports whether a template parameter is the one by which the controller turns the gates on.
func IsGatesParameter(p *Value) bool {
	_, kind, _ := record.ParseName(p.Get("Default").String())
	return ReadsSSM(p) && p.Key == record.GatesParameter && kind == record.GatesRecord
}

// grants matches the types that a task needs, and that its task definition does not refer to.
var grants = regexp.MustCompile(`^AWS::IAM::|^AWS::EC2::SecurityGroup|(Policy|Attachment|::MountTarget)$`)

// A Rollout is a managed stack's resources, sorted by where they stand to the gates.
type Rollout struct {
	// Needed is what a task needs: the task definitions, the spec, and the rights and security group rules.
	Needed []*Value
	// Services are the ECS services that run those task definitions.
	Services []*Value
	// Starters are whatever else refers to a task definition, and so may start its tasks, as a schedule does.
	Starters []*Value
	// Rest is all that is not needed and no such service. It includes the starters.
	Rest []*Value
}

// Rollout sorts the resources. It leaves out any whose place would make a cycle.
func (t Template) Rollout() (r Rollout) {
	for _, task := range t.Resources(TaskDefinitionType) {
		if mark, _ := MarkOf(task); mark.Managed {
			r.Needed, r.Services = append(r.Needed, task), append(r.Services, t.ServicesOf(task)...)
		}
	}
	tasks, afterServices := slices.Clone(r.Needed), t.waitingFor(r.Services...)
	var others []*Value
	for _, resource := range t.Get("Resources").All() {
		_, kind, _ := record.ParseName(resource.Get("Properties", "Name").String())
		switch needed := kind == record.SpecRecord || grants.MatchString(resource.Get("Type").String()); {
		case needed && !slices.Contains(afterServices, resource):
			r.Needed = append(r.Needed, resource)
		case !needed && slices.ContainsFunc(tasks, func(task *Value) bool { return RefersTo(resource, task.Key) }):
			others = append(others, resource)
		}
	}
	comesFirst := func(v *Value) bool { return slices.Contains(r.Needed, v) || slices.Contains(r.Services, v) }
	r.Starters = slices.DeleteFunc(others, func(v *Value) bool { return slices.ContainsFunc(t.waitingFor(v), comesFirst) })
	afterAll := t.waitingFor(t.Get("Resources", string(record.LastGate)))
	r.Rest = slices.DeleteFunc(slices.Clone(t.Get("Resources").All()), func(v *Value) bool {
		byFlag := v.Get("Type").String() == "AWS::CDK::Metadata" // which cdk may leave out
		return comesFirst(v) || record.IsGate(v.Key) || slices.Contains(afterAll, v) || byFlag
	})
	return r
}

// waitingFor returns some resources, and all that wait for them however indirectly.
func (t Template) waitingFor(resources ...*Value) []*Value {
	found := slices.Clone(resources)
	for i := 0; i < len(found); i++ {
		for _, r := range t.Get("Resources").All() {
			id := found[i].Key
			if !slices.Contains(found, r) && (slices.Contains(r.Get("DependsOn").Strings(), id) || RefersTo(r, id)) {
				found = append(found, r)
			}
		}
	}
	return found
}
