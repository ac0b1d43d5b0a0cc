package taskdef

import (
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/sidecar"
)

func (t *Task) findMain(asked []string) {
	for _, name := range asked {
		t.Main = t.named(name)
		if t.Main.Value != nil {
			return
		}
	}
	candidates := t.containersAt(sidecar.Main(t.signs()))
	t.Main = candidates[0]
	if len(candidates) > 1 {
		t.Definition.Get("containerDefinitions").Fail(
			"any of %s could be the main container; name the one that your pipeline ships with --container",
			namesOf(candidates))
	} else if len(t.containers) > 1 {
		t.Chose("main container", "%s; set it with --container", NameOf(t.Main))
	}
}

// target guesses which proxy takes the requests, for an input that does not say where a load balancer sends them.
func (t *Task) target() *draft.Entry {
	fronts := t.containersAt(sidecar.Fronts(t.signs(), slices.Index(t.containers, t.Main)))
	fronts = slices.DeleteFunc(fronts, func(c draft.Field) bool {
		return !slices.ContainsFunc(c.Get("portMappings").Items(), isTCP)
	})
	if len(fronts) > 1 {
		t.Chose("routes' container", "the main one; if one of %s takes the requests, name it as target", namesOf(fronts))
	}
	if len(fronts) != 1 {
		return nil
	}
	name := t.NewName(NameOf(fronts[0]))
	t.WithdrawDefault("routes")
	t.Chose("routes", "none; add the old listener rule's path or host, and its healthCheck. "+
		"They go to the target, %s, which looks like a proxy", name)
	return draft.Text("target", name).From(fronts[0].Get("portMappings"))
}

func isTCP(port draft.Field) bool {
	return port.Get("containerPort").Given() && !strings.EqualFold(port.Get("protocol").Peek(), "udp")
}

// first returns the first container that matches, which is absent if none does.
func (t *Task) first(matches func(draft.Field) bool) draft.Field {
	if i := slices.IndexFunc(t.containers, matches); i >= 0 {
		return t.containers[i]
	}
	return draft.Field{Source: t.Source}
}

func (t *Task) named(name string) draft.Field {
	return t.first(func(c draft.Field) bool { return NameOf(c) == name })
}

func (t *Task) containersAt(indexes []int) []draft.Field {
	containers := make([]draft.Field, len(indexes))
	for i, index := range indexes {
		containers[i] = t.containers[index]
	}
	return containers
}

// signs gathers what tells each container's purpose. It marks nothing as read.
func (t *Task) signs() []sidecar.Container {
	size := func(f draft.Field) int {
		n, _ := strconv.Atoi(f.Peek()) // a wrong one is reported where it is carried
		return n
	}
	each := func(list draft.Field, key string) (texts []string) {
		for _, item := range list.Items() {
			texts = append(texts, item.Get(key).Peek())
		}
		return texts
	}
	signs := make([]sidecar.Container, len(t.containers))
	for i, c := range t.containers {
		signs[i] = sidecar.Container{
			Name:        NameOf(c),
			Image:       c.Get("image").Peek(),
			Variables:   each(c.Get("environment"), "name"),
			Optional:    strings.EqualFold(c.Get("essential").Peek(), "false"),
			LogRouter:   isRouter(c),
			Intercepts:  t.Definition.Get("proxyConfiguration", "containerName").Peek() == NameOf(c),
			Listens:     c.Get("portMappings").Given(),
			CPU:         size(c.Get("cpu")),
			Memory:      max(size(c.Get("memory")), size(c.Get("memoryReservation"))),
			VolumesFrom: each(c.Get("volumesFrom"), "sourceContainer"),
			Needs:       each(c.Get("dependsOn"), "containerName"),
		}
		for _, link := range c.Get("links").Items() {
			name, _, _ := strings.Cut(link.Peek(), ":")
			signs[i].Needs = append(signs[i].Needs, name)
		}
	}
	return signs
}
