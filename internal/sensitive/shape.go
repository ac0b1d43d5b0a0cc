package sensitive

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	// urlPassword must not take the port and the path of http://host:80/@name for one.
	urlPassword = regexp.MustCompile(`\w://[^\s/:?#]*:((?:\d*[^\d\s/@][^\s@]*|\d+))@`)

	// carriers match the ways in which text holds a password. The first group is the password.
	carriers = []*regexp.Regexp{
		urlPassword,
		regexp.MustCompile(`\w://([\w-]{20,})@`),                  // a token as the user, as in Sentry's addresses
		regexp.MustCompile(`\w:([^\s@]+)@(?:tcp|unix)\(`),         // Go's MySQL driver
		regexp.MustCompile(`jdbc:oracle:\w+:[^\s/@]+/([^\s@]+)@`), // Oracle's
		regexp.MustCompile(`\bBearer +([^\s"']{6,})`),             // HTTP's headers
		regexp.MustCompile(`(?i)authorization\W{1,4}\w+ +([^\s"']{6,})`),
		regexp.MustCompile(`\b(?:mysql|mariadb)\w* (?:.* )?-p["']?([^\s"']+)`),
		regexp.MustCompile(`\b(?:redis|valkey)-cli (?:.* )?-a +["']?([^\s"']+)`),
		regexp.MustCompile(`\b(?:sshpass|mongo|mongosh|mongodump|mongorestore) (?:.* )?-p +["']?([^\s"']+)`),
		regexp.MustCompile(`\bsqlcmd (?:.* )?-P +["']?([^\s"']+)`),
		regexp.MustCompile(`\bcurl (?:.* )?(?:-[a-zA-Z]*u|--user)[ =]*["']?[^\s:"']*:([^\s"']+)`),
	}

	// wellKnown matches the secrets whose issuers have given them a form of their own.
	wellKnown = regexp.MustCompile(strings.Join([]string{
		`PRIVATE KEY(?: BLOCK)?-----`,
		`\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`,                              // AWS
		`\b(?:gh[pousr]_|github_pat_|glpat-|npm_|hv[sb]\.)[\w-]{20}`, // GitHub, GitLab, npm, Vault
		`\b(?:[sr]k_(?:live|test)|whsec)_\w{8}`,                      // Stripe
		`\bsk-[\w-]*[A-Za-z0-9]{20}|\bAIza[\w-]{30}|\bSG\.[\w-]{16,}\.[\w-]{16}`,
		`\bxox[a-z]-[\w-]{10}|hooks\.slack\.com/\w+/\w|discord(?:app)?\.com/api/webhooks/\w|\.webhook\.office\.com/\w`,
		`\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.`,   // a JSON web token
		`\$(?:apr1|2[aby]|argon2\w*)\$\S+`, // a password's hash
	}, "|"))

	// setting matches what comes before a value: NAME=, "name":, Name: and a space, or a flag and a space.
	setting = regexp.MustCompile(`([\w.-]+)(?: ?= ?|\\?["']\s*:\s*|: +)|(?:^|[\s"'])--?([A-Za-z][\w.-]*) +`)
	// settingValue is bounded, or a long text with many settings would take long.
	settingValue = regexp.MustCompile(`^\\?["']?(\{\{.{1,100}?}}|[^\s"',;&\\-][^\s"',;&\\]{0,100})`)

	// reference matches where a shell, the app or an agent is to fill in a value when it runs.
	reference = regexp.MustCompile("^(?:\\$\\{?[A-Z_][A-Z0-9_]*}?|\\$\\(.*|`.*|%%\\w+%%|ENC\\[.*)$")
)

// inText reports whether text holds a secret, whatever its own name is.
func inText(text string) bool {
	if wellKnown.MatchString(text) {
		return true
	}
	for _, carrier := range carriers {
		if slices.ContainsFunc(carrier.FindAllStringSubmatch(text, -1), func(m []string) bool { return !reference.MatchString(m[1]) }) {
			return true
		}
	}
	for _, at := range setting.FindAllStringSubmatchIndex(text, -1) {
		name := strings.Trim(text[at[0]:at[1]], ` -=:"'\`)
		value := settingValue.FindStringSubmatch(text[at[1]:])
		// A bare key is more often an object's or a table's.
		if value != nil && name != "key" && !reference.MatchString(value[1]) && isSecretName(name, value[1]) {
			return true
		}
	}
	return false
}

var (
	longRun = regexp.MustCompile(`[A-Za-z0-9+]{32,}`)
	anID    = oneOf(`ids? names? arns? sha hash digest checksum version cert certificate ca`)
)

// looksRandom reports whether a value holds a generated key, under a name that does not say what else it is.
func looksRandom(name, value string) bool {
	words := wordsOf(name)
	if isPublic(words) || slices.ContainsFunc(words, anID.MatchString) || strings.HasPrefix(value, "arn:") {
		return false
	}
	return slices.ContainsFunc(longRun.FindAllString(value, -1), func(run string) bool {
		var upper, lower, turns int
		for i, r := range run {
			switch {
			case unicode.IsUpper(r):
				upper++
			case unicode.IsLower(r):
				lower++
			}
			if i > 0 && unicode.IsLower(r) != unicode.IsLower(rune(run[i-1])) {
				turns++
			}
		}
		return min(upper, lower) >= len(run)/4 && turns >= len(run)/3 // words in CamelCase have fewer of both
	})
}
