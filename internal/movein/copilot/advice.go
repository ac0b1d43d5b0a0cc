package copilot

import (
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
)

const (
	ownStack    = "make it in a stack of your own, since it is deleted with Copilot's stack"
	ownListener = "Holdfast's load balancer has no such setting; name a listener of your own under loadBalancer.existing"
	ownRouter   = "logs.fireLens sets only the router's image and output; build this into the router's image"
	ownAlarm    = "create the alarm in CloudWatch, and name it under deployment.rollbackAlarms"
)

// advice says what to do about a key that stays behind. It is found by the end of the key's path.
var advice = map[string]string{
	"alb":                                "name that load balancer's listener under the environment's loadBalancer.existing",
	"cdn.static_assets":                  "list the paths under edge.staticPaths, and copy the files to the static bucket that Holdfast then creates",
	"cdn.terminate_tls":                  "Holdfast decides how CloudFront calls the load balancer; see docs/environment.md",
	"connect.alias":                      "callers use SERVICE.NAMESPACE; change the address that they call",
	"env_file":                           "upload the file to S3, and name it under envFiles",
	"hosted_zone":                        "name the zone under the environment's domain, which then writes the hosts' records",
	"logging.configFilePath":             ownRouter,
	"logging.secrets":                    ownRouter,
	"logging.variables":                  ownRouter,
	"logging.env_file":                   ownRouter,
	"nlb":                                "Holdfast makes no Network Load Balancer; make one, and name its target group under targetGroup",
	"placement.subnets":                  "name the VPC and its subnets under the environment's network.existing; until then tasks are private",
	"publish":                            "Holdfast makes no SNS topic; " + ownStack + ", allow sns:Publish under permissions, and set COPILOT_SNS_TOPIC_ARNS under env",
	"response_time":                      "Holdfast does not scale on response time; use scaling.requestsPerMinute or scaling.cpuPercent",
	"rollback_alarms.cpu_utilization":    ownAlarm,
	"rollback_alarms.memory_utilization": ownAlarm,
	"rollback_alarms.messages_delayed":   ownAlarm,
	"ssl_policy":                         ownListener,
	"private.subnets":                    "the internal load balancer is in the network's private subnets",
	"subscribe":                          "Holdfast makes no SNS subscription; in a stack of your own, subscribe the queue to each topic and let the topic send to it; if a topic has its own queue, also set COPILOT_TOPIC_QUEUE_URIS under env",
	"vpc.security_group":                 "each service has a security group of its own; put these rules in another security group, and list it under securityGroups",
	"vpc.subnets":                        "Holdfast lays out the subnets of its own VPC; set network.zones or network.zoneNames, or name these under network.existing",
	"access_logs.bucket_name":            "the logs go to a bucket that Holdfast creates",
	"access_logs.prefix":                 "the logs go to a bucket that Holdfast creates",
	"flow_logs.retention":                "flow logs are kept for 90 days",
}

// adviceForUnread says what to do about a key that nothing has read, or returns "" to have its parts named.
func adviceForUnread(f draft.Field) string {
	text := adviceFor(f.Path)
	if text == "" && f.Is(template.Scalar) {
		return "import knows no equivalent of this key; if you need it, look in docs/keys.md and docs/configuration.md#overrides"
	}
	return text
}

// adviceFor returns the advice for the longest end of the path that has any.
func adviceFor(path string) string {
	for path != "" && advice[path] == "" {
		_, path, _ = strings.Cut(path, ".")
	}
	return advice[path]
}
