package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

const equipped = shop + `    loadBalancer: {idleTimeout: 90s, accessLogs: true}
    edge: {staticPaths: [/assets/*], cachedPaths: [/images/*], accessLogs: true}
    network: {tasks: public, nat: none}
    notify: {email: ops@example.com, slack: {workspace: T0123ABCD, channel: C0123ABCD}}
    pipelines:
      ci: {services: [worker], staticFiles: true, readLogs: true, oidc: {provider: gitlab.com, subject: "project_path:acme/shop:ref_type:branch:ref:main"}}
`

func TestPipelineWithReadLogsSeesAFailuresLastLinesAndNoOtherServicesLogs(t *testing.T) {
	w := newWorld(t, equipped)
	broken := w.push("v2-failon-migrate")
	w.asPipeline(w.Account, "dev")
	rig.Contains(t, w.holdfast(1, "release worker --env dev --image "+broken).Stderr, says.LastLinesOf("worker"), "  | fatal")
	rig.Contains(t, w.holdfast(2, "logs api --env dev").Stderr, "logs:FilterLogEvents")
}

func TestSlackGetsALineForEachEndingWhateverItsText(t *testing.T) {
	w := newWorld(t, equipped)
	w.Release(api, "v1")
	w.Release(api, `"<!here>\`)
	w.Advance(time.Minute)
	var lines []string
	for _, n := range w.Notifications() {
		var message struct {
			Version, Source string
			Content         struct{ Description string }
		}
		if strings.Contains(n.TopicARN, "SlackLines") {
			rig.Check(t, json.Unmarshal([]byte(n.Message), &message))
			rig.Equal(t, message.Version+" "+message.Source, "1.0 custom")
			lines = append(lines, message.Content.Description)
		}
	}
	rig.Equal(t, len(lines), 2)
	rig.Equal(t, lines[0], "shop/dev/api: release 1 (v1) succeeded")
	rig.Contains(t, lines[1], "shop/dev/api: release 2 ('‹!here›/) rejected: ")
}
