// Package freeze stops and allows the releases of some services or of a whole
// environment, and says when the controller has seen that.
package freeze

import (
	"time"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// InForce is the freeze that stops a service's releases.
type InForce struct {
	// Scope is "service" or "environment".
	//manual:publish
	Scope  string    `json:"scope"`
	By     string    `json:"by,omitempty"`
	Reason string    `json:"reason,omitempty"`
	At     time.Time `json:"at"`
}

// The values of Scope.
const ServiceScope, EnvironmentScope = "service", "environment"

// Of returns the freeze that stops a service's releases, or nil.
func Of(r store.Records) *InForce {
	f := r.Freeze()
	switch {
	case !f.Frozen:
		return nil
	case r.OwnFreeze.Frozen:
		return &InForce{ServiceScope, f.By, f.Reason, f.At}
	}
	return &InForce{EnvironmentScope, f.By, f.Reason, f.At}
}

func (f *InForce) String() string {
	return "the " + f.Scope + " is " + record.Freeze{By: f.By, Reason: f.Reason}.Describe(f.At)
}

// A State is one service after a freeze or an unfreeze.
type State struct {
	Service string   `json:"service"`
	Frozen  bool     `json:"frozen"`
	Freeze  *InForce `json:"freeze,omitempty"`
}
