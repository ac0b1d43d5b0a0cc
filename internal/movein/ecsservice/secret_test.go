package ecsservice

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/text/term"
	"github.com/holdfast/holdfast/test/harness/drafted"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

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
	r, steps, err := Import(cluster, draft.Options{App: "shop"}, term.Commands{HoldfastFlags: []string{"--profile", "old"}})
	if err != nil {
		t.Fatal(err)
	}
	drafted.WantNoPassword(t, r.YAML, r.Notes, steps)
	return drafted.Services(t, r)["web"], fmt.Sprint(r.Notes, steps)
}

func TestProcessesShareASecretOnlyIfTheyHadOneValue(t *testing.T) {
	web := withVariables(oldWeb("20", blue, byPath("/*")), "DB_PASSWORD=hunter1", "TOKEN=hunter2", "WEB_KEY=hunter3")
	web.Tags = []types.Tag{{Key: new("password"), Value: new("hunter4")}}
	web.Group.HealthCheckPath = new("/up?token=hunter5")
	s, report := importedLive(t, nil, web, withVariables(oldService("worker"), "DB_PASSWORD=hunter1", "TOKEN=hunter6"))
	rig.Alike(t, s.Secrets["TOKEN"].SSM, "/secrets/shop/dev/web/TOKEN")
	rig.Alike(t, s.Processes["worker"].Secrets, map[string]config.Secret{
		"DB_PASSWORD": s.Secrets["DB_PASSWORD"], "TOKEN": {SSM: "/secrets/shop/dev/web/TOKEN_2"},
	})
	rig.Alike(t, strings.Count(report, "holdfast secret set"), 4)
	rig.Contains(t, report, "holdfast secret set web DB_PASSWORD --app shop --env dev --profile old",
		"secret set web /secrets/shop/dev/web/TOKEN_2 ", says.SecretToStore+"/secrets/${app}/${env}/${service}/TOKEN_2")
	rig.Alike(t, strings.Index(report, "secret set") < strings.Index(report, "cdk deploy"), true)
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
	rig.Alike(t, slices.Sorted(maps.Keys(s.Jobs)), []string{"more", "same"})
	rig.Alike(t, s.Jobs["same"].Env, map[string]string{"MODE": "full"})
	rig.Alike(t, slices.Sorted(maps.Keys(s.Secrets)), []string{"DB_PASSWORD", "FTP_PASS"})
	rig.Contains(t, report, "its DB_PASSWORD looks like a secret, and differs", "its command seems to hold a secret", "secret set web FTP_PASS")
	rig.Alike(t, []int{strings.Count(report, "disable-rule"), strings.Count(report, ": its own")}, []int{2, 0})
	rig.Alike(t, strings.Contains(report, "DB_PASSWORD_2"), false)
}
