package survey

import (
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/template"
)

// ownerOf tells whose a stack is by the SSM parameters that a stack owns, as the release stack and a
// service's do, or else by the stage in its resources' paths, which the CDK records by default.
func ownerOf(stack string, t template.Template) record.Environment {
	var names []string
	for _, parameter := range t.Resources(template.ParameterType) {
		names = append(names, parameter.Get("Properties", "Name").String())
	}
	if env := record.OwnerOf(stack, names); env.App != "" {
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
