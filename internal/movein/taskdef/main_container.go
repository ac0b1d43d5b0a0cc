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

// first returns the first container that matches, which is absent if none does.
func (t *Task) first(matches func(draft.Field) bool) draft.Field {
	if i := slices.IndexFunc(t.containers, matches); i >= 0 {
		return t.containers[i]
	}
	return draft.Field{Source: t.Source}
}

// named returns a container whose image is known, which is absent if there is none.
func (t *Task) named(name string) draft.Field {
	return t.first(func(c draft.Field) bool { return NameOf(c) == name })
}

func (t *Task) containersAt(indexes []int) []draft.Field {
	containers := make([]draft.Field, len(indexes))
	for i, index := range indexes {
		containers[i] = t.all[index]
	}
	return containers
}

func (t *Task) signsOf(c draft.Field) sidecar.Container { return t.signs()[slices.Index(t.all, c)] }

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
	signs := make([]sidecar.Container, len(t.all))
	for i, c := range t.all {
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
