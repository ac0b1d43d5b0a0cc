package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/smithy-go"

	"github.com/holdfast/holdfast/test/harness/says"
)

func TestDenialNamesTheActionEvenIfAWSDoesNot(t *testing.T) {
	denied := func(service, operation, message string) error {
		return &smithy.OperationError{ServiceID: service, OperationName: operation, Err: &smithy.GenericAPIError{Code: "AccessDeniedException", Message: message}}
	}
	for action, err := range map[string]error{
		"logs:FilterLogEvents": denied("CloudWatch Logs", "FilterLogEvents", "no"),
		"iam:PassRole":         denied("ECS", "UpdateService", "User: x is not authorized to perform: iam:PassRole on resource: y"),
		"sts:AssumeRole":       &smithy.OperationError{ServiceID: "SSM", OperationName: "GetParameters", Err: fmt.Errorf("get identity: %w", denied("STS", "AssumeRole", "no"))},
	} {
		var out strings.Builder
		if exit := report(&out, fmt.Errorf("reading: %w", err)); exit != 2 || !strings.HasPrefix(out.String(), "holdfast: reading: "+says.Denied(action)+": ") {
			t.Errorf("got exit %d and %q; want 2 and %s", exit, out.String(), action)
		}
	}
}
