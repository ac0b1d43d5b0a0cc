package says

import "fmt"

// Problems with a service's settings, which holdfast.yaml, its overrides and the constructs' props share.

const (
	OnlyOnFargate = "this setting is for Fargate; remove it, or remove capacity: ec2"
	OnlyOnEC2     = "this setting needs instances, and Fargate has none; remove it, or set capacity: ec2"
	NoHostToMount = "Fargate has no host to mount from; remove it for a scratch volume, or set capacity: ec2"
)

func FargateCPU(cpu int) string {
	return fmt.Sprintf("Fargate does not offer cpu %d; use 256, 512, 1024, 2048, 4096, "+
		"8192 or 16384 (1024 is one vCPU)", cpu)
}

func FargateMemory(memory, cpu int, offered string) string {
	return fmt.Sprintf("Fargate does not offer %d MiB with cpu %d; use %s", memory, cpu, offered)
}

func Steps(least, most, step int) string {
	return fmt.Sprintf("%d to %d in steps of %d", least, most, step)
}

func InstanceLacksCPU(instanceType string, has, needs int) string {
	return fmt.Sprintf("a %s has %d CPU units, so a task of %d would never start; make the task smaller, "+
		"or set a larger ec2.instanceType", instanceType, has, needs)
}

// Counts and deployments.

const (
	CountBesideScaling = "a count would undo the scaling at every deploy; keep count or scaling, not both"
	DaemonOverlaps     = "a daemon's old task must stop before its new one starts; use a rolling deployment, " +
		"a maxPercent of 100 and a minPercent below 100"
)

func NoRoomToRoll(count, minPercent, maxPercent int) string {
	return fmt.Sprintf("at a count of %d and %d to %d percent, ECS may neither stop an old task nor start a new one; "+
		"lower minPercent or raise maxPercent", count, minPercent, maxPercent)
}

// Containers.

const (
	RoutesNeedPort      = "routes need a port to send requests to; add the port on which the container listens"
	HostPortNeedsBridge = "only bridge mode maps a host port to another port; remove hostPort, " +
		"or set networkMode: bridge on EC2"
	ExecNeedsWritableRoot = "ECS Exec's agent must write to the root file system; keep exec or readOnlyRoot, not both"
)

func RepositoryNamesImage(value, repository string) string {
	return fmt.Sprintf("%q names an image, and images come from releases; use the repository alone: %s",
		value, repository)
}

func PortTaken(container string, port int) string {
	return fmt.Sprintf("container %s already has port %d, and a task's containers share their ports; use another",
		container, port)
}

func SecretIsAlsoVariable(name string) string {
	return fmt.Sprintf("%s is also under env, or under Environment in the overrides; keep one of the two", name)
}

func NotLabelName(name string) string {
	return fmt.Sprintf("%q cannot name a label; use no spaces and no =", name)
}

func SoftAboveHard(soft, hard int) string {
	return fmt.Sprintf("the soft limit of %d is above the hard limit of %d; give both, or one number for the two",
		soft, hard)
}

func NoSuchVolume(name string) string {
	return fmt.Sprintf("there is no volume %q; add it under volumes", name)
}

func SidecarsTooLarge(cpu, memory, taskCPU, taskMemory int) string {
	return fmt.Sprintf("the sidecars take %d CPU units and %d MiB of the task's %d and %d; make the task larger",
		cpu, memory, taskCPU, taskMemory)
}

func NeverHealthy(container string) string {
	return fmt.Sprintf("%s has no probe, so it never turns healthy; give it one, or wait for start", container)
}

func WaitForEachOther(one, other string) string {
	return fmt.Sprintf("%s and %s wait for each other; remove one of the two", one, other)
}

// Logs.

const ProcessSharesLogGroup = "a process logs to its service's log group; set this on the service"

func NotLogGroupName(value string) string {
	return fmt.Sprintf("%q is not a log group's name; give the name, not the ARN, as in /ecs/shop", value)
}

func SecretIsAlsoOption(name string) string {
	return fmt.Sprintf("%s is also under options; keep one of the two", name)
}

// Jobs.

const (
	JobNeedsCommand = `the job needs a command, such as ["./app", "report"]`
	JobPortsClash   = "a job uses the service's task definition, " +
		"so its host ports clash with the service's own tasks; use awsvpc or a free host port, " +
		"or give the job a service of its own with count: 0"
)

// Overrides.

const NotOverridable = "this cannot be overridden: "
