package cli

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

// oneDatabase has two environments in one account. Both read DB_URL from one parameter, and each has its own KEY.
const oneDatabase = `
app: shop
registry: {region: us-east-1}
services:
  api:
    image: {ecr: shop/api}
    secrets: {DB_URL: {ssm: /shop/db-url}, KEY: {ssm: !Sub "/shop/${env}/key"}}
    processes: {mail: {command: [mail]}}
  worker:
    image: {ecr: shop/api}
    secrets: {DATABASE: {ssm: /shop/db-url}, KEY: {ssm: !Sub "/shop/${env}/key"}}
environments:
  prod:
    region: us-east-1
  dev:
    region: us-east-1
` + operator

func TestSecretThatAnotherEnvironmentRunsWithIsRefusedUnlessShared(t *testing.T) {
	w := newWorld(t, oneDatabase)
	for _, service := range []record.Service{api, worker, prodAPI} {
		w.Release(service, "v1")
	}
	w.piped = "prod's"
	w.holdfast(0, "secret set api DB_URL --env prod --shared")

	mended := strings.ReplaceAll(oneDatabase, "/shop/db-url}", `!Sub "/shop/${env}/db-url"}`)
	for _, config := range []string{oneDatabase, mended, rig.Edit(t, oneDatabase, "  prod:\n    region: us-east-1\n", ""), ""} {
		w.besideConfig(config)
		if config == "" {
			t.Chdir(t.TempDir())
		}
		for _, caller := range []sandbox.Caller{{}, w.asOperator().caller} {
			w.caller = caller
			rig.Contains(t, w.set(2, "hunter", "api /shop/db-url"), "prod (api, api/mail, worker)", "--shared", "!Sub")
			rig.Equal(t, w.Get("/shop/db-url"), "prod's")
			w.set(0, "hunter", "api KEY")
		}
	}

	said := w.set(0, "hunter", "api DB_URL --shared")
	rig.Contains(t, said, "holdfast restart api --env dev", "holdfast restart worker --env dev", "holdfast restart api --env prod")
	rig.Lacks(t, said, "worker --env prod") // it has had no release
	rig.Equal(t, w.Get("/shop/db-url"), "hunter")

	said = w.set(0, "hunter", "api/mail KEY --restart")
	rig.Contains(t, said, "holdfast restart api worker --env dev", "api/mail: "+says.Restarted)
	rig.Lacks(t, said, "prod")
	w.WantNothingUnmodelled()
	rig.Contains(t, w.holdfast(2, "status --env prod").Stderr, "not allowed")
}

func TestSecretIsRefusedIfAnotherEnvironmentCannotBeRead(t *testing.T) {
	w := newWorld(t, oneDatabase)
	release := synth.Config(t, oneDatabase).Stacks["shop-dev-release"].Body
	w.Deploy("shop-dev-release", strings.ReplaceAll(release, "shop/*/*/spec", "shop/dev/*/spec"))
	w.asOperator()
	rig.Contains(t, w.set(2, "hunter", "api KEY"), "cannot tell whether prod reads", "ssm:GetParameters", "--shared")
	rig.Contains(t, w.set(0, "hunter", "api KEY --shared"), "More services may need a restart")
	w.besideConfig("app: [")
	w.caller = sandbox.Caller{}
	rig.Contains(t, w.set(2, "hunter", "api KEY"), "holdfast.yaml is not valid")

	w.asOperator()
	w.besideConfig(oneDatabase)
	w.set(0, "hunter", "api KEY")
	rig.Contains(t, w.set(2, "hunter", "api DB_URL"), "prod (api, api/mail, worker)")
	rig.Contains(t, w.set(0, "hunter", "api DB_URL --shared"), "holdfast restart api worker --env prod")
}

func TestSecretThatAnotherAppReadsIsRefused(t *testing.T) {
	w := newWorld(t, oneDatabase)
	blog := strings.NewReplacer("app: shop", "app: blog", "ecr: shop/", "ecr: blog/", "  prod:\n    region: us-east-1\n", "")
	w.DeployConfig(blog.Replace(oneDatabase))
	rig.Contains(t, w.set(2, "hunter", "api KEY"), "blog/dev (api, api/mail, worker)")
}

func TestSecretThatTheConfigSharesIsRefusedHoweverItIsSpelt(t *testing.T) {
	w := released(t)
	full := *rig.Must(w.secrets().CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: new("shop/key"), SecretString: new("old")}))(t).ARN
	w.Deploy("keys", `{"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}, "Outputs": {"Key": {"Value": "`+full+`", "Export": {"Name": "key"}}}}`)
	const (
		here, away, image = "region: us-east-1", "region: us-east-1, account: '222222222222'", "image: {repository: ghcr.io/acme/web}, "
		byName            = "{secretsManager: shop/key}"
	)
	byARN := "{secretsManager: '" + full + "'}"
	reads := func(secret string) string { return image + "secrets: {K: " + secret + "}" }
	for _, c := range []struct {
		dev, place, prod string
		exit             int
	}{
		{"{ssm: key}", here, reads("{ssm: /key}"), 2},
		{byName, here, reads(byARN), 2},
		{byARN, here, reads(byName), 2},
		{byName, here, reads("{secretsManager: shop/key, field: a}"), 2},
		{byName, here, reads("{secretsManager: !ImportValue key}"), 2},
		{byName, here + ", account: '" + sandbox.Account + "'", reads(byName), 2},
		{byName, away, reads(byARN), 2},
		{byName, here, image + "processes: {p: {command: [p], secrets: {K: " + byName + "}}}", 2},
		{byName, here, image + "sidecars: {s: {image: 'ghcr.io/acme/s:1', secrets: {K: " + byName + "}}}", 2},
		{byName, here, image + "sidecars: {s: {image: 'ghcr.io/acme/s:1', credentials: shop/key}}", 2},
		{byName, here, image + "logs: {fireLens: {image: 'ghcr.io/acme/bit:1', options: {Name: http}, secrets: {K: " + byName + "}}}", 2},
		{byName, here, "image: {repository: ghcr.io/acme/web, credentials: shop/key}", 2},
		{byName, here, "image: {repository: ghcr.io/acme/web, formerly: [{repository: ghcr.io/acme/old, credentials: shop/key}]}", 2},
		{byName, away, reads(byName), 0},
		{byName, away, reads("{secretsManager: !ImportValue key}"), 0},
		{byName, "region: eu-west-1", reads(byName), 0},
		{byName, here, reads("{ssm: /shop/key}"), 0},
		{byName, here, reads("{secretsManager: shop/key-2}"), 0},
	} {
		w.besideConfig("app: shop\nenvironments:\n  dev: {" + here + ", services: {new: {" + reads(c.dev) + "}}}\n" +
			"  prod: {" + c.place + ", services: {web: {" + c.prod + "}}}\n")
		rig.Equal(t, strings.Contains(w.set(c.exit, "hunter", "new K"), "prod (web"), c.exit == 2)
	}
}
