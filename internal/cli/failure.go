package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/holdfast/holdfast/internal/awsclient"
	"github.com/holdfast/holdfast/internal/term"
)

// Exit codes.
const (
	exitNo     = 1 // the command ran, and the answer is no
	exitCannot = 2 // it could not run
)

// A failure is an error with an exit code and next steps. Any other error exits with exitCannot.
type failure struct {
	error
	exit int
	next []string
}

func (f *failure) Unwrap() error { return f.error }

// no returns the failure of a command that ran, and whose answer is no.
func no(format string, args ...any) *failure {
	return &failure{error: fmt.Errorf(format, args...), exit: exitNo}
}

// cannot returns the failure of a command that could not run.
func cannot(format string, args ...any) *failure {
	return &failure{error: fmt.Errorf(format, args...), exit: exitCannot}
}

// then adds lines that say what to do next.
func (f *failure) then(steps ...string) *failure {
	f.next = append(f.next, steps...)
	return f
}

// report prints an error, and returns the exit code.
func report(w io.Writer, err error) int {
	if err == nil {
		return 0
	}
	f, ok := errors.AsType[*failure](err)
	if !ok {
		f = cannot("%w", err)
	}
	message, advice := explain(err)
	lead := "holdfast: "
	for _, line := range append(append(strings.Split(message, "\n"), advice), f.next...) {
		if line != "" {
			term.Line(w, "%s%s", lead, line)
			lead = "  "
		}
	}
	return f.exit
}

func rightAdvice(action string) string {
	return "Use credentials that have " + action + ", or add it to the policy of these."
}

// explain puts an error from the SDK in plain words, with advice where its cause is a common one.
func explain(err error) (message, advice string) {
	call, message := awsclient.FailedCall(err), err.Error()
	if call == nil {
		return message, ""
	}
	action := awsclient.Action(err)
	inPlace := func(text string) string { return strings.Replace(message, call.Error(), text, 1) }
	switch {
	case errors.Is(err, context.Canceled):
		return inPlace("interrupted during " + action), ""
	case awsclient.Denied(err):
		return inPlace("not allowed to call " + action + ": " + awsclient.Message(err)), rightAdvice(action)
	case awsclient.Is(err, "ExpiredToken", "ExpiredTokenException", "UnrecognizedClientException", "InvalidClientTokenId"),
		strings.Contains(message, "get identity: "):
		return inPlace("no usable AWS credentials: " + awsclient.Message(call.Err)), "Sign in again, or choose a profile with --profile or AWS_PROFILE."
	case awsclient.Code(err) != "":
		return inPlace(action + " failed: " + awsclient.Code(err) + ": " + awsclient.Message(err)), ""
	}
	return inPlace(action + " failed: " + call.Err.Error()), "Check the network, the region and AWS_ENDPOINT_URL."
}
