package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/says"
)

// The configs here are well formed, and would fail in the CDK, in a deploy, or some time after one.

const (
	ownImage   = "image: {ecr: shop/api}, "
	dev        = "dev: {region: us-east-1}"
	sharedRole = "arn:aws:iam::111111111111:role/team"
	teamVPC    = `network: {existing: {id: vpc-0123abcd, cidr: 10.9.0.0/16,
    subnets: [{zone: us-east-1a, private: subnet-0000000a, public: subnet-0000001a}, {zone: us-east-1b, private: subnet-0000000b, public: subnet-0000001b}]}}`
)

// entries joins a form, written once for each number below count.
func entries(count int, form string) string {
	all := make([]string, count)
	for i := range all {
		all[i] = strings.ReplaceAll(form, "#", fmt.Sprint(i))
	}
	return strings.Join(all, ", ")
}

func text(length int) string { return strings.Repeat("x", length) }

func jobAt(cron string) string {
	return withAPI("jobs: {j: {schedule: 'cron(" + cron + ")', command: [j], timeout: 1m}}")
}

// scaled is a service with bounds and schedules, each of which is given as its name and its bounds.
func scaled(bounds string, schedules ...string) string {
	for i, s := range schedules {
		schedules[i] = strings.Replace(s, ":", ": {schedule: rate(1 day),", 1) + "}"
	}
	return withAPI("scaling: {" + bounds + ", schedules: {" + strings.Join(schedules, ", ") + "}}")
}

func twice(settings string) string {
	return "dev: {region: us-east-1, " + settings + "}, prod: {region: us-east-1, " + settings + "}"
}

func wantEachWarnedOfOnce(t *testing.T, mistakes []mistake) {
	for _, c := range mistakes {
		t.Run(c.name, func(t *testing.T) {
			if got := parse(t, c.text).Warnings(); len(got) != 1 || !strings.Contains(got[0].String(), c.want) {
				t.Errorf("got:\n%v\nwant one warning with: %s", got, c.want)
			}
		})
	}
}

func wantNoWarning(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if got := parse(t, text).Warnings(); len(got) > 0 {
			t.Errorf("got:\n%v\nwant no warning for:\n%.500s", got, text)
		}
	}
}

func TestEachFieldOfACronIsInRange(t *testing.T) {
	wantEachReportedOnce(t, []mistake{
		{"Unix's Sunday", jobAt("0 3 ? * 0 *"), `:7:26: services.api.jobs.j.schedule: AWS does not take "0" as the day of the week; use SUN to SAT, or 1 for Sunday`},
		{"a minute", jobAt("0,60 3 * * ? *"), `"60" as the minute`},
		{"the end of a range", jobAt("0 9-24 * * ? *"), `"9-24" as the hour`},
		{"a day", jobAt("0 3 32W * ? *"), `"32W" as the day of the month`},
		{"a month", jobAt("0 3 1 MON ? *"), `"MON" as the month`},
		{"a year", jobAt("0 3 1 * ? 26"), `"26" as the year`},
		{"a sixth week", jobAt("0 3 ? * 2#6 *"), `"2#6" as the day of the week`},
		{"two with #", jobAt("0 3 ? * 3#1,6#3 *"), "only for a single day of the week"},
		{"a question mark elsewhere", jobAt("? 3 * * ? *"), `"?" as the minute`},
		{"a stray comma", jobAt("0, 3 * * ? *"), `"" as the minute`},
		{"too long", jobAt(strings.Repeat("1,", 125) + "1 3 * * ? *"), "Scheduler takes 256"},
		{"in scaling", withAPI("scaling: {max: 2, schedules: {s: {schedule: 'cron(0 24 * * ? *)', min: 1}}}"), `schedules.s.schedule: AWS does not take "24"`},
		{"in a process", withAPI("processes: {p: {jobs: {j: {schedule: 'cron(0 3 0 * ? *)', command: [j]}}}}"), "processes.p.jobs.j.schedule: AWS does not"},
	})
	wantEachWarnedOfOnce(t, []mistake{
		{"a step over its field", jobAt("*/90 * * * ? *"), "use a step of 1 to 59, or a rate"},
		{"a day in full", jobAt("0 3 ? * MONDAY *"), "write MON for MONDAY"},
	})
	for _, cron := range []string{
		"0/15 * * * ? *", "*/5 8-17/2 ? * mon-fri *", "59 23 L * ? 2199", "0 0 LW JAN,7 ? *", "0 0 L-3 * ? *", "0 20-2 3W * ? *",
		"15 10 ? * 6L 2030-2040", "0 0 ? * FRIL *", "0 0 ? * L *", "0 0 ? * TUE#2 *", "05 0 1,15 1/3 ? *", "0 0 ? * 1,7 *",
	} {
		wantNoWarning(t, jobAt(cron))
	}
}

