package config_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

// layers holds the settings of one service, api, in each place that can have some.
type layers struct{ defaults, devDefaults, prodDefaults, shared, dev, prod string }

// String puts each layer on a line of its own: those of the app on 3 and 4, dev's on 8 and 9, and prod's on 12 and 13.
func (l layers) String() string {
	const environment = "  %s:\n    region: us-east-1\n    defaults: {%s}\n    services: {api: {%s}}\n"
	return header + "defaults: {" + l.defaults + "}\nservices: {api: {image: {ecr: shop/api}, " + l.shared + "}}\nenvironments:\n" +
		fmt.Sprintf(environment, "dev", l.devDefaults, l.dev) + fmt.Sprintf(environment, "prod", l.prodDefaults, l.prod)
}

func inProcess(settings string) string { return "processes: {mail: {" + settings + "}}" }

// removables are settings in which @ stands for a key's value, with a value for it.
var removables = map[string]string{
	"env: @":                                "{A: a}",
	"env: {A: @}":                           "a",
	"secrets: @":                            "{A: {ssm: !Sub '/${env}/a'}}",
	"secrets: {A: @}":                       "{ssm: !Sub '/${env}/a'}",
	"memory: @":                             "1024",
	"command: @":                            "[a]",
	"spot: @":                               "{base: 1}",
	"labels: {a: @}":                        "b",
	"tags: {a: @}":                          "b",
	"ulimits: {core: @}":                    "5",
	"volumes: {cache: @}":                   "{}",
	"sidecars: {agent: @}":                  "{command: [a]}",
	"overrides: {container: {Hostname: @}}": "a",
}

// nested are removables below something that is not there without them.
var nested = map[string]string{
	"volumes: {cache: {efs: @}}":                                 "{fileSystem: fs-0123abcd}",
	"sidecars: {agent: {env: {A: @}}}":                           "a",
	"spot: {base: @}":                                            "1",
	"overrides: {container: {LinuxParameters: {MaxSwap: @}}}":    "1",
	"sidecars: {agent: {overrides: {container: {Hostname: @}}}}": "a",
}

func filledWith(setting, value string) string { return strings.Replace(setting, "@", value, 1) }

func TestEmptyValueOverAnInheritedOneIsRefusedAtItsLine(t *testing.T) {
	all := maps.Clone(removables)
	maps.Copy(all, nested)
	for setting, value := range all {
		full, empty := filledWith(setting, value), filledWith(setting, "")
		for text, line := range map[layers]int{
			{defaults: full, prodDefaults: empty}:                12,
			{defaults: full, shared: empty}:                      4,
			{prodDefaults: full, shared: empty}:                  4,
			{shared: full, prod: empty}:                          13,
			{shared: full + ", " + inProcess(empty)}:             4,
			{shared: inProcess(full), prod: inProcess(empty)}:    13,
			{shared: inProcess(empty), prod: full}:               4,
			{defaults: "<<: {" + full + "}, " + topLevel(empty)}: 3,
		} {
			got := problems(t, text.String())
			if len(got) != 1 || got[0].Line != line || !strings.Contains(got[0].Message, "write null") {
				t.Errorf("%s\ngot %v\nwant one problem on line %d that says how to remove the value", text, got, line)
			}
		}
	}
}

// topLevel returns a setting's first key, with no value.
func topLevel(setting string) string {
	key, _, _ := strings.Cut(setting, ":")
	return key + ": "
}

func TestCommentingOutTheLastLineUnderAKeyLosesNothing(t *testing.T) {
	const shared = header + `x-nothing: &nothing
services:
  api:
    image: {ecr: shop/api}
    preRelease: {command: [migrate]}
    secrets: {DB: {ssm: /db}}
    env: {A: a}
    processes: {mail: {}}
environments:
  prod:
    region: us-east-1
    services:
      api:
`
	const why = ": there is no value here, which would remove what line "
	wantEachReportedOnce(t, []mistake{
		{"a migration", shared + "        preRelease:\n          # timeout: 1h\n", ":16:9: environments.prod.services.api.preRelease" + why + "7 sets"},
		{"secrets", shared + "        secrets:\n          # KEY: {ssm: /key}\n        cpu: 512\n", ":16:9: environments.prod.services.api.secrets" + why + "8"},
		{"variables", shared + "        env:\n          # A: b\n", ":16:9: environments.prod.services.api.env" + why + "9"},
		{"processes", shared + "        processes:\n", "api.processes" + why + "10"},
		{"an alias", shared + "        env: *nothing\n", ":16:9: environments.prod.services.api.env" + why},
		{"a key alone in braces", shared + "        {env}\n", "api.env" + why},
		{"an environment's tag", withDev("tags: {a: }") + "tags: {a: b}\n", "environments.dev.tags.a" + why},
		{"an environment's merge key", withDev("<<: {protected: true}, protected: "), "environments.dev.protected" + why},
		{"the first of two merged", withAPI("<<: [{env: }, {env: {A: a}}]"), "services.api.env" + why},
	})
}

