// Package owner tells whose a deployed stack is. Its name does not: app a-b with
// environment c, and app a with environment b-c, both name their stacks a-b-c-ID.
//
// Each function returns the zero Environment if the stack does not say.
package owner

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/template"
)

// OfStack goes by the SSM parameters that a stack reads, as a service's does.
func OfStack(stack live.Stack) record.Environment {
	var names []string
	for _, p := range stack.Parameters {
		names = append(names, aws.ToString(p.ParameterValue))
	}
	return ofParameters(stack.Name, names)
}

// OfTemplate goes by the SSM parameters that a stack owns, as the release stack and a
// service's do, or else by the stage in its resources' paths, which the CDK records by default.
func OfTemplate(stack string, t template.Template) record.Environment {
	var names []string
	for _, parameter := range t.Resources(template.ParameterType) {
		names = append(names, parameter.Get("Properties", "Name").String())
	}
	if env := ofParameters(stack, names); env.App != "" {
		return env
	}
	for _, resource := range t.Get("Resources").All() {
		if path := strings.Split(resource.Get("Metadata", "aws:cdk:path").String(), "/"); len(path) > 2 {
			if app, ok := strings.CutSuffix(stack, "-"+path[0]+"-"+path[1]); ok {
				return record.Environment{App: app, Name: path[0]}
			}
		}
	}
	return record.Environment{}
}

// ofParameters returns the environment of the first parameter whose environment would give a stack that name.
func ofParameters(stack string, names []string) record.Environment {
	for _, name := range names {
		rest, ours := strings.CutPrefix(name, record.Root)
		if parts := strings.Split(rest, "/"); ours && len(parts) > 2 {
			if env := (record.Environment{App: parts[0], Name: parts[1]}); strings.HasPrefix(stack, env.StackName("")) {
				return env
			}
		}
	}
	return record.Environment{}
}

// Other reports whether an owner is known, and is not the given environment.
func Other(owner, env record.Environment) bool { return owner.App != "" && owner != env }

// Describe names an owner.
func Describe(owner record.Environment) string {
	return "app " + owner.App + ", environment " + owner.Name
}
