package sandbox

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"
)

// A Caller is who makes a call, and where. The zero value is an administrator
// in Account and Region. ARN may be a user's, a role's or a role session's; a
// role that a template made is held to its policies, and all others may do anything.
type Caller struct{ Account, Region, ARN string }

func (c Caller) withDefaults() Caller {
	if parts := strings.Split(c.ARN, ":"); c.Account == "" && len(parts) > 5 {
		c.Account = parts[4]
	}
	c.Account = cmp.Or(c.Account, Account)
	return Caller{c.Account, cmp.Or(c.Region, Region), cmp.Or(c.ARN, administrator(c.Account))}
}

// role returns the name of the caller's role, or "".
func (c Caller) role() string {
	if _, session, ok := strings.Cut(c.ARN, ":assumed-role/"); ok {
		name, _, _ := strings.Cut(session, "/")
		return name
	}
	if strings.Contains(c.ARN, ":role/") {
		return lastPart(c.ARN, "/")
	}
	return ""
}

func administrator(account string) string { return "arn:aws:iam::" + account + ":user/admin" }

// session returns the caller that a role becomes when it is assumed.
func session(roleARN, name string) Caller {
	role := Caller{ARN: roleARN}.withDefaults()
	role.ARN = "arn:aws:sts::" + role.Account + ":assumed-role/" + role.role() + "/" + name
	return role
}

// Credentials returns dummy keys that identify the caller to this sandbox.
func (s *Sandbox) Credentials(c Caller) aws.Credentials {
	defer s.lock()()
	return s.issueKeys(c)
}

// issueKeys derives the key from the caller, because the CDK CLI remembers on
// disk which account a key belongs to.
func (s *Sandbox) issueKeys(c Caller) aws.Credentials {
	c = c.withDefaults()
	key := "SANDBOX" + strings.ToUpper(hash([]byte(c.Account + c.ARN))[:13])
	s.callers[key] = c
	return aws.Credentials{AccessKeyID: key, SecretAccessKey: "sandbox", Source: "sandbox"}
}

// Config returns an SDK configuration whose requests never leave the process.
// On the fake clock it does not retry, since a retry would sleep in real time.
func (s *Sandbox) Config(c Caller) aws.Config {
	keys := s.Credentials(c)
	config := aws.Config{
		Region:       c.withDefaults().Region,
		Credentials:  aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return keys, nil }),
		BaseEndpoint: new(s.endpoint),
		HTTPClient:   s.HTTPClient(),
	}
	if s.wake == nil {
		config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	}
	return config
}

// identify reads the caller and the service from a request's credential scope.
// Signatures are not checked.
func (s *Sandbox) identify(r *http.Request) (caller Caller, service string) {
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	scope := strings.SplitN(credential, "/", 5)
	if len(scope) < 5 {
		return Caller{}.withDefaults(), ""
	}
	caller = s.callers[scope[0]]
	caller.Region = scope[2]
	return caller.withDefaults(), scope[3]
}

var stsOperations = operations{
	"AssumeRole":        handle(assumeRole),
	"GetCallerIdentity": handle(getCallerIdentity),
}

func assumeRole(r *request, in *sts.AssumeRoleInput) (*sts.AssumeRoleOutput, error) {
	if err := r.authorize(nil, deref(in.RoleArn)); err != nil {
		return nil, err
	}
	assumed := session(deref(in.RoleArn), deref(in.RoleSessionName))
	if assumed.role() == "" {
		return nil, invalid("%s is invalid", deref(in.RoleArn))
	}
	keys := r.issueKeys(assumed)
	return &sts.AssumeRoleOutput{
		AssumedRoleUser: &ststypes.AssumedRoleUser{Arn: &assumed.ARN, AssumedRoleId: &keys.AccessKeyID},
		Credentials: &ststypes.Credentials{
			AccessKeyId: &keys.AccessKeyID, SecretAccessKey: &keys.SecretAccessKey,
			SessionToken: new("sandbox"), Expiration: new(r.now.Add(time.Hour)),
		},
	}, nil
}

// getCallerIdentity needs no permission, so its Call names no resource.
func getCallerIdentity(r *request, _ *sts.GetCallerIdentityInput) (*sts.GetCallerIdentityOutput, error) {
	return &sts.GetCallerIdentityOutput{Account: &r.caller.Account, Arn: &r.caller.ARN, UserId: new("SANDBOX")}, r.authorize(nil)
}
