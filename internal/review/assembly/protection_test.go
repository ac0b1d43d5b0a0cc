package assembly

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/review/template"
)

func TestDeletionProtectionIsTurnedOffWhereverATypeHasIt(t *testing.T) {
	for typeName, c := range map[string]struct{ on, off string }{
		"AWS::DynamoDB::GlobalTable":            {`"Replicas": [{}, {"DeletionProtectionEnabled": true}]`, `"DeletionProtectionEnabled":false`},
		"AWS::EKS::Cluster":                     {`"DeletionProtection": true`, `"DeletionProtection":false`},
		"AWS::VerifiedPermissions::PolicyStore": {`"DeletionProtection": {"Mode": "ENABLED"}`, `"Mode":"DISABLED"`},
	} {
		body := fmt.Sprintf(`{"Resources": {"R": {"Type": %q, "Properties": {%s}}}}`, typeName, c.on)
		value, fault := template.ParseJSON([]byte(body))
		if fault != nil {
			t.Fatal(fault)
		}
		var stack Stack
		stack.Value, stack.Body = value, body
		if got := strings.Join(strings.Fields(string(stack.withoutDeletionProtection())), ""); !strings.Contains(got, c.off) {
			t.Errorf("%s: got %s", typeName, got)
		}
	}
}
