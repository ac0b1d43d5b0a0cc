package taskdef

import (
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/review/sidecar"
)

func (t *task) findMain(asked []string) {
	for _, name := range asked {
		if t.main = t.named(name); t.main.value != nil {
			return
		}
	}
	candidates := t.at(sidecar.Main(t.signs()))
	if t.main = candidates[0]; len(candidates) > 1 {
		t.definition.get("containerDefinitions").fail(
			"any of %s could be the main container; name the one that your pipeline ships with --container", namesOf(candidates))
	} else if len(t.containers) > 1 {
		t.chose("main container", "%s; set it with --container", nameOf(t.main))
	}
}

// target guesses which proxy takes the requests, for an input that does not say where a load balancer sends them.
func (t *task) target() *entry {
	fronts := t.at(sidecar.Fronts(t.signs(), slices.Index(t.containers, t.main)))
	fronts = slices.DeleteFunc(fronts, func(c field) bool { return !slices.ContainsFunc(c.get("portMappings").items(), isTCP) })
	if len(fronts) > 1 {
		t.chose("routes' container", "the main one; if one of %s takes the requests, name it as target", namesOf(fronts))
	}
	if len(fronts) != 1 {
		return nil
	}
	name := t.newName(nameOf(fronts[0]))
	t.withdraw("routes")
	t.chose("routes", "none; add the old listener rule's path or host, and its healthCheck. They go to the target, %s, which looks like a proxy", name)
	return quoted("target", name).of(fronts[0].get("portMappings"))
}

func isTCP(port field) bool {
	return !port.get("containerPort").empty() && !strings.EqualFold(port.get("protocol").peek(), "udp")
}

// first returns the first container that matches, which is absent if none does.
func (t *task) first(matches func(field) bool) field {
	if i := slices.IndexFunc(t.containers, matches); i >= 0 {
		return t.containers[i]
	}
	return field{source: t.source}
}

func (t *task) named(name string) field {
	return t.first(func(c field) bool { return nameOf(c) == name })
}

func (t *task) at(indexes []int) []field {
	containers := make([]field, len(indexes))
	for i, index := range indexes {
		containers[i] = t.containers[index]
	}
	return containers
}

// signs gathers what tells each container's purpose. It marks nothing as read.
func (t *task) signs() []sidecar.Container {
	size := func(f field) int {
		n, _ := strconv.Atoi(f.peek()) // a wrong one is reported where it is carried
		return n
	}
	each := func(list field, key string) (texts []string) {
		for _, item := range list.items() {
			texts = append(texts, item.get(key).peek())
		}
		return texts
	}
	signs := make([]sidecar.Container, len(t.containers))
	for i, c := range t.containers {
		signs[i] = sidecar.Container{
			Name:        nameOf(c),
			Image:       c.get("image").peek(),
			Variables:   each(c.get("environment"), "name"),
			Optional:    strings.EqualFold(c.get("essential").peek(), "false"),
			LogRouter:   isRouter(c),
			Intercepts:  t.definition.get("proxyConfiguration").get("containerName").peek() == nameOf(c),
			Listens:     !c.get("portMappings").empty(),
			CPU:         size(c.get("cpu")),
			Memory:      max(size(c.get("memory")), size(c.get("memoryReservation"))),
			VolumesFrom: each(c.get("volumesFrom"), "sourceContainer"),
			Needs:       each(c.get("dependsOn"), "containerName"),
		}
		for _, link := range c.get("links").items() {
			name, _, _ := strings.Cut(link.peek(), ":")
			signs[i].Needs = append(signs[i].Needs, name)
		}
	}
	return signs
}
