package awsclient

import (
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

// Action returns the IAM action of a failed call, or "". AWS's message comes first,
// since a call may be refused for another action that it implies.
func Action(err error) string {
	call := FailedCall(err)
	if call == nil {
		return ""
	}
	if m := deniedAction.FindStringSubmatch(Message(err)); m != nil {
		return m[1]
	}
	if inner := FailedCall(call.Err); inner != nil && Denied(err) { // the call that fetched its credentials
		return Action(inner)
	}
	return strings.ToLower(strings.TrimPrefix(call.ServiceID, "CloudWatch ")) + ":" + call.OperationName
}
