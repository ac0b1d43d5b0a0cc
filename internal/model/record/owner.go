package record

import "strings"

// OwnerOf tells whose a stack is from the SSM parameters that it reads or owns. Its name does not tell: app a-b with
// environment c, and app a with environment b-c, both name their stacks a-b-c-ID.
//
// It returns the zero Environment if no parameter belongs to an environment that would give a stack that name.
func OwnerOf(stack string, parameters []string) Environment {
	for _, name := range parameters {
		rest, ours := strings.CutPrefix(name, Root)
		parts := strings.Split(rest, "/")
		if !ours || len(parts) <= 2 {
			continue
		}
		env := Environment{App: parts[0], Name: parts[1]}
		if strings.HasPrefix(stack, env.StackName("")) {
			return env
		}
	}
	return Environment{}
}

// KnownNotToBe reports whether a stack's owner is known, and is not the given environment.
func (e Environment) KnownNotToBe(other Environment) bool { return e.App != "" && e != other }

// Describe names the app and the environment, for people.
func (e Environment) Describe() string { return "app " + e.App + ", environment " + e.Name }
