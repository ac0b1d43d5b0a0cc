package ecsservice

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/movein/sensitive"
	"github.com/holdfast/holdfast/internal/movein/taskdef"
	"github.com/holdfast/holdfast/internal/review/template"
)

// addJob makes a scheduled task a job of the service whose image it runs.
func (c *conversion) addJob(old existing.ScheduledTask, name string) {
	input, _ := template.ParseJSON([]byte(cmp.Or(old.Input, "{}")))
	overrides := taskdef.Open("scheduled task "+old.Name, input)
	scheduled := overrides.Source.About("the task")
	scheduled.Value = &template.Value{Kind: template.Scalar, Text: old.Name}
	c.AddReport(overrides.Source.Notes)
	s, t := c.runnerOf(old)
	switch {
	case old.Call != "":
		scheduled.Drop("the schedule %s/%s calls ecs:%s as a universal target, and is left as it is; "+
			"if it is for these services, replace it under jobs or scaling.schedules", old.Group, old.Name, old.Call)
	case old.Definition == nil:
		scheduled.Drop("its task definition could not be read")
	case s == nil:
		scheduled.Drop("it runs none of these services' images, and is left as it is")
	case old.Disabled:
		scheduled.Drop("it is disabled")
	case old.Expression == "":
		scheduled.Drop("events start it, and a job has only a schedule")
	case input == nil || input.Kind != template.Map:
		scheduled.Drop("its input is not a task's overrides")
	default:
		taskdef.Withhold(overrides, sensitive.Find(input))
		job := draft.Mapping(name, draft.Text("schedule", old.Expression).Vital(),
			draft.Text("timeZone", cmp.Or(old.TimeZone, "UTC")).Unless("UTC").Vital()).From(scheduled)
		own := s.overridden(t, overrides)
		why := s.takeSecrets(t, own, overrides, scheduled)
		if why != "" {
			overrides.Source.Withdraw(func(draft.Note) bool { return true }) // nothing of it is carried
			scheduled.Drop("%s; add it as a job of a process, with secrets of its own", why)
			return
		}
		scheduled.NoteName("job", old.Name, name)
		job.Add(s.jobKeys(own, scheduled)...)
		for _, option := range slices.Sorted(maps.Keys(old.Options)) {
			if old.Options[option] {
				scheduled.Source.About(option).Note(draft.Dropped, "a job has no such setting")
			}
		}
		overrides.Skip("containerOverrides")
		overrides.DropUnread(taskdef.AdviceForUnread)
		s.Set(draft.Mapping("jobs", job))
		c.schedules = append(c.schedules, scheduledJob{old, job})
	}
}

// A scheduledJob is an old schedule, and the job that replaces it.
type scheduledJob struct {
	existing.ScheduledTask
	keys *draft.Entry
}

// carried reports whether Holdfast took the job.
func (j scheduledJob) carried() bool { return slices.Contains(j.keys.Parent.Children, j.keys) }

// runnerOf returns the service of the same family, or else the first of the same repository, and the
// scheduled task's own definition.
func (c *conversion) runnerOf(old existing.ScheduledTask) (runner *service, own *taskdef.Task) {
	if old.Definition == nil {
		return nil, nil
	}
	definition := old.Definition.TaskDefinition
	for _, s := range c.members {
		t, err := readTask(old.Definition, capacityOf(s.old),
			draft.Options{Containers: []string{taskdef.NameOf(s.task.Main)}})
		sameFamily := aws.ToString(definition.Family) == aws.ToString(s.old.Definition.TaskDefinition.Family)
		if err == nil && t.Image.Repository == s.task.Image.Repository && (runner == nil || sameFamily) {
			runner, own = s, t
		}
	}
	return runner, own
}

