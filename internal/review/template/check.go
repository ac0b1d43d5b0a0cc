package template

import (
	"cmp"
	"slices"
)

// A Report is what Check found, in the order of the file.
type Report struct {
	// Hazards let a stack update reset an image or a task count.
	Hazards []Finding `json:"hazards"`
	// Advice is what else is worth a look, and what could not be judged.
	Advice []Finding `json:"advice"`
}

// IsPartial reports whether a hazard may lie in what the file does not show.
func (r Report) IsPartial() bool {
	return slices.ContainsFunc(r.Advice, func(f Finding) bool { return f.Rule == notFollowed || f.Rule == unusedTask })
}

// Check judges anybody's template. It holds a DecoupledService to the guards that synthesis applies.
func (t Template) Check() Report {
	report := Report{Hazards: append(t.Guard(), t.OwnedParameters(t.ImageParameters())...), Advice: t.unseen()}
	uses := t.uses()
	for _, task := range t.Resources(TaskDefinitionType) {
		t.checkTask(task, uses, &report)
	}
	for _, service := range t.Resources(ServiceType) {
		t.checkCount(service, &report)
		report.Advice = append(report.Advice, t.adviseOn(service, uses)...)
	}
	return Report{inFileOrder(report.Hazards), inFileOrder(report.Advice)}
}

func inFileOrder(findings []Finding) []Finding {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(a.Line-b.Line, cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Why, b.Why))
	})
	return append([]Finding{}, slices.Compact(findings)...)
}

func (t Template) checkTask(task *Value, uses []use, report *Report) {
	var runners []*Value
	for _, u := range uses {
		if u.task == task {
			runners = append(runners, u.runner)
		}
	}
	containers := t.containersOf(task, runners)
	if len(containers) == 0 || slices.ContainsFunc(containers, func(c container) bool { return c.value.Get("Image") == nil }) {
		report.Advice = append(report.Advice, Finding{
			notFollowed, task.Line, task.Key, "a container's Image is not in this file",
			"check the template as it is deployed, after any macro has run",
		})
	}
	mark, guarded := MarkOf(task)
	for _, c := range containers {
		for _, f := range t.imageFindings(task, c.value, c.images) {
			switch {
			case c.mayBeApp && guarded, slices.Contains(mark.Sidecars, c.signs.Name):
			case f.Rule == notFollowed:
				report.Advice = append(report.Advice, f)
			case c.mayBeApp && len(runners) == 0:
				report.Advice = append(report.Advice, unused(task, f))
			case c.mayBeApp:
				if c.hasRivals && f.Line == c.value.Get("Image").Line {
					f.Why += ". Other containers may be the app too, so each is judged"
					f.Fix += `. If no pipeline ships this container, put "sidecar" in its name`
				}
				report.Hazards = append(report.Hazards, f)
			case f.Rule != "transform":
				report.Advice = append(report.Advice, Finding{
					"fixed-sidecar-image", c.value.Get("Image").Line, task.Key,
					"the stack decides the image of sidecar " + c.signs.Name + ", which is right unless a pipeline ships that too",
					"pin it to a version or a digest, so that no deploy changes it unseen",
				})
			}
		}
	}
}
