package workload

import (
	"strings"

	"github.com/holdfast/holdfast/internal/model/schema"
)

// Properties are some of a resource's properties, in CloudFormation's own names. A value is
// text, a number, a boolean, or a slice or map of such values. Text may hold the CDK's tokens.
//
// In Go, a process's property replaces its service's as a whole, and nil removes it.
type Properties map[string]any

// Overrides are merged over what Holdfast writes, for the settings that have no field.
type Overrides struct {
	// Container holds properties of the main container's ContainerDefinition.
	Container Properties `process:"inherits"`
	// TaskDefinition holds properties of the AWS::ECS::TaskDefinition.
	TaskDefinition Properties `process:"inherits"`
	// Service holds properties of the AWS::ECS::Service.
	Service Properties `process:"inherits"`
	// TargetGroup holds properties of the routes' AWS::ElasticLoadBalancingV2::TargetGroup, or of both if traffic shifts.
	TargetGroup Properties `process:"own"`
}

// SidecarOverrides are the [Overrides] that a sidecar takes.
type SidecarOverrides struct {
	// Container holds properties of the sidecar's ContainerDefinition.
	Container Properties
}

const (
	resetsImage  = "a deploy could replace the released image; "
	timesHealth  = "the controller uses this to decide how long a task must run before it counts as healthy; "
	timesRollout = "the controller uses this for a release's deadline, and changes it during a rollback; "
	placesTasks  = "jobs and pre-release and post-release tasks must start where the service's tasks do; "
	needsRight   = "ECS would lack the right to read this; "
	dropsTags    = "this would drop the other tags; set tags instead"
	holdsRights  = "Holdfast grants rights to the role, and lets the controller pass it; "
)

// reserved says why a property cannot be overridden. A name that ends in ! may only be true.
var reserved = map[schema.Shape]map[string]string{
	schema.Container: {
		"Image":                 resetsImage + "release an image instead, or set a sidecar's image",
		"Name":                  "releases, routes and logs find a container by its name; remove this",
		"Essential":             "the controller must know which containers end a task; set essential on a sidecar instead",
		"HealthCheck":           timesHealth + "set probe instead",
		"RestartPolicy":         "a restart can hide a crash from the controller; set restart instead",
		"RepositoryCredentials": needsRight + "set the image's or the sidecar's credentials instead",
		"Secrets":               needsRight + "list them under secrets instead",
		"EnvironmentFiles":      needsRight + "list them under envFiles instead",
	},
	schema.TaskDefinition: {
		"ContainerDefinitions":    resetsImage + "use overrides.container, here or on a sidecar",
		"Family":                  "the IAM policy that starts jobs names the task definition's family; remove this",
		"TaskRoleArn":             holdsRights + "set taskRole instead",
		"ExecutionRoleArn":        holdsRights + "set executionRole instead",
		"NetworkMode":             placesTasks + "set networkMode instead",
		"RequiresCompatibilities": placesTasks + "set capacity instead",
		"RuntimePlatform":         "the controller checks each image against the platform; set architecture instead",
		"Tags":                    dropsTags,
	},
	schema.Service: {
		"TaskDefinition":                resetsImage + "use overrides.taskDefinition",
		"DesiredCount":                  "each deploy and release would reset a scaled count to this; set count or scaling instead",
		"SchedulingStrategy":            "the controller must know how many tasks to expect; set daemon instead",
		"DeploymentController":          "the controller relies on ECS's own deployments; set deployment.strategy instead",
		"NetworkConfiguration":          placesTasks + "set securityGroups, or the environment's network",
		"Cluster":                       placesTasks + "set the environment's cluster instead",
		"LaunchType":                    placesTasks + "set capacity instead",
		"CapacityProviderStrategy":      placesTasks + "set capacity or spot instead",
		"ServiceName":                   "each process needs a name of its own; set serviceName instead",
		"LoadBalancers":                 "this would disconnect the tasks from their routes; set routes or targetGroup instead",
		"HealthCheckGracePeriodSeconds": timesHealth + "set healthCheck.gracePeriod instead",
		"Tags":                          dropsTags,

		"DeploymentConfiguration.DeploymentCircuitBreaker.Enable!":   "the controller relies on the circuit breaker to stop a bad rollout; remove this",
		"DeploymentConfiguration.DeploymentCircuitBreaker.Rollback!": "the controller relies on the circuit breaker to bring the good tasks back; remove this",
		"DeploymentConfiguration.EarlySuccessCriteria":               "the controller assumes that all the tasks of a completed deployment are healthy; remove this",

		"DeploymentConfiguration.Strategy":            timesRollout + "set deployment.strategy instead",
		"DeploymentConfiguration.BakeTimeInMinutes":   timesRollout + "set deployment.bakeTime instead",
		"DeploymentConfiguration.CanaryConfiguration": timesRollout + "set deployment.stepPercent and stepTime instead",
		"DeploymentConfiguration.LinearConfiguration": timesRollout + "set deployment.stepPercent and stepTime instead",
		"DeploymentConfiguration.Alarms":              timesRollout + "set deployment.rollbackAlarms instead",
	},
	schema.TargetGroup: {
		"Name":                       "CloudFormation cannot replace a target group that has a name; remove this",
		"TargetType":                 "the target type must match the tasks' network mode; set networkMode instead",
		"VpcId":                      "the target group must be in the tasks' VPC; remove this",
		"Targets":                    "ECS registers the tasks itself; remove this",
		"HealthCheckEnabled!":        "the controller relies on this check to tell a bad release; remove this",
		"HealthCheckIntervalSeconds": timesHealth + "set healthCheck.interval instead",
		"UnhealthyThresholdCount":    timesHealth + "set healthCheck.unhealthyAfter instead",
		"HealthCheckPort":            "the port must be opened to the load balancer; set healthCheck.port instead",
		"Matcher":                    "the codes must suit the protocol; set healthCheck.codes instead",
		"Tags":                       dropsTags,
	},
	schema.Database: reservedInDatabase,
	schema.Cache:    reservedInCache,
	schema.Queue:    reservedInQueue,
	schema.Bucket:   reservedInBucket,
}

