package record

// Variables that the release stack sets on the controller's functions.
const (
	EnvApp         = "HOLDFAST_APP"
	EnvEnvironment = "HOLDFAST_ENV"
	EnvQueue       = "HOLDFAST_QUEUE_URL"
	EnvTopic       = "HOLDFAST_TOPIC_ARN"
	// EnvStacks lists, as SERVICE=STACK separated by commas, the stacks whose names break the convention.
	EnvStacks = "HOLDFAST_STACKS"
)

// What the controller publishes to EventBridge.
const (
	EventSource  = "holdfast"
	EventRelease = "Release Ended"
	EventNotice  = "Release Notice"
)
