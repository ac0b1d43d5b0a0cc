package stacks

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssecretsmanager"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsssm"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/config"
)

func secrets(scope base.Construct, prefix string, configured map[string]config.Secret) map[string]awsecs.Secret {
	all := map[string]awsecs.Secret{}
	for _, name := range sortedKeys(configured) {
		s, id := configured[name], prefix+" "+name
		var key awskms.IKey
		if s.KMSKey != "" {
			key = awskms.Key_FromKeyArn(scope, jsii.String(id+" key"), &s.KMSKey)
		}
		var field *string
		if s.Field != "" {
			field = &s.Field
		}
		if s.SSM == "" {
			all[name] = awsecs.Secret_FromSecretsManager(secret(scope, id, s.SecretsManager, key), field)
			continue
		}
		// Imported as a secure string whatever its type: a plain import would add a
		// template parameter, which every release would then resolve anew.
		all[name] = awsecs.Secret_FromSsmParameter(awsssm.StringParameter_FromSecureStringParameterAttributes(scope, &id,
			&awsssm.SecureStringParameterAttributes{ParameterName: &s.SSM, EncryptionKey: key}))
	}
	return all
}

func secret(scope base.Construct, id, nameOrARN string, key awskms.IKey) awssecretsmanager.ISecret {
	attributes := &awssecretsmanager.SecretAttributes{EncryptionKey: key, SecretCompleteArn: &nameOrARN}
	if !strings.HasPrefix(nameOrARN, "arn:") {
		attributes.SecretCompleteArn = nil
		attributes.SecretPartialArn = awssecretsmanager.Secret_FromSecretNameV2(scope, jsii.String(id+" name"), &nameOrARN).SecretArn()
	}
	return awssecretsmanager.Secret_FromSecretAttributes(scope, &id, attributes)
}
