package awsclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// An MFA loads configurations whose profiles may have an mfa_serial. It asks for one code for each role that
// needs one, however many configurations lead through that role, and again only when the session is about to end.
type MFA struct {
	// Ask returns the code that a device shows.
	Ask func(ctx context.Context, device, role string) (string, error)

	mu       sync.Mutex // held during a question, so that two never meet
	sessions map[sessionKey]session
}

type sessionKey struct{ device, role, externalID string }

// A session keeps its error too, so that a wrong code is not asked for again by each client.
type session struct {
	out *sts.AssumeRoleOutput
	err error
}

// An MFAError says why there is no session for a role that needs MFA.
type MFAError struct{ role, cause string }

func (e MFAError) Error() string {
	return fmt.Sprintf("could not assume %s with MFA: %s", e.role, e.cause)
}

// renewAhead is the least time that credentials have left when a child process gets them.
const renewAhead = 5 * time.Minute

// Load is the package's [Load], which also asks for a code if the profile needs one.
func (m *MFA) Load(ctx context.Context, options ...func(*config.LoadOptions) error) (aws.Config, error) {
	var cfg aws.Config
	needed := false
	asking := config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
		o.Client = endpointClient{&cfg, o.Client}
		if o.SerialNumber != nil {
			needed, o.Client = true, mfaClient{m, o.Client}
			o.TokenProvider = func() (string, error) { return "", nil } // the client fills the code in
		}
		if needed { // also for the roles that are assumed from that one. The SDK's default is 15 minutes.
			o.Duration = cmp.Or(o.Duration, time.Hour)
		}
	})
	early := config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) {
		if needed {
			o.ExpiryWindow = renewAhead
		}
	})
	cfg, err := Load(ctx, append(options, asking, early)...)
	if err != nil || !needed {
		return cfg, err
	}
	cfg.Credentials = mfaCredentials{cfg.Credentials}
	_, err = cfg.Credentials.Retrieve(ctx)
	if refused, ok := errors.AsType[MFAError](err); ok {
		err = refused // without the SDK's wrapping
	}
	return cfg, err
}

// An endpointClient assumes a profile's role at the configured endpoint. The SDK makes
// its client for that before it reads AWS_ENDPOINT_URL, and would go to AWS itself.
type endpointClient struct {
	cfg *aws.Config
	sts stscreds.AssumeRoleAPIClient
}

func (c endpointClient) AssumeRole(ctx context.Context, in *sts.AssumeRoleInput, options ...func(*sts.Options)) (*sts.AssumeRoleOutput, error) {
	return c.sts.AssumeRole(ctx, in, append(options, func(o *sts.Options) { o.BaseEndpoint = cmp.Or(o.BaseEndpoint, c.cfg.BaseEndpoint) })...)
}

// mfaCredentials are those that a child process could not get without a code of its own.
type mfaCredentials struct{ aws.CredentialsProvider }

type mfaClient struct {
	*MFA
	sts stscreds.AssumeRoleAPIClient
}

func (c mfaClient) AssumeRole(ctx context.Context, in *sts.AssumeRoleInput, options ...func(*sts.Options)) (*sts.AssumeRoleOutput, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := sessionKey{aws.ToString(in.SerialNumber), aws.ToString(in.RoleArn), aws.ToString(in.ExternalId)}
	s, known := c.sessions[key]
	if known && (s.err != nil || time.Until(aws.ToTime(s.out.Credentials.Expiration)) > renewAhead) {
		return s.out, s.err
	}
	if s.out, s.err = c.signIn(ctx, *in, options); s.err != nil {
		s.err = MFAError{key.role, Message(s.err)}
	}
	if c.sessions == nil {
		c.sessions = map[sessionKey]session{}
	}
	c.sessions[key] = s
	return s.out, s.err
}

var mfaCode = regexp.MustCompile(`^\d{6}$`)

func (c mfaClient) signIn(ctx context.Context, in sts.AssumeRoleInput, options []func(*sts.Options)) (*sts.AssumeRoleOutput, error) {
	typed, err := c.Ask(ctx, aws.ToString(in.SerialNumber), aws.ToString(in.RoleArn))
	if err != nil {
		return nil, err
	}
	code := strings.Join(strings.Fields(typed), "") // devices show it in two groups
	if !mfaCode.MatchString(code) {
		return nil, errors.New("a code has six digits; run the command again")
	}
	in.TokenCode = &code
	out, err := c.sts.AssumeRole(ctx, &in, options...)
	if err == nil && out.Credentials == nil {
		err = errors.New("STS sent no credentials")
	}
	return out, err
}
