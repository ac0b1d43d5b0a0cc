package plan

import (
	"testing"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

// withOrders adds a service with one route to a config of the shop.
func withOrders(t *testing.T, config, route string) string {
	return rig.Edit(t, config, "  worker:", "  orders: {image: {ecr: shop/api}, port: 80, routes: ["+route+"]}\n  worker:")
}

func TestRouteThatTakesLiveRequestsBeforeItsFirstReleaseIsADanger(t *testing.T) {
	w := newWorld(t)
	inFront, behind := withOrders(t, shop, "{path: /orders/*}"), withOrders(t, shop, "{path: /orders/*, priority: 50000}")
	p := w.plan(1, inFront)
	rig.Equal(t, kinds(p.Dangers), "route-before-release")
	rig.Contains(t, p.text, "the route /orders/* of orders takes requests that "+apiStack+" serves through /*", "503")

	w.plan(0, behind)
	w.DeployConfig(behind)
	rig.Equal(t, kinds(w.plan(1, inFront).Dangers), "route-before-release")
	rig.Equal(t, w.Release(dev.Service("orders"), "v1").State, record.Succeeded)
	w.plan(0, inFront)
}

func TestOnlyARouteThatWinsLiveRequestsIsADanger(t *testing.T) {
	narrow := rig.Edit(t, shop, "{path: /*}", "{path: /api/*}")
	for name, c := range map[string]struct{ next, dangers string }{
		"a path that nobody serves":    {withOrders(t, narrow, "{path: /orders/*}"), ""},
		"whatever is left":             {withOrders(t, narrow, "{path: /*}"), ""},
		"every path of one host":       {withOrders(t, narrow, "{host: orders.example.com}"), "route-before-release"},
		"a path that is handed over":   {withOrders(t, rig.Edit(t, narrow, "/api/*", "/v2/*"), "{path: /api/*, priority: 50000}"), "route-before-release"},
		"a path of an abandoned stack": {withOrders(t, rig.Edit(t, narrow, "  api:\n", "  api:\n    enabled: false\n"), "{path: /api/orders/*}"), "route-before-release stack-abandoned"},
		"a path on the other listener": {rig.Edit(t, withOrders(t, rig.Edit(t, narrow, "  dev:\n", "  dev:\n    internalLoadBalancer: {}\n"), "{path: /api/orders/*}"), "port: 80,", "port: 80, loadBalancer: internal,"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := shell{t: t}.plan(min(len(c.dangers), 1), "--base", synth.Config(t, narrow).Dir, "--assembly", synth.Config(t, c.next).Dir)
			rig.Equal(t, kinds(p.Dangers), c.dangers)
		})
	}
}

func TestRoutesThatChangeAreNoted(t *testing.T) {
	routes := func(list string) string { return synth.Config(t, rig.Edit(t, shop, "{path: /*}", list)).Dir }
	before, after := routes("{path: /a/*, priority: 22}, {path: /b/*, priority: 30}, {path: /d/*}"), routes("{path: /a/*, priority: 19}, {path: /c/*, priority: 40}, {path: /d/*}")
	p := shell{t: t}.plan(0, "--base", before, "--assembly", after)
	rig.Equal(t, kinds(p.Notes), "route-changed route-changed route-changed")
	rig.Contains(t, p.text, "the route /a/* moves from priority 22 to 19", "the route /b/* is removed", "the route /c/* is added, with priority 40")
}
