package taskdef

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/test/harness/drafted"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

func importedWithSecrets(t *testing.T, text string) (*config.Service, *draft.Result) {
	t.Helper()
	r, err := Import([]draft.File{{Name: "task.json", Text: []byte(text)}}, draft.Options{App: "shop", Containers: []string{"web"}})
	if err != nil {
		t.Fatal(err)
	}
	drafted.WantNoPassword(t, r.YAML, r.Notes, r.Secrets, r.Services)
	return drafted.Services(t, r)["api"], r
}

func TestPasswordsOfEveryContainerBecomeSecretsOfTheirOwn(t *testing.T) {
	s, r := importedWithSecrets(t, definition(`, "environment": [{"name": "PASS", "value": "hunter1"}, {"name": "MODE", "value": "web"},
 {"name": "TOKEN", "value": "{{ ssm \"/shop/token\" }}"}, {"name": "api.key", "value": "{{ env \"K\" \"hunter2\" }}"}],
"logConfiguration": {"logDriver": "awsfirelens", "options": {"Name": "datadog", "apikey": "hunter3", "log_key": "log"}}},
{"name": "bit", "image": "acme/bit:2", "firelensConfiguration": {"type": "fluentbit"}},
{"name": "agent", "image": "acme/agent:7", "essential": false, "environment": [{"name": "PASS", "value": "hunter4"}]`, ""))
	rig.Alike(t, s.Env, map[string]string{"MODE": "web"})
	rig.Alike(t, s.Secrets, map[string]config.Secret{
		"PASS": {SSM: "/secrets/shop/dev/api/PASS"}, "TOKEN": {SSM: "/shop/token"}, "api.key": {SSM: "/secrets/shop/dev/api/api.key"},
	})
	rig.Alike(t, s.Logs.FireLens.Options, map[string]string{"Name": "datadog", "log_key": "log"})
	rig.Alike(t, s.Logs.FireLens.Secrets["apikey"].SSM, "/secrets/shop/dev/api/logs/apikey")
	rig.Alike(t, fmt.Sprint(r.Secrets), "[{dev api /secrets/shop/dev/api/PASS} {dev api api.key} {dev api apikey} "+
		"{dev api /secrets/shop/dev/api/agent/PASS}]")
	rig.Contains(t, fmt.Sprint(r.Notes), "task.json:2: changed: containerDefinitions[0].environment[PASS]: "+says.SecretToStore)
}

func TestWhatHoldsAPasswordAndCannotBeASecretIsLeftOutAndNamed(t *testing.T) {
	s, r := importedWithSecrets(t, definition(`, "command": ["serve", "--password", "hunter1"], "entryPoint": ["tini", "--"],
"healthCheck": {"command": ["CMD-SHELL", "curl -u admin:hunter2 localhost"], "retries": 5},
"dockerLabels": {"team": "web", "db.password": "hunter3", "check": "{\"token\": \"<HUNTER4>\"}", "again": "login hunter3"},
"secrets": [{"name": "URL", "valueFrom": "postgres://u:hunter5@h/db"}], "user": "postgres://u:hunter6@h"},
{"name": "bit", "image": "acme/bit:2", "firelensConfiguration": {"type": "fluentbit", "options": {"token": "hunter7", "a": "b"}}`,
		`, "tags": [{"key": "password", "value": "hunter8"}, {"key": "team", "value": "web"}],
"proxyConfiguration": {"containerName": "bit", "properties": [{"name": "Secret", "value": "hunter9"}]},
"volumes": [{"name": "v", "dockerVolumeConfiguration": {"driverOpts": {"o": "username=u,password=hunter10"}}}]`))
	rig.Alike(t, []any{s.Command, s.EntryPoint, s.Probe, s.Labels, s.Tags}, []any{
		[]string{}, []string{"tini", "--"}, (*struct{})(nil), map[string]string{"team": "web"}, map[string]string{"team": "web"},
	})
	for _, field := range []string{
		"[0].command", "healthCheck.command", "dockerLabels.db.password", "dockerLabels.check", "dockerLabels.again", "secrets[URL]",
		"options.token", "tags[0]", "properties[0]", "driverOpts.o",
	} {
		rig.Contains(t, fmt.Sprint(r.Notes), field+": "+says.SecretLeftOut)
	}
	rig.Alike(t, len(r.Secrets), 0)
}

func TestValueThatParameterStoreRefusesGoesToSecretsManager(t *testing.T) {
	s, r := importedWithSecrets(t, definition(`, "environment": [{"name": "A_PW", "value": "{{hunter1}}"},
{"name": "x-secret", "value": "`+strings.Repeat("hunter", 700)+`"}]`, `, "taskDefinitionArn": "registered"`))
	rig.Alike(t, s.Secrets, map[string]config.Secret{
		"A_PW": {SecretsManager: "/secrets/shop/dev/api/A_PW"}, "x-secret": {SecretsManager: "/secrets/shop/dev/api/x_secret"},
	})
	rig.Alike(t, len(r.Secrets), 2)
}

func TestErrorRepeatsNoPassword(t *testing.T) {
	for _, text := range []string{
		definition(`, "environment": [{"name": "PW", "value": "x<HUNTER1>y"},]`, ""),
		definition(`, "environment": [{"name": "PW", "value": {{hunter2}}}]`, ""),
		definition(`, "memory": "postgres://u:hunter3@h", "stopTimeout": "x"`, ""),
		`{"containerDefinitions": [{"name": "a", "image": "https://u:hunter4@ghcr.io/acme/a:1"}]}`,
		"containerDefinitions:\n- name: a\n  environment:\n  - name: PW\n    value: *hunter5\n",
	} {
		_, err := Import([]draft.File{{Name: "task.json", Text: []byte(text)}}, draft.Options{})
		rig.Contains(t, fmt.Sprint(err), "task.json:")
		drafted.WantNoPassword(t, err)
	}
}

func TestPasswordInPlaceOfASecretsSourceIsNotRepeated(t *testing.T) {
	s, r := importedWithSecrets(t, definition(`, "secrets": [{"name": "A", "valueFrom": "hunter1 \"pw!"},
{"name": "B", "valueFrom": "Hunter4xq"}, {"name": "C", "valueFrom": "Db2Password"}],
"logConfiguration": {"logDriver": "splunk", "secretOptions": [{"name": "splunk-token", "valueFrom": "hunter2 pw!"}]}},
{"name": "agent", "image": "ghcr.io/acme/agent:7", "repositoryCredentials": {"credentialsParameter": "hunter3 pw!"}`, ""))
	rig.Contains(t, fmt.Sprint(r.Notes), "secrets[A]: "+says.WouldBeRefused+"the value is not a parameter name")
	rig.Alike(t, s.Secrets, map[string]config.Secret{"C": {SSM: "Db2Password"}})
}

func TestPasswordThatATemplateFillsInBecomesASecret(t *testing.T) {
	const variables = `, "environment": [{"name": "DB", "value": "postgres://u:${PW}@h/db"}]`
	s, _ := importedWithSecrets(t, definition(variables, `, "taskRoleArn": "${ROLE}"`))
	rig.Alike(t, s.Secrets["DB"].SSM, "/secrets/shop/dev/api/DB")
	s, _ = importedWithSecrets(t, definition(variables, `, "taskDefinitionArn": "registered"`))
	rig.Alike(t, s.Env["DB"], "postgres://u:${PW}@h/db")
}
