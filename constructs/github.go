package constructs

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/oidc"
)

// GitHub selects the GitHub Actions jobs of one repository, exactly. Set one of the last three fields.
type GitHub struct {
	// Repository is written as in the token's subject: OWNER@ID/NAME@ID, or OWNER/NAME for an older one.
	Repository string
	// Branch trusts the jobs that run on a branch and name no environment.
	Branch string
	// Environment trusts the jobs that name a GitHub environment.
	Environment string
	// PullRequests trusts the jobs that pull requests start.
	PullRequests bool
}

// Principal returns the jobs as a principal for a role's trust policy. It uses the
// account's one provider for GitHub; [NewGitHubProvider] creates that if there is none.
func (g GitHub) Principal(scope base.Construct) awsiam.IPrincipal {
	jobs := oidc.GitHubJobs(g)
	if err := jobs.Check(); err != nil {
		fail(scope, "%w", err)
	}
	return OIDC{Provider: oidc.GitHubIssuer, Subject: jobs.Subject()}.Principal(scope)
}

// NewGitHubProvider creates the account's OpenID Connect provider for GitHub. An
// account can hold only one, and others come to rely on it, so it outlives its stack.
func NewGitHubProvider(scope base.Construct, id string) awsiam.CfnOIDCProvider {
	provider := awsiam.NewCfnOIDCProvider(scope, &id, &awsiam.CfnOIDCProviderProps{
		Url: jsii.String("https://" + oidc.GitHubIssuer), ClientIdList: jsii.Strings(stsAudience),
	})
	provider.ApplyRemovalPolicy(awscdk.RemovalPolicy_RETAIN_ON_UPDATE_OR_DELETE, nil)
	return provider
}
