// Package taskdef turns ECS task definitions into a holdfast.yaml.
//
// [Import] does so for files: a task definition, bare or as describe-task-definition prints it, or only its
// containers. Package ecsservice starts each running service from a [Task] too.
//
// Secrets are taken out of an input first, so that no later step can repeat one.
package taskdef

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/workload"
)

// Import returns one config with a service for each file.
func Import(files []draft.File, o draft.Options) (*draft.Result, error) {
	tasks, err := readAll(files, o)
	if err != nil {
		return nil, err
	}
	if err := nameServices(tasks); err != nil {
		return nil, err
	}
	c := draft.NewConfig(o, tasks[0].name)
	region := chooseRegion(c, o.Region, tasks)
	environment := c.AddEnvironment(region)
	for _, t := range tasks {
		service := t.Convert(region, draft.Vault{})
		if t.Fault != nil {
			return nil, t.Fault
		}
		if t.OnEC2 && !environment.Has("ec2") {
			environment.Add(instances(c, t.Architecture))
		}
		service.Set(t.target())
		if (service.Keys.Has("port") || len(t.fronts()) > 0) && !environment.Has("loadBalancer") {
			environment.Add(draft.Mapping("loadBalancer", draft.AllHeaders()))
			c.Chose("loadBalancer.dropInvalidHeaders", "false",
				"as in AWS, so that a header such as api_key still arrives; remove it if no caller sends one")
		}
		maps.Copy(c.Vault, t.Vault)
		c.AddService(service.Keys, t.Images().String())
		c.AddReport(func() []draft.Note {
			t.noteRoutes(service.Keys)
			return t.Finish()
		})
	}
	c.Chose("the ECS service", "Holdfast's settings, as a task definition has none", fmt.Sprintf(
		"unlike by ECS's defaults, a circuit breaker rolls back, health checks have a gracePeriod of %.0fs, "+
			"and tasks are tagged (managedTags, propagateTags)",
		workload.Settings{}.WithDefaults().HealthCheck.GracePeriod.Seconds()))
	c.Chose("network and cluster", "new ones", "name existing ones in the environment to run beside the old service")
	return c.Write()
}

func readAll(files []draft.File, o draft.Options) ([]*Task, error) {
	if len(files) == 0 || len(files) > 1 && o.Image != "" {
		return nil, errors.New("give one task definition with --image, or any number without it")
	}
	var tasks []*Task
	var faults error
	for _, f := range files {
		t, err := readTask(f, o)
		tasks, faults = append(tasks, t), errors.Join(faults, err)
	}
	if faults != nil {
		return nil, faults
	}
	return tasks, CheckMains(tasks, o.Containers)
}

// nameServices gives each task a name that Holdfast takes, and that no other has.
func nameServices(tasks []*Task) error {
	var olds []string
	for i, t := range tasks {
		isRevision := func(other *Task) bool {
			return other.File == t.File || t.family().Given() && other.family().Peek() == t.name
		}
		if slices.ContainsFunc(tasks[:i], isRevision) {
			return fmt.Errorf("%s: an earlier file also gives the service %s; give one revision of each family",
				t.File, t.name)
		}
		olds = append(olds, t.name)
	}
	for i, name := range draft.Rename(olds, draft.NearestName) {
		t := tasks[i]
		if t.name = name; t.family().Given() {
			t.family().NoteName("service", olds[i], name)
		} else {
			t.Chose("service name", "%s, after the file, which names no family", name)
		}
	}
	return nil
}

// CheckMains fails if one of the names is that of no task's main container.
func CheckMains(tasks []*Task, names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(tasks, func(t *Task) bool { return NameOf(t.Main) == name }) {
			return fmt.Errorf("--container %s names no main container; %s has %s",
				name, tasks[0].File, namesOf(tasks[0].all))
		}
	}
	return nil
}

func chooseRegion(c *draft.Config, given string, tasks []*Task) string {
	for _, t := range tasks {
		if region, from := t.statedRegion(); region != "" {
			return c.Choose(given, "region", region, "from "+from.Path+" in "+t.File+"; set it with --region")
		}
	}
	return c.Choose(given, "region", "us-east-1", "set it with --region")
}

func instances(c *draft.Config, architecture workload.Architecture) *draft.Entry {
	c.Chose("ec2", "new EC2 instances of the default size", "set its instances, or name an existing capacity provider")
	fleet := draft.Mapping("ec2").KeptEmpty()
	if architecture == workload.ARM64 {
		fleet.Add(draft.Text("architecture", string(architecture)))
	}
	return fleet
}
