package constructs

import (
	"cmp"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/oidc"
)

const stsAudience = "sts.amazonaws.com"

// OIDC selects the jobs of GitLab, or of any other OpenID Connect provider, by their tokens.
type OIDC struct {
	// Provider is the tokens' issuer, such as gitlab.com. The account must have that provider in IAM. Required.
	Provider string
	// Audience is the tokens' aud claim. By default sts.amazonaws.com.
	Audience string
	// Subject is the tokens' sub claim, in which * and ? are wildcards. They must come after the owner. Required.
	Subject string
}

// Principal returns the jobs as a principal for a role's trust policy.
func (o OIDC) Principal(scope base.Construct) awsiam.IPrincipal {
	tokens := oidc.Tokens(o)
	if err := tokens.Check(); err != nil {
		fail(scope, "%w", err)
	}
	issuer := tokens.Issuer()
	exact := map[string]string{issuer + ":aud": cmp.Or(o.Audience, stsAudience)}
	conditions := map[string]any{"StringEquals": exact}
	if tokens.Wild() {
		conditions["StringLike"] = map[string]string{issuer + ":sub": o.Subject}
	} else {
		exact[issuer+":sub"] = o.Subject
	}
	return awsiam.NewWebIdentityPrincipal(jsii.String(iamARN(awscdk.Stack_Of(scope), "oidc-provider/"+issuer)), &conditions)
}
