package copilot

import (
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/text/textfile"
	"github.com/holdfast/holdfast/test/harness/says"
)

var update = flag.Bool("update", false, "rewrite the expected config and report")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func filesUnder(folder string) (files []draft.File) {
	for _, path := range must(Expand([]string{folder})) {
		files = append(files, draft.File{Name: path, Text: must(textfile.Read(path))})
	}
	return files
}

// imported returns the config, which must be valid, and the report.
func imported(t *testing.T, files []draft.File, o draft.Options) (text, report string) {
	t.Helper()
	result, err := Import(files, o)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := config.Parse("holdfast.yaml", result.YAML); err != nil {
		t.Fatalf("%v in\n%s", err, result.YAML)
	}
	for _, note := range result.Notes {
		report += filepath.ToSlash(note.String()) + "\n"
	}
	return string(result.YAML), report
}

func one(kind, body string) []draft.File {
	if !strings.Contains(body, "image: {b") && !strings.HasPrefix(body, "image:") {
		body += "\nimage: {location: ghcr.io/acme/api:1, port: 8080}"
	}
	return []draft.File{{Name: "api.yml", Text: fmt.Appendf(nil, "name: api\ntype: %s\n%s\n", kind, body)}}
}

func TestWorkspaceBecomesOneConfigAndOneReport(t *testing.T) {
	text, report := imported(t, filesUnder("testdata/shop"), draft.Options{})
	for path, got := range map[string]string{"testdata/shop.yaml": text, "testdata/shop.txt": report} {
		if *update {
			must(0, os.WriteFile(path, []byte(got), 0o600))
		}
		if diff := cmp.Diff(string(must(os.ReadFile(path))), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
}

func TestUnknownKeyAnywhereIsCarriedOrReported(t *testing.T) {
	files := filesUnder("testdata/shop")
	for i, file := range files {
		var document yaml.Node
		must(0, yaml.Unmarshal(file.Text, &document))
		var visit func(n *yaml.Node, path string)
		visit = func(n *yaml.Node, path string) {
			for j, child := range n.Content {
				if n.Kind != yaml.MappingNode {
					visit(child, fmt.Sprintf("%s[%d]", path, j))
				} else if j%2 == 1 {
					visit(child, strings.TrimPrefix(path+"."+n.Content[j-1].Value, "."))
				}
			}
			if n.Kind != yaml.MappingNode {
				return
			}
			key, value := yaml.Node{Kind: yaml.ScalarNode, Value: "novel"}, yaml.Node{Kind: yaml.ScalarNode, Value: "start"}
			n.Content = append(n.Content, &key, &value)
			files[i].Text = must(yaml.Marshal(&document))
			n.Content = n.Content[:len(n.Content)-2]
			result, err := Import(files, draft.Options{})
			told := err != nil && strings.Contains(err.Error(), "novel") || err == nil && strings.Contains(string(result.YAML), "novel")
			for k := 0; err == nil && k < len(result.Notes); k++ {
				note := result.Notes[k]
				covers := strings.HasPrefix(strings.TrimPrefix(path+".novel", "."), note.Subject) || strings.HasPrefix(note.Text, "all of")
				told = told || note.Kind == draft.Dropped && strings.HasPrefix(note.Place, file.Name) && covers
			}
			if !told {
				t.Errorf("%s: a key under %q went without a word (error: %v)", file.Name, path, err)
			}
		}
		visit(document.Content[0], "")
		files[i] = file
	}
}

func TestManifestKeepsItsMeaning(t *testing.T) {
	for _, c := range []struct{ name, kind, body, carried, absent, reported string }{
		{name: "tasks are public by default", kind: workerService, carried: "tasks: public"},
		{name: "private tasks", kind: workerService, body: "network: {vpc: {placement: private}}", absent: "tasks:"},
		{name: "no load balancer without a route", kind: backendService, carried: "loadBalancer: {enabled: false}"},
		{name: "an image that is only built", kind: workerService, body: "image: {build: Dockerfile}", carried: "ecr: api-api", reported: "repository is needed"},
		{name: "an environment's image displaces the build", kind: workerService, body: "image: {build: Dockerfile}\nenvironments: {prod: {image: {location: nginx}}}",
			carried: "repository: nginx", absent: "registry", reported: "image.build: every imported environment overrides this value"},
		{name: "a repository for each environment", kind: workerService, body: "image: {location: 'ghcr.io/acme/${COPILOT_ENVIRONMENT_NAME}:1'}", carried: `!Sub "ghcr.io/acme/${env}"`},
		{name: "a variable of the shell is no value", kind: workerService, body: "variables: {SHA: 'v-${GIT_SHA}'}", absent: "SHA", reported: "variables.SHA: Copilot filled ${GIT_SHA}"},
		{name: "nor is it a number", kind: workerService, body: "count: ${N}", carried: "count: 1", reported: "count: Copilot filled ${N}"},
		{name: "an escaped variable is text", kind: workerService, body: `variables: {A: '\${HOME}'}`, carried: `A: "${HOME}"`},
		{name: "also beside one that is filled", kind: workerService, body: `variables: {A: '\${HOME}/${COPILOT_ENVIRONMENT_NAME}'}`, carried: `A: !Sub "${!HOME}/${env}"`},
		{name: "an empty variable", kind: workerService, body: `variables: {A: ""}`, carried: `A: ""`},
		{name: "a command is whole or absent", kind: workerService, body: "command: [run, '${MODE}']", absent: "command", reported: "command: part of this command cannot be carried"},
		{name: "a route is never widened", kind: webService, body: "http: {path: /, allowed_source_ips: [203.0.113.0/24]}", absent: "routes", reported: "cannot be limited by address"},
		{name: "nor for an unknown host", kind: webService, body: "http: {path: /, alias: '${HOST}'}", absent: "routes", reported: "${HOST}"},
		{name: "a further rule", kind: webService, body: "http: {path: a, additional_rules: [{path: b}, {path: c, target_port: 81}]}",
			carried: "path: /b}", absent: "/c", reported: "additional_rules[1]: all of a service's routes"},
		{name: "a target port", kind: webService, body: "http: {path: /, target_port: 81}", carried: "port: 81\n    ports: [{port: 8080}]"},
		{name: "port 443 means TLS", kind: webService, body: "http: {path: /, target_port: 443}", carried: "Protocol: HTTPS"},
		{name: "a worker has no routes", kind: workerService, body: "http: {path: /}", absent: "routes", reported: "http.path"},
		{name: "Service Connect", kind: backendService, body: "network: {connect: true}", carried: "discovery: serviceConnect", reported: "SERVICE.NAMESPACE"},
		{name: "a count on Spot", kind: workerService, body: "count: {spot: 3}", carried: "count: 3\n    spot: {spotWeight: 1}"},
		{name: "Spot displaces scaling", kind: workerService, body: "count: {range: 1-4, cpu_percentage: 50}\nenvironments: {dev: {count: {spot: 2}}}", carried: "count: 2", absent: "scaling"},
		{name: "a secret's full ARN", kind: workerService, body: "secrets: {A: 'arn:aws:secretsmanager:us-east-1:111122223333:secret:db-AbC123:user:AWSPREVIOUS:'}",
			carried: `secret:db-AbC123", field: user}`, reported: "not AWSPREVIOUS"},
		{name: "a parameter's ARN", kind: workerService, body: "secrets: {A: 'arn:aws:ssm:eu-west-1:111122223333:parameter/a/b'}", carried: "{ssm: /a/b}", reported: "region: eu-west-1"},
		{name: "Copilot's file system is not replaced by an empty volume", kind: workerService, body: "storage: {volumes: {data: {path: /d, efs: true}}}", absent: "/d", reported: "nothing is mounted"},
		{name: "a built sidecar is released", kind: workerService, body: "sidecars: {x: {image: {build: x}}}\nimage: {location: a:1}", carried: "ecr: api-api-x", reported: "under the same tag"},
		{name: "a sidecar with no image does not get the released one", kind: workerService, body: "sidecars: {x: {port: 80}}", absent: "sidecars", reported: "sidecars.x: the image of x is missing"},
		{name: "a sidecar waits for the main container", kind: workerService, body: "sidecars: {nlb: {image: 'x:1', depends_on: {api: START}}}", carried: "app: start"},
		{name: "what Holdfast refuses", kind: workerService, body: "taskdef_overrides: [{path: Family, value: x}]", absent: "Family",
			reported: "taskdef_overrides[0]: " + says.WouldBeRefused},
		{name: "a job's command", kind: scheduledJob, body: "on: {schedule: '@daily'}\ncommand: report now", carried: "? *)\"\n        command: [report, now]"},
		{name: "a job that is off", kind: scheduledJob, body: "on: {schedule: none}", carried: "count: 0", absent: "jobs", reported: "holdfast run api --env dev -- COMMAND"},
	} {
		t.Run(c.name, func(t *testing.T) {
			text, report := imported(t, one(c.kind, c.body), draft.Options{})
			if !strings.Contains(text, c.carried) || c.absent != "" && strings.Contains(text, c.absent) || !strings.Contains(report, c.reported) {
				t.Errorf("want %q and not %q in the config, and %q in the report:\n%s\n%s", c.carried, c.absent, c.reported, text, report)
			}
		})
	}
}

func TestRenamedAppStillReadsCopilotsSecrets(t *testing.T) {
	text, report := imported(t, filesUnder("testdata/shop"), draft.Options{App: "store", Environment: "test"})
	if !strings.Contains(text, "/copilot/shop/${env}/secrets/TOKEN") || strings.Contains(text, "prod") || !strings.Contains(report, "environments.prod: this environment is not") {
		t.Errorf("want the old app in the secret's path, and prod left out and reported:\n%s\n%s", text, report)
	}
}

func TestEnvironmentThatTheWorkspaceLacksIsRefused(t *testing.T) {
	_, err := Import(filesUnder("testdata/shop"), draft.Options{Environment: "staging"})
	if diff := cmp.Diff(`--env: the workspace has no environment "staging"; use one of prod, test`, fmt.Sprint(err)); diff != "" {
		t.Error(diff)
	}
}

func TestJobThatIsOffInOneEnvironmentKeepsItsTimeoutInTheOther(t *testing.T) {
	text, report := imported(t, one(scheduledJob, "on: {schedule: '@daily'}\ntimeout: 1h\nenvironments: {prod: {cpu: 256}, test: {on: {schedule: none}}}"), draft.Options{})
	if !strings.Contains(text, "timeout: 1h") || strings.Contains(report, "not carried: timeout") {
		t.Errorf("want the timeout carried, and not reported:\n%s\n%s", text, report)
	}
}

func TestSchedulesAreTranslated(t *testing.T) {
	for written, want := range map[string]string{
		"@weekly": "cron(0 0 ? * 1 *)", "@every 1m": "rate(1 minute)", "@every 1h30m": "rate(90 minutes)", "rate(2 days)": "rate(2 days)",
		"*/5 * * * *": "cron(*/5 * * * ? *)", "0 9 1 * *": "cron(0 9 1 * ? *)", "0 9 * * 0,2-6/2": "cron(0 9 ? * 1,3-7/2 *)",
		"0 9 1 * 1": "", "@every 90s": "", "daily": "",
	} {
		if got, err := awsSchedule(written); got != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %q, %v; want %q", written, got, err, want)
		}
	}
}

func TestBadManifestGetsItsPlaceAndCause(t *testing.T) {
	for _, c := range []struct {
		files []draft.File
		want  string
	}{
		{one(workerService, "memory: 1,024"), `api.yml:3: memory: "1,024" is not a whole number`},
		{one(workerService, "environments: {prod: {count: [1]}}"), "api.yml:3: environments.prod.count: Copilot wants a single value"},
		{one(workerService, "cpu: 256\ncpu: 512"), "api.yml:4"},
		{one(workerService, "platform: windows/x86_64"), "only Linux"},
		{one(workerService, "command: ["+strings.Repeat("a,", draft.MaxValues)+"]"), "more than 10000 values"},
		{one("Web Service", ""), `api.yml:2: type: Copilot has no "Web Service"`},
		{append(one(workerService, ""), one(webService, "")...), "also called api"},
		{append(one(workerService, ""), draft.File{Name: "task.json", Text: []byte(`{"family": "a"}`)}), "task.json: this is not a Copilot manifest"},
	} {
		if _, err := Import(c.files, draft.Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestManifestIsReadAlikeHoweverItWasSaved(t *testing.T) {
	plain := string(must(os.ReadFile("testdata/shop/copilot/web/manifest.yml")))
	windows := "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n")
	folder := t.TempDir()
	var results []string
	for _, saved := range [][]byte{[]byte(plain), []byte(windows), must(binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(windows))))} {
		must(0, os.WriteFile(filepath.Join(folder, "manifest.yml"), saved, 0o600))
		text, report := imported(t, filesUnder(folder), draft.Options{})
		results = append(results, text+report)
		if diff := cmp.Diff(results[0], text+report); diff != "" {
			t.Error(diff)
		}
	}
}

func TestHeadersAndProbesBehaveAsUnderCopilot(t *testing.T) {
	const body = "image: {location: ghcr.io/acme/api:1, port: 80, healthcheck: {command: [CMD, p], timeout: 30s}}\nhttp: {path: /}"
	for kind, side := range map[string]config.Side{webService: config.Public, backendService: config.Internal} {
		text, _ := imported(t, one(kind, body), draft.Options{Environment: "dev"})
		dev := must(config.Parse("holdfast.yaml", []byte(text))).Environments["dev"]
		if drops := dev.Balancer(side).DropInvalidHeaders; drops == nil || *drops || dev.Services["api"].Probe.Timeout.Seconds() != 30 {
			t.Errorf("got:\n%s\nwant every header passed on, and a timeout of 30s", text)
		}
	}
}
