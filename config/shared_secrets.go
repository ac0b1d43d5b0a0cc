package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/model/awsname"
)

// A secretHome says which parameter or secret a [Secret] is, however it is spelt.
type secretHome struct {
	kind, region, name string
	// account is "" if the file does not give it.
	account string
}

// everyAccount stands in a secretHome for all of them together, known or not.
const everyAccount = "*"

func (h secretHome) in(account string) secretHome {
	h.account = account
	return h
}

func (e *Environment) homeOf(s Secret) secretHome {
	if s.SSM != "" {
		return secretHome{"parameter", e.Region, strings.TrimPrefix(s.SSM, "/"), e.Account}
	}
	parts := strings.Split(s.SecretsManager, ":") // arn:PARTITION:secretsmanager:REGION:ACCOUNT:secret:NAME-SUFFIX
	if parts[0] != "arn" || len(parts) < 7 || !awsname.HasSecretSuffix(parts[6]) {
		return secretHome{"secret", e.Region, s.SecretsManager, e.Account}
	}
	return secretHome{"secret", parts[3], parts[6][:strings.LastIndex(parts[6], "-")], strings.ReplaceAll(parts[4], deployAccount, "")}
}

// eachSecret gives every secret that the environment's tasks may read, with the keys that lead to it.
func (e *Environment) eachSecret(visit func(s Secret, keys []string)) {
	for _, name := range sortedKeys(e.Services) {
		service := e.Services[name]
		service.eachSecret(func(use SecretUse, keys []string) {
			if keys[0] == "image" { // only the service has one
				use.Process = ""
			}
			visit(use.Secret, member{service: name, process: use.Process}.path(keys...))
		})
		for i, former := range service.Image.Formerly {
			if former.Credentials != "" {
				visit(Secret{SecretsManager: former.Credentials}, []string{"services", name, "image", "formerly", strconv.Itoa(i), "credentials"})
			}
		}
	}
}

// checkSharedSecrets warns of a parameter or a secret that two environments read, once for each place where it is written.
func (c *Config) checkSharedSecrets(p place) {
	readers := map[secretHome][]string{} // two are enough to find one other than any given
	for _, name := range sortedKeys(c.Environments) {
		e := c.Environments[name]
		e.eachSecret(func(s Secret, _ []string) {
			home := e.homeOf(s)
			for _, key := range []secretHome{home, home.in(everyAccount)} {
				if len(readers[key]) < 2 && !slices.Contains(readers[key], name) {
					readers[key] = append(readers[key], name)
				}
			}
		})
	}
	p.loader.environment = ""
	warned := map[[2]int]bool{}
	for _, name := range sortedKeys(c.Environments) {
		e := c.Environments[name]
		e.eachSecret(func(s Secret, keys []string) {
			home := e.homeOf(s)
			others, sure := readers[home], home.account != ""
			isOther := func(reader string) bool { return reader != name }
			if !sure {
				others = readers[home.in(everyAccount)]
			} else if !slices.ContainsFunc(others, isOther) {
				others, sure = readers[home.in("")], false
			}
			other := slices.IndexFunc(others, isOther)
			if other < 0 {
				return
			}
			at := p.at("environments", name).at(keys...)
			if written := [2]int{at.node.line, at.node.column}; !warned[written] {
				warned[written] = true
				at.warnf("%s and %s read the same %s%s", name, others[other], home.kind, sharingAdvice(sure))
			}
		})
	}
}

func sharingAdvice(sameAccount bool) string {
	const advice = `, so setting it for one changes it for both; put ${env} in its name, as in !Sub "/${app}/${env}/NAME"`
	if sameAccount {
		return advice
	}
	return advice + ", or give each environment its account if those differ"
}
