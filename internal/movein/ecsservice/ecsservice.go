// Package ecsservice turns running ECS services into a holdfast.yaml, and into the steps of the cutover.
//
// Package existing has read the services. Each starts as what package taskdef makes of its task definition, and then
// gains its settings, count, routes and jobs. Those that run one image become the processes of one service.
package ecsservice

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/movein/sensitive"
	"github.com/holdfast/holdfast/internal/movein/taskdef"
	"github.com/holdfast/holdfast/internal/text/term"
)

// A conversion is one import.
type conversion struct {
	*draft.Config
	cluster  *existing.Cluster
	routing  existing.Routing
	commands term.Commands
	members  []*service
	// standIns are the lines that the reader must fill in, and schedules the old ones that jobs replace.
	standIns  []string
	schedules []scheduledJob
}

// A service is an ECS service on its way to being a service or a process.
type service struct {
	*draft.Service
	old  *existing.Service
	task *taskdef.Task
	// doc is what AWS says of the service and its target group.
	doc draft.Field
	// converted holds each key as the task definition alone gave it.
	converted map[string]string
	// name is the service's, or the process's if it has an owner.
	name  string
	owner *service
}

// Import returns one config for running services, and the steps of the cutover.
// The flags are those that reach their account.
func Import(cluster *existing.Cluster, o draft.Options, flags term.Commands) (*draft.Result, []Step, error) {
	names := newNames(cluster.Services, func(s *existing.Service) string { return *s.ServiceName })
	config := draft.NewConfig(o, names[0])
	c := &conversion{Config: config, cluster: cluster, routing: cluster.Route(), commands: flags}
	c.commands.HoldfastFlags = append([]string{"--app", c.App, "--env", c.Environment}, flags.HoldfastFlags...)
	for _, gap := range cluster.Gaps {
		c.Notes = append(c.Notes,
			draft.Note{Kind: draft.Unread, Subject: gap.What, Text: "the credentials lack " + gap.Action})
	}
	var tasks []*taskdef.Task
	for i, old := range cluster.Services {
		s, err := c.readService(old, names[i], o)
		if err != nil {
			return nil, nil, err
		}
		c.members, tasks = append(c.members, s), append(tasks, s.task)
	}
	if err := taskdef.CheckMains(tasks, o.Containers); err != nil {
		return nil, nil, err
	}
	for i, name := range newNames(cluster.Scheduled, func(s existing.ScheduledTask) string { return s.Name }) {
		c.addJob(cluster.Scheduled[i], name)
	}
	environment := c.AddEnvironment(cluster.Region)
	environment.Add(draft.Text("account", cluster.Account), c.existingNetwork(), c.existingCluster())
	environment.Add(c.existingListeners()...)
	environment.Add(c.namespace())
	c.addServices()
	result, err := c.Write()
	if err != nil {
		return nil, nil, err
	}
	return result, c.cutover(), nil
}

func (c *conversion) readService(old *existing.Service, name string, o draft.Options) (*service, error) {
	if old.LaunchType == ecstypes.LaunchTypeExternal {
		return nil, fmt.Errorf("the service %s runs on ECS Anywhere, and Holdfast runs tasks on Fargate or on EC2; "+
			"leave it where it is", *old.ServiceName)
	}
	if old.ResourceManagementType == ecstypes.ResourceManagementTypeEcs {
		return nil, fmt.Errorf("%s is an Express service, which takes its load balancer with it when it is deleted, "+
			"so no route can go there; save its task definition to a file, and import that:\n  %s", *old.ServiceName,
			c.describe(old))
	}
	t, err := readTask(old.Definition, capacityOf(old), draft.Options{Containers: o.Containers})
	if errors.Is(err, taskdef.ErrNoImage) {
		return nil, fmt.Errorf("%w, which needs the task definition in a file:\n  %s", err, c.describe(old))
	} else if err != nil {
		return nil, err
	}
	s := &service{Service: t.Convert(c.cluster.Region, c.Vault), old: old, task: t, name: name}
	s.converted = map[string]string{}
	for _, e := range s.Keys.Children {
		s.converted[e.Key] = e.Fingerprint()
	}
	s.doc = openService(old)
	for _, part := range []draft.Field{s.doc.Get("tags"), s.doc.Get("targetGroup")} {
		taskdef.Withhold(part, sensitive.Find(part.Value))
	}
	s.pinImage()
	s.readSettings()
	s.readCount()
	s.readServing(c.routing)
	s.readDiscovery(c.commands)
	c.AddReport(t.Finish)
	c.AddReport(s.finish)
	return s, errors.Join(t.Fault, s.doc.Source.Fault)
}

