package awsclient

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// HandOn returns the variables that give a child process a configuration's session, if that took an MFA code.
// For other credentials it returns none: the child can get those itself, and renew them.
// A child that gets the variables must be given no profile, or it would ask for a code again.
func HandOn(ctx context.Context, cfg aws.Config) ([]string, error) {
	if _, ok := cfg.Credentials.(mfaCredentials); !ok {
		return nil, nil
	}
	keys, err := cfg.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, err
	}
	variables := []string{
		"AWS_ACCESS_KEY_ID=" + keys.AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + keys.SecretAccessKey, "AWS_SESSION_TOKEN=" + keys.SessionToken,
		"AWS_PROFILE=", "AWS_DEFAULT_PROFILE=", "AWS_SECURITY_TOKEN=", "AWS_CREDENTIAL_EXPIRATION=", "AWS_ACCOUNT_ID=",
	}
	// The profile may be what names these.
	if cfg.Region != "" {
		variables = append(variables, "AWS_REGION="+cfg.Region)
	}
	if cfg.BaseEndpoint != nil {
		variables = append(variables, "AWS_ENDPOINT_URL="+*cfg.BaseEndpoint)
	}
	return variables, nil
}

// Environ returns this process's variables with others laid over them. One that has no value removes its name.
func Environ(over []string) []string {
	return slices.DeleteFunc(append(os.Environ(), over...), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(over, name+"=")
	})
}
