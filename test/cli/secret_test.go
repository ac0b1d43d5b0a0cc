package cli

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

const (
	secretsKey = "arn:aws:kms:us-east-1:" + sandbox.Account + ":key/11111111-2222-3333-4444-555555555555"
	anyone     = "{principal: 'arn:aws:iam::" + sandbox.Account + ":root'}"

	// operated has what the day-to-day verbs work on: secrets, a sidecar, jobs and a process with no task.
	operated = `
app: shop
registry: {region: us-east-1}
services:
  web:
    image: {ecr: shop/api}
    count: 2
    spot: {}
    preRelease: {command: [bin/migrate]}
    secrets:
      DB_URL: {ssm: /shop/db-url, kmsKey: '` + secretsKey + `'}
      TOKEN: {secretsManager: shop/token, kmsKey: '` + secretsKey + `'}
      API_KEY: {secretsManager: shop/keys, field: api}
    sidecars:
      agent: {image: '` + sandbox.Account + `.dkr.ecr.us-east-1.amazonaws.com/shop/api:agent', secrets: {LICENCE: {ssm: licence}}}
    jobs: {report: {schedule: 'cron(0 3 * * ? *)', command: [bin/report, é], env: {FORMAT: csv}, memory: 4096}}
    processes:
      mail:
        command: [bin/mail]
        count: 0
        secrets: {TOKEN: {ssm: /shop/mail-token}}
        jobs: {digest: {schedule: 'cron(0 4 * * ? *)', command: [bin/digest]}}
environments:
  dev:
    region: us-east-1
    pipelines: {ci: ` + anyone + `}
    infrastructure: {operator: ` + anyone + `, review: ` + anyone + `}
`
)

// operating returns the operated shop, seen by its operator, after the tags have been released in turn.
func operating(t *testing.T, tags ...string) *world {
	t.Helper()
	w := newWorld(t, operated).asOperator()
	w.push("agent")
	for _, tag := range tags {
		w.Release(web, tag)
	}
	return w
}

func (w *world) secrets() *secretsmanager.Client {
	return secretsmanager.NewFromConfig(w.Config(w.Caller))
}

func (w *world) secretValue(name string) string {
	return *rig.Must(w.secrets().GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &name}))(w.t).SecretString
}

func (w *world) encryptionOf(parameter string) string {
	versions := rig.Must(w.SSM.GetParameterHistory(ctx, &ssm.GetParameterHistoryInput{Name: &parameter}))(w.t).Parameters
	return string(versions[len(versions)-1].Type) + " " + aws.ToString(versions[len(versions)-1].KeyId)
}

// set pipes a value into secret set, which must not show it.
func (w *world) set(exit int, value, arguments string) string {
	w.t.Helper()
	w.piped = value
	output := w.holdfast(exit, "secret set --env dev "+arguments).Output()
	rig.Lacks(w.t, output, "hunter")
	return output
}

func (w *world) besideConfig(config string) {
	w.t.Chdir(filepath.Dir(rig.WriteFile(w.t, "holdfast.yaml", config)))
}

func secretStates(t *testing.T, result rig.Result) (states []string) {
	for _, s := range decode[[]struct{ Name, Process, Container, State string }](t, result) {
		states = append(states, strings.TrimPrefix(s.Process+"/"+s.Container+" "+s.Name+" "+s.State, "/"))
	}
	return states
}

