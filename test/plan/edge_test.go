package plan

import (
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
)

// The service's URL comes to import a name that does not exist yet.
func TestNewEdgeIsPlannedToLeaveTheTasksAlone(t *testing.T) {
	w := newWorld(t)
	p := w.plan(1, rig.Edit(t, shop, "    infrastructure:", "    edge: {}\n    infrastructure:"))
	rig.Equal(t, p.verdicts("api"), "stays untouched kept")
	rig.Equal(t, kinds(p.Dangers), "edge-switched")
	rig.Equal(t, kinds(p.Unknown), "")
}

const (
	withEdge   = "    edge: {}\n"
	withDomain = "    domain: {hostedZone: Z0123456789ABCDEFGHIJ, zoneName: example.com, name: dev.example.com}\n"
)

func TestSwitchOfTheEdgeIsADangerWhileRequestsAreServed(t *testing.T) {
	for _, c := range []struct{ before, after, says string }{
		{"", withEdge, "only from CloudFront, on port 80"},
		{withEdge, withEdge + withDomain, "only from CloudFront, on port 443"},
		{withEdge + withDomain, withDomain, "until the edge's stack is deleted"},
	} {
		p := worldOf(t, shop+c.before).plan(1, shop+c.after)
		rig.Contains(t, dangersOf(p), "edge-switched shop-dev-cluster")
		rig.Contains(t, p.text, c.says)
	}
	worldOf(t, shop+withEdge).plan(0, shop+"    edge: {cachedPaths: [/images/*]}\n")

	unreleased := sim.New(t, sim.Options{})
	unreleased.DeployConfig(shop)
	administrator(t, unreleased).plan(0, "--env", "dev", "--assembly", synth.Config(t, shop+withEdge).Dir)
}

func TestGoingBackToPlainHTTPNamesTheListenerThatIsInTheWay(t *testing.T) {
	w := worldOf(t, shop)
	w.step(shop+withDomain, "")
	p := w.plan(1, shop)
	rig.Equal(t, dangersOf(p), "listener-port-in-use shop-dev-cluster")
	rig.Contains(t, p.Dangers[0].Resource, "Redirect")
	rig.Contains(t, p.Dangers[0].Command, "aws elbv2 delete-listener --listener-arn arn:aws:elasticloadbalancing:")
}
