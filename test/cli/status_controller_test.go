package cli

import (
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestStatusShowsTheControllersVersionAndWhatToDoAboutAnother(t *testing.T) {
	w := released(t, "v1").asOperator()
	w.besideConfig(shop)
	w.paused = true
	roster := rig.Must(w.Store.Roster(ctx, dev))(t)
	rig.Equal(t, roster.Version, "(devel)") // as this checkout synthesizes it

	const deploy = "older than this command (v1.2.3); upgrade Holdfast in go.mod, and run: holdfast deploy --env dev"
	for _, c := range []struct{ recorded, shown, advice string }{
		{"(devel)", "(devel)", ""},
		{"v1.2.3", "v1.2.3", ""},
		{"v1.2.0", "v1.2.0", deploy},
		{"", "unknown", deploy},
		{"v1.10.0", "v1.10.0", "newer than this command (v1.2.3); upgrade the command"},
	} {
		roster.Version = c.recorded
		w.Put(dev.Roster(), roster.Encode())
		for line, row := range map[string]string{
			"status --env dev": "controller version: ", "status api --env dev": "controller version: ", "status": "(controller)|",
		} {
			out := w.holdfast(0, line)
			rig.Contains(t, cells(out), row+c.shown, c.advice)
			if c.advice == "" {
				rig.Lacks(t, out.Stdout, "this command")
			}
			rig.Equal(t, decode[[]struct{ ControllerVersion string }](t, w.holdfast(0, line+" --json"))[0].ControllerVersion, c.shown)
		}
	}
}
