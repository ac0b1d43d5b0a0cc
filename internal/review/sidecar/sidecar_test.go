package sidecar

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAppIsToldFromWhatServesIt(t *testing.T) {
	shop := []string{"shop"}
	for name, c := range map[string]struct {
		app, other Container
		want       []int
	}{
		"the port, for want of any other sign": {Container{Listens: true}, Container{Name: "b"}, []int{0}},
		"nothing tells them apart":             {Container{}, Container{Name: "b"}, []int{0, 1}},
		"a proxy by its name":                  {Container{}, Container{Name: "edge_proxy", Listens: true, Balanced: true}, []int{0}},
		"a proxy by its repository":            {Container{}, Container{Name: "b", Image: "acme/shop-nginx:1", Listens: true}, []int{0}},
		"a helper by its parameter":            {Container{}, Container{Name: "b", Parameters: []string{"XRayImage"}, Listens: true}, []int{0}},
		"an app that is called an agent":       {Container{Image: "acme/travel-agent:1"}, Container{Name: "proxy", Listens: true}, []int{0}},
		"a tag says nothing":                   {Container{Image: "acme/shop:nginx", Listens: true}, Container{Name: "b"}, []int{0}},
		"it serves the app's files":            {Container{}, Container{Name: "b", Listens: true, VolumesFrom: shop}, []int{0}},
		"the proxy configuration names it":     {Container{}, Container{Name: "b", Listens: true, Intercepts: true}, []int{0}},
		"it is small and waits for the app":    {Container{Memory: 900}, Container{Name: "b", Memory: 64, Listens: true, Needs: shop}, []int{0}},
		"the app waits for its proxy":          {Container{Listens: true, Needs: []string{"db-proxy"}}, Container{Name: "db-proxy"}, []int{0}},
		"size against the port":                {Container{CPU: 512}, Container{Name: "b", CPU: 64, Listens: true}, []int{0, 1}},
		"order against the port":               {Container{}, Container{Name: "b", Listens: true, Needs: shop}, []int{0, 1}},
		"size against the name":                {Container{Memory: 64}, Container{Name: "proxy", Memory: 900}, []int{0, 1}},
	} {
		c.app.Name = "shop"
		if diff := cmp.Diff(c.want, Main([]Container{c.app, c.other})); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestOnlyAProxyOfRequestsIsInFront(t *testing.T) {
	got := Fronts([]Container{
		{Name: "shop", Listens: true},
		{Name: "web", Image: "nginx:1", Listens: true},
		{Name: "static", VolumesFrom: []string{"shop"}, Listens: true},
		{Name: "cloudsql-proxy", Listens: true},
		{Name: "envoy", Intercepts: true, Listens: true},
		{Name: "nginx-exporter", Listens: true},
		{Name: "admin", Listens: true},
		{Name: "proxy"},
	}, 0)
	if diff := cmp.Diff([]int{1, 2}, got); diff != "" {
		t.Error(diff)
	}
}