// overridden returns a scheduled task with its overrides.
func (s *service) overridden(t *taskdef.Task, overrides draft.Field) *draft.Service {
	own := t.Convert(s.task.Region, s.task.Vault)
	for _, c := range overrides.Get("containerOverrides").Items() {
		if c.Get("name").Text() != taskdef.NameOf(t.Main) {
			c.Drop("a job overrides only the main container")
			continue
		}
		if command := c.Get("command"); command.Given() {
			own.Set(command.CopyWords("command", command.Items()))
		}
		for _, v := range c.Get("environment").Items() {
			name := v.Get("name").Text()
			own.Keys.Child("env").Remove(own.Keys.Child("env", name))
			secrets := own.Keys.Child("secrets")
			if earlier := secrets.Child(name); isNewSecret(earlier) {
				secrets.Remove(earlier)
			}
			if v.Get("value").IsWithheld() {
				own.Set(draft.Mapping("secrets", t.SecretVariable(t.Main, v)))
			} else {
				own.Set(draft.Mapping("env", draft.Text(name, v.Get("value").Text()).From(v)))
			}
		}
		c.DropUnread(taskdef.AdviceForUnread)
	}
	own.Set(overrides.Get("cpu").CopyBare("cpu", ""), overrides.Get("memory").CopyBare("memory", ""))
	return own
}

// isNewSecret reports whether an entry under secrets is one that the import has made.
func isNewSecret(e *draft.Entry) bool { return len(e.All()) > 0 && e.Children[0].NewSecret }

// takeSecrets gives the service the secrets that a scheduled task spells out, since a job has only its service's.
// If the job would not get them, it says why.
func (s *service) takeSecrets(t *taskdef.Task, own *draft.Service, overrides, scheduled draft.Field) (obstacle string) {
	hidesCommand := func(c draft.Field) bool { return c.Hides("command") }
	if hidesCommand(t.Main) && own.Keys.Child("command").IsEmpty() ||
		slices.ContainsFunc(overrides.Get("containerOverrides").Items(), hidesCommand) {
		return "its command seems to hold a secret or a placeholder, so it is not written"
	}
	for _, variable := range own.Keys.Child("env").All() {
		if isNewSecret(s.Keys.Child("secrets", variable.Key)) {
			return "its " + variable.Key + " differs from the service's, which looks like a secret"
		}
	}
	var more []*draft.Entry
	for _, secret := range own.Keys.Child("secrets").All() {
		switch theirs := s.Keys.Child("secrets", secret.Key); {
		case !isNewSecret(secret) || secret.SaysSameAs(theirs):
		case theirs != nil || s.Keys.Child("env").Has(secret.Key):
			return "its " + secret.Key + " looks like a secret, and differs from the service's"
		default:
			more = append(more, secret)
		}
	}
	for _, secret := range more {
		scheduled.Note(draft.Changed, "its %s looks like a secret, so it is one of %s, whose other tasks get it too",
			secret.Key, *s.old.ServiceName)
		s.Set(draft.Mapping("secrets", secret.From(scheduled)))
	}
	return ""
}

// jobKeys returns how a scheduled task differs from the service's.
func (s *service) jobKeys(own *draft.Service, scheduled draft.Field) []*draft.Entry {
	env := draft.Mapping("env")
	keys := []*draft.Entry{own.Keys.Child("command").Vital(), env}
	for _, v := range own.Keys.Child("env").All() {
		env.Add(draft.If(!v.SaysSameAs(s.Keys.Child("env", v.Key)), v).From(scheduled))
	}
	for _, key := range []string{"cpu", "memory"} {
		if size := own.Keys.Child(key); !size.SaysSameAs(s.Keys.Child(key)) {
			keys = append(keys, size.From(scheduled))
		}
	}
	var others []string
	for _, e := range own.Keys.Children {
		differs := !e.IsEmpty() && e.Fingerprint() != s.converted[e.Key]
		if e.Key == "secrets" {
			differs = slices.ContainsFunc(e.Children, func(secret *draft.Entry) bool {
				return !secret.SaysSameAs(s.Keys.Child("secrets", secret.Key))
			})
		}
		if differs && !slices.Contains([]string{"command", "env", "cpu", "memory"}, e.Key) {
			others = append(others, e.Key)
		}
	}
	if len(others) > 0 {
		scheduled.Note(draft.Dropped, "its own %s, from %s; a job has those of its service",
			strings.Join(others, ", "), own.File)
	}
	scheduled.Note(draft.Changed,
		"a job of %s, so it runs that service's task in its network, with each released image; "+
			"a start that fails is tried again for minutes, and not for a day as by AWS's default", *s.old.ServiceName)
	return keys
}
