package controller

import (
	"context"
	"path"
	"slices"

	"github.com/holdfast/holdfast/internal/model/record"
)

// untagged says which of a shared cluster's untagged tasks and ECS services the controller's role must cover, as
// patterns for their ARNs. IAM cannot tell them from anyone else's, so that is all of them or none. It is none unless
// a deployed stack has yet to set the environment's tag. Stacks holds the services that are in the app.
func (c *Controller) untagged(ctx context.Context, stacks map[string]string) (map[string]any, error) {
	const all, none = "*", "(none)"
	names, err := c.store.ListByReading(ctx, c.Environment.Path())
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return path.Base(name) != string(record.SpecRecord) })
	specs, err := c.store.Get(ctx, names...)
	if err != nil {
		return nil, err
	}
	patterns := map[string]any{record.UntaggedTasks: none, record.UntaggedServices: none}
	for name, parameter := range specs {
		service, _, _ := record.ParseName(name)
		spec, err := record.Decode[record.Spec](parameter.Value)
		if err != nil || spec.Tagged {
			continue // a pass reports a bad one
		}
		patterns[record.UntaggedTasks] = all
		if stacks[service.Name] == "" { // the policy has the names of the others
			patterns[record.UntaggedServices] = all
		}
	}
	return patterns, nil
}
