package template

import (
	"slices"
	"strings"
)

func (t Template) adviseOn(service *Value, uses []use) []Finding {
	var advice []Finding
	properties, f := service.Get("Properties"), t.within(service)
	is := func(want string, keys ...string) bool {
		return slices.ContainsFunc(f.at(properties, keys...), func(v *Value) bool { return v.Kind == Map || strings.EqualFold(v.Text, want) })
	}
	rolling := properties.Get("DeploymentController") == nil || is("ECS", "DeploymentController", "Type")
	if rolling && !is("true", "DeploymentConfiguration", "DeploymentCircuitBreaker", "Enable") {
		advice = append(advice, Finding{
			"no-circuit-breaker", service.Line, service.Key,
			"the service has no deployment circuit breaker, so a bad image can hold the stack for hours",
			"set Enable and Rollback to true under DeploymentConfiguration.DeploymentCircuitBreaker",
		})
	}
	if name := properties.Get("ServiceName"); len(f.branches(name)) > 0 {
		advice = append(advice, Finding{
			"named-service", name.Line, service.Key,
			"the service has a name, so any change that replaces it will fail",
			"leave ServiceName out of new services; to remove it from this one replaces the service",
		})
	}
	task := properties.Get("TaskDefinition")
	if task != nil && !slices.ContainsFunc(uses, func(u use) bool { return u.runner == service && !u.loose }) {
		advice = append(advice, Finding{
			notFollowed, task.Line, service.Key,
			"the service's task definition is not in this file, and a deploy that changes the service goes back to the revision named here",
			"check the template that holds it, and make sure that no pipeline registers revisions of its own",
		})
	}
	return advice
}

// unused turns what would be a hazard into advice, for a task definition that no service in the template runs.
func unused(task *Value, f Finding) Finding {
	if f.Resource != task.Key {
		f.Why = "for " + task.Key + ", " + f.Why
	}
	return Finding{
		unusedTask, f.Line, f.Resource,
		"no service in this file runs the task definition. If one elsewhere does, this is a hazard: " + f.Why,
		"none for a one-off or scheduled task; for a service, " + f.Fix,
	}
}

// unseen names the parts of a stack that the rules cannot look into, so that silence is not taken for safety.
func (t Template) unseen() []Finding {
	var advice []Finding
	if t.HasOnlyTasks() {
		advice = append(advice, Finding{
			notFollowed, t.Get("Resources").Line, "", "the file has task definitions and no service",
			"if a service runs one of them, check that service's template too",
		})
	}
	for _, r := range t.Get("Resources").All() {
		switch kind := r.Get("Type").String(); kind {
		case "AWS::CloudFormation::Stack", "AWS::Serverless::Application":
			advice = append(advice, Finding{notFollowed, r.Line, r.Key, "a nested stack's resources are not in this file", "check its template too"})
		case "":
			advice = append(advice, Finding{
				notFollowed, r.Line, r.Key, "a transform writes these resources, so references between them are not followed",
				"check the output of `aws cloudformation get-template --template-stage Processed` too",
			})
		}
	}
	return advice
}
