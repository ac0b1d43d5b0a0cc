package taskdef

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/sidecar"
	"github.com/holdfast/holdfast/workload"
)

// tcpPort returns a container's first TCP port with a number, or the one with the given number. It may be absent.
func tcpPort(container draft.Field, number string) draft.Field {
	for _, p := range container.Get("portMappings").Items() {
		own := p.Get("containerPort")
		if own.Given() && (number == "" || own.Peek() == number) && !strings.EqualFold(p.Get("protocol").Peek(), "udp") {
			return p
		}
	}
	return draft.Field{Source: container.Source}
}

// NeedingPort has an entry dropped unless a sidecar is carried, with the port that takes the requests.
func (t *Task) NeedingPort(e *draft.Entry, container, port, why string) *draft.Entry {
	c := t.named(container)
	return e.Needing(c, why).Needing(tcpPort(c, port), why)
}

// fronts returns the proxies that may take the requests, for an input that does not say where a load balancer sends them.
func (t *Task) fronts() []draft.Field {
	fronts := t.containersAt(sidecar.Fronts(t.signs(), slices.Index(t.all, t.Main)))
	return slices.DeleteFunc(fronts, func(c draft.Field) bool { return !tcpPort(c, "").Given() })
}

// target names the proxy, if there is just one.
func (t *Task) target() *draft.Entry {
	fronts := t.fronts()
	if len(fronts) != 1 {
		return nil
	}
	name := NameOf(fronts[0])
	return t.NeedingPort(draft.Text("target", t.NewName(name)).From(fronts[0].Get("portMappings")), name, "", "")
}

// noteRoutes says where routes would lead in the service as it was written, and what they would get by default.
func (t *Task) noteRoutes(service *draft.Entry) {
	const add = "add the old listener rule's path or host"
	port, target := service.Child("port"), service.Child("target")
	kept, lost := t.listeners(service)
	switch {
	case target != nil:
		t.Chose("routes", "none; "+add+". They go to the target, %s, which looks like a proxy", target.Value())
	case port == nil && len(kept)+len(lost) == 0:
		return
	default:
		t.Chose("routes", "none, so no request reaches the port; "+add)
	}
	if target == nil && len(lost) > 0 {
		t.About("routes").Note(draft.Changed, "%s; if the requests went there, first add that sidecar, as the target",
			draft.Bypass(strings.Join(lost, " or "), port))
	}
	if target == nil && len(kept) > 0 {
		t.Chose("routes' container", "the main one; if one of %s takes the requests, name it as target", namesOf(kept))
	}
	usual := workload.Settings{}.WithDefaults()
	check := usual.HealthCheck
	t.Chose("healthCheck", "interval %.0fs, healthyAfter %d and unhealthyAfter %d, with deployment.drain %.0fs, "+
		"where AWS has 30s, 5, 2 and 300s; copy the old target group's, and its path, when you add routes",
		check.Interval.Seconds(), check.HealthyAfter, check.UnhealthyAfter, usual.Deployment.Drain.Seconds())
}

// listeners returns the proxies that are in the config, and describes whatever else may have taken the requests and is not.
func (t *Task) listeners(service *draft.Entry) (kept []draft.Field, lost []string) {
	fronts := t.fronts()
	for _, c := range t.all {
		port, isFront := tcpPort(c, ""), slices.Contains(fronts, c)
		isWritten := slices.ContainsFunc(service.Child("sidecars", t.NewName(NameOf(c)), "ports").All(),
			func(p *draft.Entry) bool { return p.Origin.Value == port.Value })
		switch {
		case c == t.Main:
		case isWritten && isFront:
			kept = append(kept, c)
		case isWritten:
		case port.Given() && (isFront || !t.signsOf(c).IsStock()):
			lost = append(lost, NameOf(c)+" on port "+port.Get("containerPort").Peek())
		case !port.Given() && hasHiddenPort(c):
			lost = append(lost, "the port of "+NameOf(c))
		}
	}
	return kept, lost
}

// hasHiddenPort reports whether one of a container's ports is left out for its placeholder.
func hasHiddenPort(c draft.Field) bool {
	ports := c.Get("portMappings")
	return len(ports.Value.All()) > len(ports.Items())
}
