package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

func TestSubFillsFiveNamesAndAPlainValueStaysText(t *testing.T) {
	c := parse(t, `
app: shop
registry: {region: us-east-1, account: 111111111111}
tags: {app: !Sub "${app}", stage: !Sub "${env}"}
x-all: &all !Sub ${app} ${env} ${service} ${region} ${account}
defaults:
  image: {ecr: !Sub "${app}/${service}"}
  env: {ALL: *all, PLAIN: "${env}", ESCAPED: !Sub "${!HOME}/$PATH/${env}"}
services:
  api: {processes: {mail: {command: [!Sub "${service}"]}}}
  web: {port: 80, routes: [{host: !Sub "${env}.example.com"}]}
environments:
  dev: {region: us-east-1, account: 011111111111, namespace: !Sub "${env}.internal"}
  prod: {region: eu-west-1, account: 222222222222}
`)
	dev, prod := c.Environments["dev"], c.Environments["prod"]
	rig.Equal(t, dev.Services["api"].Env, map[string]string{"ALL": "shop dev api us-east-1 011111111111", "PLAIN": "${env}", "ESCAPED": "${HOME}/$PATH/dev"})
	rig.Equal(t, prod.Services["web"].Env["ALL"], "shop prod web eu-west-1 222222222222")
	rig.Equal(t, prod.Services["api"].Processes["mail"].Command, []string{"api"})
	rig.Equal(t, prod.Services["web"].Routes[0].Host+" "+dev.Namespace, "prod.example.com dev.internal")
	rig.Equal(t, c.Repositories(), []string{"shop/api", "shop/web"})
	rig.Equal(t, fmt.Sprint(c.Tags, prod.Tags), "map[app:shop] map[app:shop stage:prod]")
}

func TestImportsAndAnUnnamedAccountWaitForSynthesis(t *testing.T) {
	loaded := parse(t, withAPI(
		`env: {HOST: !ImportValue "${env}-db:Host", BUCKET: !Sub "logs-${account}", OWN: !ImportValue "of-${account}"}`,
		`secrets: {A: {secretsManager: !ImportValue secret, field: a, kmsKey: !ImportValue key}}`,
		`securityGroups: [!ImportValue clients]`,
		`taskRole: !ImportValue role`,
		`executionRole: !Sub arn:aws:iam::${account}:role/run`,
		`permissions: [{actions: [s3:GetObject], resources: [!ImportValue bucket]}]`,
		`overrides: {container: {DnsServers: [!ImportValue dns], StartTimeout: !ImportValue seconds}}`,
		`sidecars: {agent: {secrets: {B: {secretsManager: !Sub "${account}/agent"}}}}`,
		`jobs: {report: {schedule: rate(5 minutes), command: [a], env: {TO: !ImportValue topic}}}`,
		`processes: {mail: {env: {QUEUE: !ImportValue queue}}}`,
	)).Environments["prod"].Services["api"]
	resolve := func(account string) *config.Service {
		return loaded.Resolved(account, func(export string) string { return "<" + export + ">" })
	}
	resolve("an earlier account")
	s := resolve("ACCOUNT")
	rig.Equal(t, s.Processes["mail"].Env, map[string]string{"HOST": "<prod-db:Host>", "BUCKET": "logs-ACCOUNT", "OWN": "<of-ACCOUNT>", "QUEUE": "<queue>"})
	rig.Equal(t, s.Secrets["A"], config.Secret{SecretsManager: "<secret>", Field: "a", KMSKey: "<key>"})
	rig.Equal(t, []string{s.SecurityGroups[0], s.TaskRole, s.ExecutionRole, s.Permissions[0].Resources[0]},
		[]string{"<clients>", "<role>", "arn:aws:iam::ACCOUNT:role/run", "<bucket>"})
	rig.Equal(t, fmt.Sprint(s.Overrides.Container), "map[DnsServers:[<dns>] StartTimeout:<seconds>]")
	rig.Equal(t, s.Sidecars["agent"].Secrets["B"].SecretsManager+" "+s.Jobs["report"].Env["TO"], "ACCOUNT/agent <topic>")
}

