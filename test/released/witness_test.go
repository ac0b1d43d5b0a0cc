package released

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

// A witness notes the ids that a sandbox makes up, under names that are the same in every sandbox.
// It also loses the events that come while the controller is down.
type witness struct {
	w        *world
	deployed map[string]string
	jobTasks []string
	// lastRequest is the event of the latest write to desired-image.
	lastRequest sandbox.Event
}

func newWitness(w *world, assembly synth.Assembly) *witness {
	seen := &witness{w: w, deployed: map[string]string{}}
	for _, stack := range assembly.Order {
		seen.deployed[stack] = *w.Stack(stack).StackId
		for _, resource := range w.Resources(stack) {
			seen.deployed[stack+"/"+resource.LogicalID] = resource.PhysicalID
		}
	}
	w.LoseEvents(func(e sandbox.Event) bool {
		seen.note(e)
		return w.Down
	})
	return seen
}

func (seen *witness) note(e sandbox.Event) {
	if bytes.Contains(e.Detail, []byte(apiPath+"desired-image")) {
		seen.lastRequest = e
	}
	task := rig.Decode[struct{ TaskArn, Group string }](seen.w.t, string(e.Detail))
	if id := path.Base(task.TaskArn); strings.HasPrefix(task.Group, "holdfast_") && !slices.Contains(seen.jobTasks, id) {
		seen.jobTasks = append(seen.jobTasks, id)
	}
}

// ids returns those of the first deploy, and those of the ECS services and the jobs' tasks that have come since.
func (seen *witness) ids() map[string]string {
	ids := maps.Clone(seen.deployed)
	for _, resource := range seen.w.Resources(apiStack) {
		if resource.Type == "AWS::ECS::Service" && resource.PhysicalID != "" {
			ids[apiStack+"/"+resource.LogicalID] = path.Base(resource.PhysicalID)
		}
	}
	for i, task := range seen.jobTasks {
		ids[fmt.Sprint("job task ", i+1)] = task
	}
	return ids
}
