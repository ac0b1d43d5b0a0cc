package record

// Variables that the release stack sets on the controller's functions.
const (
	EnvApp         = "HOLDFAST_APP"
	EnvEnvironment = "HOLDFAST_ENV"
	EnvQueue       = "HOLDFAST_QUEUE_URL"
	EnvTimers      = "HOLDFAST_TIMERS_URL"
	EnvTopic       = "HOLDFAST_TOPIC_ARN"
	EnvAlerts      = "HOLDFAST_ALERTS_ARN"
	// EnvCluster is the ARN of the cluster, if the controller is limited to one.
	EnvCluster = "HOLDFAST_CLUSTER_ARN"
	// EnvStacks lists, as SERVICE=STACK separated by commas, the stacks whose names break the convention.
	EnvStacks = "HOLDFAST_STACKS"
	// EnvUpdateRole is the ARN of the update role.
	EnvUpdateRole = "HOLDFAST_UPDATE_ROLE_ARN"
	// EnvStackRoles lists, separated by commas, the services whose stacks may be updated under their own role. "*" is all.
	EnvStackRoles = "HOLDFAST_STACK_ROLES"
)

// Variables that a post-release task gets.
const (
	EnvServiceURL = "HOLDFAST_SERVICE_URL" // empty for a service with no routes
	EnvReleaseID  = "HOLDFAST_RELEASE_ID"
)

// What the controller publishes to EventBridge.
const (
	EventSource  = "holdfast"
	EventRelease = "Release Ended"
	EventNotice  = "Release Notice"
	EventJob     = "Job Alert"
)
