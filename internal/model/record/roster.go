package record

import (
	"cmp"
	"slices"
)

// A Roster lists the services that are in the app. The release stack owns it, so it
// tells a service that has left the app from one whose stack is yet to come.
type Roster struct {
	Format int `json:"format"`
	// Services are the environment's own. The copies in its slots follow from Previews.
	Services []string `json:"services"`
	Previews Previews `json:"previews,omitzero"`
	// Level says what the release stack's controller knows.
	Level int `json:"level,omitempty"`
	// Version is that of Holdfast from which that controller was built. A stored roster may lack it.
	Version string `json:"version,omitempty"`
	// Promotion is set if the environment takes its images from another.
	Promotion *Promotion `json:"promotion,omitempty"`
}

// A Promotion names the environment that comes before this one, and how to read it.
type Promotion struct {
	From   string `json:"from"`
	Region string `json:"region"`
	Role   string `json:"role,omitempty"` // the ARN of a role to assume, if it is in another account
	// Required makes the controller reject a digest that has not succeeded there.
	Required bool `json:"required,omitempty"`
}

// All returns the environment's own services, and then the copies in its slots.
func (r Roster) All() []string {
	return slices.Concat(r.Services, r.Previews.In(r.Previews.Numbers()...))
}

// Has reports whether a service is among All.
func (r Roster) Has(service string) bool {
	return slices.Contains(r.Services, service) || r.Previews.Copy(service).Exists()
}

// Roster returns the name of the environment's Roster.
func (e Environment) Roster() string { return e.Path() + "/services" }

// Encode returns the parameter's value. The Version takes no room that the services need.
func (r Roster) Encode() string {
	r.Format, r.Level = Format, cmp.Or(r.Level, Level)
	if len(encode(r)) > MaxBytes {
		r.Version = ""
	}
	return encode(r)
}
