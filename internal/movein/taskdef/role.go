package taskdef

import (
	"cmp"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/holdfast/holdfast/internal/model/awsname"
)

var (
	roleName = regexp.MustCompile(`^[\w+=,.@/-]+$`)
	// roleOfAnyAccount matches an ARN whose account is blanked out, or is a placeholder.
	roleOfAnyAccount = regexp.MustCompile(`^arn:[\w-]+:iam::(?:[A-Za-z_*-]+|<[^>]+>|\$\{[^}]+}|\{\{.+}}):role/([\w+=,.@/-]+)$`)
)

func (t *task) executionRole() field { return t.definition.get("executionRoleArn") }

// role carries an existing role. ECS takes a bare name for one of the task's own account.
func (t *task) role(key string, f field) *entry {
	name := f.text()
	if name == "" {
		return nil
	}
	const shared = "the two services would share this role; if the old stack owns it, retain it there"
	if m := roleOfAnyAccount.FindStringSubmatch(name); m != nil {
		name = m[1]
	}
	if !roleName.MatchString(name) {
		f.note(Changed, shared)
		return copied(key, f)
	}
	f.note(Changed, "%s is taken from the environment's account; "+shared, name)
	partition := cmp.Or(awsname.Partition(t.region), "aws")
	role := quoted(key, arn.ARN{Partition: partition, Service: "iam", AccountID: "${account}", Resource: "role/" + name}.String())
	role.node.Tag = "!Sub"
	return role.of(f)
}
