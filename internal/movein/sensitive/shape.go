package sensitive

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// This file finds the secrets that have a form of their own.

// wellKnown matches the secrets whose issuers have given them a form of their own.
var wellKnown = regexp.MustCompile(strings.Join([]string{
	`PRIVATE KEY(?: BLOCK)?-----`,
	`\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`,                              // AWS
	`\b(?:gh[pousr]_|github_pat_|glpat-|npm_|hv[sb]\.)[\w-]{20}`, // GitHub, GitLab, npm, Vault
	`\b(?:[sr]k_(?:live|test)|whsec)_\w{8}`,                      // Stripe
	`\bsk-[\w-]*[A-Za-z0-9]{20}|\bAIza[\w-]{30}|\bSG\.[\w-]{16,}\.[\w-]{16}`,
	`\bxox[a-z]-[\w-]{10}|hooks\.slack\.com/\w+/\w|discord(?:app)?\.com/api/webhooks/\w|\.webhook\.office\.com/\w`,
	`api\.telegram\.org/bot\d+:\w`,
	`\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.`,   // a JSON web token
	`\$(?:apr1|2[aby]|argon2\w*)\$\S+`, // a password's hash
}, "|"))

var (
	longRun = regexp.MustCompile(`[A-Za-z0-9+]{32,}`)
	anID    = oneOf(`ids? names? arns? sha hash digest checksum version cert certificate ca`)
)

// looksRandom reports whether a value holds a generated key, under a name that does not say what else it is.
func looksRandom(name, value string) bool {
	words := wordsOf(name)
	if isPublic(words) || slices.Contains(words, "pub") || slices.ContainsFunc(words, anID.MatchString) || strings.HasPrefix(value, "arn:") {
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
