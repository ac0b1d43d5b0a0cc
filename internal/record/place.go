package record

import "strings"

// A Place is where an environment is, or has been. The registry stack records each in the
// name of a parameter, so that the right to list names is enough to read them.
type Place struct{ Environment, Account, Region string }

// UnnamedAccount is the Account of an environment whose config leaves it open.
const UnnamedAccount = "unnamed"

// RegistryPath returns the prefix of those parameters, with no final slash. No environment may be named registry.
func RegistryPath(app string) string { return Root + app + "/registry" }

// Parameter returns the name of a record of the place. The mark tells it from earlier records of the same place.
func (p Place) Parameter(app, mark string) string {
	return strings.Join([]string{RegistryPath(app), p.Environment, p.Account, p.Region, mark}, "/")
}

// ParsePlace returns the place that a parameter records.
func ParsePlace(app, name string) (Place, bool) {
	rest, ok := strings.CutPrefix(name, RegistryPath(app)+"/")
	parts := strings.SplitN(rest, "/", 4)
	if !ok || len(parts) != 4 {
		return Place{}, false
	}
	return Place{parts[0], parts[1], parts[2]}, true
}
