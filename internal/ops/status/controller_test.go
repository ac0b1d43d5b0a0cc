package status

import "testing"

func TestVersionsAreComparedOnlyWhereThatMeansSomething(t *testing.T) {
	const pseudo = "v0.0.0-20270101000000-0123456789ab"
	for _, c := range []struct {
		controller Version
		command    string
		want       Skew
	}{
		{"v1.9.0", "v1.10.0", Older},
		{"v1.10.0", "v1.9.0", Newer},
		{"v1.9.0", "v1.9.0+dirty", Alike},
		{"v1.9.0", "v1.9.0-dirty", Alike},
		{"v1.9.0", "v1.9.0-3-g0123456", Alike}, // which semver would put first
		{pseudo, "v0.0.0-20270202000000-ba9876543210", Older},
		{pseudo, "0123456", Alike},
		{"0123456789ab", pseudo + "+dirty", Alike},
		{"0123456789ab+dirty", "v1.9.0-3-g0123456-dirty", Alike},
		{"ba9876543210", pseudo, Different},
		{"ba9876543210", "v1.9.1-0.20270101000000-0123456789ab", Different},
		{"ba9876543210", "v1.9.0", Alike},
		{"(devel)", "v1.9.0", Alike},
		{"v1.9.0", "(devel)", Alike},
		{"", "v1.9.0", Alike},
		{Unrecorded, "(devel)", Older},
	} {
		if got := c.controller.Against(c.command); got != c.want {
			t.Errorf("%s against %s: got %d, want %d", c.controller, c.command, got, c.want)
		}
	}
}
