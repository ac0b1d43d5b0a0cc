package config_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/workload"
)

func TestProcessInheritsTheProgramAndNotHowItServes(t *testing.T) {
	c := parse(t, header+`
services:
  web:
    image: {ecr: shop/web}
    memory: 1024
    port: 80
    routes: [{path: /*}]
    probe: {command: [ok]}
    scaling: {max: 5}
    env: {A: shared, B: shared, C: shared}
    secrets: {KEY: {ssm: /key}, GONE: {ssm: /gone}}
    sidecars: {agent: {after: {app: healthy}}, proxy: {}}
    deployment: {strategy: canary, settle: 5s}
    preRelease: {command: [migrate]}
    jobs: {report: {schedule: rate(5 minutes), command: [report]}}
    processes:
      mail: {count: 2, env: {B: own, C: null, D: null}, secrets: {GONE: null, KEY: {secretsManager: key}}, sidecars: {proxy: null}}
      bulk:
environments:
  dev: {region: us-east-1, services: {web: {processes: {bulk: {enabled: false}}}}}
  prod: {region: us-east-1, services: {web: {env: {A: prod, D: prod}, processes: {mail: {scaling: {max: 9}}}}}}
`)
	dev, prod := c.Environments["dev"].Services["web"], c.Environments["prod"].Services["web"]
	mail := dev.Processes["mail"]
	rig.Equal(t, fmt.Sprint(mail.Env, prod.Processes["mail"].Env), "map[A:shared B:own] map[A:prod B:own]")
	rig.Equal(t, fmt.Sprint(mail.Secrets), "map[KEY:{ key  }]")
	rig.Equal(t, mail.Memory, 1024)
	rig.Equal(t, mail.Port == 0 && mail.Routes == nil && mail.Probe == nil && mail.Scaling == nil && mail.PreRelease == nil && mail.Jobs == nil, true)
	rig.Equal(t, !mail.Deployment.Shifts() && mail.Deployment.Settle == 5*time.Second, true)
	rig.Equal(t, len(mail.Settings.Sidecars), 1)
	rig.Equal(t, mail.Settings.Sidecars["agent"].After["app"], workload.Started)
	rig.Equal(t, dev.Settings.Sidecars["agent"].After["app"], workload.Healthy)
	rig.Equal(t, dev.Processes["bulk"], nil)
	rig.Equal(t, prod.Processes["bulk"].Env["D"], "prod")
	rig.Equal(t, prod.Processes["mail"].Count == nil && prod.Processes["mail"].Scaling.Max == 9, true)
}

func TestMistakeInAProcessIsReportedOnceWhereItWasWritten(t *testing.T) {
	const two = "processes: {a: {}, b: {}}"
	own := func(settings string) string { return "processes: {a: {" + settings + "}}" }
	named := func(lines ...string) string {
		return strings.ReplaceAll(withAPI(lines...), "{region: us-east-1}, prod: {region: us-east-1}", "{region: us-east-1, namespace: shop.internal}")
	}
	const found, long = "port: 80, discovery: serviceConnect", "abcdefghijklmnopqrstuvwxyzabcdef"
	wantEachReportedOnce(t, []mistake{
		{"a value that all inherit", withAPI("stopTimeout: 1h", two), ":7:18: services.api.stopTimeout: "},
		{"a key that all inherit", withAPI("comand: [a]", two), "services.api.comand: " + says.UnknownKey("command")},
		{"a value that is wrong only for a process", withAPI("memory: 512", own("cpu: 1024")),
			says.Steps(2048, 8192, 1024) + " " + says.InheritedBy("a")},
		{"a value of its own", withAPI(own("count: -1")), "services.api.processes.a.count: "},
		{"an image", withAPI(own("image: {ecr: x/y}")), "processes.a.image: every process runs its service's image"},
		{"a migration", withAPI(own("preRelease: {command: [m]}")), "processes.a.preRelease: this setting runs once in a release"},
		{"a smoke test", withAPI(own("postRelease: {command: [m]}")), "processes.a.postRelease: this setting runs once in a release"},
		{"a smoke test with no command", withAPI("postRelease: {}", two), "services.api.postRelease: the task needs a command"},
		{"processes", withAPI(own(two)), "a process cannot have processes"},
		{"a role", withAPI(own("taskRole: arn:aws:iam::111111111111:role/r")), "shares its service's roles"},
		{"another architecture", withAPI(own("architecture: arm64")), "checked for amd64"},
		{"another network mode", onEC2(own("networkMode: bridge")), "its awsvpc mode"},
		{"another retention", withAPI(own("logs: {retentionDays: 7}")), says.ProcessSharesLogGroup},
		{"a list", withAPI("processes: {a: [x]}"), "services.api.processes.a: found a list"},
		{"a bad name", withAPI("processes: {Mail: {}}"), says.UnusableName("Mail")},
		{"eleven", withAPI("processes: {" + strings.Join(strings.Split("abcdefghijk", ""), ": {}, ") + ": {}}"),
			says.TooManyProcesses(11)},
		{"the service's route", withAPI("port: 80", "routes: [{path: /*}]", own("port: 80, routes: [{path: /*}]")), "api and api/a both claim"},
		{"a load balancer that is not there", withAPI(own("port: 80, routes: [{path: /*}], loadBalancer: internal")), "processes.a.routes: the environment has no internal"},
		{"the name of a service", named(own(found)) + "  api-a: {image: {ecr: shop/api}}\n", "as api-a, which is the name of api-a"},
		{"a name too long to find", strings.Replace(named("processes: {"+long+": {"+found+"}}"), "  api:", "  "+long+":", 1), "shorten its name"},
	})
	rig.Lacks(t, problems(t, withAPI("stopTimeout: 1h", two)).Error(), "inherited", "(in ")
}
