package copilot

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/test/harness/says"
)

const withPasswords = `
command: serve --password hunter1
variables:
  MODE: web
  DB_PASSWORD: hunter2
  API_KEY: pa${HUNTER3}ss
  TOKEN: {from_cfn: shared-token}
  CACHE_URL: redis://cache:6379
  SIGNING_KEY: hunter4
sidecars:
  agent:
    image: acme/agent:7
    variables: {DD_API_KEY: hunter5}
    labels: {team: web, password: hunter6}
    healthcheck: {command: [CMD, curl, -u, "admin:hunter7", localhost]}
logging:
  destination: {Name: datadog, apikey: hunter8}
  variables: {TOKEN: hunter9}
taskdef_overrides:
  - {path: "ContainerDefinitions[0].Environment[-]", value: {Name: PW2, Value: hunter10}}
  - {path: "ContainerDefinitions[0].DockerLabels.token", value: hunter11}
  - {path: "ContainerDefinitions[0].DockerLabels", value: {secret: hunter12}}
environments:
  dev: {variables: {MODE: dev}}
  prod:
    variables: {DB_PASSWORD: hunter13, CACHE_URL: "redis://:hunter14@cache"}
    secrets: {SIGNING_KEY: /copilot/signing}
`

func TestPasswordsBecomeSecretsOfEachEnvironment(t *testing.T) {
	result := must(Import(one(backendService, withPasswords), draft.Options{App: "shop"}))
	if printed := fmt.Sprintf("%s\n%s", result.YAML, result.Notes); strings.Contains(strings.ToLower(printed), "hunter") {
		t.Fatalf("a password is in:\n%s", printed)
	}
	environments := must(config.Parse("holdfast.yaml", result.YAML)).Environments
	dev, prod := environments["dev"].Services["api"], environments["prod"].Services["api"]
	var toSet []string
	for _, s := range result.Secrets {
		toSet = append(toSet, s.Environment+" "+s.Name)
	}
	got := []string{
		dev.Secrets["DB_PASSWORD"].SSM, prod.Secrets["DB_PASSWORD"].SSM, prod.Secrets["SIGNING_KEY"].SSM,
		prod.Sidecars["agent"].Secrets["DD_API_KEY"].SSM, prod.Logs.FireLens.Secrets["apikey"].SSM,
		dev.Env["CACHE_URL"], prod.Env["CACHE_URL"], prod.Env["MODE"], fmt.Sprint(prod.Command, prod.Sidecars["agent"].Labels),
		strings.Join(toSet, ", "),
	}
	want := []string{
		"/secrets/shop/dev/api/DB_PASSWORD", "/secrets/shop/prod/api/DB_PASSWORD", "/copilot/signing",
		"/secrets/shop/prod/api/agent/DD_API_KEY", "/secrets/shop/prod/api/logs/apikey",
		"redis://cache:6379", "", "web", "[] map[team:web]",
		"dev API_KEY, dev DB_PASSWORD, dev PW2, dev SIGNING_KEY, dev apikey, dev DD_API_KEY, " +
			"prod API_KEY, prod CACHE_URL, prod DB_PASSWORD, prod PW2, prod apikey, prod DD_API_KEY",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	for _, key := range []string{"command", "labels.password", "healthcheck.command", "taskdef_overrides[1]", "taskdef_overrides[2]"} {
		if !strings.Contains(fmt.Sprint(result.Notes), key+": "+says.SecretLeftOut) {
			t.Errorf("%s is not named in %s", key, result.Notes)
		}
	}
}

func TestErrorRepeatsNoPassword(t *testing.T) {
	for _, body := range []string{"variables:\n  PW: *hunter1", "variables:\n  PW: !hunter2 x", "variables:\n  PW: {{hunter3}}"} {
		_, err := Import(one(backendService, body), draft.Options{})
		if err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got %v; want an error without the password", body, err)
		}
	}
}

func TestPasswordFromTheShellBecomesASecret(t *testing.T) {
	result := must(Import(one(backendService, `
command: [login, "${DB_PASSWORD}"]
variables:
  DB_URL: postgres://u:${X}@db/x
  LOGIN: admin ${DB_PW}
  ESCAPED: postgres://u:\${DB_PW}@db/x
  TOKEN_URL: ${TOKEN_URL}
  HOST: ${DB_HOST}
`), draft.Options{App: "shop"}))
	api := must(config.Parse("holdfast.yaml", result.YAML)).Environments["dev"].Services["api"]
	got := fmt.Sprint(slices.Sorted(maps.Keys(api.Secrets)), api.Env["ESCAPED"], " ", strings.Count(fmt.Sprint(result.Notes), "write the value in holdfast.yaml"))
	if want := "[DB_URL LOGIN]postgres://u:${DB_PW}@db/x 2"; got != want {
		t.Errorf("got %s; want %s\n%s", got, want, result.Notes)
	}
}

func TestPasswordInPlaceOfASecretsSourceIsNotRepeated(t *testing.T) {
	result := must(Import(one(backendService, `
secrets: {A: "hunter1 pw!", B: {secretsmanager: "hunter2 pw!"}, C: {secretsmanager: "a!:b:hunter3"}, D: {from_cfn: "hunter4!"}}
logging: {destination: {Name: datadog}, secretOptions: {apikey: "hunter5 pw!"}}
sidecars: {agent: {image: "ghcr.io/acme/agent:7", credentialsParameter: "hunter6 pw!", secrets: {A: "hunter7 pw!", B: X8hunter}}}
`), draft.Options{App: "shop"}))
	if printed := fmt.Sprintf("%s\n%s", result.YAML, result.Notes); strings.Contains(printed, "hunter") {
		t.Errorf("a password is in:\n%s", printed)
	}
}
