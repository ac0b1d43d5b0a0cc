package cli

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/freeze"
	"github.com/holdfast/holdfast/internal/ops/history"
	"github.com/holdfast/holdfast/internal/ops/preview"
	"github.com/holdfast/holdfast/internal/ops/release"
	"github.com/holdfast/holdfast/internal/ops/status"
	"github.com/holdfast/holdfast/internal/text/term"
)

func (v *statusVerb) renderTable(report status.Report) {
	report, leftovers := withoutLeftovers(report, v.commands())
	rows := [][]string{{"SERVICE", "RELEASE", "REQUESTED", "ADMITTED", "DEPLOYED", "RUNNING", "COMMIT", "AGE", "BY", "TASKS", "URL"}}
	hasCommits := false
	for _, s := range report.Services {
		for _, p := range s.Asked {
			row := []string{record.Label(s.Service, p.Name), "", "", "", ""}
			if p.Name == "" {
				row = []string{s.Service, latestRelease(s), imageName(s, s.Requested), imageName(s, s.Admitted), imageName(s, s.Deployed)}
			}
			origin, age := s.Images[p.Running], "-"
			if !origin.At.IsZero() {
				age = term.Age(v.Now().Sub(origin.At))
			}
			tasks := fmt.Sprintf("%d/%d", p.Tasks.Running, p.Tasks.Desired)
			rows = append(rows, append(row, imageName(s, p.Running), shortCommit(origin.Commit), age, releaser(origin), tasks, cmp.Or(p.URL, "-")))
			hasCommits = hasCommits || origin.Commit != ""
		}
	}
	if column := slices.Index(rows[0], "COMMIT"); !hasCommits {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], column, column+1)
		}
	}
	term.Table(v.Stdout, rows)
	v.renderStores(report)
	v.renderRemarks(append(remarksOnAll(report), leftovers...))
}

func (v *statusVerb) renderRemarks(remarks [][]string) {
	if len(remarks) > 0 {
		v.say("")
		term.Table(v.Stdout, remarks)
	}
}

// remarksOnAll returns what is out of the ordinary in an environment, as rows of a name, a label and a text.
func remarksOnAll(report status.Report) (remarks [][]string) {
	var wholeFreeze *freeze.InForce
	for _, s := range report.Services {
		if s.Freeze != nil && s.Freeze.Scope == freeze.EnvironmentScope { // said once, not for each service
			wholeFreeze, s.Freeze = s.Freeze, nil
		}
		if s.Images[s.Running].At.After(s.Notice.At) { // it is about an earlier image, and stays in the full view
			s.Notice = record.Notice{}
		}
		if s.Attention != "" && s.Preview.State == preview.Stuck && strings.Contains(s.Preview.Reason, s.Attention) { // said with its slot
			s.Attention = ""
		}
		if s.StackStatus == "" && !s.Removed {
			remarks = append(remarks, []string{s.Service, "stack", s.Stack + " is not deployed"})
		}
		remarks = append(remarks, about(s.Service, remarksOn(s))...)
		for _, p := range s.Asked {
			if p.Incoming != "" {
				p.Incoming = imageName(s, p.Incoming)
			}
			remarks = append(remarks, about(record.Label(s.Service, p.Name), remarksOnProcess(p))...)
		}
	}
	if wholeFreeze != nil {
		remarks = slices.Insert(remarks, 0, []string{"(all)", "freeze", wholeFreeze.String()})
	}
	return slices.Concat(remarks, remarksOnStores(report.Stores), remarksOnSlots(report))
}

func (v *statusVerb) renderInFull(report status.Report) {
	for i, s := range report.Services {
		if i > 0 {
			v.say("")
		}
		rows := [][]string{
			{"service", s.Service},
			{"release", latestRelease(s)},
			{"requested", cmp.Or(v.imageInFull(s, s.Requested), "-")},
			{"admitted", cmp.Or(v.imageInFull(s, s.Admitted), "-")},
			{"deployed", cmp.Or(v.imageInFull(s, s.Deployed), "-")},
			{"stack", s.Stack + " " + cmp.Or(s.StackStatus, "is not deployed")},
		}
		rows = slices.Concat(rows, copyInFull(s), originInFull(s.Images[s.Running]), storesInFull(s.Stores), remarksOn(s))
		for _, p := range s.Asked {
			if p.Name != "" {
				rows = append(rows, []string{"process", record.Label(s.Service, p.Name)})
			}
			p.Running, p.Incoming = v.imageInFull(s, p.Running), v.imageInFull(s, p.Incoming)
			rows = append(rows, processInFull(p)...)
		}
		term.Table(v.Stdout, rows)
	}
}

// originInFull says where the running image comes from.
func originInFull(o status.Origin) [][]string {
	if o.Actor != "" {
		o.Run = strings.TrimSpace(o.Run + " (started by " + o.Actor + ")")
	}
	return slices.DeleteFunc([][]string{{"commit", o.Commit}, {"source", o.Source}, {"promoted from", o.From}, {"run", o.Run}}, saysNothing)
}

// processInFull indents the rows of any but the main process.
func processInFull(p status.Process) [][]string {
	rows := append([][]string{
		{"running", cmp.Or(p.Running, "-")},
		{"tasks", fmt.Sprintf("%d running, %d pending, %d desired", p.Tasks.Running, p.Tasks.Pending, p.Tasks.Desired)},
		{"url", cmp.Or(p.URL, "-")},
	}, remarksOnProcess(p)...)
	for _, row := range rows {
		if p.Name != "" {
			row[0] = "  " + row[0]
		}
	}
	return rows
}

// about puts a name before each remark. A command stays alone on its line, to be copied.
func about(name string, remarks [][]string) (rows [][]string) {
	for _, remark := range remarks {
		if remark[0] == "" {
			rows = append(rows, []string{"", "", remark[1]})
		} else {
			rows = append(rows, []string{name, remark[0], remark[1]})
		}
	}
	return rows
}