func TestEmptyValueThatWouldTurnSomethingOffOrOpenItIsRefused(t *testing.T) {
	const ci = "pipelines: {ci: {principal: 'arn:aws:iam::111111111111:role/ci', services: }}"
	const read = "permissions: [{actions: [s3:GetObject], resources: ['*'], conditions: {StringEquals: %s}}]"
	wantEachReportedOnce(t, []mistake{
		{"CloudFront", withDev("edge: "), "environments.dev.edge: there is no value here, which would turn this off"},
		{"a migration", withAPI("preRelease:", "  # command: [migrate]"), ":7:5: services.api.preRelease: there is no value here"},
		{"a file system", withAPI("volumes: {data: {efs: }}"), "volumes.data.efs: there is no value here"},
		{"a load balancer's callers", withDev("loadBalancer: {allowFrom: }"), "allowFrom: there is no value here, which would allow all"},
		{"a pipeline's services", withDev(ci), "ci.services: there is no value here, which would allow all"},
		{"a condition's values", withAPI(fmt.Sprintf(read, "{'aws:SourceVpc': }")), "aws:SourceVpc: there is no value here"},
		{"a condition's keys", withAPI(fmt.Sprintf(read, "null")), "StringEquals: there is no value here"},
		{"a sidecar", withAPI("sidecars: {agent: }"), "sidecars.agent: there is no value here"},
		{"a limit", withAPI("ulimits: {core: }"), "ulimits.core: there is no value here"},
		{"a process's variable", withAPI(inProcess("env: {A: }")), "mail.env.A: " + says.NoText},
		{"an overridden label", withAPI("overrides: {container: {DockerLabels: {a: }}}"), "DockerLabels.a: there is no value here"},
	})
}

func TestEmptyValueThatLosesNothingIsTaken(t *testing.T) {
	text := layers{shared: "env: , volumes: {cache: }, processes: {mail: }", dev: "env: , secrets: , processes: {mail: }"}.String()
	api := parse(t, text).Environments["dev"].Services["api"]
	rig.Equal(t, fmt.Sprint(slices.Collect(maps.Keys(api.Volumes)), slices.Collect(maps.Keys(api.Processes))), "[cache] [mail]")
}

// contents lists all that the removables can give a service.
func contents(s *config.Service) string {
	return fmt.Sprint(s.Env, s.Secrets, s.Memory, s.Command, s.Spot, s.Labels, s.Tags, s.Ulimits, s.Volumes, s.Sidecars, s.Overrides)
}

func TestNullAddsNothingWhereThereIsNothingToRemove(t *testing.T) {
	all, nothing := maps.Clone(removables), contents(&config.Service{})
	maps.Copy(all, nested)
	for setting, value := range all {
		full, null := filledWith(setting, value), filledWith(setting, "null")
		for _, text := range []layers{
			{shared: inProcess(null), prod: full},
			{shared: inProcess(""), prodDefaults: full, dev: inProcess(null)},
			{shared: inProcess(null), dev: inProcess(null), prod: full},
			{shared: inProcess(""), devDefaults: null, prod: full},
			{shared: inProcess(""), dev: null, prod: full},
			{shared: inProcess(""), defaults: null, prod: full},
			{shared: inProcess("") + ", " + null, prodDefaults: full},
		} {
			for name, s := range parse(t, text.String()).Environments["dev"].Services["api"].All() {
				if got := contents(s); got != nothing {
					t.Errorf("%s\ndev's process %q has %s", text, name, got)
				}
			}
		}
	}
}

func TestNullRemovesInEveryLayerAndASecondOneBringsNothingBack(t *testing.T) {
	for setting, value := range removables {
		full, null := filledWith(setting, value), filledWith(setting, "null")
		for _, text := range []layers{
			{shared: inProcess(""), defaults: full, devDefaults: null},
			{shared: inProcess("") + ", " + null, defaults: full},
			{shared: inProcess("") + ", " + full, dev: null},
			{shared: inProcess(null) + ", " + full},
			{shared: inProcess(null) + ", " + full, dev: inProcess(null)},
			{shared: inProcess(null) + ", " + full, dev: inProcess(topLevel(null) + "null")},
			{shared: inProcess(topLevel(null)+"null") + ", " + full, dev: inProcess(null)},
		} {
			c := parse(t, text.String())
			if got := contents(c.Environments["dev"].Services["api"].Processes["mail"]); got != contents(&config.Service{}) {
				t.Errorf("%s\nthe process has %s", text, got)
			}
		}
	}
}

func TestNullLeavesWhatIsAroundIt(t *testing.T) {
	const job = "jobs: {a: {schedule: rate(5 minutes), command: [a], timeout: 1m, env: {A: a, B: b}}}"
	c := parse(t, layers{
		shared: "count: 3, spot: {base: 1}, secrets: {A: {secretsManager: !Sub '${env}/a', field: f}}, env: {<<: {X: x, Y: y}, X: null}, " + job,
		dev:    "scaling: {queue: null}, spot: {base: null, spotWeight: null}, secrets: {A: {field: null}}, jobs: {a: {env: {A: null}}, b: {cpu: null}}",
	}.String())
	api := c.Environments["dev"].Services["api"]
	rig.Equal(t, fmt.Sprint(*api.Count, api.Scaling, api.Spot, api.Env, len(api.Jobs), api.Jobs["a"].Env), "3 <nil> &{0 0 0} map[Y:y] 1 map[B:b]")
	rig.Equal(t, api.Secrets["A"], config.Secret{SecretsManager: "dev/a"})
	rig.Equal(t, len(c.Warnings()), 0)
}

