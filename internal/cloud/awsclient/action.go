package awsclient

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/aws/smithy-go"
)

// FailedCall returns the SDK call behind an error, or nil.
func FailedCall(err error) *smithy.OperationError {
	call, _ := errors.AsType[*smithy.OperationError](err)
	return call
}

var deniedAction = regexp.MustCompile(`not authorized to perform:? ([\w-]+:\w+)`)

// ActionIn returns the IAM action that the text of a denial names, or "".
func ActionIn(message string) string {
	if m := deniedAction.FindStringSubmatch(message); m != nil {
		return m[1]
	}
	return ""
}

// Action returns the IAM action of a failed call, or "". AWS's message comes first,
// since a call may be refused for another action that it implies.
func Action(err error) string {
	call := FailedCall(err)
	if call == nil {
		return ""
	}
	if action := ActionIn(Message(err)); action != "" {
		return action
	}
	if inner := FailedCall(call.Err); inner != nil && Denied(err) { // the call that fetched its credentials
		return Action(inner)
	}
	return cmp.Or(prefixes[call.ServiceID], strings.ToLower(strings.ReplaceAll(call.ServiceID, " ", ""))) + ":" + call.OperationName
}

// prefixes holds the services that IAM and the SDK call by different names.
var prefixes = map[string]string{
	"Application Auto Scaling": "application-autoscaling", "CloudWatch Logs": "logs",
	"Elastic Load Balancing v2": "elasticloadbalancing", "EventBridge": "events",
}
