package sidecar

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// tradeWord is a helper's word that apps use too, as in travel-agent, unless a dutyWord stands beside it.
	tradeWord = regexp.MustCompile(`\b(agent|collector|exporter)\b`)
	dutyWord  = regexp.MustCompile(`\b(log(s|ging)?|metrics?|monitor\w*|trac(es?|ing)|\w*telemetry|apm|security|` +
		`cloud ?watch|cw|ssm|prometheus|node|jaeger|grafana)\b`)
	// appWord is the last of a name, which says what the container is, as in redis-worker.
	appWord = regexp.MustCompile(`\b(app|application|api|backend|worker)$`)
)

// Candidates returns the indexes of all the containers that a check must judge as the app. [Main] makes the best
// guess, which a person then reads. Nobody reads a check that passes, so this leaves out only what is shown to serve.
func Candidates(containers []Container) []int {
	containers = slices.Clone(containers)
	for i, c := range containers {
		if c.ImageIsDefault && stockProxy.MatchString(c.Image) { // the usual placeholder for an app
			containers[i].Image = ""
		}
		containers[i].Optional = c.Optional && !c.Balanced
	}
	if IsGateway(containers) {
		return nil
	}
	g := essentials(containers).without(Container.calledSidecar)
	found, named := g.weigh(), g.byName()
	aside := named.setAside()
	hasApp := named.has(func(c Container) bool { return !c.isSurelyHelper() })
	hasRequests := g.has(func(c Container) bool { return c.Balanced })
	for i := range containers {
		var mayBeApp bool
		switch c := &containers[i]; {
		case c.calledApp():
			mayBeApp = true
		case slices.Contains(named, c):
			mayBeApp = c.Supplied || !slices.Contains(aside, c)
		case c.Balanced && c.calledProxy(): // which explains its port, if there is an app behind it
			isOwnBuild := c.Supplied && !c.IsStock() && !Container{Name: c.Name}.calledHelper()
			mayBeApp = (!hasApp || isOwnBuild) && !c.isMesh()
		case !slices.Contains(g, c):
		case c.calledProxy(): // perhaps only for the web server in its image, since the requests go to another
			mayBeApp = c.Supplied && hasRequests && !Container{Name: c.Name}.calledHelper() && !storeWord.MatchString(c.words())
		default:
			mayBeApp = c.Balanced || c.Supplied && !c.isSurelyHelper()
		}
		if mayBeApp {
			found = append(found, &containers[i])
		}
	}
	return found.indexesIn(containers)
}

// calledApp reports whether the name is a sign that no other outweighs. A longer one, such as wait-for-api, is
// that only if the task needs the container and its version comes from outside.
func (c Container) calledApp() bool {
	name := strings.ToLower(wordBreak.ReplaceAllString(c.Name, "$1 $2"))
	word := appWord.FindString(name)
	return word != "" && !c.IsStock() && !c.calledSidecar() && (word == name || c.Supplied && !c.Optional)
}

func (c Container) calledSidecar() bool { return strings.Contains(strings.ToLower(c.Name), "sidecar") }

// isSurelyHelper reports whether the container has a helper's name that no app would have.
func (c Container) isSurelyHelper() bool {
	words := c.words()
	return helperWord.MatchString(tradeWord.ReplaceAllString(words, "")) || c.calledHelper() && dutyWord.MatchString(words)
}

// setAside returns the containers that some sign is against, and that none points to.
// The port is against none, since a proxy takes the requests of the app behind it.
func (g group) setAside() group {
	signs, port := []group{g.byVolumes(), g.bySize(), g.byOrder()}, g.byPort()
	return slices.DeleteFunc(slices.Clone(g), func(c *Container) bool {
		against := func(sign group) bool { return !slices.Contains(sign, c) }
		points := func(sign group) bool { return len(sign) == 1 && sign[0] == c }
		return !slices.ContainsFunc(signs, against) || c.Balanced || points(port) || slices.ContainsFunc(signs, points)
	})
}
