package config_test

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestSecretThatTwoEnvironmentsReadGetsAWarning(t *testing.T) {
	const (
		unnamed    = "region: us-east-1"
		one, two   = unnamed + ", account: '111111111111'", unnamed + ", account: '222222222222'"
		image      = "image: {repository: ghcr.io/acme/web}, "
		byName     = "{secretsManager: shop/key}"
		byARN      = "{secretsManager: 'arn:aws:secretsmanager:us-east-1:111111111111:secret:shop/key-AbCdEf'}"
		byOwnARN   = "{secretsManager: !Sub 'arn:aws:secretsmanager:us-east-1:${account}:secret:shop/key-AbCdEf'}"
		byExport   = "{secretsManager: !ImportValue key}"
		ownToEach  = "{ssm: !Sub '/shop/${env}/key'}"
		formerRepo = "image: {repository: ghcr.io/acme/web, formerly: [{repository: ghcr.io/acme/old, credentials: shop/key}]}"
	)
	reads := func(secret string) string { return image + "secrets: {K: " + secret + "}" }
	for _, c := range []struct{ devPlace, dev, prodPlace, prod, key string }{
		{unnamed, "{ssm: key}", unnamed, reads("{ssm: /key}"), "secrets.K"},
		{one, byName, one, reads(byARN), "secrets.K"},
		{one, byName, two, reads(byARN), "secrets.K"},
		{one, byName, unnamed, reads(byOwnARN), "secrets.K"},
		{unnamed, byName, two, reads("{secretsManager: shop/key, field: a}"), "secrets.K"},
		{one, byExport, one, reads(byExport), "secrets.K"},
		{one, byName, one, image + "processes: {p: {command: [p], secrets: {K: " + byName + "}}}", "processes.p.secrets.K"},
		{one, byName, one, image + "sidecars: {s: {image: 'ghcr.io/acme/s:1', secrets: {K: " + byName + "}}}", "sidecars.s.secrets.K"},
		{one, byName, one, image + "sidecars: {s: {image: 'ghcr.io/acme/s:1', credentials: shop/key}}", "sidecars.s.credentials"},
		{one, byName, one, image + "logs: {fireLens: {image: 'ghcr.io/acme/bit:1', options: {Name: http}, secrets: {K: " + byName + "}}}", "logs.fireLens.secrets.K"},
		{one, byName, one, "image: {repository: ghcr.io/acme/web, credentials: shop/key}, processes: {p: {}}", "image.credentials"},
		{one, byName, one, formerRepo, "image.formerly[0].credentials"},
		{one, byName, two, reads(byName), ""},
		{one, byExport, two, reads(byExport), ""},
		{unnamed, byName, "region: eu-west-1", reads(byName), ""},
		{one, byName, one, reads("{ssm: /shop/key}"), ""},
		{one, ownToEach, one, reads(ownToEach), ""},
	} {
		text := "app: shop\nenvironments:\n  dev: {" + c.devPlace + ", services: {web: {" + reads(c.dev) + "}}}\n" +
			"  prod: {" + c.prodPlace + ", services: {web: {" + c.prod + "}}}\n"
		if c.key == "" {
			wantNoWarning(t, text)
			continue
		}
		warnings := parse(t, text).Warnings()
		rig.Contains(t, warnings.Error(), "dev and prod read the same", "environments.prod.services.web."+c.key+": prod and dev read the same")
		rig.Equal(t, len(warnings), 2)
	}
}

func TestInheritedSecretIsWarnedOfWhereItIsWritten(t *testing.T) {
	text := "app: shop\ndefaults: {secrets: {DB_URL: {ssm: /shop/db-url}}}\n" +
		"services: {" + entries(3, "s#: {image: {repository: ghcr.io/acme/web}, processes: {p: {}}}") + "}\n" +
		"environments: {" + entries(3, "e#: {region: us-east-1}") + "}\n"
	wantEachWarnedOfOnce(t, []mistake{{"in the defaults", text, ":2:22: defaults.secrets.DB_URL: e0 and e1 read the same parameter"}})
	wantNoWarning(t, strings.Replace(text, "/shop/db-url", `!Sub "/${app}/${env}/db-url"`, 1))
}
