package taskdef

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
)

var (
	// surePlaceholder matches what only a template holds: that of ecspresso, Jinja, Terraform, CloudFormation or CodeDeploy.
	surePlaceholder = regexp.MustCompile(
		`\{\{-?\s*[A-Za-z_].*?}}|\$\{(?:(?:var|local|data|module|aws_\w+)\.|AWS::)[^}]*}|<[A-Z][A-Z0-9_ -]+>|^<[\w -]{2,}>$`)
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
	quotedText      = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?`)
	bareValue       = regexp.MustCompile(`(?:^|[:,[])\s*([$#]\{[^}]*}|\{\{.*?}}|<[^>]*>|\$\w+|__\w+__)\s*(?:$|[,}\]])`)
	valueOfVariable = regexp.MustCompile(`(?i)\bvalue"?\s*:\s*[^\s"]`)
)

// templateHint explains a syntax error on a line that has a placeholder.
func templateHint(text []byte, line int) string {
	if lines := bytes.Split(text, []byte("\n")); line > 0 && line <= len(lines) {
		// What is in quotes, or within a longer value, may be part of a password.
		bare := bareValue.FindSubmatch(quotedText.ReplaceAll(lines[line-1], nil))
		if bare != nil && placeholderIn(string(bare[1])) == string(bare[1]) && !valueOfVariable.Match(lines[line-1]) {
			return "; if " + string(bare[1]) + " is a template's placeholder, put it in quotes, " +
				"or import the output of describe-task-definition"
		}
	}
	return ""
}

// hidePlaceholders names what a template has yet to fill in, and keeps it out of the config.
func (t *task) hidePlaceholders() {
	isTemplate, registered := t.isTemplate(), t.isRegistered()
	// A unit is carried whole or not at all: a command, or an item of a list.
	var visit func(f, unit field, expands bool)
	visit = func(f, unit field, expands bool) {
		text := f.peek()
		switch found, sure := placeholderIn(text), surePlaceholder.MatchString(text); {
		case found == "" || isUnderstood(f) || registered && !sure:
		case !registered && (sure || isTemplate && !expands):
			unit = cmp.Or(unit, f)
			unit.drop("%s is a template's placeholder; write its value in holdfast.yaml", found)
			t.hidden = append(t.hidden, unit.value)
		default:
			f.note(Changed, "%s is kept as text; if a template fills it in, write its value in holdfast.yaml", found)
		}
		key, expands := strings.ToLower(f.value.Key), expands || t.runsInShell(f)
		for _, child := range f.children() {
			inner := unit
			if f.value.Kind == template.List && key != "containerdefinitions" {
				if inner = cmp.Or(unit, child); child.value.Kind == template.Scalar {
					inner = cmp.Or(unit, f)
				}
			}
			visit(child, inner, expands || key == "options" && !strings.HasPrefix(child.value.Key, "awslogs-"))
		}
	}
	visit(t.definition, field{}, false)
}

func (t *task) isRegistered() bool {
	return !t.definition.get("taskDefinitionArn").empty() && !t.isTemplate()
}

// isTemplate reports whether there is a placeholder where ECS would take none.
func (t *task) isTemplate() bool {
	fields := []field{t.definition.get("family"), t.definition.get("taskRoleArn"), t.executionRole()}
	for _, c := range t.definition.get("containerDefinitions").children() {
		fields = append(fields, c.get("name"), c.get("image"), logOption(c, "awslogs-group"), logOption(c, "awslogs-region"))
	}
	return slices.ContainsFunc(fields, func(f field) bool { return placeholderIn(f.peek()) != "" })
}

// runsInShell reports whether a list is a command that a shell expands.
func (t *task) runsInShell(f field) bool {
	if f.value.Kind != template.List {
		return false
	}
	words := f.value.Strings()
	if i := slices.IndexFunc(t.containers, func(c field) bool { return c.get("command") == f }); i >= 0 {
		words = append(words, t.containers[i].get("entryPoint").value.Strings()...)
	}
	return slices.ContainsFunc(words, shellFlag.MatchString)
}

var (
	namesContainer = regexp.MustCompile(`(?i)^containerDefinitions\[\d+]\.(name|image)$|\.(containerName|sourceContainer)$`)
	isVariable     = regexp.MustCompile(`(?i)\.environment\[\d+]\.value$`)
	isSecret       = regexp.MustCompile(`(?i)\.secrets\[\d+]\.valueFrom$`)
)

// isUnderstood reports whether a field's placeholder is dealt with where the field is carried.
func isUnderstood(f field) bool {
	return namesContainer.MatchString(f.path) ||
		isVariable.MatchString(f.path) && parameterIn(f.peek()) != "" ||
		isSecret.MatchString(f.path) && secretByName.MatchString(f.peek()) ||
		strings.HasSuffix(strings.ToLower(f.path), "rolearn") && roleOfAnyAccount.MatchString(f.peek())
}
