package templates

import (
	"fmt"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/stacks"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

const gitHubIssuer = "token.actions.githubusercontent.com"

func TestPipelineRoleOfTheGoAPITrustsNoStranger(t *testing.T) {
	stack := awscdk.NewStack(awscdk.NewApp(nil), str("release"), nil)
	controller := constructs.NewController(stack, "Controller", &constructs.ControllerProps{App: "team", Environment: "dev"})
	roles := 0
	try := func(principal awsiam.IPrincipal) string {
		roles++
		return fmt.Sprint(constructs.Try(func() {
			constructs.NewPipelineRole(stack, fmt.Sprint("Role", roles), &constructs.PipelineRoleProps{Controller: controller, AssumedBy: principal})
		}))
	}
	like := func(subjects ...string) awsiam.IPrincipal {
		return awsiam.NewWebIdentityPrincipal(str("arn:aws:iam::111111111111:oidc-provider/"+gitHubIssuer),
			&map[string]any{"StringLike": map[string]any{gitHubIssuer + ":sub": subjects}})
	}
	own := awsiam.NewAccountRootPrincipal()
	for _, anyone := range []awsiam.IPrincipal{
		awsiam.NewAnyPrincipal(), awsiam.NewStarPrincipal(), awsiam.NewCompositePrincipal(own, awsiam.NewArnPrincipal(str("*"))),
	} {
		rig.Contains(t, try(anyone), "anyone could assume")
	}
	rig.Contains(t, try(like("repo:acme/shop:*", "repository_owner:*")), says.SubjectTooWide)
	rig.Contains(t, fmt.Sprint(constructs.Try(func() {
		constructs.OIDC{Provider: gitHubIssuer, Subject: "repository_owner:*"}.Principal(stack)
	})), says.SubjectTooWide)
	for _, known := range []awsiam.IPrincipal{
		own, like("repo:acme/shop:ref:refs/tags/*"), awsiam.NewOrganizationPrincipal(str("o-a1b2c3d4e5")),
		awsiam.NewServicePrincipal(str("codebuild.amazonaws.com"), nil),
	} {
		rig.Equal(t, try(known), "<nil>")
	}
}

func TestTrustThatGoCodeSetsAfterLoadingIsChecked(t *testing.T) {
	for want, trust := range map[string]config.Trust{
		"any branch":       {OIDC: &config.OIDC{Provider: gitHubIssuer, Subject: "repo:acme/infra:*"}},
		"pull request":     {GitHub: &config.GitHub{Repository: "acme/infra", PullRequests: true}},
		"with no wildcard": {Principal: "*"},
	} {
		for role, roles := range map[string]config.Infrastructure{"deploy": {Deploy: &trust}, "operator": {Operator: &trust}} {
			cfg := rig.Must(config.Parse("holdfast.yaml", []byte(dev(web))))(t)
			cfg.Environments["dev"].Infrastructure = roles
			rig.Contains(t, fmt.Sprint(constructs.Try(func() { stacks.New(awscdk.NewApp(nil), cfg) })), role, want)
		}
	}
}
