// Package once keeps a write from being made twice. PutParameter and UpdateService take
// no idempotency token, and the SDK sends a call again when its answer is lost: that
// would be a second release, or a second restart.
package once

import (
	"context"
	"errors"
	"net"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

var writes = []string{"PutParameter", "UpdateService"}

// Config returns a configuration that retries a write only if it is known to have had
// no effect. Any other failure of a write is [InDoubt].
func Config(cfg aws.Config) aws.Config {
	cfg.APIOptions = append(slices.Clone(cfg.APIOptions), func(stack *middleware.Stack) error {
		// Last, so that it sees each attempt, and no failure to find credentials.
		return stack.Finalize.Add(middleware.FinalizeMiddlewareFunc("WriteOnce", attempt), middleware.After)
	})
	return cfg
}

func attempt(
	ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler,
) (middleware.FinalizeOutput, middleware.Metadata, error) {
	sendsWrite := ctx.Err() == nil && slices.Contains(writes, awsmiddleware.GetOperationName(ctx))
	out, metadata, err := next.HandleFinalize(ctx, in)
	if err != nil && sendsWrite && !hadNoEffect(err) {
		err = doubtError{err}
	}
	return out, metadata, err
}

// hadNoEffect reports whether a call was refused, or found no server. One that a server fails may still take effect.
func hadNoEffect(err error) bool {
	if answer, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && answer.HTTPStatusCode()/100 == 4 {
		return true
	}
	network, ok := errors.AsType[*net.OpError](err)
	return ok && (network.Op == "dial" || network.Op == "proxyconnect")
}

type doubtError struct{ error }

func (e doubtError) Unwrap() error { return e.error }

// RetryableError is what the SDK's retryer asks.
func (doubtError) RetryableError() bool { return false }

// InDoubt reports whether an error is that of a write which may have taken effect.
func InDoubt(err error) bool { return errors.As(err, new(doubtError)) }
