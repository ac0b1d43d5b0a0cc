package config_test

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/says"
)

// onEC2 is withAPI for a service on instances.
func onEC2(lines ...string) string {
	return strings.ReplaceAll(withAPI(append(lines, "capacity: ec2")...), "{region: us-east-1}, prod: {region: us-east-1}", "{region: us-east-1, ec2: {}}")
}

func TestWhatAWSWouldRefuseIsRefusedAtOnce(t *testing.T) {
	wantEachReportedOnce(t, []mistake{
		{"a daemon on Fargate", withAPI("daemon: true"), "services.api.daemon: " + says.OnlyOnEC2},
		{"a daemon with a count", onEC2("daemon: true", "count: 2"), "services.api.count: this setting does not apply to a daemon"},
		{"a daemon that may double", onEC2("daemon: true", "deployment: {maxPercent: 200}"), says.DaemonOverlaps},
		{"placement on Fargate", withAPI("placement: {distinctInstance: true}"), "services.api.placement: " + says.OnlyOnEC2},
		{"bridge mode on Fargate", withAPI("networkMode: bridge"), "services.api.networkMode: " + says.OnlyOnEC2},
		{"a host volume on Fargate", withAPI("volumes: {v: {hostPath: /srv}}"), says.NoHostToMount},
		{"Spot on EC2", onEC2("spot: {base: 1}"), "services.api.spot: " + says.OnlyOnFargate},
		{"EC2 with no instances", withAPI("capacity: ec2"), "the environment has no instances"},
		{"ARM on x86 instances", onEC2("architecture: arm64"), "the environment's instances are not arm64"},
		{"two strategies in one", onEC2("placement: {strategies: [{spread: zone, random: true}]}"), "set one of spread, binpack and random"},
		{"a grace period with nothing to check", withAPI("healthCheck: {gracePeriod: 1m}"), "nothing checks this service's health"},
		{"a host port in awsvpc mode", withAPI("port: 80", "hostPort: 8080"), says.HostPortNeedsBridge},
		{"one port in two containers", withAPI("port: 80", "sidecars: {s: {ports: [{port: 80}]}}"), says.PortTaken("app", 80)},
		{"a mount with no volume", withAPI("mounts: [{volume: v, path: /v}]"), says.NoSuchVolume("v")},
		{"waiting for health with no probe", withAPI("after: {s: healthy}", "sidecars: {s: {}}"), says.NeverHealthy("s")},
		{"waiting for an essential container's exit", withAPI("after: {s: success}", "sidecars: {s: {}}"), "set essential: false on it"},
		{"a container that waits for itself", withAPI("after: {app: start}"), says.WaitForEachOther("app", "app")},
		{"a sidecar image with no tag", withAPI("sidecars: {s: {image: nginx}}"), says.NoTagOrDigest("nginx")},
		{"sidecars larger than the task", withAPI("sidecars: {s: {memory: 512}}"), says.SidecarsTooLarge(0, 512, 256, 512)},
		{"exec with a read-only root", withAPI("exec: true", "readOnlyRoot: true"), says.ExecNeedsWritableRoot},
		{"FireLens with no image", withAPI("logs: {fireLens: {options: {Name: s3, bucket: b}}}"), "services.api.logs.fireLens.image: missing"},
		{"a canary with no route", withAPI("deployment: {strategy: canary}"), "give it exactly one, or use rolling"},
		{"a bake time on a rolling deployment", withAPI("deployment: {bakeTime: 5m}"), "is for the blueGreen, canary and linear strategies"},
		{"an unknown strategy", withAPI("deployment: {strategy: blue-green}"), "use one of rolling, blueGreen, canary, linear"},
		{"a five-field cron", withAPI("jobs: {j: {schedule: '0 3 * * *', command: [j]}}"), "cron with AWS's six fields"},
		{"a cron with no question mark", withAPI("jobs: {j: {schedule: 'cron(0 3 * * * *)', command: [j]}}"), "AWS wants ? for exactly one"},
		{"an unknown time zone", withAPI("jobs: {j: {schedule: rate(5 minutes), timeZone: Paris, command: [j]}}"), "is not a time zone"},
		{"a job beside a fixed host port", onEC2("networkMode: host", "port: 80", "jobs: {j: {schedule: rate(5 minutes), command: [j]}}"),
			says.JobPortsClash},
		{"a queue by its URL", withAPI("scaling: {max: 3, queue: {name: 'https://sqs/q', messagesPerTask: 5}}"), "give the name, not the URL"},
		{"discovery with no namespace", withAPI("port: 80", "discovery: cloudMap"), "the environment has no namespace"},
		{"a caller that does not exist", withAPI("port: 80", "allowFrom: [web]"), `"web" is not a service of this environment`},
		{"a permission with no resource", withAPI("permissions: [{actions: [s3:GetObject]}]"), "list ARNs"},
	})
}

