package assembly

import (
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
)

// switches are the names under which AWS's types turn deletion protection on with true. An update can do that in place.
var switches = []string{
	"DeleteProtection", "DeletionProtected", "DeletionProtection", "DeletionProtectionEnabled", "DisableApiTermination",
	"TerminationProtectionEnabled",
}

// offWords holds the value of DeletionProtection that means off, for the types in which that is not false.
var offWords = map[string]string{
	"AWS::AutoScaling::AutoScalingGroup":    `"none"`,
	"AWS::Cognito::UserPool":                `"INACTIVE"`,
	"AWS::OpenSearchServerless::Collection": `"DISABLED"`,
	"AWS::VerifiedPermissions::PolicyStore": `{"Mode":"DISABLED"}`,
}

// withoutDeletionProtection returns the stack's template with that turned off in its resources.
func (s Stack) withoutDeletionProtection() json.RawMessage {
	body := json.RawMessage(s.Body)
	for _, resource := range s.Get("Resources").All() {
		typeName, settings := resource.Get("Type").String(), resource.Get("Properties")
		if !strings.HasPrefix(typeName, "AWS::") || typeName == "AWS::CloudFormation::CustomResource" {
			continue // nothing says what its properties mean
		}
		turnOff := func(value *template.Value, off string, path ...string) {
			if value != nil && value.Text != off && value.Compact() != off {
				body = set(body, json.RawMessage(off), append([]string{"Resources", resource.Key, "Properties"}, path...)...)
			}
		}
		for _, name := range switches {
			off := "false"
			if name == "DeletionProtection" {
				off = cmp.Or(offWords[typeName], off)
			}
			turnOff(settings.Get(name), off, name)
		}
		for i, replica := range settings.Get("Replicas").All() { // of a global table
			turnOff(replica.Get("DeletionProtectionEnabled"), "false", "Replicas", strconv.Itoa(i), "DeletionProtectionEnabled")
		}
		const attributes = "LoadBalancerAttributes"
		for i, attribute := range settings.Get(attributes).All() {
			if attribute.Get("Key").String() == "deletion_protection.enabled" && attribute.Get("Value").String() != "false" {
				body = set(body, marshal("false"), "Resources", resource.Key, "Properties", attributes, strconv.Itoa(i), "Value")
			}
		}
	}
	return body
}

// RefusesDeletion reports whether the stack has termination protection, or a resource with deletion protection.
// If the creation of such a stack fails, neither its rollback nor the next try can delete it.
func (s Stack) RefusesDeletion() bool {
	return s.Protected || string(s.withoutDeletionProtection()) != s.Body
}

// Unprotect turns both kinds of protection off in the files of some stacks of a [Copy], until restore is called.
func Unprotect(stacks []Stack) (restore func() error, err error) {
	e := editor{}
	for _, s := range stacks {
		err = errors.Join(err, e.setTemplate(s, s.withoutDeletionProtection()), e.setProperty(s, "terminationProtection", marshal(false)))
	}
	return e.undo, err
}