// describe returns the command that prints a service's task definition.
func (c *conversion) describe(old *existing.Service) string {
	definition := old.Definition.TaskDefinition
	return c.commands.AWS("ecs", "describe-task-definition", "--task-definition",
		fmt.Sprintf("%s:%d", *definition.Family, definition.Revision))
}

// readTask reads a task definition as ECS gave it, for the capacity on which it runs.
func readTask(
	answer *ecs.DescribeTaskDefinitionOutput, capacity ecstypes.Compatibility, o draft.Options,
) (*taskdef.Task, error) {
	definition := *answer.TaskDefinition
	allowed := definition.RequiresCompatibilities
	definition.RequiresCompatibilities = []ecstypes.Compatibility{capacity}
	name := fmt.Sprintf("task definition %s:%d", *definition.Family, definition.Revision)
	described := ecs.DescribeTaskDefinitionOutput{TaskDefinition: &definition, Tags: answer.Tags}
	t, err := taskdef.New(taskdef.Open(name, asDocument(reflect.ValueOf(described))), o)
	if err == nil && !slices.Equal(allowed, definition.RequiresCompatibilities) {
		t.Definition.Get("requiresCompatibilities").Note(draft.Changed, "only %s, where the service runs", capacity)
	}
	return t, err
}

func capacityOf(s *existing.Service) ecstypes.Compatibility {
	strategy := s.CapacityProviderStrategy
	hasFargateProvider := len(strategy) > 0 && strings.HasPrefix(aws.ToString(strategy[0].CapacityProvider), "FARGATE")
	if s.LaunchType == ecstypes.LaunchTypeFargate || hasFargateProvider {
		return ecstypes.CompatibilityFargate
	}
	return ecstypes.CompatibilityEc2
}

// newNames returns, for each of the things, a name that Holdfast takes and that no other has.
func newNames[Thing any](things []Thing, oldName func(Thing) string) []string {
	olds := make([]string, len(things))
	for i, thing := range things {
		olds[i] = oldName(thing)
	}
	return draft.Rename(olds, draft.NearestName)
}

// pinImage takes the digest that the tasks run, since the tag may have moved on.
func (s *service) pinImage() {
	image := s.task.Main.Get("image")
	if digests := s.old.Digests[taskdef.NameOf(s.task.Main)]; len(digests) == 1 && s.task.Image.Digest == "" {
		s.task.Image.Digest = digests[0]
		image.Note(draft.Changed, "released by the digest that its tasks run, since a tag can move")
	} else if s.task.Image.Digest == "" {
		image.Note(draft.Changed,
			"released by its tag, since no one digest was seen to run; check that %s has not moved", s.task.Image.Tag)
	}
	for _, sidecar := range s.task.Released {
		if digests := s.old.Digests[sidecar.Container]; len(digests) == 1 && sidecar.Image.Digest == "" {
			sidecar.Image.Digest = digests[0]
		}
	}
	if s.old.Passed != "" {
		s.doc.Get("taskDefinition").Note(draft.Changed, "the service names %s, whose deployment has not completed, "+
			"so the revision before it is imported", s.old.Passed)
	}
}

// finish returns the notes on the service, those on every field that is still unread among them.
func (s *service) finish() []draft.Note {
	s.doc.Skip("serviceArn", "clusterArn", "status", "createdBy", "events", "deployments", "taskSets",
		"taskDefinition", "runningCount", "pendingCount", "currentServiceDeployment", "currentServiceRevisions",
		"platformFamily", "resourceManagementType")
	s.doc.DropUnread(taskdef.AdviceForUnread)
	return s.doc.Source.Notes()
}
