package sensitive

import (
	"regexp"
	"strings"
)

// A reference says where a password is to come from, and is not one. Before text is searched, each becomes this mark.
const mark = "\x00"

var (
	// reference matches what the app or an agent may fill in, or look up, when it runs. A $ may also start a password,
	// so without braces the rest must look like a variable's name.
	reference = regexp.MustCompile(`\$[{(][A-Z_][A-Z\d_]*[})]|` +
		`\$(?:[A-Z]*(?:PASSWORD|PASS|PWD?|TOKEN|SECRET|KEY|USER|HOST|PORT)|[A-Z\d]*_[A-Z\d_]*)\b|` +
		`%%\w+%%|ENC\[[^\]]*]|arn:aws[\w-]*:[\w:/+=.@!*-]*`)
	// shellReference matches a shell's other variables, unless they have a default value.
	shellReference = regexp.MustCompile(`\$\{\w+(?::?\?[^}]*|:?-(?:\$\{\w+}|\$[A-Z_]+)?)?}|` +
		`\$(?:\d|[A-Z]+\d?|[a-z\d]*_[a-z\d_]*|[a-z]*(?i:password|pass|pwd?|token|secret|key))\b`)
	// substitution matches the start of a command whose output a shell fills in. That command is still to be searched.
	substitution = regexp.MustCompile("(?:\\$\\(|`)([a-z/<][\\w/.-]*[ )])")

	onlyReferences = regexp.MustCompile(`^[\W_]*\x00[\W_]*$`)

	// placeholder matches ${NAME}, unless a backslash keeps a template from filling it in.
	placeholder = regexp.MustCompile(`\\?\$\{(\w+)}`)
)

func withoutReferences(text string) string {
	return substitution.ReplaceAllString(reference.ReplaceAllString(text, mark), mark+" $1")
}

func withoutShellReferences(text string) string { return shellReference.ReplaceAllString(text, mark) }

// filledIn returns text as a template leaves it, with a made-up value for each placeholder.
// It also reports whether any of those is named as a secret is.
func filledIn(text string) (_ string, secret bool) {
	text = placeholder.ReplaceAllStringFunc(text, func(found string) string {
		if strings.HasPrefix(found, `\`) {
			return mark
		}
		secret = secret || IsName(found)
		return "1234" // which can be a port or a lifetime, as well as a password
	})
	return text, secret
}
