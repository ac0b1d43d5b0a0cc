package stacks

import (
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecr"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/model/awsname"
)

// A Registry holds the ECR repositories of all environments. Services find them by
// name, so no stack depends on it and it can live in any account and region.
type Registry struct {
	Stack        awscdk.Stack
	Repositories map[string]awsecr.Repository
}

func newRegistry(scope base.Construct, cfg *config.Config) *Registry {
	r := &Registry{Repositories: map[string]awsecr.Repository{}}
	r.Stack = awscdk.NewStack(scope, jsii.String("registry"), &awscdk.StackProps{
		StackName:   jsii.String(cfg.App + "-registry"),
		Description: jsii.String("Holdfast: image repositories. They outlive this stack; deploy with --import-existing-resources to take them up again."),
		Env:         location(cfg.Registry.Account, cfg.Registry.Region),
	})
	tag(r.Stack, cfg.Tags)
	others := slices.DeleteFunc(slices.Clone(cfg.Accounts()), func(account string) bool { return account == cfg.Registry.Account })
	for _, name := range cfg.Repositories() {
		// There is no lifecycle rule: ECR cannot see which image runs, and would expire it with the rest. holdfast prune can.
		repository := awsecr.NewRepository(r.Stack, jsii.String(awsname.ConstructID(strings.ReplaceAll(name, "/", " "))), &awsecr.RepositoryProps{
			RepositoryName:     &name,
			ImageTagMutability: awsecr.TagMutability_IMMUTABLE,
			ImageScanOnPush:    jsii.Bool(true),
			RemovalPolicy:      awscdk.RemovalPolicy_RETAIN_ON_UPDATE_OR_DELETE,
		})
		if len(others) > 0 {
			repository.AddToResourcePolicy(pullAndPush(others))
		}
		r.Repositories[name] = repository
	}
	r.recordEnvironments(cfg)
	return r
}

// pullAndPush opens a repository to other accounts. Each still decides which of its roles may use it.
func pullAndPush(accounts []string) awsiam.PolicyStatement {
	statement := awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Sid: jsii.String("EnvironmentAccounts"),
		Actions: jsii.Strings(
			"ecr:BatchCheckLayerAvailability", "ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer", "ecr:DescribeImages",
			"ecr:InitiateLayerUpload", "ecr:UploadLayerPart", "ecr:CompleteLayerUpload", "ecr:PutImage",
			"ecr:ListTagsForResource", // which say whether an environment is recorded
		),
	})
	for _, account := range accounts {
		statement.AddAwsAccountPrincipal(&account)
	}
	return statement
}