// imageName returns an image or a request as a table shows it: by its tag, if that is known.
func imageName(s status.Service, image string) string { return short(cmp.Or(s.Tag(image), image)) }

// imageInFull adds to an image or a request what is known of its origin.
func (v *statusVerb) imageInFull(s status.Service, image string) string {
	origin, released := s.Images[image], ""
	if !origin.At.IsZero() {
		released = strings.TrimSuffix("released "+term.Age(v.Now().Sub(origin.At))+" ago by "+who(origin.By), " by -")
	}
	if said := strings.Trim(s.Tag(image)+", "+released, ", "); said != "" {
		return image + " (" + said + ")"
	}
	return image
}

// releaser returns who started a CI run, or else the end of the caller's ARN: a user's name, or a role's session.
func releaser(o status.Origin) string {
	const widest = 32
	if o.Actor != "" {
		return record.Clip(o.Actor, widest) + " in CI"
	}
	return record.Clip(path.Base(who(o.By)), widest)
}

func latestRelease(s status.Service) string {
	if !s.Release.Exists() {
		return "-"
	}
	if isTakenCancel(s.Release) { // which must not read as a good release
		return fmt.Sprintf("%d cancelled", s.Release.Cancels)
	}
	return fmt.Sprintf("%d %s", s.Release.Version, s.Release.State)
}

func isTakenCancel(r record.Release) bool {
	return r.Intent == record.Cancel && r.State == record.Succeeded
}

// remarksOn returns what is out of the ordinary, as rows of a label and a text.
func remarksOn(s status.Service) [][]string {
	rows := [][]string{{"attention", s.Attention}}
	if s.Unproven {
		rows = append(rows, []string{"unproven", "this image has not yet been seen healthy in each process, or has not passed its " +
			"post-release task, so rollbacks and required promotions cannot use it"})
	}
	if s.Mismatch.Exists() {
		rows = append(rows, []string{"mismatch", "this image runs without the settings that it came with: " + s.Mismatch.String() +
			"; to end that, deploy those settings, or release another image"})
	}
	if isTakenCancel(s.Release) {
		s.Release.Reason += "; holdfast history says how far it got"
	}
	// What a release that succeeded says of its image is out of date once another runs. A cancel has no image.
	if s.Release.State != record.Succeeded || isTakenCancel(s.Release) || s.Running == s.Release.Image {
		rows = slices.Insert(rows, 0, []string{"reason", s.Release.Reason})
	}
	if origin := s.Images[s.Running]; origin.Unknown != "" && (origin.Tag == "" || origin.By == "") {
		rows = append(rows, []string{"unknown", "of the running image, " + origin.Unknown})
	}
	if s.Notice.Text != "" {
		rows = append(rows, []string{"notice", when(s.Notice.At) + ": " + s.Notice.Text})
	}
	if s.Freeze != nil {
		rows = append(rows, []string{"freeze", s.Freeze.String()})
	}
	if s.StackRole {
		rows = append(rows, []string{"role", "its releases run under the stack's own role, with which the controller amounts to an administrator"})
	}
	if s.Paused {
		rows = append(rows, []string{"hold", "a deploy is under way; releases wait, and go out when it has ended"})
	}
	if s.Set.Exists() {
		others := cmp.Or(brief(history.Others(record.Release{Set: s.Set}, s.Service)), "other services")
		rows = append(rows, []string{"set", "its release goes out together with " + others + ", or not at all"})
	}
	release.ReportProgress(s.Service, s.Stage, s.Progress, func(_, line string) { rows = append(rows, []string{"rollout", line}) })
	for _, job := range s.FailedJobs {
		rows = append(rows, []string{"job", job.String()})
	}
	rows = append(rows, remarksOnStale(s.Stores)...)
	if s.Removed && s.Controller == "" { // nothing then lists the app's services
		rows = append(rows, []string{"removed", "it has no stack. Deploy it, or to remove what is left of it, run in this order:"})
	} else if s.Removed {
		rows = append(rows, []string{"removed", "it is no longer in the app. To remove what is left of it, run in this order:"})
	}
	for _, command := range s.Remove {
		rows = append(rows, []string{"", command})
	}
	return slices.DeleteFunc(rows, saysNothing)
}

func remarksOnProcess(p status.Process) [][]string {
	rows := [][]string{{"incoming", p.Incoming}, {"unknown", p.Unknown}}
	if p.Crashing != "" {
		rows = append(rows, []string{"crashing", "its tasks keep stopping; the last was " + p.Crashing})
	}
	if p.Scale != nil {
		rows = append(rows, []string{"count", p.Scale.Describe()})
	}
	if count := p.Tasks.Template; count != nil {
		rows = append(rows, []string{"count", fmt.Sprintf("ECS's desired count is %d, but the template's is %d; the next release or deploy of the service sets it back to %[2]d",
			p.Tasks.Desired, *count)})
	}
	if least := p.Tasks.Minimum; least != 0 {
		rows = append(rows, []string{"count", fmt.Sprintf("ECS's desired count is %d, below the scaling minimum of %d; "+
			"someone may have changed the count or the scaling outside Holdfast", p.Tasks.Desired, least)})
	}
	if p.Drift {
		rows = append(rows, []string{"drift", "the running image was set outside CloudFormation. To go back to the released one, run:"}, []string{"", p.Undo})
	}
	if p.Keep != "" {
		rows = append(rows, []string{"drift", "To keep it instead, run:"}, []string{"", p.Keep})
	}
	return slices.DeleteFunc(rows, saysNothing)
}

func saysNothing(remark []string) bool { return remark[1] == "" }
