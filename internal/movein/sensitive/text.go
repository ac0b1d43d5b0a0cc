package sensitive

import (
	"regexp"
	"slices"
	"strings"
)

// inText reports whether text holds a secret, whatever its own name is.
func inText(text string) bool {
	if wellKnown.MatchString(text) {
		return true
	}
	text = withoutReferences(text)
	return slices.ContainsFunc(carriers, func(c carrier) bool { return len(c.passwordsIn(text)) > 0 }) || hasSecretSetting(text)
}

// A carrier is a way in which text holds a password, which is the first group of its form.
type carrier struct {
	form *regexp.Regexp
	// unless tells, from all that the form has matched, that it is something else.
	unless *regexp.Regexp
}

func carries(form string) carrier { return carrier{form: regexp.MustCompile(form)} }

func (c carrier) except(patterns ...string) carrier {
	return carrier{c.form, regexp.MustCompile(strings.Join(patterns, "|"))}
}

func (c carrier) passwordsIn(text string) (all []string) {
	for _, m := range c.form.FindAllStringSubmatch(text, -1) {
		if !onlyReferences.MatchString(m[1]) && (c.unless == nil || !c.unless.MatchString(m[0])) {
			all = append(all, m[1])
		}
	}
	return all
}

// option is a carrier for a program's option. It looks no further than the end of that program's command in a script.
func option(programs, flag string) carrier {
	const arguments = `(?:(?:"[^"]*"|'[^']*'|\\(?s:.)|>&|[^;&|\n"'])*\s)?`
	return carries(`\b(?:` + programs + `)\s` + arguments + flag + `["']?([^\s"'][^\s"';&|]*)`)
}

const (
	wordStart = `(?:^|[\s="',;])`
	// portAndMore matches a host and a port that an @ follows in the path or the query, as in h:80/@me or h:25?from=a@b.
	portAndMore = `^(?:\w://|\W)?[^:]*:[\d\x00]+(?:,[\w.-]+:\d+)*(?:(?:/[^:]*)?(?:/|\?[^:]*=[^:&]*)|[^:]*"[,}\]]"[^/]*)@`
)

var urlPassword = carries(`\w://[^\s/:?#]*:(@?[^\s@]+)@`).except(portAndMore)

var carriers = []carrier{
	// In an address.
	urlPassword,
	carries(`\w://[^\s/:?#]*:([A-Za-z][^\s@]* [^\s@]+)@\w`),                 // with a space in it
	carries(`\w://([\w-]{20,})@`),                                           // a token as the user, as in Sentry's
	carries(`\b(?:rediss?|valkeys?|nats)://([^\s/:@]+)@`),                   // these take a password with no user
	carries(`\bhttps?://(\w*\d\w*)@`),                                       // and so does Git
	carries(`\w:([^\s@]+)@(?:tcp|unix)\(`),                                  // Go's MySQL driver
	carries(`jdbc:oracle:\w+:[^\s/@]+/([^\s@]+)@`),                          // Oracle's
	carries(`(?i)[?&](?:key|code|sig|[\w-]*signature|hmac)=([^\s&"']{3,})`), // a query
	carries(wordStart+`[\w.\x00-]+:([^\s@/"';,][^\s@"';,]*)@[\w\x00[]+:?`).except( // user:password@host
		portAndMore, `@sha\d+:$`, `^\W?(?:mailto|sips?|owner|email|contact|from|to):`),
	carries(`^[\w.-]+:([^\s\d@/][^\s@]*)@[\w.-]+:\d+$`), // with any character in it
	carries(wordStart + `\w+/([^\s@/"']+)@(?://|\(|[\w.\x00-]+[:/]?)`).except( // Oracle's user/password@host
		`@(?:sha\d+:|v\d[\w.]*|main|master|latest)$`),

	// In an HTTP header.
	carries(`\bBearer +([^\s"']{6,})`),
	carries(`(?i)authorization\W{1,4}\w+ +([^\s"']{6,})`),
	carries(`(?i)(?:\bbasic|\bbearer|^token|^apikey|^splunk) +([\w+/:=-]{4,})`).except(` (?:[A-Z]?[a-z:=-]+|[A-Z]+)$`),

	// In a config file, or in SQL.
	carries(`\b(?:requirepass|masterauth)\s+["']?([^\s"';&|]+)`),
	carries(`(?i)\b(?:password|identified by)\s+\\?'([^']+)'`),
	carries(`(?i:` + wordStart + `passw(?:or)?d):([a-z]*[A-Z\d]\S*)`),

	// In a command.
	option(`(?:mysql|mariadb)[\w-]*`, `-p`),
	option(`(?:redis|valkey)-cli`, `-a\s+`),
	option(`sshpass|mongo|mongosh|mongodump|mongorestore|(?:docker|podman|registry) login`, `-p\s+`),
	option(`sqlcmd|bcp|mosquitto_[ps]ub`, `-P\s+`),
	option(`ldap(?:search|add|modify|delete|whoami)`, `-w\s+`),
	option(`curl`, `(?:-[a-zA-Z]*[uU]|--(?:proxy-)?user)[ =]*["']?[^\s:"']*:`),
	option(`openssl`, `pass:`),
}

