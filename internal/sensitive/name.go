package sensitive

import (
	"regexp"
	"slices"
	"strings"
)

func oneOf(words string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(strings.Fields(words), "|") + `)$`)
}

var (
	// secretWord also matches a word that is run together with others, as in PGPASSWORD.
	secretWord = oneOf(`\w*passwords? \w*passwd \w*passphrase \w*passcode \w*pass \w*pwd \w*psw \w*pswd \w*pw
		\w*secrets? \w*tokens? credentials? creds? authorization psk
		\w*(?:api|app|secret|access|private|licen[cs]e|master|auth|signing|encryption)keys?`)
	notSecretWord = oneOf(`bypass compass surpass overpass multipass lowpass highpass`)
	// lastWord names a secret only at the end of a name.
	lastWord = oneOf(`auth salt pepper pat pin bearer hmac`)

	// aboutSecret, after a secret's word, makes the name that of a fact about the secret, as in TOKEN_URL.
	aboutSecret = oneOf(`urls? uri endpoint host hostname port file filename path dir directory names? arns? ids? ref from
		ttl timeout expiry expires? expiration lifetime lifespan duration validity age interval window length len size limit
		count min max enabled? disabled? required type mode algorithm algo alg header issuer audience prefix suffix provider
		region version policy rounds cost rotation store storage backend manager source format method user username email
		through thru bucket table param parameter scopes? strategy location alias field domain service regex pattern stdin
		driver class encoder hasher`)
	// ordinaryKey, before the word key, makes it a key for looking something up, or one that is meant to be seen.
	ordinaryKey = oneOf(`sort partition range primary foreign cache routing object s site kms idempotency log time timestamp
		tag message date prefix id lookup labels? remove source sourcetype host metadata event index group shard lock state
		project redis queue config file map order unique`)
	// aSetting, before a secret's word, makes the name that of a switch or a limit, as in --no-password.
	aSetting = oneOf(`no skip ask enable disable use rotate require allow max min num`)

	// ordinaryValue matches what is no secret under any name: a switch, a way to log in, a file, an ARN or a bare address.
	ordinaryValue = regexp.MustCompile(`^(?:(?i:true|false|yes|no|on|off|[01]|none|null|enabled|disabled|required|optional|` +
		`basic|plain|login|bearer|digest|oidc|oauth2?|jwt|iam|ldap|saml|sso|include|same-origin)|` +
		`[.~]{0,2}/[a-z.][\w.-]{2,}(?:/[\w.-]+)+|[\w./-]+\.(?:pem|key|crt|json|p12|jks|txt|ya?ml)|` +
		`arn:aws[\w-]*:\S+|alias/[\w/-]+|https?://[\w.-]+(?::\d+)?/?)$`)
	quantity = regexp.MustCompile(`^\d{1,9}(?:ms|s|m|h|d)?$`)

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

// isSecretName reports whether a name says that its value is a secret, and the value may be one.
func isSecretName(name, value string) bool {
	if strings.TrimSpace(value) == "" || ordinaryValue.MatchString(value) {
		return false
	}
	words := wordsOf(name)
	if len(words) > 1 && aSetting.MatchString(words[0]) {
		return false
	}
	for i, word := range slices.Backward(words) {
		last := i == len(words)-1
		switch {
		case aboutSecret.MatchString(word):
			// Vault's secret id is itself the secret.
			return word == "id" && slices.Contains(words, "secret") && (slices.Contains(words, "vault") || slices.Contains(words, "approle"))
		case word == "key" || word == "keys":
			if isSecretKey(words[:i], last) && (last || !quantity.MatchString(value)) {
				return true
			}
		case secretWord.MatchString(word) && !notSecretWord.MatchString(word), last && lastWord.MatchString(word):
			return last && word != "tokens" || !quantity.MatchString(value)
		}
	}
	return false
}

func isSecretKey(before []string, last bool) bool {
	if len(before) == 0 {
		return last
	}
	return !isPublic(before) && !ordinaryKey.MatchString(before[len(before)-1])
}

func isPublic(words []string) bool {
	return slices.Contains(words, "public") || slices.Contains(words, "publishable") || slices.Contains(words, "pub")
}
