package plan

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

// onPaper plans the change from one config to another, with no credentials.
func onPaper(t *testing.T, exit int, before, after string) result {
	t.Helper()
	return shell{t: t}.plan(exit, "--base", synth.Config(t, before).Dir, "--assembly", synth.Config(t, after).Dir)
}

func TestRouteThatAServiceStillCallsCannotGo(t *testing.T) {
	const domain = "    domain: {name: example.com, zoneName: example.com, hostedZone: Z0123456789ABCDEFGHIJ}\n    internalLoadBalancer: {}\n"
	config := func(services ...string) string {
		services = append(services,
			`web: env: {A: "http://Billing.example.com", B: "https://internal.example.com/stock", C: "cart.example.com:443/v1/x"}`,
			`bystander: env: {A: "http://my-billing.example.com", B: "https://example.com/stock/1", C: "cart.example.com/v2/x"}`)
		return edit(t, calling(t, services...), "    infrastructure:", domain+"    infrastructure:")
	}
	const inside = ": port: 80, loadBalancer: internal, routes: "
	const billing, stock = inside + "[{host: billing.example.com}]", "stock" + inside + "[{path: /stock/*}]"
	const cart = "cart: port: 80, routes: [{host: cart.example.com, path: /v1/*}, {host: cart.example.com, path: /v2/*}]"
	before := config("billing"+billing, stock, cart)

	p := onPaper(t, 1, before, config(rig.Edit(t, cart, "{host: cart.example.com, path: /v1/*}, ", "")))
	for _, called := range []string{"billing", "stock", "cart"} {
		rig.Contains(t, p.danger(t, "service-still-called", called).Text, "web")
		rig.Lacks(t, p.danger(t, "service-still-called", called).Text, "bystander")
	}
	rig.Lacks(t, p.text, "Delete the stack")

	t.Log("another service takes the host, and the others' routes get wider")
	successor := "invoices" + rig.Edit(t, billing, "}", ", priority: 7}")
	p = onPaper(t, 1, before, config(successor, rig.Edit(t, stock, "/stock/*", "/*"), "cart: port: 80, routes: [{host: cart.example.com}]"))
	rig.Lacks(t, kinds(p.Dangers), "service-still-called")
}

func TestCallerThatStillNamesAServiceCannotBeShutOut(t *testing.T) {
	// The rule for admin is in the called service's stack, and the rule for web is in web's.
	const allowed, url = ", allowFrom: [admin, idle, web]", `env: {URL: "http://cart.shop.internal"}`
	config := func(main, process string) string {
		return calling(t, "admin: "+url, "idle: count: 1", "web: "+url,
			"cart: port: 80, discovery: cloudMap"+main+", processes: {ops: {port: 90, discovery: cloudMap"+process+"}}")
	}
	before := config(allowed, allowed)
	p := onPaper(t, 1, before, config("", allowed))
	rig.Equal(t, dangersOf(p), "service-still-called "+stackOf("cart")+", service-still-called "+stackOf("web"))
	rig.Contains(t, p.Dangers[0].Text, "admin", "cart.shop.internal", "allowFrom")
	onPaper(t, 0, before, config(strings.Replace(allowed, "idle, ", "", 1), ""))
}
