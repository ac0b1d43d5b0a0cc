package rights

import (
	"slices"
	"testing"
)

func TestAllHasEveryVerbOfARole(t *testing.T) {
	for _, role := range Roles() {
		for _, verb := range role.Verbs {
			if !slices.Contains(All, verb) {
				t.Errorf("add %s to the list All", verb.Names[0])
			}
		}
	}
}
