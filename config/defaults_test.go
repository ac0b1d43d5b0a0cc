package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

func TestDefaultsAreLayeredAppThenEnvironmentThenServiceThenItsEntry(t *testing.T) {
	c := parse(t, header+`
defaults:
  image: {ecr: shop/app}
  count: 2
  env: {A: app, B: app, C: app, D: app}
services:
  api: {env: {C: service, D: service}, scaling: {max: 5}, processes: {mail: {}}}
  worker:
environments:
  dev:
    region: us-east-1
    defaults: {env: {B: environment, C: environment, D: environment}}
    services:
      api: {env: {D: entry}}
      tool: {command: [tool]}
  prod: {region: us-east-1, defaults: ~}
`)
	dev, prod := c.Environments["dev"].Services, c.Environments["prod"].Services
	rig.Equal(t, dev["api"].Env, map[string]string{"A": "app", "B": "environment", "C": "service", "D": "entry"})
	rig.Equal(t, dev["api"].Processes["mail"].Env, dev["api"].Env)
	rig.Equal(t, prod["api"].Env, map[string]string{"A": "app", "B": "app", "C": "service", "D": "service"})
	rig.Equal(t, dev["tool"].Env["D"], "environment")
	rig.Equal(t, *prod["worker"].Count, 2)
	rig.Equal(t, prod["api"].Count, nil)
	rig.Equal(t, c.Repositories(), []string{"shop/app"})
}

func TestNullTakesOutADefaultEvenIfOnlyOneEnvironmentHasIt(t *testing.T) {
	c := parse(t, header+`
defaults:
  image: {ecr: shop/app}
  env: {A: a, B: b}
  healthCheck: {path: /up}
services:
  api: {port: 80, routes: [{path: /*}]}
  worker: {healthCheck: null, env: {A: null, PROD: null}, sidecars: {agent: null}, secrets: {KEY: null}}
environments:
  dev: {region: us-east-1, defaults: {env: {B: null}}}
  prod:
    region: us-east-1
    defaults: {env: {PROD: p}, sidecars: {agent: {image: agent:1}}, secrets: {KEY: {ssm: /key}}}
`)
	summary := func(environment, service string) string {
		s := c.Environments[environment].Services[service]
		return fmt.Sprintf("%v %d %d %q", s.Env, len(s.Settings.Sidecars), len(s.Secrets), s.HealthCheck.Path)
	}
	rig.Equal(t, summary("dev", "api"), `map[A:a] 0 0 "/up"`)
	rig.Equal(t, summary("dev", "worker"), `map[] 0 0 ""`)
	rig.Equal(t, summary("prod", "api"), `map[A:a B:b PROD:p] 1 1 "/up"`)
	rig.Equal(t, summary("prod", "worker"), `map[B:b] 0 0 ""`)
}

func TestMistakeInTheDefaultsIsReportedOnceWhereItWasWritten(t *testing.T) {
	const web = "  web: {image: {ecr: shop/web}}\n"
	defaults := func(settings string, lines ...string) string {
		return withAPI(lines...) + web + "defaults: " + settings + "\n"
	}
	wantEachReportedOnce(t, []mistake{
		{"a key", defaults("{memroy: 512}"), ":9:12: defaults.memroy: " + says.UnknownKey("memory")},
		{"a value", defaults("{cpu: 300}"), ":9:17: defaults.cpu: " + says.FargateCPU(300)},
		{"a value that suits only some", defaults("{memory: 512}", "cpu: 1024"),
			":9:20: defaults.memory: " + says.FargateMemory(512, 1024, says.Steps(2048, 8192, 1024)) + " " + says.InheritedBy("api")},
		{"a value that does not suit a process", defaults("{memory: 512}", "processes: {mail: {cpu: 1024}}"),
			says.InheritedBy("api/mail")},
		{"a service's own value", defaults("{cpu: 1024}", "memory: 512"), ":7:13: services.api.memory: "},
		{"an environment's", withDev("defaults: {cpu: 300}"), ":3:57: environments.dev.defaults.cpu: "},
		{"a key that a service lacks", header + "environments: {dev: {region: us-east-1}}\ndefaults: {cpu: 512}\nservices: {api: {}}\n", ":5:12: services.api.image: missing"},
		{"a variable with no value", defaults("{env: {A: }}"), "defaults.env.A: " + says.NoText},
		{"a null for no default", defaults("{env: {A: a}}", "env: {B: }"), "services.api.env.B: " + says.NoText},
		{"a list", defaults("[a]"), ":9:1: defaults: found a list"},
		{"processes", defaults("{processes: {mail: {}}}"), "defaults.processes: defaults cannot have processes"},
		{"turning off a misspelt service", withDev("services: {apo: {enabled: false}}") + "defaults: {image: {ecr: a/b}}\n",
			says.NothingToTurnOff("api")},
	})
	rig.Lacks(t, problems(t, defaults("{memroy: 512}")).Error(), "inherited")
}

func TestMisspeltEntryThatTheDefaultsMakeAServiceIsAWarning(t *testing.T) {
	text := withDev("services: {apo: {cpu: 512}}") + "defaults: {image: {ecr: a/b}}\n"
	rig.Contains(t, parse(t, text).Warnings().Error(), `did you mean "api"?`)
	rig.Equal(t, len(parse(t, strings.Replace(text, "apo", "tool", 1)).Warnings()), 0)
}