func TestSchedulesLeaveBoundsThatAWSTakes(t *testing.T) {
	wantEachReportedOnce(t, []mistake{
		{"a max below every min", scaled("min: 2, max: 4", "night: max: 1"), "schedules.night.max: 1 is below the min of 2, which stays in force, so AWS would refuse the change; add min: 1"},
		{"a min above every max", scaled("max: 4", "peak: min: 5"), "schedules.peak.min: 5 is above the max of 4"},
		{"in a process", withAPI("processes: {p: {scaling: {max: 4, schedules: {s: {schedule: rate(1 day), min: 5}}}}}"), "processes.p.scaling.schedules.s.min: 5 is above"},
		{"too many", withAPI("scaling: {max: 4, schedules: {" + entries(201, "s#: {schedule: rate(1 day), min: 1}") + "}}"), "at most 200 schedules"},
	})
	wantEachWarnedOfOnce(t, []mistake{
		{"a min above the night's max", scaled("max: 4", "night: min: 0, max: 0", "day: min: 2"), "day.min: AWS refuses a min of 2 while the max of 0 is in force"},
		{"a max below the day's min", scaled("max: 4", "night: max: 2", "day: min: 3, max: 4"), "night.max: AWS refuses a max of 2 while the min of 3"},
	})
	wantNoWarning(t, scaled("max: 4", "night: min: 0, max: 0", "day: min: 2, max: 8"), scaled("max: 4", "night: min: 1", "day: min: 4"))
}

func TestServiceThatNothingWakesGetsAWarning(t *testing.T) {
	const queue = "queue: {name: q, messagesPerTask: 5}"
	wantEachWarnedOfOnce(t, []mistake{
		{"requests", withAPI("port: 80", "routes: [{path: /*}]", "scaling: {min: 0, max: 4, requestsPerMinute: 9}"), ":9:20: services.api.scaling.min: with no task there is no"},
		{"a process on CPU", withAPI("processes: {p: {scaling: {min: 0, max: 4, cpuPercent: 50}}}"), "processes.p.scaling.min: with no task"},
		{"a schedule's min", scaled("max: 4, memoryPercent: 50", "night: min: 0"), "night.min: with no task"},
		{"a schedule's max", scaled("min: 0, max: 4, "+queue, "night: max: 0"), "night.max: this stops every task, and no schedule starts one again"},
	})
	wantNoWarning(t, scaled("min: 0, max: 4, cpuPercent: 50, "+queue), scaled("min: 0, max: 4, cpuPercent: 50", "day: min: 1"),
		scaled("min: 0, max: 4, "+queue, "night: max: 0", "day: max: 4"), scaled("min: 0, max: 4"))
}

func TestServiceWithNoWayToAnAWSServiceGetsAWarning(t *testing.T) {
	const queue = "scaling: {max: 4, queue: {name: q, messagesPerTask: 5}}, permissions: [{actions: [sqs:ReceiveMessage], resources: ['*']}]"
	closed := func(network, service string) string {
		return inEnvironments("dev: {region: us-east-1, network: {nat: none"+network+"}}, prod: {region: us-east-1}", "api: {"+ownImage+service+"}")
	}
	wantEachWarnedOfOnce(t, []mistake{
		{"a queue", closed("", queue), "scaling.queue: with nat: none, tasks have no way to reach sqs; add sqs to network.endpoints, or use nat: single (in dev)"},
		{"a permission that a process inherits", closed("", "permissions: [{actions: [s3:GetObject, kinesis:PutRecord], resources: ['*']}], processes: {p: {}}"), "actions[1]: with nat: none"},
		{"a log router", closed("", "logs: {fireLens: {image: '111111111111.dkr.ecr.us-east-1.amazonaws.com/bit:1', options: {Name: firehose, delivery_stream: a}}}"), "add kinesis-firehose"},
	})
	wantNoWarning(t, closed(", endpoints: [sqs]", queue), closed("", "permissions: [{actions: [sns:Publish], resources: ['*'], deny: true}]"))

	c := parse(t, closed("", queue))
	if err := c.Select("prod"); err != nil || len(c.Warnings()) > 0 {
		t.Errorf("with only prod selected, got %v and %v; want nothing about dev", err, c.Warnings())
	}
}