func TestMistakeInATagIsReportedOnce(t *testing.T) {
	const five = "use ${app}, ${env}, ${service}, ${region} or ${account}"
	const early = `secrets: {A: {ssm: !Sub "/${account}/a"}}`
	wantEachReportedOnce(t, []mistake{
		{"an unknown name", withAPI("user: !Sub ${stage}"), `:7:11: services.api.user: "${stage}" is not a variable that Holdfast knows; ` + five},
		{"one of CloudFormation's names", withAPI("taskRole: !ImportValue ${AWS::Region}-role"), five},
		{"a name that is not closed", withAPI("user: !Sub ${env"), five},
		{"an unknown name in the defaults", withAPI() + "defaults: {user: !Sub '${x}'}\n", ":8:18: defaults.user: "},
		{"CloudFormation's list", withAPI("user: !Sub [a, {b: c}]"), "!Sub takes one string"},
		{"a function in an import", withAPI("env: {A: !ImportValue {Fn::Sub: a}}"), "!ImportValue takes one string"},
		{"an import of no name", withAPI("taskRole: !ImportValue"), `"" cannot name an export`},
		{"a bad export name", withAPI("env: {A: !ImportValue db_host}"), `"db_host" cannot name an export`},
		{"an import where a value is needed early", withAPI("cpu: !ImportValue size"), "!ImportValue is for variables, secrets' ARNs,"},
		{"an import in an environment", withDev("namespace: !ImportValue name"), "!ImportValue is for"},
		{"an import that could turn the breaker off", withAPI("overrides: {service: {DeploymentConfiguration: {DeploymentCircuitBreaker: {Enable: !ImportValue a}}}}"),
			says.NotOverridable},
		{"an account that is needed early", withAPI(early), "the environment names no account; set the environment's account"},
		{"a service's name outside one", withDev("namespace: !Sub '${service}.internal'"), "${service} has no value outside a service"},
		{"an environment's name outside one", strings.Replace(withAPI(), "registry: {region: us-east-1}", "registry: {region: !Sub '${region}'}", 1), "no value outside an environment"},
		{"a region from itself", strings.Replace(withAPI(), "dev: {region: us-east-1}", "dev: {region: !Sub '${region}'}", 1), "get their values from this key"},
		{"a bad name for the app", strings.Replace(withAPI("serviceName: !Sub ${app}"), "app: shop", "app: shop.", 1), ":1:6: app: "},
		{"no region", strings.Replace(withAPI("serviceName: !Sub ${region}-a"), "dev: {region: us-east-1}", "dev: {}", 1), "dev.region: missing"},
		{"a result that is no number", withDev("defaults: {cpu: !Sub '${env}'}"), says.NotWholeNumber("dev")},
		{"a text for a list", withAPI("securityGroups: !Sub sg-${app}"), "write a list"},
		{"a bad ARN around the account", withAPI("taskRole: !Sub arn:aws:iam::${account}:user/a"),
			says.WrongKindOfARN("arn:aws:iam::${account}:user/a", "arn:aws:iam::ACCOUNT:role/")},
		{"a token by way of an escape", withAPI("user: !Sub ${!Token[account]}"), "one of its own placeholders"},
		{"a dynamic reference", withAPI("user: !Sub '{{resolve:ssm:/a}}'"), says.DynamicReference},
	})
	parse(t, withAPI(early, "enabled: false"))
}

func TestRefusedValueThatLacksSubGetsAHint(t *testing.T) {
	const hint = "put !Sub before the value"
	wantEachReportedOnce(t, []mistake{
		{"a parameter's name", withAPI(`secrets: {A: {ssm: "/shop/${env}/a"}}`), "(${env} is plain text here; to fill it in, " + hint + ")"},
		{"a secret's name", withAPI(`secrets: {A: {secretsManager: "${app}/a"}}`), hint},
		{"a service's name in ECS", withAPI("serviceName: ${service}-a"), hint},
		{"a default", withAPI() + "defaults: {logs: {group: '/ecs/${env}'}}\n", hint},
	})
	for name, text := range map[string]string{
		"text that !Sub has escaped":   withAPI(`secrets: {A: {ssm: !Sub "/shop/${!env}/a"}}`),
		"a name that !Sub lacks":       withAPI(`secrets: {A: {ssm: "/shop/${stage}/a"}}`),
		"a mistake in something else":  withAPI("usr: ${env}"),
		"a key that cannot take a tag": strings.Replace(withAPI(), "dev: {region: us-east-1}", "dev: {region: '${region}'}", 1),
	} {
		if got := problems(t, text).Error(); strings.Contains(got, hint) {
			t.Errorf("%s gets the hint: %s", name, got)
		}
	}
}
