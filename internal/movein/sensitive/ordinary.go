package sensitive

import (
	"regexp"
	"slices"
	"strings"
)

// This file says when a value is no secret, although its name has a secret's word.

// plainWord matches a word as people write it in a name: orders, JsonConverter, URL, 2024 or HS256.
const plainWord = `(?:[A-Z]{0,5}[a-z]{1,20}(?:[A-Z][a-z]{2,20})*|[A-Z]{1,20}|\d{1,4}|\d{12}|[A-Za-z]{1,3}\d{1,3}|oauth2|argon2\w*|pbkdf2)`

// The forms of values.
var (
	// label matches plain words, with any punctuation between them.
	label    = oneOf(`[\W_]*(?:` + plainWord + `(?:[\W_]+|$))+`)
	quantity = oneOf(`-?\d[\d._]{0,11}\s?(?i:[smhdwy]|ms|[kmg]i?b?|(?:sec|second|min|minute|hour|day|week|month|year)s?)?
		(?:\d+[hms])+ P[\dYMWDTHS]+ \d+(?:\s?\*\s?\d+)+ \d+/[a-z]+`)
	address = oneOf(`(?:[a-z][\w+.-]*://|unix:/)\S+ [a-z\d][a-z\d._-]*:\d{2,5} localhost (?:[a-z\d-]+\.)+[a-z]{2,} 0x[[:xdigit:]]{40}`)
	path    = oneOf(`(?:classpath:|file:)\S+ [.~]{0,2}(?:/` + plainWord + `(?:[._-]+` + plainWord + `)*)+/?`)
	email   = oneOf(`(?:[\w\s]+<)?[\w.+-]+@(?:[a-z\d-]+\.)+[a-z]{2,}>?`)
	id      = oneOf(`(?:mrk-)?[\da-f-]+ [A-Z\d]+`)
	// unfilled matches a template's placeholder that has no default value.
	unfilled = oneOf(`\$\{[\w.]+} \{\{\s*[\w.]+(?:\s+\W\w+\W)?\s*}}`)

	// neverSecret matches a switch, a small number, a way to log in, an ARN, a bare address, a class or a schedule.
	neverSecret = oneOf(`(?i:true|false|yes|no|on|off|none|null|enabled|disabled|required|optional) -?\d\d?
		(?i:basic|plain|login|bearer|digest|oidc|oauth2?|jwt|iam|ldap|saml|sso|include|same-origin)
		arn:aws[\w-]*:\S+ alias/[\w/-]+
		https?://[\w.-]+(?::\d+)?/? (?:\d+(?:\.\d+){3}|localhost|[a-z\d.-]+\.(?:internal|local)):\d+
		(?:org|com|io|net|java|django)(?:\.[a-z][a-z\d_]*)+\.[A-Z][\w$]+
		(?:[\d*?/,-]+\s){4,5}[\w*?/,#-]+ (?:cron|rate)\(.+\) @(?:hourly|daily|weekly|monthly)
		/(?:run|etc|var|opt|srv|home|root|mnt|tmp|usr|app|secrets|certs|config|data)/[\w./-]+`)
	// file matches the path of a file. Base64 can do so too, but is not made of plain words.
	file = oneOf(`[.~]{0,2}/[\w.-]{3,}(?:/[\w.-]+)+ [\w./-]+\.(?:pem|key|crt|json|p12|jks|txt|ya?ml)`)
)

// isOrdinary reports whether a value is no secret under any name.
func isOrdinary(value string) bool {
	return neverSecret.MatchString(value) || file.MatchString(value) && label.MatchString(value)
}

// A reading is a way to read a name as that of something other than a secret. It holds only for values of its forms:
// TOKEN_STORE=redis says where tokens are kept, and TOKEN_STORE=x7Kq2 is the store's token.
type reading struct {
	// Each of these that is set must match: the secret's word, the one before it, any before it, any after it, and the last.
	word, previous, before, after, last *regexp.Regexp
	forms                               []*regexp.Regexp
}

func forms(all ...*regexp.Regexp) []*regexp.Regexp { return all }

var key = oneOf(`keys?`)

