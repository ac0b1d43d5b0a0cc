package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/test/harness/says"
)

const header = "app: shop\nregistry: {region: us-east-1}\n"

// withAPI puts settings in a service, from line 7 on.
func withAPI(lines ...string) string {
	return header + "environments: {dev: {region: us-east-1}, prod: {region: us-east-1}}\nservices:\n  api:\n    image: {ecr: shop/api}\n    " +
		strings.Join(lines, "\n    ") + "\n"
}

// withDev puts settings in an environment, on line 3.
func withDev(settings string) string {
	return header + "environments: {dev: {region: us-east-1, " + settings + "}}\nservices: {api: {image: {ecr: shop/api}}}\n"
}

func parse(t *testing.T, text string) *config.Config {
	t.Helper()
	c, err := config.Parse("holdfast.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func problems(t *testing.T, text string) config.Problems {
	t.Helper()
	_, err := config.Parse("holdfast.yaml", []byte(text))
	found, ok := errors.AsType[config.Problems](err)
	if !ok {
		t.Fatalf("got %v; want problems", err)
	}
	return found
}

type mistake struct{ name, text, want string }

func wantEachReportedOnce(t *testing.T, mistakes []mistake) {
	for _, c := range mistakes {
		t.Run(c.name, func(t *testing.T) {
			if got := problems(t, c.text); len(got) != 1 || !strings.Contains(got[0].String(), c.want) {
				t.Errorf("got:\n%v\nwant one problem with: %s", got, c.want)
			}
		})
	}
}

func TestEachMistakeGetsOneMessageWithPlaceAndFix(t *testing.T) {
	wantEachReportedOnce(t, []mistake{
		{"a memory size that the CPU does not take", withAPI("cpu: 1024", "memory: 512"),
			"holdfast.yaml:8:13: services.api.memory: " + says.FargateMemory(512, 1024, says.Steps(2048, 8192, 1024))},
		{"a CPU size that Fargate lacks", withAPI("cpu: 300"), ":7:10: services.api.cpu: " + says.FargateCPU(300)},
		{"a unit on a number", withAPI("memory: 2GB"), "services.api.memory: " + says.NotWholeNumber("2GB")},
		{"a time with no unit", withAPI("deployment: {drain: 30}"), says.NotDuration("30")},
		{"a time in days", withAPI("jobs: {j: {schedule: rate(5 minutes), command: [j], timeout: 1d}}"), `j.timeout: "1d" counts days, and the largest unit here is hours; write 1d as 24h`},
		{"a time in days and hours", withAPI("port: 80", "routes: [{path: /*}]", "stickiness: 2d12h"), "write 2d as 48h"},
		{"a misspelt key", withAPI("memroy: 512"), ":7:5: services.api.memroy: " + says.UnknownKey("memory")},
		{"two letters swapped", withAPI("prot: 80"), says.UnknownKey("port")},
		{"a key in another style", withAPI("health_check: {}"), says.UnknownKey("healthCheck")},
		{"a key from another tool", withAPI("desiredCount: 2"), says.UnknownKey("count")},
		{"a key like no other", withAPI("logs: {zzz: 1}"), says.UnknownKeyAmong("retentionDays")},
		{"a misspelt required key", strings.Replace(withAPI(), "image:", "imge:", 1), says.UnknownKey("image")},
		{"a repeated key", withAPI("cpu: 256", "cpu: 512"), ":8:5: " + says.RepeatedKey("cpu", 7)},
		{"a count beside scaling", withAPI("count: 2", "scaling: {max: 4}"), "services.api.count: " + says.CountBesideScaling},
		{"bounds the wrong way round", withAPI("scaling: {min: 5, max: 2}"),
			"services.api.scaling.max: " + says.OutOfRange(2, 5, 5000)},
		{"request scaling on a worker", withAPI("scaling: {max: 2, requestsPerMinute: 9}"), "the service has no routes"},
		{"a rollout with no room", withAPI("deployment: {maxPercent: 150}"), says.NoRoomToRoll(1, 100, 150)},
		{"routes with no port", withAPI("routes: [{path: /*}]"), "services.api.routes: " + says.RoutesNeedPort},
		{"a path with no slash", withAPI("port: 80", "routes: [{path: api/*}]"), `services.api.routes[0]: "api/*" is not a path pattern`},
		{"a URL as a host", withAPI("port: 80", "routes: [{host: 'https://a.com'}]"), "is not a host name"},
		{"a route as plain text", withAPI("port: 80", "routes: [/api/*]"), `found "/api/*"; write keys and values`},
		{"a probe that outlasts its interval", withAPI("port: 80", "routes: [{path: /*}]", "healthCheck: {timeout: 10s}"),
			says.SecondsOutOfRange("10s", "2s", "9s")},
		{"a retention that CloudWatch lacks", withAPI("logs: {retentionDays: 45}"), "the nearest are 30 and 60"},
		{"a variable with no value", withAPI("env: {A: }"), "services.api.env.A: " + says.NoText},
		{"a dynamic reference in a variable", withAPI("env: {A: '{{resolve:ssm:/x}}'}"), says.DynamicReference},
		{"a CloudFormation tag", withAPI("env: {A: !Ref B}"), says.UnknownTag("!Ref")},
		{"a secret that is also a variable", withAPI("env: {A: b}", "secrets: {A: {ssm: /a}}"), says.SecretIsAlsoVariable("A")},
		{"a secret whose name ends like an ARN", withAPI("secrets: {A: {secretsManager: xyz-secret}}"), "as an ARN's suffix, and deny the task; give the full ARN"},
		{"an image with a tag", strings.Replace(withAPI(), "ecr: shop/api", "repository: 'nginx:1'", 1),
			says.RepositoryNamesImage("nginx:1", "nginx")},
		{"an image as plain text", strings.Replace(withAPI(), "{ecr: shop/api}", "nginx", 1), "write keys and values, as in {ecr: …}"},
		{"an ECR URI to create", strings.Replace(withAPI(), "shop/api", "111111111111.dkr.ecr.us-east-1.amazonaws.com/a", 1), "for one that exists, write repository:"},
		{"a name with capitals", strings.Replace(withAPI(), "  api:", "  API:", 1),
			":5:3: services.API: " + says.UnusableName("API")},
		{"a name that is too long", strings.Replace(withAPI(), "app: shop", "app: "+strings.Repeat("a", 33), 1), "has 33 characters; use at most 32"},
		{"no region", strings.Replace(withAPI(), "dev: {region: us-east-1}", "dev: {}", 1), "environments.dev.region: missing; name a region"},
		{"an account with no account for the registry", withDev("account: 222222222222"), "registry.account: missing"},
		{"a certificate from another region", withDev("loadBalancer: {certificate: 'arn:aws:acm:eu-west-1:222222222222:certificate/x'}"),
			says.ARNInOtherRegion("eu-west-1", "us-east-1")},
		{"one zone", withDev("network: {zones: 1}"), "use 2 to 4"},
		{"a range that is too small", withDev("network: {cidr: 10.0.0.0/24}"), "from /16 to /20"},
		{"a reserved tag", withDev("tags: {'aws:x': y}"), says.ReservedTag},
		{"an override for a misspelt service", withDev("services: {apo: {cpu: 512}}"), `did you mean "api"?`},
		{"turning off a misspelt service", withDev("services: {apo: {enabled: false}}"), says.NothingToTurnOff("api")},
		{"a mistake that only one environment's override makes", strings.Replace(withAPI("memory: 512"), "prod: {", "prod: {services: {api: {cpu: 1024}}, ", 1),
			says.Steps(2048, 8192, 1024) + " (in prod)"},
		{"a tab", "app: shop\nservices:\n\tapi: {}\n", "indent with spaces"},
		{"two documents", withAPI() + "---\napp: other\n", "a second YAML document"},
		{"a list at the top", "- app\n", "found a list"},
		{"an alias inside its own anchor", "app: &a [*a]\n", "values nest more than 100 deep"},
	})
}

func TestAllProblemsComeAtOnceInTheFilesOrder(t *testing.T) {
	var lines []int
	for _, p := range problems(t, withAPI("port: 70000", "bogus: 1", "count: many", "cpu: 3")) {
		lines = append(lines, p.Line)
	}
	if !slices.Equal(lines, []int{7, 8, 9, 10}) {
		t.Errorf("problems are on lines %v; want 7 to 10", lines)
	}
}

func TestRouteClashNamesBothServicesAndThePriorityThatSettlesIt(t *testing.T) {
	text := withAPI("port: 80", "routes: [{path: /api/*}]") + "  web: {image: {ecr: shop/web}, port: 80, routes: [{path: /api/*}]}\n"
	message := problems(t, text)[0].Message
	before, advice, _ := strings.Cut(message, `"`)
	priority, _, _ := strings.Cut(advice, `"`)
	if !strings.Contains(before, "api and web") {
		t.Errorf("%q does not name both services", message)
	}
	parse(t, strings.Replace(text, "/api/*}]}", "/api/*, "+priority+"}]}", 1))
}

const layered = header + `
tags: {team: a, cost: shared}
x-web: &web {port: 8080, routes: [{path: /a/*}, {path: /b/*}]}
services:
  api:
    <<: *web
    image: {ecr: shop/api}
    scaling: {min: 2, max: 10}
    healthCheck: {interval: 20s}
    env: {KEEP: 1.10, CHANGE: x, DROP: x, DEBUG: true}
    secrets: {DB: {ssm: /db}}
  worker: {image: {ecr: shop/worker}, count: "3"}
environments:
  dev:
    region: us-east-1
    services:
      api: {count: 1, image: {repository: ghcr.io/acme/api}}
      worker:
  prod:
    region: us-east-1
    tags: {cost: prod}
    services:
      api:
        scaling: {max: 50}
        routes: [{path: /c/*}]
        env: {CHANGE: y, DROP: null}
        secrets: {DB: {secretsManager: db}}
      worker: {enabled: false}
`

func TestEnvironmentsMergeOverSharedServices(t *testing.T) {
	c := parse(t, layered)
	dev, prod := c.Environments["dev"].Services, c.Environments["prod"].Services
	for name, pair := range map[string][2]any{
		"mappings merge, and null removes a key": {prod["api"].Env, "map[CHANGE:y DEBUG:true KEEP:1.10]"},
		"nested settings merge":                  {[]int{*prod["api"].Scaling.Min, prod["api"].Scaling.Max}, "[2 50]"},
		"lists are replaced":                     {prod["api"].Routes, "[/c/*]"},
		"a secret is replaced whole":             {prod["api"].Secrets["DB"], fmt.Sprint(config.Secret{SecretsManager: "db"})},
		"an image is replaced whole":             {dev["api"].Image.Source, fmt.Sprint(config.Source{Repository: "ghcr.io/acme/api"})},
		"a count displaces scaling":              {[]bool{dev["api"].Scaling == nil, *dev["api"].Count == 1}, "[true true]"},
		"a bare name inherits everything":        {*dev["worker"].Count, "3"},
		"a disabled service is gone":             {len(prod), "1"},
		"an anchor's keys arrive":                {dev["api"].Port, "8080"},
		"times are read":                         {dev["api"].HealthCheck.Interval, (20 * time.Second).String()},
		"tags merge":                             {c.Environments["prod"].Tags, "map[cost:prod team:a]"},
	} {
		if got := fmt.Sprint(pair[0]); got != pair[1] {
			t.Errorf("%s: got %s; want %s", name, got, pair[1])
		}
	}
}

func TestSelectingAnEnvironmentKeepsEveryRepository(t *testing.T) {
	c := parse(t, layered)
	if err := c.Select("prod"); err != nil || len(c.Environments) != 1 || fmt.Sprint(c.Repositories()) != "[shop/api shop/worker]" {
		t.Errorf("got %v, %d environments and %v", err, len(c.Environments), c.Repositories())
	}
}

func TestUnquotedAccountKeepsItsLeadingZeros(t *testing.T) {
	c := parse(t, "app: shop\nenvironments: {dev: {region: us-east-1, account: 001234567012}}\n")
	if got := c.Environments["dev"].Account; got != "001234567012" {
		t.Errorf("got %s", got)
	}
}

func TestFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	crlf := strings.ReplaceAll(layered, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"BOM": "\uFEFF" + layered, "CRLF": crlf, "UTF-16": utf16} {
		path := filepath.Join(t.TempDir(), "holdfast.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := config.Load(path); err != nil || !reflect.DeepEqual(got, parse(t, layered)) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAliasBombIsRefused(t *testing.T) {
	text := "x-0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("x-%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	long := "x-0: &a " + strings.Repeat("x", 1<<20) + "\nx-1: [" + strings.Repeat("*a, ", 100) + "]"
	for _, text := range []string{text, long} {
		if got := problems(t, text).Error(); !strings.Contains(got, says.ExpandsTooFar) {
			t.Errorf("got %s", got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(layered)
	f.Add(withAPI("port: 80", "routes: [{path: /*}, ~]", "scaling: ~"))
	f.Add("environments: {dev: [a], prod: ~}\nservices: [~]\n")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := config.Parse("f", []byte(text))
		found, _ := errors.AsType[config.Problems](err)
		if (c == nil) == (len(found) == 0) {
			t.Fatalf("got %v and %v; want a config or problems", c, err)
		}
		for _, p := range found {
			if p.Line < 1 || p.Message == "" {
				t.Fatalf("%+v has no place or no message", p)
			}
		}
	})
}
