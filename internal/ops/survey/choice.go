package survey

import (
	"cmp"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/assembly"
)

// A Choice is the part of a cloud assembly that concerns one environment.
type Choice struct {
	// Environment has no App if no stack of it names one.
	Environment record.Environment
	// Stacks are the environment's, and those in no stage.
	Stacks []assembly.Stack
	// Known names all of the assembly's environments.
	Known []string

	all []assembly.Stack
}

// Choose finds an environment's stacks, and takes the app's name from them. It makes no call.
func Choose(all []assembly.Stack, name string) Choice {
	c := Choice{Environment: record.Environment{Name: name}, all: all}
	for _, stack := range all {
		env := stack.Stage
		for _, parameter := range stack.ImageParameters() {
			if service, _, ok := record.ParseName(parameter); ok {
				env = cmp.Or(env, service.Environment.Name)
				if service.Environment.Name == name {
					env, c.Environment = name, service.Environment
				}
			}
		}
		if env != "" {
			c.Known = append(c.Known, env)
		}
		if env == "" || env == name {
			c.Stacks = append(c.Stacks, stack)
		}
	}
	return c
}
