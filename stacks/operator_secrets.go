package stacks

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/model/record"
)

// grantDescribeSecrets lets a role see which secrets exist, and none of their values. It covers all, since
// the one that matters is the one that a change is about to add. Another account must allow it too.
func (r *Release) grantDescribeSecrets(role awsiam.Role) {
	role.AddToPolicy(statement([]string{"secretsmanager:DescribeSecret"}, "arn:"+*r.Stack.Partition()+":secretsmanager:*:*:secret:*"))
}

// grantSetSecrets lets a role write the secrets that the services take whole. One that another stack exports is that stack's to write.
func (r *Release) grantSetSecrets(e *Environment, role awsiam.Role) {
	const imported = "import:"
	granted := map[config.Secret]bool{}
	for _, name := range sortedKeys(e.Config.Services) {
		for _, use := range e.Config.Services[name].Resolved(*r.Stack.Account(), func(export string) string { return imported + export }).SecretUses() {
			if use.Field != "" || granted[use.Secret] || strings.HasPrefix(use.SSM+use.SecretsManager, imported) {
				continue
			}
			granted[use.Secret] = true
			role.AddToPolicy(r.writeSecret(e, use.Secret))
			if export, isImport := strings.CutPrefix(use.KMSKey, imported); isImport {
				role.AddToPolicy(statement([]string{"cloudformation:ListExports"}, "*")) // to find the key; IAM cannot narrow it
				role.AddToPolicy(encryptWith(*awscdk.Fn_ImportValue(&export)))
			} else if use.KMSKey != "" {
				role.AddToPolicy(encryptWith(use.KMSKey))
			}
		}
	}
	if len(granted) > 0 {
		r.grantFindReaders(e, role)
	}
}

// grantFindReaders lets a role find the task definitions of the app's other environments in the account and
// region, which say whether those read a secret too. It covers environments that the config gains later.
func (r *Release) grantFindReaders(e *Environment, role awsiam.Role) {
	all := record.Environment{App: e.id.App, Name: "*"}.Service("*")
	role.AddToPolicy(statement([]string{"ssm:GetParameters"},
		r.arn("ssm", e.Config.Region, "parameter"+all.Parameter(record.SpecRecord))))
	role.AddToPolicy(statement([]string{"cloudformation:DescribeStacks", "cloudformation:ListStackResources"},
		r.arn("cloudformation", e.Config.Region, "stack/"+all.StackName()+"/*")))
}

func (r *Release) writeSecret(e *Environment, s config.Secret) awsiam.PolicyStatement {
	switch {
	case s.SSM != "":
		return statement([]string{"ssm:PutParameter"}, r.arn("ssm", e.Config.Region, "parameter/"+strings.TrimPrefix(s.SSM, "/")))
	case strings.HasPrefix(s.SecretsManager, "arn:"):
		return statement([]string{"secretsmanager:PutSecretValue"}, s.SecretsManager)
	}
	return statement([]string{"secretsmanager:CreateSecret", "secretsmanager:PutSecretValue"},
		r.arn("secretsmanager", e.Config.Region, "secret:"+s.SecretsManager+"-??????"))
}

// encryptWith has kms:Decrypt because Secrets Manager tries the key both ways before it stores a value.
func encryptWith(key string) awsiam.PolicyStatement {
	s := statement([]string{"kms:Decrypt", "kms:Encrypt", "kms:GenerateDataKey"}, key)
	s.AddCondition(jsii.String("StringLike"), map[string][]string{"kms:ViaService": {"secretsmanager.*", "ssm.*"}})
	return s
}