func TestNullThatCannotDoWhatItSaysIsReported(t *testing.T) {
	wantEachReportedOnce(t, []mistake{
		{"a shared service", withDev("services: {api: null}"), "environments.dev.services.api: null cannot stand for a service or a process"},
		{"a new process", withAPI("processes: {mail: ~}"), "write {enabled: false}"},
		{"a job's variable", withAPI("env: {A: a}", "jobs: {a: {schedule: rate(5 minutes), command: [a], env: {A: null}}}"),
			"jobs.a.env.A: a job gets all of its service's variables"},
		{"an unknown key", withAPI("scaling: {qeue: null}"), says.UnknownKey("queue")},
	})
	wantEachWarnedOfOnce(t, []mistake{{"a slip", layers{shared: "env: {DEBUG: a}", prod: "env: {DEBGU: null}"}.String(), "env.DEBGU: this null removes nothing"}})
	wantNoWarning(t, layers{shared: inProcess("volumes: {cache: null}"), prod: "volumes: {cache: {}}"}.String())
}

func TestEmptyValueThatWouldLiftARestrictionIsRefused(t *testing.T) {
	const read = "permissions: [{actions: [s3:GetObject], resources: ['*'], %s: }]"
	var all []mistake
	for key, text := range map[string]string{
		"conditions":     withAPI(fmt.Sprintf(read, "conditions")),
		"deny":           withAPI(fmt.Sprintf(read, "deny")),
		"host":           withAPI("port: 80", "routes: [{path: /a, host: }]"),
		"path":           withAPI("port: 80", "routes: [{host: a.example.com, path: }]"),
		"routes[0]":      withAPI("port: 80", "routes:", "  - # path: /a"),
		"loadBalancer":   withAPI("port: 80", "routes: [{path: /a}]", "loadBalancer:"),
		"enabled":        withAPI("enabled:"),
		"user":           withAPI("sidecars: {agent: {command: [a], user: }}"),
		"image":          withAPI("sidecars: {agent: {command: [a], image: }}"),
		"releaseAfter":   withAPI("releaseAfter:"),
		"readOnlyRoot":   withAPI("readOnlyRoot:"),
		"readOnly":       withAPI("volumes: {a: {}}", "mounts: [{volume: a, path: /a, readOnly: }]"),
		"accessPoint":    withAPI("volumes: {a: {efs: {fileSystem: fs-0123abcd, accessPoint: }}}"),
		"field":          withAPI("secrets: {A: {secretsManager: a, field: }}"),
		"memberOf":       withAPI("placement: {memberOf: }"),
		"rollbackAlarms": withAPI("deployment: {rollbackAlarms: }"),
		"timeout":        withAPI("jobs: {a: {schedule: rate(5 minutes), command: [a], timeout: }}"),
		"protected":      withDev("protected: "),
		"account":        withDev("account: "),
		"profile":        withDev("profile: "),
		"nat":            withDev("network: {nat: }"),
		"webAcl":         withDev("loadBalancer: {webAcl: }"),
		"certificate":    withDev("loadBalancer: {certificate: }"),
		"required":       header + "environments: {a: {region: us-east-1}, b: {region: us-east-1, promotion: {from: a, required: }}}",
	} {
		all = append(all, mistake{key, text, key + ": there is no value here"})
	}
	const condition = "permissions: [{actions: [s3:GetObject], resources: ['*'], conditions: {StringEquals: %s}}]"
	wantEachReportedOnce(t, append(all,
		mistake{"no keys", withAPI(fmt.Sprintf(condition, "{}")), "StringEquals: this is empty"},
		mistake{"no values", withAPI(fmt.Sprintf(condition, "{a: []}")), "StringEquals.a: this is empty"},
		mistake{"no services", withDev("pipelines: {ci: {principal: 'arn:aws:iam::111111111111:role/ci', services: []}}"), "services: the list is empty"},
	))
	parse(t, withAPI("port: 80", "healthCheck: {path: , timeout: }", "user: null"))
}

func TestTagWithNoTextIsRefused(t *testing.T) {
	const want = "A: there is no text here"
	wantEachReportedOnce(t, []mistake{
		{"!Sub", withAPI("env:", "  A: !Sub", "    # ${env}"), want},
		{"over a value", layers{shared: "env: {A: a}", prod: "env: {A: !Sub }"}.String(), want},
		{"!!str", withAPI("env:", "  A: !!str"), want},
		{"a block", withAPI("env:", "  A: |", "# a"), want},
		{"an item", withAPI("command:", "  - !Sub # ${env}"), "command[0]: there is no text here"},
	})
	rig.Equal(t, parse(t, withAPI(`env: {A: !Sub ""}`)).Environments["dev"].Services["api"].Env["A"], "")
}
