package taskdef

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
)

var (
	// surePlaceholder matches what only a template holds: that of ecspresso, Jinja, ERB, Terraform,
	// CloudFormation or CodeDeploy.
	surePlaceholder = regexp.MustCompile(
		`\{\{-?\s*[A-Za-z_].*?}}|\$\{(?:(?:var|local|data|module|aws_\w+)\.|AWS::)[^}]*}|<[A-Z][A-Z0-9_ -]+>|^<[\w -]{2,}>$|` +
			`<%.*?%>|\{%-?\s.*?%}|%\{~?\s*(?:if|for)\s[^}]*}`)
	// possiblePlaceholder matches what a shell, Docker or the app may also fill in, when it runs.
	possiblePlaceholder = regexp.MustCompile(`[$#]\{[A-Za-z_][^}]*}|^\$[A-Za-z_]\w*$|\{\{-?\s*\..*?}}|^__[A-Z]\w*__$`)

	parameterLookup = regexp.MustCompile("^\\{\\{(?:-?\\s*ssm\\s+[`\"]([\\w./-]+)[`\"]\\s*-?|resolve:ssm(?:-secure)?:([\\w./-]+))}}$")
	secretByName    = regexp.MustCompile("^\\{\\{\\s*secretsmanager_arn\\s+[`\"]([^`\"]+)[`\"]\\s*}}(?::([^:]*)::)?$")
	shellFlag       = regexp.MustCompile(`^(-[a-z]*c|CMD-SHELL)$`)
)

// parameterIn returns the SSM parameter that a placeholder reads, if that is the whole of the text.
func parameterIn(text string) string {
	if m := parameterLookup.FindStringSubmatch(text); m != nil {
		return m[1] + m[2]
	}
	return ""
}

func placeholderIn(text string) string {
	return cmp.Or(surePlaceholder.FindString(text), possiblePlaceholder.FindString(text))
}

var (
	bareValue       = regexp.MustCompile(`(?:^|[:,[])\s*([$#]\{[^}]*}|\{\{.*?}}|<[^>]*>|\$\w+|__\w+__)\s*(?:$|[,}\]])`)
	valueOfVariable = regexp.MustCompile(`(?i)\bvalue"?\s*:\s*[^\s"]`)
)

// templateHint explains a syntax error on a line that has a placeholder.
func templateHint(text []byte, line int) string {
	if lines := bytes.Split(text, []byte("\n")); line > 0 && line <= len(lines) {
		// What is in quotes, or within a longer value, may be part of a password.
		bare := bareValue.FindSubmatch(draft.QuotedText.ReplaceAll(lines[line-1], nil))
		if bare != nil && placeholderIn(string(bare[1])) == string(bare[1]) && !valueOfVariable.Match(lines[line-1]) {
			return "; if " + string(bare[1]) + " is a template's placeholder, put it in quotes, " +
				"or import the output of describe-task-definition"
		}
	}
	return ""
}

// hidePlaceholders names what a template has yet to fill in, and keeps it out of the config.
func (t *Task) hidePlaceholders() {
	isTemplate, registered := t.isTemplate(), t.isRegistered()
	// A unit is carried whole or not at all: a command, or an item of a list.
	var visit func(f, unit draft.Field, expands bool)
	visit = func(f, unit draft.Field, expands bool) {
		text := f.Peek()
		switch found, sure := placeholderIn(text), surePlaceholder.MatchString(text); {
		case found == "" || isUnderstood(f) || registered && !sure:
		case !registered && (sure || isTemplate && !expands):
			unit = cmp.Or(unit, f)
			unit.Drop("%s is a template's placeholder; write its value in holdfast.yaml", found)
			unit.Hide()
		default:
			f.Note(draft.Changed, "%s is kept as text; if a template fills it in, write its value in holdfast.yaml",
				found)
		}
		key, expands := strings.ToLower(f.Key()), expands || t.runsInShell(f)
		for _, child := range f.Children() {
			inner := unit
			if f.Value.Kind == template.List && key != "containerdefinitions" {
				inner = cmp.Or(unit, child)
				if child.Value.Kind == template.Scalar {
					inner = cmp.Or(unit, f)
				}
			}
			visit(child, inner, expands || key == "options" && !strings.HasPrefix(child.Key(), "awslogs-"))
		}
	}
	visit(t.Definition, draft.Field{}, false)
}

func (t *Task) isRegistered() bool {
	return t.Definition.Get("taskDefinitionArn").Given() && !t.isTemplate()
}

// isTemplate reports whether there is a placeholder where ECS would take none.
func (t *Task) isTemplate() bool {
	fields := []draft.Field{t.Definition.Get("family"), t.Definition.Get("taskRoleArn"), t.executionRole()}
	for _, c := range t.Definition.Get("containerDefinitions").Children() {
		fields = append(fields,
			c.Get("name"),
			c.Get("image"),
			logOption(c, "awslogs-group"),
			logOption(c, "awslogs-region"))
	}
	return slices.ContainsFunc(fields, func(f draft.Field) bool { return placeholderIn(f.Peek()) != "" })
}

// runsInShell reports whether a list is a command that a shell expands.
func (t *Task) runsInShell(f draft.Field) bool {
	if f.Value.Kind != template.List {
		return false
	}
	words := f.Value.Strings()
	if i := slices.IndexFunc(t.containers, func(c draft.Field) bool { return c.Get("command") == f }); i >= 0 {
		words = append(words, t.containers[i].Get("entryPoint").Value.Strings()...)
	}
	return slices.ContainsFunc(words, shellFlag.MatchString)
}

var (
	namesContainer = regexp.MustCompile(`(?i)^containerDefinitions\[\d+]\.(name|image)$|\.(containerName|sourceContainer)$`)
	isVariable     = regexp.MustCompile(`(?i)\.environment\[\d+]\.value$`)
	isSecret       = regexp.MustCompile(`(?i)\.secrets\[\d+]\.valueFrom$`)
)

// isUnderstood reports whether a field's placeholder is dealt with where the field is carried.
func isUnderstood(f draft.Field) bool {
	return namesContainer.MatchString(f.Path) ||
		isVariable.MatchString(f.Path) && parameterIn(f.Peek()) != "" ||
		isSecret.MatchString(f.Path) && secretByName.MatchString(f.Peek()) ||
		strings.HasSuffix(strings.ToLower(f.Path), "rolearn") && roleOfAnyAccount.MatchString(f.Peek())
}
