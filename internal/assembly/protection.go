package assembly

import (
	"encoding/json"
	"errors"
	"strconv"
)

// A guard is the property that makes a type of resource refuse deletion, and its value when that is off.
type guard struct{ property, off string }

// guards holds those that an update can turn on in place.
var guards = map[string]guard{
	"AWS::AutoScaling::AutoScalingGroup": {"DeletionProtection", `"none"`},
	"AWS::Cognito::UserPool":             {"DeletionProtection", `"INACTIVE"`},
	"AWS::DocDB::DBCluster":              {"DeletionProtection", "false"},
	"AWS::DSQL::Cluster":                 {"DeletionProtectionEnabled", "false"},
	"AWS::DynamoDB::Table":               {"DeletionProtectionEnabled", "false"},
	"AWS::EC2::Instance":                 {"DisableApiTermination", "false"},
	"AWS::Logs::LogGroup":                {"DeletionProtectionEnabled", "false"},
	"AWS::Neptune::DBCluster":            {"DeletionProtection", "false"},
	"AWS::RDS::DBCluster":                {"DeletionProtection", "false"},
	"AWS::RDS::DBInstance":               {"DeletionProtection", "false"},
	"AWS::RDS::GlobalCluster":            {"DeletionProtection", "false"},
}

// withoutDeletionProtection returns the stack's template with that turned off in its resources.
func (s Stack) withoutDeletionProtection() json.RawMessage {
	body := json.RawMessage(s.Body)
	for _, resource := range s.Get("Resources").All() {
		settings := resource.Get("Properties")
		g, known := guards[resource.Get("Type").String()]
		if value := settings.Get(g.property); known && value != nil && value.Text != g.off && `"`+value.Text+`"` != g.off {
			body = set(body, json.RawMessage(g.off), "Resources", resource.Key, "Properties", g.property)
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
