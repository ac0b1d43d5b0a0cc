package taskdef

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/text/term"
)

// wantNoPassword looks for the word that all passwords in these tests have.
func wantNoPassword(t *testing.T, printed ...any) {
	t.Helper()
	if text := fmt.Sprintf("%s", printed); strings.Contains(strings.ToLower(text), "hunter") {
		t.Fatalf("a password is in:\n%s", text)
	}
}

func importedWithSecrets(t *testing.T, text string) (*config.Service, *Result) {
	t.Helper()
	r, err := Import([]File{{"task.json", []byte(text)}}, Options{App: "shop", Containers: []string{"web"}})
	if err != nil {
		t.Fatal(err)
	}
	wantNoPassword(t, r.YAML, r.Notes, r.Secrets, r.Services)
	return servicesOf(t, r)["api"], r
}

func servicesOf(t *testing.T, r *Result) map[string]*config.Service {
	t.Helper()
	c, err := config.Parse(config.DefaultFile, r.YAML)
	if err != nil {
		t.Fatal(err)
	}
	return c.Environments["dev"].Services
}

func TestPasswordsOfEveryContainerBecomeSecretsOfTheirOwn(t *testing.T) {
	s, r := importedWithSecrets(t, definition(`, "environment": [{"name": "PASS", "value": "hunter1"}, {"name": "MODE", "value": "web"},
 {"name": "TOKEN", "value": "{{ ssm \"/shop/token\" }}"}, {"name": "api.key", "value": "{{ env \"K\" \"hunter2\" }}"}],
"logConfiguration": {"logDriver": "awsfirelens", "options": {"Name": "datadog", "apikey": "hunter3", "log_key": "log"}}},
{"name": "bit", "image": "acme/bit:2", "firelensConfiguration": {"type": "fluentbit"}},
{"name": "agent", "image": "acme/agent:7", "essential": false, "environment": [{"name": "PASS", "value": "hunter4"}]`, ""))
	same(t, s.Env, map[string]string{"MODE": "web"})
	same(t, s.Secrets, map[string]config.Secret{
		"PASS": {SSM: "/secrets/shop/dev/api/PASS"}, "TOKEN": {SSM: "/shop/token"}, "api.key": {SSM: "/secrets/shop/dev/api/api.key"},
	})
	same(t, s.Logs.FireLens.Options, map[string]string{"Name": "datadog", "log_key": "log"})
	same(t, s.Logs.FireLens.Secrets["apikey"].SSM, "/secrets/shop/dev/api/logs/apikey")
	same(t, fmt.Sprint(r.Secrets), "[{dev api /secrets/shop/dev/api/PASS} {dev api api.key} {dev api apikey} "+
		"{dev api /secrets/shop/dev/api/agent/PASS}]")
	names(t, fmt.Sprint(r.Notes), "task.json:2: changed: containerDefinitions[0].environment[PASS]: the value looks like a secret")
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
	same(t, []any{s.Command, s.EntryPoint, s.Probe, s.Labels, s.Tags}, []any{
		[]string{}, []string{"tini", "--"}, (*struct{})(nil), map[string]string{"team": "web"}, map[string]string{"team": "web"},
	})
	for _, field := range []string{
		"[0].command", "healthCheck.command", "dockerLabels.db.password", "dockerLabels.check", "dockerLabels.again", "secrets[URL]",
		"options.token", "tags[0]", "properties[0]", "driverOpts.o",
	} {
		names(t, fmt.Sprint(r.Notes), field+": it seems to hold a secret")
	}
	same(t, len(r.Secrets), 0)
}

func TestValueThatParameterStoreRefusesGoesToSecretsManager(t *testing.T) {
	s, r := importedWithSecrets(t, definition(`, "environment": [{"name": "A_PW", "value": "{{hunter1}}"},
{"name": "x-secret", "value": "`+strings.Repeat("hunter", 700)+`"}]`, `, "taskDefinitionArn": "registered"`))
	same(t, s.Secrets, map[string]config.Secret{
		"A_PW": {SecretsManager: "/secrets/shop/dev/api/A_PW"}, "x-secret": {SecretsManager: "/secrets/shop/dev/api/x_secret"},
	})
	same(t, len(r.Secrets), 2)
}

func TestErrorRepeatsNoPassword(t *testing.T) {
	for _, text := range []string{
		definition(`, "environment": [{"name": "PW", "value": "x<HUNTER1>y"},]`, ""),
		definition(`, "environment": [{"name": "PW", "value": {{hunter2}}}]`, ""),
		definition(`, "memory": "postgres://u:hunter3@h", "stopTimeout": "x"`, ""),
		`{"containerDefinitions": [{"name": "a", "image": "https://u:hunter4@ghcr.io/acme/a:1"}]}`,
		"containerDefinitions:\n- name: a\n  environment:\n  - name: PW\n    value: *hunter5\n",
	} {
		_, err := Import([]File{{"task.json", []byte(text)}}, Options{})
		names(t, fmt.Sprint(err), "task.json:")
		wantNoPassword(t, err)
	}
}

func withVariables(s *existing.Service, assignments ...string) *existing.Service {
	c := &s.Definition.TaskDefinition.ContainerDefinitions[0]
	for _, assignment := range assignments {
		name, value, _ := strings.Cut(assignment, "=")
		c.Environment = append(c.Environment, types.KeyValuePair{Name: &name, Value: &value})
	}
	return s
}

