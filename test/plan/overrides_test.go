package plan

import (
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
)

func TestOverrideIsJudgedLikeAnyOtherChange(t *testing.T) {
	const env = "    env: {LOG_LEVEL: info}\n"
	changed := edit(t, shop, env, env+"    overrides: {container: {StartTimeout: 60}, taskDefinition: {PidMode: task}}\n")
	p := shell{t: t}.plan(0, "--base", synth.Config(t, shop).Dir, "--assembly", synth.Config(t, changed).Dir)
	rig.Equal(t, p.verdicts("api"), "stays rolled kept")
	rig.Contains(t, p.text, says.RolledBecauseOf("StartTimeout, PidMode"))
}
