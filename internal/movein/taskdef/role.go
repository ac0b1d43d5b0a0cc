package taskdef

import (
	"cmp"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/holdfast/holdfast/internal/model/awsname"
	"github.com/holdfast/holdfast/internal/movein/draft"
)

var (
	roleName = regexp.MustCompile(`^[\w+=,.@/-]+$`)
	// roleOfAnyAccount matches an ARN whose account is blanked out, or is a placeholder.
	roleOfAnyAccount = regexp.MustCompile(`^arn:[\w-]+:iam::(?:[A-Za-z_*-]+|<[^>]+>|\$\{[^}]+}|\{\{.+}}):role/([\w+=,.@/-]+)$`)
)

func (t *Task) executionRole() draft.Field { return t.Definition.Get("executionRoleArn") }

// noteNewRoles names the roles that ECS does without, and that Holdfast creates.
func (t *Task) noteNewRoles() {
	if t.onlyContainers { // which has been said
		return
	}
	if role := t.Definition.Get("taskRoleArn"); !role.Given() && t.OnEC2 {
		role.Note(draft.Chosen, "a new role; what the tasks did under their instance's role now needs permissions")
	}
	if role := t.executionRole(); !role.Given() {
		role.Note(draft.Chosen, "a new role, which can pull the image and write the logs")
	}
}

// role carries an existing role. ECS takes a bare name for one of the task's own account.
func (t *Task) role(key string, f draft.Field) *draft.Entry {
	name := f.Text()
	if name == "" {
		return nil
	}
	const shared = "the two services would share this role; if the old stack owns it, retain it there"
	if m := roleOfAnyAccount.FindStringSubmatch(name); m != nil {
		name = m[1]
	}
	if !roleName.MatchString(name) {
		f.Note(draft.Changed, shared)
		return f.Copy(key)
	}
	f.Note(draft.Changed, "%s is taken from the environment's account; "+shared, name)
	partition := cmp.Or(awsname.Partition(t.Region), "aws")
	role := arn.ARN{Partition: partition, Service: "iam", AccountID: "${account}", Resource: "role/" + name}
	return draft.Tagged(key, "!Sub", role.String()).From(f)
}