func TestSecretsAreSetBeforeTheFirstReleaseAndListedWithoutTheirValues(t *testing.T) {
	w := operating(t)
	rig.Contains(t, w.holdfast(1, "secret list web --env dev").Stderr, "without API_KEY, DB_URL, LICENCE, TOKEN", "holdfast secret set web NAME")

	rig.Contains(t, w.set(0, "hunter1\n\n", "web DB_URL --restart"), "Created the parameter /shop/db-url", "none needs a restart")
	w.set(0, "hunter2\r\n", "web LICENCE")
	w.set(0, "hunter3", "web shop/token")
	rig.Equal(t, []string{w.Get("/shop/db-url"), w.Get("licence"), w.secretValue("shop/token")}, []string{"hunter1\n", "hunter2", "hunter3"})
	rig.Equal(t, w.encryptionOf("licence"), "SecureString alias/aws/ssm")
	rig.Equal(t, secretStates(t, w.holdfast(1, "secret list web --env dev --json")), []string{
		"app API_KEY missing", "app DB_URL exists", "app TOKEN exists", "agent LICENCE exists",
		"mail/app API_KEY missing", "mail/app DB_URL exists", "mail/app TOKEN missing", "mail/agent LICENCE exists",
	})

	w.answer = "hunter4"
	rig.Contains(t, w.set(0, "", "web/mail TOKEN"), "Value of TOKEN (not shown):")
	rig.Equal(t, w.Get("/shop/mail-token"), "hunter4")
	rig.Must(w.secrets().CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: new("shop/keys"), SecretString: new(`{"api": "hunter5"}`)}))(t)
	rig.Lacks(t, w.holdfast(0, "secret list web --env dev").Output(), "hunter", "missing")
	rig.Equal(t, w.holdfast(0, "__complete secret set --env dev web", "").Stdout, "DB_URL\nLICENCE\nTOKEN\n:4\n")
	w.WantNothingUnmodelled()

	_, err := ssm.NewFromConfig(w.Config(w.caller)).GetParameter(ctx, &ssm.GetParameterInput{Name: new("/shop/db-url")})
	rig.Refused(t, err, "not authorized")
	_, err = secretsmanager.NewFromConfig(w.Config(w.caller)).GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: new("shop/token")})
	rig.Refused(t, err, "not authorized")
}

func TestRotatedSecretKeepsItsKeyAndReachesNewTasks(t *testing.T) {
	w := operating(t, "v1")
	w.besideConfig(operated)
	w.set(0, "hunter1", "web DB_URL")
	rig.Contains(t, w.set(0, "hunter1", "web shop/token"), secretsKey, "holdfast restart web --env dev")

	t.Chdir(t.TempDir())
	old := w.tasks(web)
	rig.Contains(t, w.set(0, "hunter2", "web shop/token"), "Updated the secret shop/token", secretsKey)
	rig.Equal(t, w.tasks(web), old)
	rig.Contains(t, w.set(0, "hunter2", "web DB_URL --restart"), "web: "+says.Restarted)
	rig.Equal(t, slices.Contains(w.tasks(web), old[0]), false)
	rig.Equal(t, []string{w.Get("/shop/db-url"), w.secretValue("shop/token")}, []string{"hunter2", "hunter2"})
	rig.Equal(t, w.encryptionOf("/shop/db-url"), "SecureString "+secretsKey)
	w.WantNothingUnmodelled()
}

func TestSecretThatOnlyTheConfigHasCanBeSetBeforeItsDeploy(t *testing.T) {
	w := released(t, "v1").asOperator()
	rig.Contains(t, w.set(2, "hunter1", "api NEW"), "it has no secrets")
	w.besideConfig(rig.Edit(t, shop, "  worker:\n", "    secrets: {NEW: {ssm: /shop/new}}\n  fresh: {image: {ecr: shop/api}, secrets: {KEY: {secretsManager: shop/fresh}}}\n  worker:\n"))
	rig.Contains(t, w.holdfast(1, "secret list api --env dev").Stdout, "/shop/new", "only in holdfast.yaml")
	rig.Contains(t, w.set(2, "hunter1", "api NEW"), says.Denied("ssm:PutParameter"))

	w.caller = sandbox.Caller{}
	rig.Contains(t, w.set(0, "hunter1", "api NEW --restart"), "none needs a restart")
	w.set(0, "hunter2", "fresh KEY")
	rig.Equal(t, []string{w.Get("/shop/new"), w.secretValue("shop/fresh")}, []string{"hunter1", "hunter2"})
}

func TestSecretSetRefusesWithTheReasonAndWritesNothing(t *testing.T) {
	w := operating(t)
	rig.Must(w.SSM.PutParameter(ctx, &ssm.PutParameterInput{Name: new("licence"), Value: new("plain"), Type: types.ParameterTypeString}))(t)
	rig.Must(w.secrets().CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: new("shop/token"), SecretString: new("old")}))(t)
	rig.Must(w.secrets().DeleteSecret(ctx, &secretsmanager.DeleteSecretInput{SecretId: new("shop/token")}))(t)
	before := len(w.Calls())
	for _, c := range []struct{ value, arguments, want string }{
		{"hunter", "web API_KEY", "is the field api of the secret shop/keys"},
		{"hunter", "web shop/keys", "is the field api"},
		{"hunter", "web TOKEN", "name one of shop/token, /shop/mail-token"},
		{"hunter", "web LICENCE", "is a plain String"},
		{"hunter", "web shop/token", "scheduled for deletion"},
		{"hunter", "web/post DB_URL", says.NoSuchProcess("web", "post")},
		{"", "web DB_URL=hunter", "use one of API_KEY, DB_URL, LICENCE, TOKEN"},
		{"", "web DB_URL hunter", says.ValueGoesOnStdin},
		{"\n", "web DB_URL", says.ValueEmpty},
		{"hunter\x00", "web DB_URL", says.ValueNotText},
		{strings.Repeat("hunter", 20000), "web DB_URL", "takes 4096 bytes"},
	} {
		rig.Contains(t, w.set(2, c.value, c.arguments), c.want)
	}
	for _, call := range w.Calls()[before:] {
		rig.Lacks(t, call.Action, "Put", "Create")
	}
	rig.Contains(t, w.holdfast(2, "secret").Stderr, "secret list")
	rig.Contains(t, w.holdfast(2, "secret lst").Stderr, "unknown command")
}

