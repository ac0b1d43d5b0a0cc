package record

// EnvironmentTag is the key of the tag that says whose an ECS service, a task definition or a task is.
// IAM has no other way to tell one task in a cluster from another.
const EnvironmentTag = "holdfast:environment"

// Tag returns the environment's value of [EnvironmentTag].
func (e Environment) Tag() string { return e.App + "/" + e.Name }

// SeedsType is that of the custom resource which seeds the parameters.
const SeedsType = "Custom::HoldfastSeeds"

// A custom resource of the release stack, and its attribute that lists the roles which only deployed stacks still name.
const (
	FormerRolesType = "Custom::HoldfastFormerRoles"
	FormerRoles     = "FormerRoles"
)

// A custom resource of the release stack, and its attributes. Each is a pattern for what the controller
// may manage in a shared cluster though it has no tag.
const (
	UntaggedType     = "Custom::HoldfastUntagged"
	UntaggedTasks    = "UntaggedTasks"
	UntaggedServices = "UntaggedServices"
)
