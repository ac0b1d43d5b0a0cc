package examples

import (
	"path"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/model/updaterole"
)

// A suppression accepts one rule of cdk-nag's AwsSolutions pack on some resources.
type suppression struct {
	rule string
	// appliesTo is the finding's detail, for the rules that give one. ACCOUNT, REGION, APP and ENV stand for the example's own.
	appliesTo string
	// paths start with the example's folder. A * stands for one name.
	paths  []string
	reason string
}

func (s suppression) key(pattern string) string {
	return s.rule + "[" + s.appliesTo + "] on " + pattern
}

// excuse returns the key of the suppression that accepts a finding, or "".
func excuse(f finding) string {
	for _, s := range suppressions {
		for _, pattern := range s.paths {
			if matched, _ := path.Match(pattern, f.path); matched && s.rule == f.rule && s.appliesTo == general.Replace(f.appliesTo) && s.reason != "" {
				return s.key(pattern)
			}
		}
	}
	return ""
}

var general = strings.NewReplacer(
	"<AWS::AccountId>", "ACCOUNT", "us-east-1", "REGION", "eu-west-1", "REGION",
	"/shop/", "/APP/", "/search/", "/APP/", "/orders/", "/APP/", "/shop-", "/APP-", "/search-", "/APP-", "/orders-", "/APP-",
	"prod/", "ENV/", "staging/", "ENV/", "dev/", "ENV/", "prod-", "ENV-", "staging-", "ENV-", "dev-", "ENV-",
)

func on(paths ...string) []string { return paths }

// controllerMay accepts one wildcard in the policy of the release controller.
func controllerMay(resource, reason string) suppression {
	return suppression{"IAM5", "Resource::" + resource, on("*/*/release/Controller/Role/DefaultPolicy/Resource"), reason}
}

// slotsMay accepts one in the policy with which the controller closes slots.
func slotsMay(resource, reason string) suppression {
	return suppression{"IAM5", "Resource::" + resource, on("*/*/release/Controller/Slots/Resource"), reason}
}

// updateMay accepts one wildcard in the policy of the update role.
func updateMay(appliesTo, reason string) suppression {
	return suppression{"IAM5", appliesTo, on("*/*/release/Controller/UpdateRole/DefaultPolicy/Resource"), reason}
}

func updateRoleReads() (all []suppression) {
	for _, action := range updaterole.ReadActions() {
		if strings.Contains(action, "*") {
			all = append(all, updateMay("Action::"+action, "Fn::GetAtt reads under the stack's role, and AWS adds to those calls unannounced."))
		}
	}
	return all
}

// pipelineMay accepts one wildcard in the policy of a pipeline's role.
func pipelineMay(resource, reason string) suppression {
	return suppression{"IAM5", "Resource::" + resource, on("monorepo/*/release/PipelineRoleShop/DefaultPolicy/Resource"), reason}
}

// pullsMay does so for the role of a pull request.
func pullsMay(resource, reason string) suppression {
	return suppression{"IAM5", "Resource::" + resource, on("monorepo/dev/release/PipelineRolePulls/DefaultPolicy/Resource"), reason}
}

func pullsReads() []suppression {
	all := []suppression{
		pullsMay(parameters+"holdfast/APP/ENV/_previews/*", "It reads who has each slot."),
		pullsMay("*", "ecr:GetAuthorizationToken takes no resource."),
	}
	for _, name := range (record.Previews{Slots: 3, Services: []string{"api", "web"}}).In(1, 2, 3) {
		all = append(all, pullsMay(parameters+"holdfast/APP/ENV/"+name+"/*", "It reads the records of a copy."))
	}
	for _, name := range []string{"api", "web"} {
		all = append(all, pullsMay("arn:aws:logs:REGION:ACCOUNT:log-group:shop-ENV-service-"+name+"-p*-PreviewLogs-*:*",
			"CloudFormation names the copies' log groups, and no other has that logical id."))
	}
	return all
}

