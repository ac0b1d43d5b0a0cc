package workload

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/model/schema"
)

// A Volume is storage that a task's containers can mount. With no field set, they
// share a scratch folder that lasts as long as the task.
type Volume struct {
	// HostPath is a folder of the instance, on EC2.
	HostPath string
	// EFS is an existing file system.
	EFS *EFS
}

// EFS is a file system, mounted with TLS under the task's role.
type EFS struct {
	// FileSystem is its id, as in fs-0123abcd. Required.
	FileSystem string
	// AccessPoint is the id of an access point. By default the root is mounted.
	AccessPoint string
	// SecurityGroup is the id of the mount targets' security group, which Holdfast opens to the service. In bridge or host
	// mode that opens it to the instances, so only one service may name it, and the others lose the mount if that one is
	// removed. By default you open it yourself.
	SecurityGroup string
}

// A Permission is an IAM statement for the task's role.
type Permission struct {
	// Actions are such as s3:GetObject. Required.
	Actions []string
	// Resources are ARNs, or *. Required.
	Resources []string
	// Conditions hold values by operator, then by key, as in IAM.
	Conditions map[string]map[string][]string
	// Deny makes the statement forbid. By default it allows.
	Deny bool
}

// PreRelease is the service's own task, run once with the new image and another command.
type PreRelease struct {
	// Command replaces the main container's command. Required.
	Command []string
	// Timeout is when the task is stopped and the release fails. By default 15m.
	Timeout time.Duration
}

// PostRelease is the same kind of task, run after the rollout.
type PostRelease = PreRelease

func (p *PreRelease) withDefaults() *PreRelease {
	if p == nil {
		return nil
	}
	return &PreRelease{Command: p.Command, Timeout: cmp.Or(p.Timeout, 15*time.Minute)}
}

func (p *PreRelease) check(r report, example string) {
	if p == nil {
		return
	}
	if len(p.Command) == 0 {
		r.addf(`the task needs a command, such as ["./app", %q]`, example)
	}
	r.at("Timeout").lasts(p.Timeout, time.Second, 12*time.Hour)
}

// Logs is where the containers' output goes.
type Logs struct {
	// RetentionDays is one of the periods that CloudWatch Logs offers. By default 30.
	RetentionDays int `process:"shares" refusal:"a process logs to its service's log group; set this on the service"`
	// Group is the name of an existing log group, which keeps its own retention. Services can share one, but whoever may
	// read one service's lines may then read all. By default one is created.
	Group string `process:"shares" refusal:"a process logs to its service's log group; set this on the service"`
	// FireLens sends the main container's output through Fluent Bit instead. By default it goes to CloudWatch Logs.
	FireLens *FireLens `process:"inherits"`
}

// FireLens is a Fluent Bit container that routes logs.
type FireLens struct {
	// Image is the Fluent Bit image, best given with a version or a digest. Required: the CDK's default is read from SSM, and would change with any release.
	Image string
	// Options configure the output plugin, starting with its Name. The task's role gets the right to write to an output in AWS. Required.
	Options map[string]string
	// Secrets are options whose values ECS reads when a task starts, such as an API key.
	Secrets map[string]Secret `config:"whole"`
	// Essential is false if the task should live on when Fluent Bit exits, which is then restarted. Lines may be lost
	// meanwhile. By default true.
	Essential *bool
}

var (
	retentionDays = []int{1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653}
	logGroupName  = regexp.MustCompile(`^[\w./#-]{1,512}$`)
	idDigits      = regexp.MustCompile(`^[0-9a-f]{8,40}$`)
	iamAction     = regexp.MustCompile(`^(\*|[a-z0-9-]+:[\w*?]+)$`)
	// regional matches the start of an ARN that has a region and must not. With an account, S3's is an access point's.
	regional = regexp.MustCompile(`^(?:(arn:[\w-]+:iam:)[a-z-]+-\d+:|(arn:[\w-]+:s3:)[a-z-]+-\d+:(:))`)
)

func checkAbsolute(r report, path string) {
	if !strings.HasPrefix(path, "/") {
		r.addf("%q is not an absolute path; start it with /", path)
	}
}

// CheckID says why text is not the id of an AWS resource of the kind that starts with prefix, or returns "".
func CheckID(text, prefix string) string {
	if digits, found := strings.CutPrefix(text, prefix+"-"); found && idDigits.MatchString(digits) || isToken(text) {
		return ""
	}
	return `"` + text + `" is not the right kind of id; use one like ` + prefix + "-0123456789abcdef0"
}

