// Package level is the one check that an environment is new enough for a verb.
//
// A level is a number that grows when the controller or a service's stack learns something that a verb relies on.
// [record.Roster] has the controller's, and [record.Spec.Level] gives the stack's.
package level

import (
	"fmt"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// needs holds, by verb, the least level of the controller and of a service's stack. Other verbs work with any.
var needs = map[string]struct{ controller, stack int }{
	"cancel": {controller: record.LevelDeploys},
	"deploy": {controller: record.LevelDeploys}, // once it has deployed the controller's own stack
	"scale":  {controller: record.LevelDeploys, stack: record.LevelDeploys},
}

// Check says to deploy the environment if its controller, or the service's stack, is older than a verb needs.
func Check(verb string, r store.Records) error {
	need, env := needs[verb], r.Service.Environment
	var old string
	switch {
	case r.Roster.Level < need.controller:
		old = "the controller of " + env.Name + ", in the stack " + env.StackName("release") + ","
	case r.Spec != nil && r.Spec.Level() < need.stack:
		old = "the stack " + r.Spec.Stack
	default:
		return nil
	}
	return fmt.Errorf("%s is too old for holdfast %s; deploy this environment with this version of Holdfast", old, verb)
}