func importedLive(t *testing.T, scheduled []existing.ScheduledTask, services ...*existing.Service) (*config.Service, string) {
	t.Helper()
	cluster := &existing.Cluster{Name: "main", Region: "eu-west-1", Account: "111122223333", Services: services, Scheduled: scheduled}
	r, steps, err := ImportLive(cluster, Options{App: "shop"}, term.Commands{HoldfastFlags: []string{"--profile", "old"}})
	if err != nil {
		t.Fatal(err)
	}
	wantNoPassword(t, r.YAML, r.Notes, steps)
	return servicesOf(t, r)["web"], fmt.Sprint(r.Notes, steps)
}

func TestProcessesShareASecretOnlyIfTheyHadOneValue(t *testing.T) {
	web := withVariables(oldWeb("20", blue, byPath("/*")), "DB_PASSWORD=hunter1", "TOKEN=hunter2", "WEB_KEY=hunter3")
	web.Tags = []types.Tag{{Key: new("password"), Value: new("hunter4")}}
	web.Group.HealthCheckPath = new("/up?token=hunter5")
	s, report := importedLive(t, nil, web, withVariables(oldService("worker"), "DB_PASSWORD=hunter1", "TOKEN=hunter6"))
	same(t, s.Secrets["TOKEN"].SSM, "/secrets/shop/dev/web/TOKEN")
	same(t, s.Processes["worker"].Secrets, map[string]config.Secret{
		"DB_PASSWORD": s.Secrets["DB_PASSWORD"], "TOKEN": {SSM: "/secrets/shop/dev/web/TOKEN_2"},
	})
	same(t, strings.Count(report, "holdfast secret set"), 4)
	names(t, report, "holdfast secret set web DB_PASSWORD --app shop --env dev --profile old",
		"secret set web /secrets/shop/dev/web/TOKEN_2 ", "is to be stored as /secrets/${app}/${env}/${service}/TOKEN_2")
	same(t, strings.Index(report, "secret set") < strings.Index(report, "cdk deploy"), true)
}

func TestJobGetsItsSecretsFromItsServiceOrIsLeftOut(t *testing.T) {
	web := withVariables(oldService("web", "subnet-0000000a", "subnet-0000000b"), "DB_PASSWORD=hunter1")
	job := func(name, override string) existing.ScheduledTask {
		input := `{"containerOverrides": [{"name": "web", ` + override + `}]}`
		return existing.ScheduledTask{Name: name, Expression: "cron(0 3 * * ? *)", Definition: web.Definition, Input: input}
	}
	const run = `"command": ["run"], "environment": `
	s, report := importedLive(t, []existing.ScheduledTask{
		job("same", run+`[{"name": "DB_PASSWORD", "value": "hunter1"}, {"name": "MODE", "value": "full"}]`),
		job("more", run+`[{"name": "FTP_PASS", "value": "hunter2"}]`),
		job("other", run+`[{"name": "DB_PASSWORD", "value": "hunter3"}]`),
		job("plain", run+`[{"name": "DB_PASSWORD", "value": "none"}]`),
		job("spelled", `"command": ["run", "--token=hunter4"]`),
	}, web)
	same(t, slices.Sorted(maps.Keys(s.Jobs)), []string{"more", "same"})
	same(t, s.Jobs["same"].Env, map[string]string{"MODE": "full"})
	same(t, slices.Sorted(maps.Keys(s.Secrets)), []string{"DB_PASSWORD", "FTP_PASS"})
	names(t, report, "its DB_PASSWORD looks like a secret, and differs", "its command seems to hold a secret", "secret set web FTP_PASS")
	same(t, []int{strings.Count(report, "disable-rule"), strings.Count(report, ": its own")}, []int{2, 0})
	same(t, strings.Contains(report, "DB_PASSWORD_2"), false)
}

func TestPasswordInPlaceOfASecretsSourceIsNotRepeated(t *testing.T) {
	s, r := importedWithSecrets(t, definition(`, "secrets": [{"name": "A", "valueFrom": "hunter1 \"pw!"},
{"name": "B", "valueFrom": "Hunter4xq"}, {"name": "C", "valueFrom": "Db2Password"}],
"logConfiguration": {"logDriver": "splunk", "secretOptions": [{"name": "splunk-token", "valueFrom": "hunter2 pw!"}]}},
{"name": "agent", "image": "ghcr.io/acme/agent:7", "repositoryCredentials": {"credentialsParameter": "hunter3 pw!"}`, ""))
	names(t, fmt.Sprint(r.Notes), "secrets[A]: Holdfast would refuse it: the value is not a parameter name")
	same(t, s.Secrets, map[string]config.Secret{"C": {SSM: "Db2Password"}})
}

func TestPasswordThatATemplateFillsInBecomesASecret(t *testing.T) {
	const variables = `, "environment": [{"name": "DB", "value": "postgres://u:${PW}@h/db"}]`
	s, _ := importedWithSecrets(t, definition(variables, `, "taskRoleArn": "${ROLE}"`))
	same(t, s.Secrets["DB"].SSM, "/secrets/shop/dev/api/DB")
	s, _ = importedWithSecrets(t, definition(variables, `, "taskDefinitionArn": "registered"`))
	same(t, s.Env["DB"], "postgres://u:${PW}@h/db")
}