func checkID(r report, text, prefix string, required bool) {
	if why := CheckID(text, prefix); why != "" && (required || text != "") {
		r.addf("%s", why)
	}
}

func (s Settings) checkTask(r report) {
	for _, name := range sortedKeys(s.Volumes) {
		s.checkVolume(r.at("Volumes", name), name)
	}
	for i, p := range s.Permissions {
		at := r.item("Permissions", i)
		if len(p.Actions) == 0 || slices.ContainsFunc(p.Actions, func(a string) bool { return !iamAction.MatchString(a) }) {
			at.at("Actions").addf("list IAM actions, as in [s3:GetObject]")
		}
		if len(p.Resources) == 0 || slices.ContainsFunc(p.Resources, func(a string) bool { return a != "*" && !strings.HasPrefix(a, "arn:") && !isToken(a) }) {
			at.at("Resources").addf(`list ARNs, or "*" for any resource`)
		}
		at.at("Conditions").addFaults(schema.FunctionKeys(p.Conditions))
		for _, operator := range sortedKeys(p.Conditions) {
			at.at("Conditions", operator).addFaults(schema.FunctionKeys(p.Conditions[operator]))
		}
		for j, resource := range p.Resources {
			if regional.MatchString(resource) {
				at.item("Resources", j).addf("the ARN of a role, a user or a bucket has no region, and IAM refuses a policy that gives one; write %s",
					regional.ReplaceAllString(resource, "$1$2:$3"))
			}
		}
	}
	s.PreRelease.check(r.at("PreRelease"), "migrate")
	s.PostRelease.check(r.at("PostRelease"), "smoke-test")
	s.Logs.check(r.at("Logs"))
}

func (s Settings) checkVolume(r report, name string) {
	checkPartName(r, name)
	switch v := s.Volumes[name]; {
	case v.HostPath != "" && v.EFS != nil:
		r.addf("keep hostPath or efs, not both")
	case v.HostPath != "" && s.Capacity != EC2:
		r.at("HostPath").addf("Fargate has no host to mount from; remove it for a scratch volume, or set capacity: ec2")
	case v.HostPath != "":
		checkAbsolute(r.at("HostPath"), v.HostPath)
	case v.EFS != nil:
		checkID(r.at("EFS", "FileSystem"), v.EFS.FileSystem, "fs", true)
		checkID(r.at("EFS", "AccessPoint"), v.EFS.AccessPoint, "fsap", false)
		checkID(r.at("EFS", "SecurityGroup"), v.EFS.SecurityGroup, "sg", false)
	}
}

func (l Logs) check(r report) {
	switch i, offered := slices.BinarySearch(retentionDays, l.RetentionDays); {
	case l.Group != "" && !logGroupName.MatchString(l.Group) && !isToken(l.Group):
		r.at("Group").addf("%q is not a log group's name; give the name, not the ARN, as in /ecs/shop", l.Group)
	case l.Group != "" && l.RetentionDays != 0:
		r.at("RetentionDays").addf("an existing log group keeps its own retention; keep group or retentionDays, not both")
	case l.Group == "" && !offered:
		i = min(max(i, 1), len(retentionDays)-1)
		r.at("RetentionDays").addf("CloudWatch Logs does not offer %d days; the nearest are %d and %d", l.RetentionDays, retentionDays[i-1], retentionDays[i])
	}
	if f := l.FireLens; f != nil {
		if f.Image == "" {
			r.at("FireLens", "Image").addf("missing; name a version of public.ecr.aws/aws-observability/aws-for-fluent-bit, or an image of your own")
		}
		checkFixedImage(r.at("FireLens", "Image"), f.Image)
		if f.Options["Name"] == "" && f.Options["name"] == "" {
			r.at("FireLens", "Options").addf("Fluent Bit needs an output plugin; add its Name, as in {Name: firehose, …}")
		}
		r.at("FireLens", "Options").addFaults(schema.FunctionKeys(f.Options))
		for _, name := range sortedKeys(f.Secrets) {
			f.Secrets[name].check(r.at("FireLens", "Secrets", name))
			if _, both := f.Options[name]; both {
				r.at("FireLens", "Secrets", name).addf("%s is also under options; keep one of the two", name)
			}
		}
	}
}