const (
	everyService = "One controller serves every service of its environment; a list of them would outgrow IAM's limit on a policy."
	byPath       = "The services' roles are created after the update role, which can know only their path. A condition says who gets them."
	dropsAltered = "It deletes a copy's request if a pull request has changed that parameter's settings."
	liftsFreeze  = "It lifts a copy's freeze when it closes the slot, also one that has left the config."
	usualPort    = "The store is private and admits only its users' security groups; another port would hide it from nobody."
	oneZone      = "A second zone doubles the price, and these environments are meant to be cheap; prod has it."
	parameters   = "arn:aws:ssm:REGION:ACCOUNT:parameter/"
	ecs          = "arn:aws:ecs:REGION:ACCOUNT:"
)

var suppressions = slices.Concat(updateRoleReads(), pullsReads(), []suppression{
	updateMay("Resource::*", "Only CloudFormation can assume the role. The security page lists what IAM cannot narrow."),
	updateMay("Resource::"+parameters+"holdfast/APP/ENV/*", everyService),
	updateMay("Resource::"+parameters+"holdfast/APP/ENV/*/jobs-*", everyService),
	updateMay("Resource::"+parameters+"holdfast-route-locks/*", "It only reads these, which hold a route."),
	updateMay("Resource::"+parameters+"cdk-bootstrap/*/version", "A stack may use any bootstrap qualifier, and the value is a version number."),
	updateMay("Resource::"+ecs+"service/<ClusterEB0386A7>/*", everyService),
	updateMay("Resource::"+ecs+"service-deployment/<ClusterEB0386A7>/*/*", "ECS picks a deployment's id when it starts."),
	updateMay("Resource::"+ecs+"task-definition/*", "A service's family is made from its construct's path, or is the team's own."),
	updateMay("Resource::arn:aws:iam::ACCOUNT:role/holdfast/APP/ENV/task/*", byPath),
	updateMay("Resource::arn:aws:iam::ACCOUNT:role/holdfast/APP/ENV/traffic/*", byPath),
	updateMay("Resource::arn:aws:iam::ACCOUNT:role/holdfast/APP/ENV/job/*", byPath),
	updateMay("Resource::arn:aws:application-autoscaling:REGION:ACCOUNT:scalable-target/*", "AWS picks a target's id. A condition holds all calls but those for tags to ECS's targets."),
	updateMay("Resource::arn:aws:scheduler:REGION:ACCOUNT:schedule/default/*", "CloudFormation names a schedule, and may cut the stack's name short in it."),
	updateMay("Resource::arn:aws:sns:REGION:*:*", "A stack's notification topics are given to cdk deploy, where no synthesis sees them."),

	controllerMay(parameters+"holdfast/APP/ENV/*", everyService),
	controllerMay(parameters+"holdfast/APP/ENV/*/admitted-image", everyService),
	controllerMay(parameters+"holdfast/APP/ENV/*/gates", everyService),
	controllerMay(parameters+"holdfast/APP/ENV/*/history", everyService),
	controllerMay(parameters+"holdfast/APP/ENV/*/job/*/runs", everyService),
	controllerMay(parameters+"holdfast/APP/ENV/*/proven", everyService),
	controllerMay(parameters+"holdfast/APP/ENV/*/scale", everyService),
	controllerMay(parameters+"holdfast/APP/ENV/*/status", everyService),
	controllerMay("arn:aws:cloudformation:REGION:ACCOUNT:stack/APP-ENV-service-*/*", everyService),
	controllerMay(ecs+"service/<ClusterEB0386A7>/*", everyService),
	controllerMay(ecs+"task-definition/APP-ENV-service-*-pre-release:*", everyService),
	controllerMay(ecs+"task-definition/APP-ENV-service-*-post-release:*", everyService),
	controllerMay(ecs+"service-deployment/<ClusterEB0386A7>/*/*", "ECS picks a deployment's id when it starts."),
	controllerMay(parameters+"holdfast/APP/ENV/_deploys/*/hold", "Each deploy picks the id of its hold, which the controller deletes once it has ended."),
	controllerMay(parameters+"holdfast/APP/ENV/_sets/*/verdict", "A set's key depends on the id that its client picks."),
	slotsMay(parameters+"holdfast/APP/ENV/_previews/*/turn", "It must also close a slot that has left the config."),
	slotsMay(parameters+"holdfast/APP/ENV/*-p?/freeze", liftsFreeze),
	slotsMay(parameters+"holdfast/APP/ENV/*-p??/freeze", liftsFreeze),
	slotsMay(parameters+"holdfast/APP/ENV/*-p?/desired-image", dropsAltered),
	slotsMay(parameters+"holdfast/APP/ENV/*-p??/desired-image", dropsAltered),
	{"IAM5", "Resource::arn:aws:scheduler:REGION:ACCOUNT:schedule/default/*", on("*/*/release/Controller/Jobs/Resource"),
		"CloudFormation names the jobs' schedules, and may cut a stack's name short. The controller only reads them."},
	{"IAM5", "Resource::arn:aws:iam::ACCOUNT:role/holdfast/APP/ENV/job/*", on("*/*/release/Controller/Jobs/Resource"),
		"The jobs' roles are created after the controller. Only that of a job with overlap: skip trusts it."},
	controllerMay(ecs+"task/<ClusterEB0386A7>/*", "ECS picks a task's id when it starts."),
	controllerMay("arn:aws:iam::ACCOUNT:role/holdfast/APP/ENV/task/*", "The tasks' roles are created after the controller, which can know only their path. It may pass them to ECS tasks alone."),
	controllerMay(parameters+"cdk-bootstrap/*/version", "A stack may use any bootstrap qualifier, and the value is a version number."),
	controllerMay("arn:aws:ecr:REGION:ACCOUNT:repository/*", "It only reads images, also for a service that has left the config but still runs."),
	controllerMay("arn:aws:application-autoscaling:REGION:ACCOUNT:scalable-target/*", "AWS picks a target's id. A condition holds the call to ECS's targets."),
	controllerMay("*", "Three reads take no resource, a condition holds ecs:ListTasks to the cluster, and RegisterScalableTarget wants rights on any alarm."),
	{"SQS3", "", on("*/*/release/Controller/Timers/Resource"), "A timer only wakes the controller, and the next minute's sweep makes up for one that is lost."},

	pipelineMay(parameters+"holdfast/APP/ENV/*", "It reads the records of its environment, and of the one that it promotes from."),
	pipelineMay(parameters+"holdfast/APP/ENV/*/desired-image", "The monorepo's pipeline releases every service; a list in services would narrow it."),
	pipelineMay("arn:aws:logs:REGION:ACCOUNT:log-group:shop-ENV-service-*:*", "CloudFormation names the services' log groups after their stacks."),
	pipelineMay("*", "ecr:GetAuthorizationToken and ssm:DescribeParameters take no resource."),

	{"IAM5", "Resource::*", on("*/*/service-*/Service/Task/ExecutionRole/DefaultPolicy/Resource", "own-stack/mailer/Mailer/Task/ExecutionRole/DefaultPolicy/Resource"),
		"ecr:GetAuthorizationToken takes no resource."},
	{"IAM5", "Resource::*", on("*/*/service-*/Service/Task/TaskRole/DefaultPolicy/Resource", "own-stack/mailer/Mailer/Task/TaskRole/DefaultPolicy/Resource"),
		"The ssmmessages actions, with which a console's exec agent connects, take no resource."},
	{"IAM5", "Resource::" + ecs + "task-definition/prodservicewebServiceTaskEA1FD5FC:*", on("web/prod/service-web/Service/Jobs/Scheduler/DefaultPolicy/Resource"),
		"Each release makes a new revision of the service's own task definition."},
	{"IAM5", "Resource::" + ecs + "task/<ClusterEB0386A7>/*", on("web/prod/service-web/Service/Jobs/Scheduler/DefaultPolicy/Resource"),
		"ECS picks a task's id when it starts. A condition allows tags only on the task that the role is starting."},

	{"IAM4", "Policy::arn:<AWS::Partition>:iam::aws:policy/AmazonECSInfrastructureRolePolicyForLoadBalancers", on("monolith/prod/service-web/Service/Service/ShiftRole/Resource"),
		"ECS alone assumes this role, to shift traffic, and AWS keeps the policy in step with what that needs."},

	{"IAM5", "Action::ecs:Submit*", on("fleet/prod/cluster/Fleet/Role/DefaultPolicy/Resource"), "These are the agent's reports of state changes, on its own cluster."},
	{"IAM5", "Resource::*", on("fleet/prod/cluster/Fleet/Role/DefaultPolicy/Resource"),
		"The CDK's policy for the agent: polling is held to the cluster by a condition, two actions take no resource, and the last two only append to log groups that the cluster's stack cannot know."},
	{"IAM5", "Resource::" + ecs + "task-set/<ClusterEB0386A7>/*", on("fleet/prod/cluster/Fleet/Role/DefaultPolicy/Resource"),
		"Service Connect polls for each deployment in the cluster, and ECS picks their ids."},
	{"AS3", "", on("fleet/prod/cluster/Fleet/Group/ASG"), "ECS starts and ends instances as a matter of course; nobody would act on a notice of each."},

	{"EC23", "", on("database/prod/cluster/Public/SecurityGroup/Resource", "monolith/prod/cluster/Public/SecurityGroup/Resource",
		"monorepo/*/cluster/Public/SecurityGroup/Resource", "production/*/cluster/Public/SecurityGroup/Resource"),
		"It is the group of a public load balancer, open on the listeners' ports alone."},
	{"ELB2", "", on("*/*/cluster/Public/LoadBalancer/Resource", "fleet/prod/cluster/Internal/LoadBalancer/Resource"),
		"Access logs hold clients' addresses, so where and how long to keep them is the team's decision; accessLogs turns them on."},

	{"CFR1", "", on("web/prod/edge/Distribution/Resource"), "The example serves every country."},
	{"CFR2", "", on("web/prod/edge/Distribution/Resource"), "Rules that filter requests depend on the application; edge.webAcl takes them."},
	{"CFR3", "", on("web/prod/edge/Distribution/Resource"), "Access logs hold clients' addresses, so where and how long to keep them is the team's decision."},
	{"S1", "", on("web/prod/edge/Static/Resource"), "The bucket holds files that anyone may fetch, and its log would show little but CloudFront's cache misses."},
	{"SMG4", "", on("web/prod/edge/Pass/Resource"), "CloudFormation copies the value into the distribution and the web ACL; rotating the secret would change neither."},

	{"ECS2", "", on("database/prod/service-*/Service/Task/Resource", "database/prod/service-api/Service/Process*/Task/Resource",
		"monorepo/*/service-*/Service/Task/Resource", "monorepo/*/service-api/Service/Process*/Task/Resource"),
		"The variables are a queue's URL and a bucket's name, which are no secrets."},
	{"ECS2", "", on("monolith/prod/service-web/Service/Task/Resource", "monolith/prod/service-web/Service/Process*/Task/Resource"), "The one variable names the Rails environment, which is no secret."},
	{"ECS2", "", on("production/*/service-*/Service/Task/Resource"), "The variables name the environment, the service and the database's host; the password is a secret."},

	{"RDS11", "", on("*/*/store-db/Postgres/Instance/Resource"), usualPort},
	{"AEC5", "", on("monorepo/*/store-cache/Valkey/Resource"), usualPort},
	{"SMG4", "", on("*/*/store-*/*/Password/Resource", "*/*/store-*/*/Connection/Resource"), "ECS reads a secret only when a task starts, so rotation would lock running tasks out."},
	{"RDS3", "", on("monorepo/dev/store-db/Postgres/Instance/Resource", "monorepo/staging/store-db/Postgres/Instance/Resource"), oneZone},
	{"AEC4", "", on("monorepo/dev/store-cache/Valkey/Resource", "monorepo/staging/store-cache/Valkey/Resource"), oneZone},
	{"RDS10", "", on("monorepo/dev/store-db/Postgres/Instance/Resource", "monorepo/staging/store-db/Postgres/Instance/Resource"),
		"These environments can be destroyed, which leaves a final snapshot; prod is protected."},
	{"S1", "", on("monorepo/*/store-uploads/Bucket/Objects/Resource"), "Access logs hold clients' addresses, so where and how long to keep them is the team's decision; an override turns them on."},
	{"IAM5", "Resource::<BucketObjectsF3751061.Arn>/*", on("monorepo/*/service-*/Service/Task/TaskRole/DefaultPolicy/Resource"), "The program picks the keys of the objects in its own bucket."},

	{"VPC7", "", on("production/dev/network/Vpc"), "Flow logs are paid for by volume, and dev is meant to be cheap; prod has them."},
	{"ECS4", "", on("production/dev/cluster/Cluster/Resource"), "Container Insights is paid for by the metric, and dev is meant to be cheap; prod has it."},
})