func (s Settings) checkOverrides(r report) {
	for _, name := range sortedKeys(s.Sidecars) {
		s.Sidecars[name].Overrides.Container.check(r.at("Sidecars", name, "Overrides", "Container"), schema.Container)
	}
	r, o := r.at("Overrides"), s.Overrides
	o.Container.check(r.at("Container"), schema.Container)
	o.TaskDefinition.check(r.at("TaskDefinition"), schema.TaskDefinition)
	o.Service.check(r.at("Service"), schema.Service)
	o.TargetGroup.check(r.at("TargetGroup"), schema.TargetGroup)
	if len(o.TargetGroup) > 0 && len(s.Routes) == 0 {
		r.at("TargetGroup").addf("only routes make a target group; add them, or remove this")
	}
	if o.Service["VolumeConfigurations"] != nil && (s.PreRelease != nil || s.PostRelease != nil || len(s.Jobs) > 0) {
		r.at("Service", "VolumeConfigurations").warnf("jobs and pre-release and post-release tasks start without this, so they get no such volume " +
			"and may fail to start; give the volume to a process that has no jobs")
	}
}

func (p Properties) check(r report, shape schema.Shape) {
	if len(p) == 0 {
		return
	}
	conformed, faults := shape.Conform(p)
	r.addFaults(faults)
	for _, name := range sortedKeys(reserved[shape]) {
		dotted, mayBeTrue := strings.CutSuffix(name, "!")
		path, value := strings.Split(dotted, "."), any(conformed)
		for _, step := range path {
			mapping, _ := value.(map[string]any)
			value = mapping[step]
		}
		if value != nil && (!mayBeTrue || value != true) {
			r.at(path...).addf("this cannot be overridden: %s", reserved[shape][name])
		}
	}
}