func TestNameIsNotAskedForTwice(t *testing.T) {
	const (
		root     = "{principal: 'arn:aws:iam::111111111111:root'}"
		named    = "a: {" + ownImage + "serviceName: web}"
		cluster  = "cluster: {existing: {name: main}}"
		listener = `loadBalancer: {existing: {listener: "arn:aws:elasticloadbalancing:us-east-1:111111111111:listener/app/a/1/2", securityGroup: sg-0000000d}}`
	)
	inAccount := strings.Replace(inEnvironments(twice("account: '111111111111', "+cluster), named), "registry: {", "registry: {account: '111111111111', ", 1)
	wantEachReportedOnce(t, []mistake{
		{"two services", inEnvironments(dev, named, "b: {"+ownImage+"serviceName: web}"), "services.b.serviceName: a is also named web in ECS"},
		{"a service and another's process", inEnvironments(dev, named, "b: {"+ownImage+"processes: {p: {serviceName: web}}}"), "processes.p.serviceName: a is also named"},
		{"two processes", withAPI("processes: {p: {serviceName: web}, q: {serviceName: web}}"), "q.serviceName: api/p is also named"},
		{"a service and its process", withAPI("serviceName: web", "processes: {p: {serviceName: web}}"), "the main process has this name"},
		{"two environments in one cluster", inAccount, "a of the environment dev is also named web in the cluster main"},
		{"two environments on one listener", inEnvironments(twice(teamVPC+", "+listener), "a: {"+ownImage+"port: 80, routes: [{path: /*}]}"), "on the same listener"},
		{"one namespace twice in a VPC", inEnvironments(twice(teamVPC + ", namespace: shop.internal")), "environments.prod.namespace: the environment dev has this namespace"},
		{"pipelines", withDev("pipelines: {ci-2: " + root + ", ci2: " + root + "}"), "pipelines.ci2: this and ci-2 would both get the output PipelineRoleCi2"},
		{"callers", inEnvironments(dev, "a-b: {"+ownImage+"}", "ab: {"+ownImage+"}", "z: {"+ownImage+"port: 80, allowFrom: [ab, a-b]}"), "allowFrom[1]: CloudFormation's logical ids have no hyphens"},
		{"an environment that JavaScript names", inEnvironments("constructor: {region: us-east-1}"), "environments.constructor: JavaScript reserves this name"},
		{"an endpoint likewise", withDev("network: {endpoints: [constructor]}"), "endpoints[0]: AWS has no endpoint"},
		{"tags", withDev("tags: {Team: a, team: b}"), "tags.team: " + says.TagInOtherCase("Team")},
	})
	wantEachWarnedOfOnce(t, []mistake{
		{"clusters of one name, perhaps in two accounts", inEnvironments(twice(cluster), named), "also named web in the cluster main"},
	})
	wantNoWarning(t, withAPI("serviceName: web"), inEnvironments(dev, "a: {"+ownImage+"}", "x-y: {"+ownImage+"port: 80, allowFrom: [a]}", "xy: {"+ownImage+"port: 80, allowFrom: [a]}"))
}

func TestARNIsOneThatTheEnvironmentCanUse(t *testing.T) {
	in := func(environment, setting string) string {
		return "app: shop\nenvironments: {dev: {" + environment + "}}\nservices: {api: {image: {repository: ghcr.io/acme/api}, " + setting + "}}"
	}
	allow := func(resource string) string {
		return withAPI("permissions: [{actions: ['*'], resources: ['" + resource + "']}]")
	}
	const own = "region: us-east-1, account: '222222222222'"
	wantEachReportedOnce(t, []mistake{
		{"a role with a region", withAPI("taskRole: arn:aws:iam:us-east-1:111111111111:role/team"), ":7:15: services.api.taskRole: an IAM ARN has no region; write " + sharedRole},
		{"a role by its name", withAPI("executionRole: team"), "use one like arn:aws:iam::ACCOUNT:role/"},
		{"a role with a wildcard", withAPI("taskRole: " + sharedRole + "*"),
			says.WrongKindOfARN(sharedRole+"*", "arn:aws:iam::ACCOUNT:role/")},
		{"a role of another account", in(own, "taskRole: '"+sharedRole+"'"), "AWS requires it to be in the environment's account, 222222222222"},
		{"a role of another partition", in("region: cn-north-1", "taskRole: '"+sharedRole+"'"), "start with arn:aws-cn:"},
		{"a key with no region", withAPI("secrets: {K: {ssm: /k, kmsKey: 'arn:aws:kms::111111111111:key/1'}}"), "write arn:aws:kms:us-east-1:111111111111:key/1"},
		{"a permission on a role with a region", allow("arn:aws:iam:us-east-1:111111111111:role/team"), "resources[0]: the ARN of a role, a user or a bucket has no region"},
		{"a permission on a bucket with a region", allow("arn:aws:s3:us-east-1::files/*"), "write arn:aws:s3:::files/*"},
	})
	wantNoWarning(t, allow("arn:aws:s3:us-east-1:111111111111:accesspoint/files"), in(own, "secrets: {K: {ssm: /k, kmsKey: 'arn:aws:kms:us-east-1:111111111111:key/1'}}"))
}

