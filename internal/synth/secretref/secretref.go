// Package secretref turns secrets that settings name in plain text into the CDK's references to them.
// The stacks do that for the config's variables, and the constructs for a workload's own settings.
package secretref

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssecretsmanager"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsssm"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/workload"
)

// A Secret is a [workload.Secret], or the config's type of the same shape.
type Secret interface {
	~struct{ SSM, SecretsManager, Field, KMSKey string }
}

// All returns the secrets as a container takes them. The ids of their constructs start with prefix.
func All[S Secret](scope base.Construct, prefix string, named map[string]S) map[string]awsecs.Secret {
	all := map[string]awsecs.Secret{}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		s, id := workload.Secret(named[name]), prefix+" "+url.PathEscape(name) // the CDK reads a / as --
		var field *string
		if s.Field != "" {
			field = &s.Field
		}
		if s.SSM == "" {
			all[name] = awsecs.Secret_FromSecretsManager(InSecretsManager(scope, id, s.SecretsManager), field)
			continue
		}
		// Imported as a secure string whatever its type: a plain import would add a
		// template parameter, which every release would then resolve anew.
		all[name] = awsecs.Secret_FromSsmParameter(awsssm.StringParameter_FromSecureStringParameterAttributes(scope, &id,
			&awsssm.SecureStringParameterAttributes{ParameterName: &s.SSM}))
	}
	return all
}

// oneToken matches a value that comes whole from the deploy, as an imported ARN does.
var oneToken = regexp.MustCompile(`^\$\{Token\[[^]]*]}$`)

// InSecretsManager returns a secret by its name or its full ARN.
func InSecretsManager(scope base.Construct, id, nameOrARN string) awssecretsmanager.ISecret {
	if strings.HasPrefix(nameOrARN, "arn:") || oneToken.MatchString(nameOrARN) {
		return awssecretsmanager.Secret_FromSecretCompleteArn(scope, &id, &nameOrARN)
	}
	return awssecretsmanager.Secret_FromSecretNameV2(scope, &id, &nameOrARN)
}

// AllowDecrypting lets ECS use the secrets' own keys. The CDK would put that in the keys' policies, which are not ours.
func AllowDecrypting[S Secret](task awsecs.TaskDefinition, named map[string]S) {
	for _, name := range slices.Sorted(maps.Keys(named)) {
		if key := workload.Secret(named[name]).KMSKey; key != "" {
			task.AddToExecutionRolePolicy(awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
				Actions: jsii.Strings("kms:Decrypt"), Resources: jsii.Strings(key),
			}))
		}
	}
}
