package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/review/template"
)

type checkVerb struct {
	*Process
	json bool
}

// A checkedFile is the result for one template.
type checkedFile struct {
	File string `json:"file"`
	template.Report
	onlyTasks bool
}

func checkCommand(p *Process) *cobra.Command {
	v := &checkVerb{Process: p}
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Find out whether a CloudFormation template can reset an image or a task count",
		Long: `Find out whether deploying a CloudFormation template can reset an ECS service's image or its
desired count. The template may be JSON or YAML, and need not come from Holdfast. The command
needs no AWS credentials.

Each finding has its line, its cause and its fix. The exit code is 1 for a hazard, which is
a finding that can cause a reset. Other findings are advice, and leave the exit code at 0.`,
		Example: `  holdfast check service.yaml
  holdfast check cdk.out/assembly-*/*.template.json --json`,
		Args: cobra.MinimumNArgs(1),
		RunE: runs(v.run),
	}
	cmd.Flags().BoolVar(&v.json, "json", false, "print the result as JSON")
	return cmd
}

func (v *checkVerb) run(_ context.Context, paths []string) error {
	files, hazards := []checkedFile{}, 0
	var unread error
	for _, path := range paths {
		t, err := template.Load(path)
		if err != nil {
			unread = errors.Join(unread, err)
			continue
		}
		report := t.Check()
		files, hazards = append(files, checkedFile{path, report, t.HasOnlyTasks()}), hazards+len(report.Hazards)
	}
	if err := errors.Join(show(v.Process, v.json, files, v.render), unread); err != nil {
		return err
	}
	if hazards > 0 {
		return no("a deploy can reset an image or a task count (hazards: %d)", hazards)
	}
	return nil
}

func (v *checkVerb) render(files []checkedFile) {
	for _, file := range files {
		v.list(file.File, "hazard", file.Hazards)
		v.list(file.File, "advice", file.Advice)
		switch {
		case len(file.Hazards) > 0:
		case file.onlyTasks:
			v.say("%s: no verdict, since the file has no service", file.File)
		case file.IsPartial():
			v.say("%s: no hazards in what the file shows; the advice names what it leaves open", file.File)
		default:
			v.say("%s: no hazards", file.File)
		}
	}
}

func (v *checkVerb) list(file, level string, findings []template.Finding) {
	for _, f := range findings {
		if f.Resource != "" {
			f.Why = f.Resource + ": " + f.Why
		}
		v.say("%s:%d: %s: %s [%s]", file, f.Line, level, f.Why, f.Rule)
		v.say("  fix: %s", f.Fix)
	}
}
