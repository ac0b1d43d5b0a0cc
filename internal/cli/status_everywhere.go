package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/ops/status"
	"github.com/holdfast/holdfast/internal/text/term"
)

// runEverywhere is status with no --env. An environment that cannot be read is no failure, unless all are.
func (v *statusVerb) runEverywhere(ctx context.Context, names []string) error {
	if i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, "/") }); i >= 0 {
		return cannot("%s names a process, and status shows processes only for one environment at a time", names[i]).then("Pass --env, or name its service.")
	}
	file, refusal := v.wholeApp()
	if refusal != nil {
		return refusal.then("To see one environment, pass --env.")
	}
	overview := v.overview(ctx, file, names)
	if ctx.Err() != nil {
		return cannot("interrupted")
	}
	read := len(slices.DeleteFunc(slices.Clone(overview), func(e status.Environment) bool { return e.Unknown != "" }))
	for _, name := range names {
		hasIt := func(e status.Environment) bool { return file.Environments[e.Name].Services[name] != nil }
		if read > 0 && !slices.Contains(overview.ServiceNames(), name) && !slices.ContainsFunc(overview, hasIt) {
			return cannot("%s has no service %q", file.App, name).then("Services here: " + list(serviceNames(file)))
		}
	}
	if err := show(v.Process, v.json, overview, v.renderOverview); err != nil {
		return err
	}
	if read == 0 {
		return cannot("no environment of %s could be read", file.App)
	}
	return statusVerdict(overview.Labels(status.Report.Drifted), overview.Labels(status.Report.Crashing),
		overview.Labels(status.Report.NeedingAttention))
}

// overview reads the environments side by side, so that those which do not answer are waited for only once.
func (v *statusVerb) overview(ctx context.Context, file *config.Config, names []string) status.Overview {
	overview, notes := make(status.Overview, len(file.Environments)), make([]bytes.Buffer, len(file.Environments))
	var group sync.WaitGroup
	for i, name := range status.InPromotionOrder(file) {
		own, process := v.scope, *v.Process
		own.Process, process.Stderr = &process, &notes[i]
		group.Go(func() {
			e := status.Environment{Name: name, Region: own.homeIn(*file.Environments[name]).region}
			if report, err := own.reportIn(ctx, file, name, names); err != nil {
				e.Services = []status.Service{}
				e.Unknown, _ = explain(err)
			} else {
				e.Report = report
			}
			overview[i] = e
		})
	}
	group.Wait()
	for i, e := range overview {
		for line := range strings.Lines(notes[i].String()) {
			v.note("%s: %s", e.Name, strings.TrimSuffix(line, "\n"))
		}
	}
	overview.ShareTags()
	return overview
}

// reportIn reads those of the named services that one of the file's environments has, or else all of its services.
func (s *scope) reportIn(ctx context.Context, file *config.Config, env string, names []string) (status.Report, error) {
	s, _, err := s.enter(ctx, file, env)
	if err != nil {
		return status.Report{}, err
	}
	c, err := s.takeCensus(ctx)
	if err != nil {
		return status.Report{}, err
	} else if len(names) == 0 {
		return s.reportOnAll(ctx, c)
	}
	here := slices.DeleteFunc(slices.Concat(c.names, c.dormant()), func(name string) bool { return !slices.Contains(names, name) })
	services, err := s.read(ctx, here, anyService)
	if err != nil {
		return status.Report{}, err
	}
	return s.reportOnNamed(ctx, services, nil)
}

// serviceNames leaves out the copies.
func serviceNames(file *config.Config) (names []string) {
	for _, env := range file.Environments {
		for name, service := range env.Services {
			if _, slot := service.CopyOf(); slot == 0 {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// complete takes the services from the file until an environment is named.
func (v *statusVerb) complete(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if v.env.Name != "" {
		return v.completeService(cmd, args, typed)
	}
	file, refusal := v.wholeApp()
	if refusal != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return slices.DeleteFunc(serviceNames(file), func(name string) bool { return slices.Contains(args, name) }), cobra.ShellCompDirectiveNoFileComp
}

func (v *statusVerb) renderOverview(overview status.Overview) {
	rows := [][]string{{"SERVICE"}}
	versions := []string{controllerRow}
	var remarks [][]string
	overview = slices.Clone(overview)
	for i, e := range overview {
		there := v.scope
		there.env.Name = e.Name
		var leftovers [][]string
		overview[i].Report, leftovers = withoutLeftovers(e.Report, there.commands())
		rows[0] = append(rows[0], strings.ToUpper(e.Name))
		versions = append(versions, cmp.Or(string(e.Controller), "-"))
		if advice := there.skewAdvice(e.Controller); advice != "" {
			remarks = append(remarks, []string{e.Name, controllerRow, "version", advice})
		}
		if e.Unknown != "" {
			remarks = append(remarks, []string{e.Name, "(all)", "unknown", e.Unknown})
		}
		for _, remark := range append(remarksOnAll(overview[i].Report), leftovers...) {
			if remark[0] == "" {
				remarks = append(remarks, append([]string{""}, remark...))
			} else {
				remarks = append(remarks, append([]string{e.Name}, remark...))
			}
		}
	}
	for _, name := range overview.ServiceNames() {
		row := []string{name}
		for _, e := range overview {
			row = append(row, v.cell(e, name))
		}
		rows = append(rows, row)
	}
	term.Table(v.Stdout, append(rows, versions))
	v.renderStoresEverywhere(overview)
	v.renderRemarks(remarks)
}

// cell says what one service runs in one environment, as in: v7 2/2 (commit 1a2b3c4, 3h, alice) -> v8 rolling-out.
func (v *statusVerb) cell(e status.Environment, service string) string {
	i := slices.IndexFunc(e.Services, func(s status.Service) bool { return s.Service == service })
	if e.Unknown != "" {
		return "unknown"
	} else if i < 0 {
		return "-"
	}
	s, text := e.Services[i], "no release"
	if s.Running != "" {
		running, desired := 0, 0
		for _, p := range s.Asked {
			running, desired = running+p.Tasks.Running, desired+p.Tasks.Desired
		}
		text = fmt.Sprintf("%s %d/%d", imageName(s, s.Running), running, desired)
	}
	if origin := s.Images[s.Running]; !origin.At.IsZero() {
		facts := strings.TrimSuffix(term.Age(v.Now().Sub(origin.At))+", "+releaser(origin), ", -")
		if origin.Commit != "" {
			facts = "commit " + shortCommit(origin.Commit) + ", " + facts
		}
		text += " (" + facts + ")"
	}
	if s.Release.Exists() && !s.Release.State.Final() {
		text += " -> " + imageName(s, s.Requested) + " " + string(s.Release.State)
	}
	return text
}