func TestLimitsOfSize(t *testing.T) {
	env := func(count, length int) string { return "env: {" + entries(count, "V#: "+text(length)) + "}" }
	secrets := func(count int) string { return "secrets: {" + entries(count, "K#: {ssm: /"+text(50)+"/#}") + "}" }
	unshared := func(count int) string {
		return "secrets: {" + entries(count, "K#: {ssm: !Sub '/"+text(46)+"${env}/#'}") + "}"
	}
	reads := func(count int) string {
		return "permissions: [{actions: [s3:GetObject], resources: [" + entries(count, "'arn:aws:s3:::"+text(80)+"#'") + "]}]"
	}
	job := func(length int) string {
		return withAPI("jobs: {j: {schedule: rate(5 minutes), command: [j], timeout: 1m, env: {V: '" + strings.Repeat("&", length) + "'}}}")
	}
	const room = 8192 - len(`{"containerOverrides":[{"name":"app","command":["j"],"environment":[{"name":"V","value":""}]}]}`)
	wantEachReportedOnce(t, []mistake{
		{"variables", withAPI(env(66, 1000)), ":5:3: services.api: " + says.DefinitionTooLarge},
		{"variables that a process drops", withAPI(env(66, 1000), "processes: {p: {env: {"+entries(9, "V#: null")+"}}}"),
			"services.api: " + says.DefinitionTooLarge},
		{"a process's own", withAPI(env(40, 1000), "processes: {p: {sidecars: {s: {"+env(30, 1000)+"}}}}"),
			"services.api.processes.p: " + says.DefinitionTooLarge},
		{"secrets", withAPI(env(60, 1000), secrets(40)), "with its secrets " + says.DefinitionTooLarge},
		{"the copy for a release's task", withAPI(env(62, 1000), "postRelease: {command: ["+text(2000)+"]}"),
			says.DefinitionTooLarge},
		{"a job's overrides", job(room + 1), "jobs.j: the job's command and env take 8193 characters"},
		{"the commands of a release", withAPI("preRelease: {command: ["+text(2000)+"]}", "postRelease: {command: ["+text(2000)+"]}"), "SSM allows 4096"},
		{"one statement", withAPI(reads(110)), "permissions[0]: this statement takes"},
		{"a role of two environments", withAPI("executionRole: "+sharedRole, secrets(55)), "executionRole: the inline policies of dev/api, prod/api would put at least"},
		{"a role of both kinds", inEnvironments(dev, "a: {"+ownImage+"executionRole: '"+sharedRole+"', "+secrets(55)+"}",
			"b: {"+ownImage+"taskRole: '"+sharedRole+"', processes: {p: {"+reads(50)+"}}}"), "services.b.taskRole: the inline policies of dev/a, dev/b"},
		{"a stack's resources", withAPI("jobs: {" + entries(500, "j#: {schedule: rate(5 minutes), command: [j]}") + "}"), "CloudFormation takes 500"},
		{"a template", withAPI("jobs: {" + entries(135, "j#: {schedule: rate(5 minutes), command: ["+text(8000)+"]}") + "}"), "the service's template would take"},
		{"the names of the services", inEnvironments(dev, entries(130, text(28)+"-#: {"+ownImage+"}")), "the parameter that lists them holds 4096"},
	})
	wantEachWarnedOfOnce(t, []mistake{
		{"a task definition near the limit", withAPI(env(62, 1000)), "the task definition will take"},
		{"a role near the limit", withAPI("executionRole: "+sharedRole, unshared(45)), "will put"},
		{"a role of its own", withAPI("permissions: [" + entries(15, "{actions: [s3:GetObject], resources: ['arn:aws:s3:::"+text(5000)+"#']}") + "]"), "the policies of its taskRole"},
		{"a spec near the limit", withAPI("postRelease: {command: [" + text(3000) + "]}"), "SSM allows 4096"},
		{"a group's rules", inEnvironments(dev, "a: {"+ownImage+"}", "b: {"+ownImage+"allowFrom: [a], ports: ["+entries(61, "{port: 1#}")+"]}"), "past 60 inbound rules"},
		{"tasks in Cloud Map", inEnvironments("dev: "+fleet, "a: {"+ownImage+"port: 80, discovery: cloudMap, scaling: {max: 1001}}"), "Cloud Map registers 1000 tasks"},
	})
	wantNoWarning(t, job(room), withAPI(env(55, 1000)), withAPI(unshared(200)), withAPI("executionRole: "+sharedRole, unshared(25), "processes: {p: {}, q: {}}"))
}