func TestPlanCallsAMissingSecretOrSidecarImageADanger(t *testing.T) {
	w := newWorld(t, operated)
	reviewer := sandbox.Caller{ARN: w.Output("shop-dev-release", "ReviewRole")}
	planned := func(exit int) plan.Plan {
		w.caller = reviewer
		defer w.asOperator()
		return decode[plan.Plan](t, w.holdfast(exit, "plan --env dev --json --assembly "+synth.Config(t, operated).Dir))
	}
	said := func(findings []plan.Finding) (text string) {
		for _, f := range findings {
			text += string(f.Kind) + ": " + f.Text + " " + f.Command + "\n"
		}
		return text
	}
	rig.Must(w.secrets().CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: new("shop/token")}))(t)
	rig.Contains(t, said(planned(1).Dangers),
		"secret-missing: container app of web needs the parameter /shop/db-url for DB_URL, which does not exist", "holdfast secret set web /shop/db-url --env dev",
		"needs the secret shop/token for TOKEN, which has no value",
		"container agent of web needs the parameter licence",
		"container app of web/mail needs the parameter /shop/mail-token",
		"sidecar-image-missing: container agent of web needs the image "+sandbox.Account+".dkr.ecr.us-east-1.amazonaws.com/shop/api:agent, which does not exist")

	w.push("agent")
	for _, name := range []string{"/shop/db-url", "shop/token", "licence", "/shop/mail-token"} {
		w.set(0, "hunter", "web "+name)
	}
	rig.Must(w.secrets().CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: new("shop/keys"), SecretString: new("{}")}))(t)
	w.Release(web, "v1")
	rig.Lacks(t, said(planned(0).Unknown), "-missing")
	w.WantNothingUnmodelled()

	// The role as an earlier release made it.
	release := synth.Config(t, operated).Stacks["shop-dev-release"].Body
	w.Deploy("shop-dev-release", strings.NewReplacer("secretsmanager:DescribeSecret", "secretsmanager:ListSecrets", "ecr:DescribeImages", "ecr:ListImages").Replace(release))
	rig.Contains(t, said(planned(0).Unknown), "may not call secretsmanager:DescribeSecret", "may not call ecr:DescribeImages")
	rig.Contains(t, w.holdfast(0, "secret list web --env dev").Stdout, "unknown", "may not call secretsmanager:DescribeSecret")
	rig.Contains(t, w.set(2, "hunter", "web shop/token"), says.Denied("secretsmanager:DescribeSecret"))
}

func TestNewSecretTakesTheKeyThatAnotherStackExports(t *testing.T) {
	w := released(t)
	w.besideConfig(rig.Edit(t, shop, "  worker:\n", "    secrets: {NEW: {ssm: /shop/new, kmsKey: !ImportValue key}}\n  worker:\n"))
	rig.Contains(t, w.set(2, "hunter", "api NEW"), "no stack exports key")
	w.Deploy("keys", `{"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}, "Outputs": {"Key": {"Value": "`+secretsKey+`", "Export": {"Name": "key"}}}}`)
	w.set(0, "hunter", "api NEW")
	rig.Equal(t, w.encryptionOf("/shop/new"), "SecureString "+secretsKey)
}

// The tasks may decrypt with the config's key alone.
func TestParameterMovesToTheKeyThatTheConfigNames(t *testing.T) {
	w := operating(t)
	w.set(0, "hunter1", "web DB_URL")
	rig.Equal(t, w.encryptionOf("/shop/db-url"), "SecureString alias/aws/ssm")
	w.besideConfig(operated)
	w.set(0, "hunter2", "web DB_URL")
	rig.Equal(t, w.encryptionOf("/shop/db-url"), "SecureString "+secretsKey)
}
