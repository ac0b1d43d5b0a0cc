package taskdef

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/movein/sensitive"
	"github.com/holdfast/holdfast/internal/review/template"
)

// addJob makes a scheduled task a job of the service whose image it runs.
func (l *liveImport) addJob(old existing.ScheduledTask) {
	input, _ := template.ParseJSON([]byte(cmp.Or(old.Input, "{}")))
	overrides := open("scheduled task "+old.Name, input)
	whole := field{source: overrides.source, value: &template.Value{Kind: template.Scalar, Text: old.Name}, path: "the task"}
	l.reports = append(l.reports, overrides.source.sortedNotes)
	s, t := l.runnerOf(old)
	switch {
	case old.Call != "":
		whole.drop("the schedule %s/%s calls ecs:%s as a universal target, and is left as it is; if it is for these services, "+
			"replace it under jobs or scaling.schedules", old.Group, old.Name, old.Call)
	case old.Definition == nil:
		whole.drop("its task definition could not be read")
	case s == nil:
		whole.drop("it runs none of these services' images, and is left as it is")
	case old.Disabled:
		whole.drop("it is disabled")
	case old.Expression == "":
		whole.drop("events start it, and a job has only a schedule")
	case input == nil || input.Kind != template.Map:
		whole.drop("its input is not a task's overrides")
	default:
		overrides.withhold(sensitive.Find(input))
		job := mapping(serviceName(old.Name), quoted("schedule", old.Expression).needed(),
			quoted("timeZone", cmp.Or(old.TimeZone, "UTC")).unless("UTC").needed()).of(whole)
		if s.keys.child("jobs").has(job.key) {
			whole.drop("an earlier one is already the job %s; add this one under another name", job.key)
			return
		}
		own := s.overridden(t, overrides)
		if why := s.takeSecrets(t, own, overrides, whole); why != "" {
			overrides.source.notes = nil // nothing of it is carried
			whole.drop("%s; add it as a job of a process, with secrets of its own", why)
			return
		}
		job.add(s.jobKeys(own, whole)...)
		for _, option := range slices.Sorted(maps.Keys(old.Options)) {
			if old.Options[option] {
				field{source: whole.source, path: option}.note(Dropped, "a job has no such setting")
			}
		}
		overrides.skip("containerOverrides")
		overrides.dropRest()
		s.set(mapping("jobs", job))
		l.schedules = append(l.schedules, liveJob{old, job})
	}
}

// A liveJob is an old schedule, and the job that replaces it.
type liveJob struct {
	existing.ScheduledTask
	keys *entry
}

// carried reports whether Holdfast took the job.
func (j liveJob) carried() bool { return slices.Contains(j.keys.parent.children, j.keys) }

// runnerOf returns the service of the same family, or else the first of the same repository, and the scheduled task's own definition.
func (l *liveImport) runnerOf(old existing.ScheduledTask) (runner *liveService, own *task) {
	if old.Definition == nil {
		return nil, nil
	}
	definition := old.Definition.TaskDefinition
	for _, s := range l.members {
		t, err := answeredTask(old.Definition, capacityOf(s.old), Options{Containers: []string{nameOf(s.task.main)}})
		sameFamily := aws.ToString(definition.Family) == aws.ToString(s.old.Definition.TaskDefinition.Family)
		if err == nil && t.image.Repository == s.task.image.Repository && (runner == nil || sameFamily) {
			runner, own = s, t
		}
	}
	return runner, own
}

// overridden returns a scheduled task with its overrides.
func (s *liveService) overridden(t *task, overrides field) *serviceDraft {
	own := t.convert(s.task.region, s.task.vault)
	for _, c := range overrides.get("containerOverrides").items() {
		if c.get("name").text() != nameOf(t.main) {
			c.drop("a job overrides only the main container")
			continue
		}
		if command := c.get("command"); !command.empty() {
			own.set(words("command", command, command.items()))
		}
		for _, v := range c.get("environment").items() {
			name := v.get("name").text()
			own.keys.child("env").takeOut(own.keys.child("env").child(name))
			secrets := own.keys.child("secrets")
			if earlier := secrets.child(name); earlier.isGenerated() {
				secrets.takeOut(earlier)
			}
			if v.get("value").isWithheld() {
				own.set(mapping("secrets", t.secretVariable(t.main, v)))
			} else {
				own.set(mapping("env", quoted(name, v.get("value").text()).of(v)))
			}
		}
		c.dropRest()
	}
	own.set(overrides.get("cpu").verbatim("cpu", ""), overrides.get("memory").verbatim("memory", ""))
	return own
}

// takeSecrets gives the service the secrets that a scheduled task spells out, since a job has only its service's.
// If the job would not get them, it says why.
func (s *liveService) takeSecrets(t *task, own *serviceDraft, overrides, whole field) (obstacle string) {
	if t.main.hides("command") && own.keys.child("command").flat() == "" ||
		slices.ContainsFunc(overrides.get("containerOverrides").items(), func(c field) bool { return c.hides("command") }) {
		return "its command seems to hold a secret or a placeholder, so it is not written"
	}
	for _, variable := range own.keys.child("env").all() {
		if s.keys.child("secrets").child(variable.key).isGenerated() {
			return "its " + variable.key + " differs from the service's, which looks like a secret"
		}
	}
	var more []*entry
	for _, secret := range own.keys.child("secrets").all() {
		switch theirs := s.keys.child("secrets").child(secret.key); {
		case !secret.isGenerated() || secret.flat() == theirs.flat():
		case theirs != nil || s.keys.child("env").has(secret.key):
			return "its " + secret.key + " looks like a secret, and differs from the service's"
		default:
			more = append(more, secret)
		}
	}
	for _, secret := range more {
		whole.note(Changed, "its %s looks like a secret, so it is one of %s, whose other tasks get it too", secret.key, *s.old.ServiceName)
		s.set(mapping("secrets", secret.of(whole)))
	}
	return ""
}

// jobKeys returns how a scheduled task differs from the service's.
func (s *liveService) jobKeys(own *serviceDraft, whole field) []*entry {
	env := mapping("env")
	keys := []*entry{own.keys.child("command").needed(), env}
	for _, v := range own.keys.child("env").all() {
		env.add(only(v.flat() != s.keys.child("env").child(v.key).flat(), v).of(whole))
	}
	for _, key := range []string{"cpu", "memory"} {
		keys = append(keys, only(own.keys.child(key).flat() != s.keys.child(key).flat(), own.keys.child(key)).of(whole))
	}
	var others []string
	for _, e := range own.keys.children {
		differs := e.flat() != "" && e.flat() != s.converted[e.key]
		if e.key == "secrets" {
			differs = slices.ContainsFunc(e.children, func(v *entry) bool { return v.flat() != s.keys.child(e.key).child(v.key).flat() })
		}
		if differs && !slices.Contains([]string{"command", "env", "cpu", "memory"}, e.key) {
			others = append(others, e.key)
		}
	}
	if len(others) > 0 {
		whole.note(Dropped, "its own %s, from %s; a job has those of its service", strings.Join(others, ", "), own.file)
	}
	whole.note(Changed, "a job of %s, so it runs that service's task in its network, with each released image", *s.old.ServiceName)
	return keys
}