func TestRolesAndPromotionsAreChecked(t *testing.T) {
	both := func(dev, prod string) string {
		return strings.NewReplacer("dev: {", "dev: {"+dev, "prod: {", "prod: {"+prod).Replace(withAPI())
	}
	wantEachReportedOnce(t, []mistake{
		{"a wildcard repository", withDev("pipelines: {ci: {github: {repository: 'acme/*', branch: main}}}"), "with no wildcard"},
		{"any job of a repository", withDev("pipelines: {ci: {github: {repository: acme/shop}}}"), says.WhichJobsToTrust},
		{"releases from pull requests", withDev("pipelines: {ci: {github: {repository: acme/shop, pullRequests: true}}}"),
			says.PullRequestsTrusted},
		{"a pipeline for an unknown service", withDev("pipelines: {ci: {services: [web], principal: 'arn:aws:iam::111111111111:root'}}"), "use one of api"},
		{"two providers in one account", both("createGithubProvider: true, ", "createGithubProvider: true, "), "an account can have only one OIDC provider"},
		{"promotion from nowhere", both("", "promotion: {from: stage}, "), `"stage" is not another environment; use one of dev`},
		{"promotion of a service that the source lacks", both("services: {api: {enabled: false}}, ", "promotion: {from: dev, required: true}, "), "dev does not run api"},
	})
}

func TestRuleOnTheInstancesGroupGetsNoSecondOwner(t *testing.T) {
	const (
		files = "volumes: {v: {efs: {fileSystem: fs-01234567, securityGroup: sg-0000000e}}}"
		group = ", securityGroup: sg-0000000c"
		team  = `{region: us-east-1, cluster: {existing: {name: main, capacityProvider: fleet` + group + `}},
    network: {existing: {id: vpc-0123abcd, cidr: 10.9.0.0/16, subnets: [{zone: us-east-1a, private: subnet-0000000a}, {zone: us-east-1b, private: subnet-0000000b}]}},
    loadBalancer: {enabled: false}}`
	)
	balanced := strings.Replace(team, "enabled: false", `existing: {listener: "arn:aws:elasticloadbalancing:us-east-1:111111111111:listener/app/a/1/2", securityGroup: sg-0000000d}`, 1)
	wantEachReportedOnce(t, []mistake{
		{"two services on one file system", inEnvironments("dev: "+fleet, "a: {"+bridged+files+"}", "b: {"+bridged+files+"}"), "services.b.volumes.v.efs.securityGroup: a also opens this group"},
		{"two environments on one file system", inEnvironments("dev: "+team+", prod: "+team, "a: {"+bridged+files+"}"), "a in dev also opens this group"},
		{"two environments behind one load balancer", inEnvironments("dev: " + balanced + ", prod: " + balanced), "the environment dev already opens this group"},
		{"a caller whose group is not known", inEnvironments("dev: "+strings.Replace(team, group, "", 1), "a: {"+bridged+"}", "b: {image: {ecr: shop/api}, port: 80, allowFrom: [a]}"), "name that group as cluster.existing.securityGroup"},
	})
	parse(t, inEnvironments("dev: "+fleet+", prod: "+fleet, "a: {"+bridged+files+"}", "b: {image: {ecr: shop/api}, "+files+"}"))
}

const (
	fleet   = "{region: us-east-1, ec2: {}, namespace: shop.internal}"
	bridged = "image: {ecr: shop/api}, capacity: ec2, networkMode: bridge, "
)

func inEnvironments(environments string, services ...string) string {
	return "app: shop\nregistry: {region: us-east-1}\nenvironments: {" + environments + "}\nservices: {" + strings.Join(services, ", ") + "}\n"
}
