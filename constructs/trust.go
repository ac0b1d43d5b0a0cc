package constructs

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"

	"github.com/holdfast/holdfast/internal/model/oidc"
	"github.com/holdfast/holdfast/internal/review/template"
)

// refuseStrangers checks a role's trust policy, since its principal may be any of the CDK's.
func refuseStrangers(role awsiam.Role) {
	text, err := json.Marshal(role.Stack().Resolve(role.AssumeRolePolicy()))
	if err != nil {
		fail(role, "reading its trust policy: %w", err)
	}
	policy, _ := template.ParseJSON(text) // it was JSON a moment ago
	var m mistakes
	for _, statement := range policy.Get("Statement").All() {
		principals := append(statement.Get("Principal").Strings(), statement.Get("Principal", "AWS").Strings()...)
		if slices.Contains(principals, "*") && statement.Get("Condition") == nil {
			m.addf("AssumedBy", "anyone could assume this role; name an account, a role or a provider's jobs")
		}
		for _, operator := range statement.Get("Condition").All() {
			for _, condition := range operator.All() {
				provider, isSubject := strings.CutSuffix(condition.Key, ":sub")
				if !isSubject || !strings.Contains(operator.Key, "StringLike") {
					continue
				}
				for _, subject := range condition.Strings() {
					if subject != "" { // or it is known only at the deploy
						m.add("AssumedBy", oidc.Tokens{Provider: provider, Subject: subject}.CheckOwner())
					}
				}
			}
		}
	}
	m.raise(role)
}
