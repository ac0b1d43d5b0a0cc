package copilot

import (
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
)

// A manifest's text is kept as a pattern: in the syntax of !Sub, where ${! stands for the text ${.

const (
	appVariable       = "COPILOT_APPLICATION_NAME"
	envVariable       = "COPILOT_ENVIRONMENT_NAME"
	serviceVariable   = "COPILOT_SERVICE_NAME"
	namespaceVariable = "COPILOT_SERVICE_DISCOVERY_ENDPOINT"
)

// variable matches one of Copilot's variables, one that is escaped, or any other ${.
var variable = regexp.MustCompile(`\\?\$\{[_a-zA-Z]\w*}|\$\{`)

// toPattern returns a manifest's text as a pattern, and the variables in it that Copilot took from the shell.
func toPattern(s, app, env string) (pattern string, unknown []string) {
	return variable.ReplaceAllStringFunc(s, func(found string) string {
		switch {
		case found == "${"+appVariable+"}":
			return app
		case found == "${"+envVariable+"}":
			return env
		case found == "${" || found[0] == '\\':
			return strings.Replace(strings.TrimPrefix(found, `\`), "${", "${!", 1)
		}
		unknown = append(unknown, found)
		return found
	}), unknown
}

// fromPattern returns a pattern as a value, with !Sub only if it has a name to fill.
func fromPattern(key, pattern string) *draft.Entry {
	if strings.Count(pattern, "${") > strings.Count(pattern, "${!") {
		return draft.Tagged(key, "!Sub", pattern)
	}
	return draft.Text(key, strings.ReplaceAll(pattern, "${!", "${"))
}

// fromPatterns returns patterns as a list, or nil if there are none.
func fromPatterns(key string, patterns ...string) *draft.Entry {
	items := make([]*draft.Entry, len(patterns))
	for i, pattern := range patterns {
		items[i] = fromPattern("", pattern)
	}
	return draft.InlineList(key, items...)
}