const (
	settingName = `([A-Za-z_][\w.-]*)`
	quote       = `\\?["']`
)

var (
	// settings match a name, and all that comes between it and its value.
	settings = []*regexp.Regexp{
		regexp.MustCompile(settingName + `(?:` + quote + `]?)?[ \t]*(?:=>|:=|=)[ \t]*`),            // NAME=
		regexp.MustCompile(settingName + `(?:` + quote + `\s*:\s*|[ \t]*:\s+)`),                    // "name": or name:
		regexp.MustCompile(`\(\s*` + quote + settingName + quote + `\s*,\s*`),                      // define('NAME',
		regexp.MustCompile(settingName + quote + `[\s,\\"']*[vV]alue[\\"']*\s*[:=]\s*`),            // name="NAME" value=
		regexp.MustCompile(`<(?:\w+:)?` + settingName + `(?:\s[^<>]{0,100})?>\s*(?:<!\[CDATA\[)?`), // <name>
		regexp.MustCompile(`\$\{` + settingName + `(?::[-=]?|-)`),                                  // ${NAME:-
		regexp.MustCompile(`\b([A-Z]\w*(?:-\w+)+|x-[\w-]+) +`),                                     // X-Header, as Fluent Bit takes it
	}
	flag = regexp.MustCompile(`\B--?([A-Za-z][\w.-]*)(?:\s+|["'],\s*)`)
	// aSwitch matches a flag that takes no value, as --no-password does.
	aSwitch     = regexp.MustCompile(`^(?:no|skip|ask|prompt|enable|disable|allow|without|rotate)-`)
	anotherFlag = regexp.MustCompile(`^(?:--|-[A-Za-z][a-z._-]*(?:=|$))`)

	settingValue = regexp.MustCompile(`^(?:\{\{.+?}}|\\?"([^"]*?)(?:\\?"|$)|\\?'([^']*?)(?:\\?'|$)|(?:[^\s"',;&\\<]|<[^/\s]|\\[^\s"'n])+)`)
	// nested matches a key or a tag where a value might have been.
	nested = oneOf(`[a-z][\w.-]*: <[\w:]+>.* }`)
)

// hasSecretSetting reports whether text gives a value to a secret's name.
func hasSecretSetting(text string) bool {
	for _, form := range append(slices.Clip(settings), flag) {
		for _, at := range form.FindAllStringSubmatchIndex(text, -1) {
			name, value := text[at[2]:at[3]], valueAtStart(text[at[1]:])
			switch {
			case onlyReferences.MatchString(value):
			case nested.MatchString(value) && strings.ContainsAny(text[at[0]:at[1]], "\n<$"):
			case form == flag && (aSwitch.MatchString(name) || anotherFlag.MatchString(value)):
			case strings.EqualFold(name, "key") && label.MatchString(value): // more often an object's or a table's
			case strings.Contains(value, mark) && !IsName(name): // as in --token-url=$BASE/token
			case isSecretName(name, value):
				return true
			}
		}
	}
	return false
}

func valueAtStart(text string) string {
	const longest = 200 // or a long text with many settings would take long
	m := settingValue.FindStringSubmatch(text[:min(len(text), longest)])
	switch {
	case m == nil:
		return ""
	case strings.IndexAny(strings.TrimPrefix(m[0], `\`), `"'`) == 0:
		return m[1] + m[2]
	}
	return m[0]
}
