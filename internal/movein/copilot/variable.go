package copilot

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A manifest's text is kept as a pattern: in the syntax of !Sub, where ${! stands for the text ${.

const (
	appVariable = "COPILOT_APPLICATION_NAME"
	envVariable = "COPILOT_ENVIRONMENT_NAME"
)

// variable matches one of Copilot's variables, one that is escaped, or any other ${.
var variable = regexp.MustCompile(`\\?\$\{[_a-zA-Z]\w*}|\$\{`)

// toPattern returns a manifest's text as a pattern, and the variables in it that Copilot took from the shell.
func toPattern(s, app string) (pattern string, unknown []string) {
	return variable.ReplaceAllStringFunc(s, func(found string) string {
		switch {
		case found == "${"+appVariable+"}":
			return app
		case found == "${"+envVariable+"}":
			return "${env}"
		case found == "${" || found[0] == '\\':
			return strings.Replace(strings.TrimPrefix(found, `\`), "${", "${!", 1)
		}
		unknown = append(unknown, found)
		return found
	}), unknown
}

// text returns a pattern as a value, with !Sub only if it has a name to fill.
func text(pattern string) *yaml.Node {
	if strings.Count(pattern, "${") > strings.Count(pattern, "${!") {
		return tagged("!Sub", pattern)
	}
	return literal(strings.ReplaceAll(pattern, "${!", "${"))
}
