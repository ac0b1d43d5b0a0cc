// Package record defines what Holdfast keeps in Parameter Store: where each
// parameter lives and what it holds. The stacks, the controller and the CLI meet
// only here.
//
// Records change only by gaining fields, so that whatever has been stored still opens.
package record

import (
	"fmt"
	"regexp"
	"strings"
)

// Root is the start of every parameter name.
const Root = "/holdfast/"

// A Kind is the last part of a parameter's name.
type Kind string

// The parameters of a service.
const (
	DesiredImage  Kind = "desired-image"  // a Request, written by a pipeline
	AdmittedImage Kind = "admitted-image" // the image that the stack reads, written by the controller
	GatesRecord   Kind = "gates"          // GatesOn or GatesOff, read by the stack and written by the controller
	StatusRecord  Kind = "status"         // a Status, written by the controller
	HistoryRecord Kind = "history"        // one version per finished Release, written by the controller
	ProvenRecord  Kind = "proven"         // a Proven, written by the controller
	SpecRecord    Kind = "spec"           // a Spec, owned by the service's stack
	FreezeRecord  Kind = "freeze"         // a Freeze, written by an operator
	ScaleRecord   Kind = "scale"          // a Scale, written by an operator
)

// NoImage is the admitted image of a service that has had no release.
const NoImage = "none"

// IsImage reports whether a stored value names an image. A record that is missing has "".
func IsImage(value string) bool { return value != "" && value != NoImage }

// Outputs of a service's stack. They name what changes too often to be in the Spec. Those
// of a process start with its ProcessKey.
const (
	OutputServiceARN     = "ServiceArn"
	OutputServiceName    = "ServiceName"
	OutputTaskDefinition = "TaskDefinitionArn"
	OutputURL            = "Url"
)

// MainContainer is the container that runs the released image, for readers that have no Spec to ask.
const MainContainer = "app"

// LogStreamPrefix starts the name of each container's log stream; ECS adds /CONTAINER/TASK-ID.
const LogStreamPrefix = "ecs"

// QuickParameter is a plain parameter of a managed stack, "true" or "false". While it is true,
// a deployment has no steps, no bake time and no alarms. The controller sets it for an update
// that goes back to an earlier image, and clears it with another. A stack that has none of those lacks it.
const QuickParameter = "HoldfastQuick"

// An Environment is one deployment of an app, with one controller.
type Environment struct{ App, Name string }

// Path returns the prefix of the environment's parameters, with no final slash.
func (e Environment) Path() string { return Root + e.App + "/" + e.Name }

// ReleaseRolePath returns the IAM path of the controller's role, the update role and the pipelines' roles.
func (e Environment) ReleaseRolePath() string { return e.Path() + "/release/" }

// StackName returns the CloudFormation name of the environment's stack with the given id.
func (e Environment) StackName(id string) string { return e.App + "-" + e.Name + "-" + id }

// Service returns one of the environment's services.
func (e Environment) Service(name string) Service { return Service{e, name} }

// A Service identifies a set of parameters.
type Service struct {
	Environment Environment
	Name        string
}

// Path returns the prefix of the service's parameters, with no final slash.
func (s Service) Path() string { return s.Environment.Path() + "/" + s.Name }

// Parameter returns the full name of one of the service's parameters.
func (s Service) Parameter(k Kind) string { return s.Path() + "/" + string(k) }

// StackID returns the id that the service's stack has by convention.
func (s Service) StackID() string { return "service-" + s.Name }

// StackName returns the name that the service's stack has by convention.
func (s Service) StackName() string { return s.Environment.StackName(s.StackID()) }

// PreReleaseFamily returns the task definition family of the service's pre-release tasks.
func (s Service) PreReleaseFamily() string { return s.StackName() + "-pre-release" }

// PostReleaseFamily returns that of its post-release tasks.
func (s Service) PostReleaseFamily() string { return s.StackName() + "-post-release" }

// RunFamily returns that of the tasks that people run by hand.
func (s Service) RunFamily() string { return s.StackName() + "-run" }

// RunBy returns the mark on those tasks. It does not start as StartedBy does, so the controller takes none for a release's.
func (s Service) RunBy(process string) string { return "holdfast-run/" + Label(s.Name, process) }

// StartedBy returns the mark on the service's one-off tasks, by which their events find the service.
func (s Service) StartedBy() string { return strings.TrimPrefix(s.Path(), "/") }

// ParseName splits the name of a service's parameter.
func ParseName(name string) (Service, Kind, bool) {
	rest, ok := strings.CutPrefix(name, Root)
	parts := strings.Split(rest, "/")
	if !ok || len(parts) != 4 {
		return Service{}, "", false
	}
	return Environment{parts[0], parts[1]}.Service(parts[2]), Kind(parts[3]), true
}

// MaxName is the longest name of an app, an environment or a service. Three of
// them fit in a stack name and in a task's startedBy.
const MaxName = 32

var namePattern = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)

// CheckName says why name cannot be that of an app, an environment or a service.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf("%q is not a usable name; start with a letter and use lower-case letters, digits and single hyphens", name)
	}
	if len(name) > MaxName {
		return fmt.Errorf("%q has %d characters; use at most %d", name, len(name), MaxName)
	}
	return nil
}

var parameterName = regexp.MustCompile(`^((/[\w.-]+)+|[\w.-]+)$`)

// IsParameterName reports whether Parameter Store takes a name, be it one of ours or not.
func IsParameterName(name string) bool { return parameterName.MatchString(name) }
