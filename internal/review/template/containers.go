package template

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/review/sidecar"
)

// A container is one of a task definition's, in any branch.
type container struct {
	fork
	images []reading // those that a service can run
	signs  sidecar.Container
	// mayBeApp is set if a pipeline may ship its image, and hasRivals if that is so of another beside it.
	mayBeApp, hasRivals bool
}

// containersOf reads the containers of a task definition, given the services and task sets that run it.
func (t Template) containersOf(task *Value, runners []*Value) (containers []container) {
	var balanced []string
	settings := map[string]*follower{} // by the runners' conditions, which rule out some images
	for _, runner := range runners {
		for _, name := range t.within(runner).at(runner, "Properties", "LoadBalancers", "ContainerName") {
			balanced = append(balanced, t.spellings(name)...)
		}
		settings[runner.Get("Condition").String()] = t.within(task, runner)
	}
	if len(runners) == 0 {
		settings[""] = t.within(task)
	}
	for _, item := range t.within(task).listed(task.Get("Properties", "ContainerDefinitions")) {
		c := container{fork: item}
		for _, condition := range slices.Sorted(maps.Keys(settings)) {
			if known := settings[condition].known; !t.contradict(known, c.choices) {
				f := follower{Template: t, known: slices.Concat(known, c.choices)}
				c.images = append(c.images, f.read(c.value.Get("Image"))...)
			}
		}
		c.signs = t.describe(task, c.value, c.images)
		c.signs.Balanced = slices.Contains(balanced, c.signs.Name)
		containers = append(containers, c)
	}
	t.findApps(task, containers)
	return containers
}

// findApps weighs each container against those that can be in the task with it. Each branch can bring its own app.
func (t Template) findApps(task *Value, containers []container) {
	mark, marked := MarkOf(task)
	if i := slices.IndexFunc(containers, func(c container) bool { return marked && c.signs.Name == mark.Container }); i >= 0 {
		containers[i].mayBeApp = true
		return
	}
	const mostWeighed = 30     // ECS takes 10 in a task, and weighing compares them in pairs, once for each branch
	apps := map[string][]int{} // by the choices
	for i, c := range containers {
		if len(containers) > mostWeighed {
			containers[i].mayBeApp = true
			continue
		}
		key := fmt.Sprint(c.choices)
		if _, done := apps[key]; !done {
			apps[key] = t.appsBeside(c, containers)
		}
		containers[i].mayBeApp, containers[i].hasRivals = slices.Contains(apps[key], i), len(apps[key]) > 1
	}
}

// appsBeside returns the indexes of the containers that may be the app of a task that has c.
func (t Template) appsBeside(c container, containers []container) (apps []int) {
	var places []int
	var signs []sidecar.Container
	for i, other := range containers {
		if !t.contradict(c.choices, other.choices) {
			places, signs = append(places, i), append(signs, other.signs)
		}
	}
	for _, i := range sidecar.Candidates(signs) {
		apps = append(apps, places[i])
	}
	return apps
}

// describe gathers the signs of what a container is for.
func (t Template) describe(task, container *Value, images []reading) sidecar.Container {
	texts := func(v *Value, keys ...string) (all []string) {
		for _, found := range t.within(task).at(v, keys...) {
			all = append(all, t.spellings(found, task)...)
		}
		return all
	}
	size := func(keys ...string) (largest int) {
		for _, key := range keys {
			for _, text := range texts(container, key) {
				n, _ := strconv.Atoi(text) // what only a deploy can tell counts as no size
				largest = max(largest, n)
			}
		}
		return largest
	}
	c := sidecar.Container{
		Name:        t.nameOf(container),
		Variables:   texts(container, "Environment", "Name"),
		Optional:    strings.EqualFold(container.Get("Essential").String(), "false"),
		LogRouter:   container.Get("FirelensConfiguration") != nil,
		Intercepts:  slices.Contains(texts(task, "Properties", "ProxyConfiguration", "ContainerName"), t.nameOf(container)),
		Listens:     len(container.Get("PortMappings").All()) > 0,
		CPU:         size("Cpu"),
		Memory:      size("Memory", "MemoryReservation"),
		VolumesFrom: texts(container, "VolumesFrom", "SourceContainer"),
		Needs:       texts(container, "DependsOn", "ContainerName"),
	}
	for _, link := range texts(container, "Links") {
		name, _, _ := strings.Cut(link, ":")
		c.Needs = append(c.Needs, name)
	}
	for i, r := range images {
		// A stock image in one branch says nothing of the others.
		if i == 0 || (sidecar.Container{Image: c.Image}).IsStock() {
			c.Image, c.ImageIsDefault = r.String(), len(r) == 1 && r[0].hasDefault()
		}
		for _, p := range r.version() {
			c.Supplied = c.Supplied || p.isOutside()
			if p.origin == fromPlainParameter || p.origin == fromSSM {
				c.Parameters = append(c.Parameters, p.name)
			}
		}
	}
	return c
}
