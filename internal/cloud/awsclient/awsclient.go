// Package awsclient configures the AWS SDK the same way for the controller and the
// CLI, and reads its errors.
package awsclient

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

// Load reads credentials, region and endpoint from the SDK's standard chain.
func Load(ctx context.Context, options ...func(*config.LoadOptions) error) (aws.Config, error) {
	patient := config.WithRetryer(func() aws.Retryer { return Retryer(retry.NewExponentialJitterBackoff(4 * time.Second)) })
	// The SDK would wait for ever on a stalled call, and write warnings of its own to stderr.
	bounded := config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(20 * time.Second))
	return config.LoadDefaultConfig(ctx, append(options, patient, bounded, config.WithLogger(logging.Nop{}))...)
}

// Elsewhere returns the configuration for another region, and under another role if one is given.
func Elsewhere(cfg aws.Config, region, role string) aws.Config {
	if role != "" {
		cfg = AsRole(cfg, role, "holdfast")
	}
	cfg.Region = cmp.Or(region, cfg.Region)
	return cfg
}

// AsRole returns the configuration for a session of a role, which cfg's credentials assume.
func AsRole(cfg aws.Config, role, session string) aws.Config {
	cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), role, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = session
	}))
	return cfg
}

// An Identity is whose some credentials are.
type Identity struct{ Account, ARN string }

// Caller asks STS whose the credentials are.
func Caller(ctx context.Context, cfg aws.Config, options ...func(*sts.Options)) (Identity, error) {
	out, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{}, options...)
	if err != nil {
		return Identity{}, err
	}
	return Identity{aws.ToString(out.Account), aws.ToString(out.Arn)}, nil
}

// Retryer outlasts throttling: Parameter Store takes three writes a second from a
// whole account, and many services may be released at once. Other faults get the
// SDK's usual three attempts.
func Retryer(backoff retry.BackoffDelayer) aws.Retryer {
	return throttleRetryer{retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.Backoff, o.RateLimiter = 20, backoff, ratelimit.None
		o.Retryables = append(o.Retryables, retry.RetryableErrorCode{Codes: map[string]struct{}{"TooManyUpdates": {}}})
	})}
}

type throttleRetryer struct{ *retry.Standard }

func (r throttleRetryer) RetryDelay(attempt int, err error) (time.Duration, error) {
	if attempt >= retry.DefaultMaxAttempts && !throttled(err) {
		return 0, err
	}
	return r.Standard.RetryDelay(attempt, err)
}

func throttled(err error) bool {
	_, known := retry.DefaultThrottleErrorCodes[Code(err)]
	return known || Is(err, "TooManyUpdates")
}

// Code returns the code of an error that AWS sent, or "".
func Code(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	return ""
}

// Is reports whether AWS sent one of the error codes.
func Is(err error, codes ...string) bool { return err != nil && slices.Contains(codes, Code(err)) }

// Message returns what AWS said, without the SDK's wrapping.
func Message(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok && api.ErrorMessage() != "" {
		return api.ErrorMessage()
	}
	return err.Error()
}

// Says reports whether AWS's message holds the text. CloudFormation gives most of its errors one code.
func Says(err error, text string) bool {
	return Code(err) != "" && strings.Contains(Message(err), text)
}

// Denied reports whether IAM refused the call.
func Denied(err error) bool {
	return Is(err, "AccessDenied", "AccessDeniedException", "UnauthorizedOperation", "AuthorizationError")
}
