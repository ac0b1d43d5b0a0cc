package draft

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/holdfast/holdfast/internal/model/record"
)

func TestAnyNamesBecomeUsableAndDistinctInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(rapid.String(), rapid.StringMatching(`[aA_1-]{0,3}`), rapid.StringMatching(`(ab-){12}[ab_-]{0,3}`))
		olds := rapid.SliceOfDistinct(name, rapid.ID).Draw(t, "names")
		names, others := Rename(olds, NearestName), NewNames(rapid.Permutation(olds).Draw(t, "order"), NearestName)
		for i, old := range olds {
			kept := names[i] == old || record.CheckName(old) != nil
			if record.CheckName(names[i]) != nil || slices.Contains(names[:i], names[i]) || !kept || others[old] != names[i] {
				t.Fatalf("%q became %q, or %q, among %q", old, names[i], others[old], names)
			}
		}
	})
}
