package record

// A Roster lists the services that are in the app. The release stack owns it, so it
// tells a service that has left the app from one whose stack is yet to come.
type Roster struct {
	Format   int      `json:"format"`
	Services []string `json:"services"`
}

// Roster returns the name of the environment's Roster.
func (e Environment) Roster() string { return e.Path() + "/services" }

// Encode returns the parameter's value.
func (r Roster) Encode() string {
	r.Format = Format
	return encode(r)
}
