package taskdef

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/movein/sensitive"
	"github.com/holdfast/holdfast/internal/text/term"
)

// Unread is the kind of a note on something that the credentials may not read.
const Unread Kind = "not read"

// A liveImport turns running services into a config. AWS's answers are read as fields, as a file is, so nothing in them is dropped silently.
type liveImport struct {
	*draft
	cluster  *existing.Cluster
	routing  existing.Routing
	commands term.Commands
	members  []*liveService
	// blanks are the lines that the reader must fill in, and schedules the old ones that jobs replace.
	blanks    []string
	schedules []liveJob
}

// A liveService is an ECS service on its way to being a service or a process.
type liveService struct {
	*serviceDraft
	old  *existing.Service
	task *task
	doc  field
	// converted holds each key as the task definition alone gave it.
	converted map[string]string
	// name is the service's, or the process's if it has an owner.
	name  string
	owner *liveService
}

// ImportLive returns one config for running services, and the steps of the cutover. The flags are those that reach their account.
func ImportLive(c *existing.Cluster, o Options, flags term.Commands) (*Result, []Step, error) {
	l := &liveImport{draft: newDraft(o.App, serviceName(*c.Services[0].ServiceName)), cluster: c, routing: c.Route(), commands: flags}
	l.Environment = l.choose(o.Environment, "environment", "dev", "set it with --env")
	l.commands.HoldfastFlags = append([]string{"--app", l.App, "--env", l.Environment}, flags.HoldfastFlags...)
	for _, gap := range c.Gaps {
		l.Notes = append(l.Notes, Note{Kind: Unread, Subject: gap.What, Text: "the credentials lack " + gap.Action})
	}
	var tasks []*task
	for _, old := range c.Services {
		s, err := l.readService(old, o)
		if err != nil {
			return nil, nil, err
		}
		l.members, tasks = append(l.members, s), append(tasks, s.task)
	}
	if err := checkMains(tasks, o.Containers); err != nil {
		return nil, nil, err
	}
	for _, scheduled := range c.Scheduled {
		l.addJob(scheduled)
	}
	l.environment(l.Environment, c.Region).add(quoted("account", c.Account), l.existingNetwork(), l.existingCluster()).add(l.existingListeners()...).
		add(l.namespace())
	l.fold()
	result, err := l.write()
	if err != nil {
		return nil, nil, err
	}
	return result, l.cutover(), nil
}

func (l *liveImport) readService(old *existing.Service, o Options) (*liveService, error) {
	if old.LaunchType == ecstypes.LaunchTypeExternal {
		return nil, fmt.Errorf("the service %s runs on ECS Anywhere, and Holdfast runs tasks on Fargate or on EC2; leave it where it is", *old.ServiceName)
	}
	if old.ResourceManagementType == ecstypes.ResourceManagementTypeEcs {
		definition := old.Definition.TaskDefinition
		return nil, fmt.Errorf("%s is an Express service, which takes its load balancer with it when it is deleted, so no route can go there; "+
			"save its task definition to a file, and import that:\n  %s", *old.ServiceName,
			l.commands.AWS("ecs", "describe-task-definition", "--task-definition", fmt.Sprintf("%s:%d", *definition.Family, definition.Revision)))
	}
	t, err := answeredTask(old.Definition, capacityOf(old), Options{Containers: o.Containers})
	if err != nil {
		return nil, err
	}
	s := &liveService{serviceDraft: t.convert(l.cluster.Region, l.vault), old: old, task: t, name: l.freeName(*old.ServiceName)}
	s.converted = map[string]string{}
	for _, e := range s.keys.children {
		s.converted[e.key] = e.flat()
	}
	s.doc = open("service "+*old.ServiceName, answered(reflect.ValueOf(struct {
		existing.Service
		TargetGroup *existing.Group
	}{*old, old.Group}), "Definition", "Passed", "Digests", "Group", "Balancer"))
	for _, copied := range []field{s.doc.get("tags"), s.doc.get("targetGroup")} {
		copied.withhold(sensitive.Find(copied.value))
	}
	t.notes = slices.DeleteFunc(t.notes, func(n lineNote) bool { return n.Subject == "family" })
	t.definition.get("family").note(Changed, "Holdfast names the family; update whatever looks for %s", *old.Definition.TaskDefinition.Family)
	if role := t.definition.get("executionRoleArn"); role.empty() {
		role.note(Chosen, "a new role, which can pull the image and write the logs")
	}
	s.pinImage()
	s.readSettings()
	s.readCount()
	s.readServing(l.routing)
	s.readDiscovery(l.commands)
	l.reports = append(l.reports, t.finish, s.finish)
	return s, errors.Join(t.fault, s.doc.source.fault)
}

// answeredTask reads a task definition as ECS gave it, for the capacity on which it runs.
func answeredTask(answer *ecs.DescribeTaskDefinitionOutput, capacity ecstypes.Compatibility, o Options) (*task, error) {
	definition := *answer.TaskDefinition
	allowed := definition.RequiresCompatibilities
	definition.RequiresCompatibilities = []ecstypes.Compatibility{capacity}
	name := fmt.Sprintf("task definition %s:%d", *definition.Family, definition.Revision)
	t, err := newTask(open(name, answered(reflect.ValueOf(ecs.DescribeTaskDefinitionOutput{TaskDefinition: &definition, Tags: answer.Tags}))), o)
	if err == nil && !slices.Equal(allowed, definition.RequiresCompatibilities) {
		t.definition.get("requiresCompatibilities").note(Changed, "only %s, where the service runs", capacity)
	}
	return t, err
}

func capacityOf(s *existing.Service) ecstypes.Compatibility {
	if s.LaunchType == ecstypes.LaunchTypeFargate ||
		len(s.CapacityProviderStrategy) > 0 && strings.HasPrefix(*s.CapacityProviderStrategy[0].CapacityProvider, "FARGATE") {
		return ecstypes.CompatibilityFargate
	}
	return ecstypes.CompatibilityEc2
}

// freeName numbers a name that another service has, which happens once long ones are cut.
func (l *liveImport) freeName(old string) string {
	name := serviceName(old)
	if slices.ContainsFunc(l.members, func(s *liveService) bool { return s.name == name }) {
		return fmt.Sprintf("%s-%d", strings.TrimRight(name[:min(len(name), record.MaxName-4)], "-"), len(l.members)+1)
	}
	return name
}

// pinImage takes the digest that the tasks run, since the tag may have moved on.
func (s *liveService) pinImage() {
	image := s.task.main.get("image")
	if digests := s.old.Digests[nameOf(s.task.main)]; len(digests) == 1 && s.task.image.Digest == "" {
		s.task.image.Digest = digests[0]
		image.note(Changed, "released by the digest that its tasks run, since a tag can move")
	} else if s.task.image.Digest == "" {
		image.note(Changed, "released by its tag, since no one digest was seen to run; check that %s has not moved", s.task.image.Tag)
	}
	if s.old.Passed != "" {
		s.doc.get("taskDefinition").note(Changed, "the service names %s, whose deployment has not completed, so the revision before it is imported", s.old.Passed)
	}
}

// finish returns the notes on the service, those on every field that is still unread among them.
func (s *liveService) finish() []Note {
	s.doc.skip("serviceArn", "clusterArn", "status", "createdBy", "events", "deployments", "taskSets", "taskDefinition", "runningCount", "pendingCount",
		"currentServiceDeployment", "currentServiceRevisions", "platformFamily", "resourceManagementType")
	s.doc.dropRest()
	return s.doc.source.sortedNotes()
}
