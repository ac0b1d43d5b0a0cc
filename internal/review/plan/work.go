package plan

import (
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/template"
)

// noteRemovedWork notes the jobs, migrations and smoke tests that would stop running. Nothing fails when they do.
func (s *stack) noteRemovedWork() {
	for _, c := range s.all("AWS::Scheduler::Schedule") {
		task := c.old.Get("Properties", "Target", "EcsParameters")
		if task == nil || c.next != nil {
			continue
		}
		name := c.id
		if job, ok := record.ParseJob(task.Get("Group").String()); ok {
			name = job.Name + " of " + record.Label(job.Service.Name, job.Process)
		}
		s.report(&s.Notes, JobRemoved, c.id, "the job %s is removed, and will not run again", name)
	}
	for _, c := range s.all(template.ParameterType) {
		service, kind, _ := record.ParseName(c.before.Get("Name").String())
		if kind != record.SpecRecord || !c.stays() {
			continue
		}
		was, _ := specIn(c.before)
		will, err := specIn(c.after)
		if err == nil && was.PreRelease != nil && will.PreRelease == nil {
			s.report(&s.Notes, MigrationRemoved, c.id, "the migration of %s (preRelease) is removed. Releases will go out without it", service.Name)
		}
		if err == nil && was.PostRelease != nil && will.PostRelease == nil {
			s.report(&s.Notes, SmokeTestRemoved, c.id, "the smoke test of %s (postRelease) is removed. Releases will succeed without it", service.Name)
		}
	}
}

// specIn reads the spec in a parameter's properties, without the parts that only a deploy can tell.
func specIn(parameter *value) (record.Spec, error) {
	var known strings.Builder
	for _, p := range parameter.Get("Value").Text() {
		known.WriteString(p.words)
	}
	return record.Decode[record.Spec](known.String())
}
