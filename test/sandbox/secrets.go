package sandbox

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
)

var secretsOperations = operations{
	"CreateSecret":   handle(createSecret),
	"GetSecretValue": handle(getSecretValue),
}

type secret struct {
	name, arn string
	value     *string
}

// secretARN is the partial ARN, without the six characters that Secrets Manager adds.
func (r *region) secretARN(name string) string { return r.arn("secretsmanager", "secret:"+name) }

func createSecret(r *request, in *secretsmanager.CreateSecretInput) (*secretsmanager.CreateSecretOutput, error) {
	s := &secret{name: deref(in.Name), arn: r.secretARN(deref(in.Name)) + "-" + r.newHex(6), value: in.SecretString}
	if err := r.authorize(nil, s.arn); err != nil {
		return nil, err
	}
	if r.secrets[r.secretARN(s.name)] != nil {
		return nil, fail("ResourceExistsException", "The operation failed because the secret %s already exists.", s.name)
	}
	r.secrets[s.arn], r.secrets[r.secretARN(s.name)] = s, s
	return &secretsmanager.CreateSecretOutput{ARN: &s.arn, Name: &s.name}, nil
}

func getSecretValue(r *request, in *secretsmanager.GetSecretValueInput) (*secretsmanager.GetSecretValueOutput, error) {
	arn := deref(in.SecretId)
	if !strings.HasPrefix(arn, "arn:") {
		arn = r.secretARN(arn)
	}
	s := r.regionOf(arn).secrets[arn]
	if s != nil {
		arn = s.arn
	}
	if err := r.authorize(nil, arn); err != nil {
		return nil, err
	}
	if s == nil {
		return nil, fail("ResourceNotFoundException", "Secrets Manager can't find the specified secret.")
	}
	return &secretsmanager.GetSecretValueOutput{ARN: &s.arn, Name: &s.name, SecretString: s.value}, nil
}
