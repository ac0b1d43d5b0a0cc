package sensitive

import (
	"regexp"
	"slices"
	"strings"
)

// oneOf matches the whole of a text by any of the patterns, which white space separates.
func oneOf(patterns string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(strings.Fields(patterns), "|") + `)$`)
}

var (
	// secretWord also matches a word that is run together with others, as in PGPASSWORD.
	secretWord = oneOf(`\w*passwords? \w*passwd \w*passphrase \w*passcode \w*pass \w*pwd \w*psw \w*pswd \w*pw
		passwort kennwort senha contrasena \w*secrets? \w*tokens? credentials? creds? authorization psk keys? salt pepper
		\w*(?:api|app|secret|access|private|licen[cs]e|master|auth|signing|encryption)key(?:s|base)?`)
	notSecretWord = oneOf(`bypass compass surpass overpass multipass lowpass highpass`)
	// secretEnding holds the words that name a secret only at the end of a name.
	secretEnding = regexp.MustCompile(
		`(?:^|_)((?:basic|master)?auth|pat|pin|bearer|hmac|erlang_cookie)(?:_(?:value|string|code|header))?$`)

	wordInName = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	// afterAcronym finds where APIKey is to be cut.
	afterAcronym = regexp.MustCompile(`([A-Z]{2,})([A-Z][a-z]{2,})`)
)

// wordsOf splits a name in any style into lower-case words. Digits only separate them.
func wordsOf(name string) []string {
	words := wordInName.FindAllString(afterAcronym.ReplaceAllString(name, "${1}_$2"), -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// IsName reports whether a name is that of a secret, for a value that is not known.
func IsName(name string) bool { return isSecretName(name, "${unknown}") }

// isSecretName reports whether a name says that its value is a secret, and the value may be one.
func isSecretName(name, value string) bool {
	if strings.TrimSpace(value) == "" || isOrdinary(value) {
		return false
	}
	words := wordsOf(name)
	if holdsLogins(words, value) {
		return true
	}
	// Vault's secret id is itself the secret.
	if vaultSecretID.MatchString(strings.Join(words, "_")) {
		return true
	}
	return slices.ContainsFunc(mentionsIn(words), func(m mention) bool { return !m.isExplained(value) })
}

var vaultSecretID = regexp.MustCompile(`(?:vault|approle)_(?:\w+_)?secret_id$`)

// A mention is a secret's word in a name, and the words around it.
type mention struct {
	before []string
	word   string
	after  []string
}

func mentionsIn(words []string) (all []mention) {
	ending := secretEnding.FindStringSubmatch(strings.Join(words, "_"))
	for i, word := range words {
		isEnding := ending != nil && i >= len(words)-2 && slices.Contains(strings.Split(ending[1], "_"), word)
		if isEnding || secretWord.MatchString(word) && !notSecretWord.MatchString(word) {
			all = append(all, mention{words[:i], word, words[i+1:]})
		}
	}
	return all
}

func isPublic(words []string) bool {
	return (slices.Contains(words, "public") || slices.Contains(words, "publishable")) && !slices.Contains(words, "private")
}

var (
	login      = regexp.MustCompile(`^[\w.@-]+:[^\s/]`)
	loginsWord = oneOf(`users logins? accounts userinfo`)
	authWord   = oneOf(`\w*auth`)
)

// holdsLogins reports whether a value starts with user:password, under a name such as SFTP_USERS or AUTH_PROD.
func holdsLogins(words []string, value string) bool {
	if len(words) == 0 || !login.MatchString(value) {
		return false
	}
	return loginsWord.MatchString(words[len(words)-1]) ||
		slices.ContainsFunc(words, authWord.MatchString) && !label.MatchString(value) && !address.MatchString(value)
}
