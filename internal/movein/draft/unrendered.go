package draft

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A language is one in which people write what a tool then makes a task definition or a manifest of.
type language struct {
	name, render string
	extensions   []string
	sign         *regexp.Regexp
}

const fromECS = "import the output of `aws ecs describe-task-definition`"

var languages = []language{
	{
		"Jsonnet", "render it first, with `jsonnet` or `ecspresso render taskdef`", []string{".jsonnet", ".libsonnet"},
		regexp.MustCompile(`(?m)^\s*local \w+(\(.*\))? *=|\bstd\.\w+\(|\bimport ['"].*sonnet['"]`),
	},
	{
		"Terraform's source", fromECS, []string{".tf", ".tofu", ".hcl", ".tfvars"},
		regexp.MustCompile(`(?m)^\s*(resource|module) +"|^\s*locals *\{|"aws_ecs_task_definition"`),
	},
	{
		"a program's source", fromECS, []string{".ts", ".js", ".mjs", ".py", ".go", ".java", ".cs", ".rb", ".cue", ".pkl"},
		regexp.MustCompile(`(?m)^\s*((import|from|using|const)\b.*(aws[-_]cdk|[Pp]ulumi|CDK)|type: +awsx?:ecs)`),
	},
	{
		"a template with code in it", "render it first, with the tool that deploys it", nil,
		regexp.MustCompile(`\{%-?\s*\w+\s|<%|%\{~?\s*(if|for)\b|\$\{\s*jsonencode\(|(?m:^)[ -]*\w+: +\{\{.*}}|` +
			`\{\{-?\s*((if|range|with|end)\b|[#/]|[\w.][^{}\n]*[^\\]"[^{}\n]*}})`),
	},
}

// Unreadable returns the error for a file that an import cannot read: the fault, unless the file is source
// that a tool must render first.
func (f File) Unreadable(fault error) error {
	extension := strings.ToLower(filepath.Ext(f.Name))
	i := slices.IndexFunc(languages, func(l language) bool { return slices.Contains(l.extensions, extension) })
	if i < 0 {
		i = slices.IndexFunc(languages, func(l language) bool { return l.sign.Match(f.Text) })
	}
	if i < 0 {
		return fault
	}
	return fmt.Errorf("%s: this looks like %s, which import cannot run; %s, "+
		"or read the running service with --cluster and --service", f.Name, languages[i].name, languages[i].render)
}