func TestTaskFitsItsInstances(t *testing.T) {
	on := func(ec2 string, services ...string) string {
		for i, s := range services {
			services[i] = fmt.Sprintf("s%d: {%scapacity: ec2, %s}", i, ownImage, s)
		}
		return inEnvironments("dev: {region: us-east-1, ec2: {"+ec2+"}}", services...)
	}
	wantEachReportedOnce(t, []mistake{
		{"CPU", on("", "cpu: 4096"), "services.s0.cpu: " + says.InstanceLacksCPU("t3.medium", 2048, 4096)},
		{"all of the memory", on("instanceType: m7i.large", "memory: 8192"), "services.s0.memory: a m7i.large has 8192 MiB"},
		{"a process", on("instanceType: c7g.2xlarge, architecture: arm64", "processes: {p: {memory: 16384}}"), "processes.p.memory: a c7g.2xlarge has 16384 MiB"},
		{"one vCPU", on("instanceType: t2.small", "cpu: 2048"), "has 1024 CPU units"},
	})
	wantEachWarnedOfOnce(t, []mistake{
		{"nearly all of the memory", on("", "memory: 4000"), "may never start"},
		{"beside a daemon", on("", "cpu: 2048", "daemon: true, placement: {memberOf: [x]}", "daemon: true"), "services.s0: daemons take 256 CPU units"},
		{"more than its network interfaces", on("max: 2", "cpu: 128, memory: 128, count: 5"), "holds 2 of these tasks and ec2.max is 2"},
		{"more than the fleet holds", on("max: 2", "memory: 2048, count: 3"), "holds 1 of these tasks and ec2.max is 2"},
	})
	wantNoWarning(t, on("", "cpu: 2048, memory: 3584, count: 10"), on("instanceType: r6i.xlarge", "cpu: 4096, memory: 30000"), on("instanceType: x2idn.16xlarge", "memory: 900000"))
}

func TestLookAlikeCharacterIsNamed(t *testing.T) {
	wantEachReportedOnce(t, []mistake{
		{"full-width letters", strings.Replace(withAPI(), "app: shop", "app: \uff53hop", 1), "the character U+FF53 here only looks like plain text"},
		{"a no-break space in braces", withAPI("env: {LEVEL:\u00a0info}"), "U+00A0"},
		{"a dash from a word processor", withAPI("serviceName: web\u2013shop"), "U+2013"},
	})
}

func TestMistypedProcessInAnEnvironmentGetsAWarning(t *testing.T) {
	in := func(process string) string {
		return inEnvironments("dev: {region: us-east-1, services: {api: {processes: {"+process+"}}}}", "api: {"+ownImage+"processes: {worker: {command: [work]}}}")
	}
	wantEachWarnedOfOnce(t, []mistake{{"a typo", in("wroker: {count: 0}"), `did you mean "worker"?`}})
	wantNoWarning(t, in("worker: {count: 0}"), in("worker2: {command: [more]}"))
}

func TestTargetThatNothingSendsToYetIsAWarning(t *testing.T) {
	wantEachWarnedOfOnce(t, []mistake{{
		"no route", serviceIn("", "sidecars: {proxy: {ports: [{port: 80}]}}, target: proxy"), "no load balancer sends to this service",
	}})
}
