package config

import (
	"strconv"

	"github.com/holdfast/holdfast/workload"
)

// Exposure says where a service's routes are served.
type Exposure struct{}

// checkRoutes looks at all the routes that share the load balancer.
func (e *Environment) checkRoutes(p place) {
	var claims []workload.Claim
	var places []place
	for _, name := range sortedKeys(e.Services) {
		for i, route := range e.Services[name].Routes {
			claims = append(claims, workload.Claim{Service: name, Route: route})
			places = append(places, p.at(name, "routes", strconv.Itoa(i)))
		}
	}
	for _, clash := range workload.Clashes(claims) {
		places[clash.Claim].addf("%s", clash.Message)
	}
}
