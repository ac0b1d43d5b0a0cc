package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A home is where an environment is, and the profile that leads there. What is empty is left to the SDK's chain.
type home struct{ account, region, profile string }

// credentialVariables are those by which a shell or a pipeline has chosen credentials already.
var credentialVariables = []string{
	"AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_WEB_IDENTITY_TOKEN_FILE",
	"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
}

// configured returns what the config file in the working directory says of the environment.
// A file that is broken, or that is another app's, says nothing.
func (s *scope) configured() config.Environment {
	file, err := config.Load(configFile)
	if err != nil || file.App != cmp.Or(s.env.App, s.appFlag, s.Getenv(record.EnvApp), file.App) || file.Environments[s.env.Name] == nil {
		return config.Environment{}
	}
	return *file.Environments[s.env.Name]
}

// locate lays the flags over that.
func (s *scope) locate() home { return s.homeIn(s.configured()) }

func (s *scope) homeIn(said config.Environment) home {
	if slices.ContainsFunc(credentialVariables, func(name string) bool { return s.Getenv(name) != "" }) {
		said.Profile = ""
	}
	return home{said.Account, cmp.Or(s.region, said.Region), cmp.Or(s.profile, said.Profile)}
}

// refuseOtherAccount fails if the credentials are for another account than the environment's, which may have one of
// the same name. It leaves credentials that do not work for the verb's own first call to report.
func (s *scope) refuseOtherAccount(ctx context.Context) error {
	if s.home.account == "" {
		return nil
	}
	caller, err := awsclient.Caller(ctx, s.aws, func(o *sts.Options) { o.Retryer = aws.NopRetryer{} })
	if err == nil && caller.Account != s.home.account {
		return cannot("these credentials are for the account %s, and %s puts %s in %s", caller.Account, configFile, s.env.Name, s.home.account).
			then("Use credentials for that account, as with --profile, or correct the file.")
	}
	return nil
}