var readings = []reading{
	// A fact about a secret.
	{after: oneOf(`ttl timeout expiry expires? expiration lifetime lifespan duration validity age interval window leeway skew threshold
		length len size bits bytes limit count min max rounds cost iterations attempts budget port version
		ms millis secs? seconds mins minutes hours days`), forms: forms(quantity, unfilled)},
	{after: oneOf(`urls? uri endpoint link page route host hostname address domain issuer audience location
		file filename path dir directory param parameter`), forms: forms(address, path, unfilled)},
	{last: oneOf(`urls? uri endpoint`), forms: forms(oneOf(`[a-z\d]*/[a-z\d/._?=&-]+`))},
	{last: oneOf(`file filename path dir directory`), forms: forms(oneOf(`[\w.~-]*/[\w./-]+`))},
	{last: oneOf(`service server base api store`), forms: forms(oneOf(`[a-z]+://\S+`), path)},
	{word: oneOf(`tokens?`), last: oneOf(`service server api`), forms: forms(address)},
	{last: oneOf(`email from sender`), forms: forms(email)},
	{last: oneOf(`ids? kid`), forms: forms(id, label, unfilled)},
	{last: oneOf(`names? arns? ref alias prefix suffix type mode algorithm algo alg header issuer audience region version
		policy rotation format method strategy scopes? field claim regex pattern class encoder hasher converter
		(?:de)?serializer serde username subject title template message file filename path dir directory param parameter
		stdin through thru`), forms: forms(label, unfilled)},
	{last: oneOf(`provider backend store storage manager driver source engine location`), forms: forms(oneOf(
		`(?i:vault|aws|ssm|kms|secrets?[_-]?manager|env|file|local|memory|cache|redis|database|db|jdbc|dynamodb|s3|cookie|session|header)`))},
	{word: oneOf(`tokens? secrets keys`), last: oneOf(`queue topic table bucket symbol host`), forms: forms(label)},
	{word: oneOf(`credentials? creds`), last: oneOf(`user`), forms: forms(label)},
	{word: oneOf(`password`), after: oneOf(`reset recovery`), last: oneOf(`queue topic table text body`), forms: forms(label)},
	// The name of a secret in Secrets Manager.
	{word: oneOf(`secrets?`), last: oneOf(`names? ids? prefix`), forms: forms(oneOf(`[\w!.]*[/-][\w./-]+`))},
	{word: oneOf(`secrets?`), forms: forms(oneOf(`[a-z-]{2,20}(?:/[a-z_-]{2,30})+`))},

	// A key for looking something up, or one that is meant to be seen.
	{word: key, previous: oneOf(`sort partition range hash pk sk primary foreign cache bust routing object s idempotency log time
		timestamp tag message date prefix id lookup labels? remove source sourcetype host metadata event index group shard lock
		state project redis queue config file map order unique translation flag`), forms: forms(label, unfilled)},
	{word: key, last: oneOf(`prefix suffix`), forms: forms(oneOf(`[a-z\d:/._-]+`))},
	{word: key, previous: oneOf(`cookie`), forms: forms(oneOf(`_[a-z_]+`))},
	{word: key, last: oneOf(`space vault pair columns? separator delimiter`), forms: forms(label)},
	{word: key, previous: oneOf(`kms`), forms: forms(id, label, unfilled)},
	{word: key, previous: oneOf(`gpg`), forms: forms(oneOf(`[\dA-F]{40}`))},
	{word: key, previous: oneOf(`site pub`), forms: forms(oneOf(`(?s:.*)`))},

	// Another meaning of the word.
	{word: oneOf(`tokens`), forms: forms(quantity)},
	{word: oneOf(`token`), before: oneOf(`max min num`), forms: forms(quantity)},
	{word: oneOf(`pass`), previous: oneOf(`proxy fastcgi uwsgi scgi grpc memcached`), forms: forms(oneOf(
		`(?:https?|grpcs?|uwsgi)://\S+ unix:/\S+ [a-z][a-z\d._-]*:\d{2,5}`))},
	{word: oneOf(`auth`), forms: forms(oneOf(`(?i:trust|md5|scram-sha-\d+|cram[_-]md5|cognito|kerberos|mtls|token|anonymous)
		https?://[\w.:-]+(?:/[a-z]+\d?)*/?`))},
	{before: oneOf(`log logging logger level loglevel`), forms: forms(oneOf(
		`(?i:trace|debug|info|information|warn|warning|error|fatal|critical)`))},
}

// isExplained reports whether the name and the value together say that the value is something other than the secret.
func (m mention) isExplained(value string) bool {
	if strings.HasSuffix(m.word, "key") && isPublic(m.before) {
		return true
	}
	return slices.ContainsFunc(readings, func(r reading) bool {
		return matchesAny(r.word, m.word) && matchesAny(r.before, m.before...) && matchesAny(r.after, m.after...) &&
			matchesAny(r.previous, lastOf(m.before)) && matchesAny(r.last, lastOf(m.after)) &&
			slices.ContainsFunc(r.forms, func(form *regexp.Regexp) bool { return form.MatchString(value) })
	})
}

// matchesAny is true if there is no pattern.
func matchesAny(pattern *regexp.Regexp, words ...string) bool {
	return pattern == nil || slices.ContainsFunc(words, pattern.MatchString)
}

func lastOf(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}
