package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/once"
	"github.com/holdfast/holdfast/internal/text/term"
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
	f := failureOf(err)
	said := linesOf(err)
	raw, plain, advice := translate(err)
	for i, line := range said {
		said[i] = strings.Replace(line, raw, plain, 1)
	}
	if once.InDoubt(err) {
		advice = "The call may have taken effect. Before you try again, see what holdfast status says, or holdfast tasks for a restart."
	}
	lead := "holdfast: "
	for _, line := range slices.Concat(said, []string{advice}, f.next) {
		if line != "" {
			term.Line(w, "%s%s", lead, line)
			lead = "  "
		}
	}
	return f.exit
}

// failureOf returns the failure that an error is or holds, or makes it one.
func failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	} else if once.InDoubt(err) { // it ran, and its result is not known
		return no("%w", err)
	}
	return cannot("%w", err)
}

// linesOf splits an error's text where errors were joined, and nowhere else: any
// other line break came with someone else's text. To say more lines, use errors.Join or then.
func linesOf(err error) []string {
	text, causes := err.Error(), []error{errors.Unwrap(err)}
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		causes = several.Unwrap()
	}
	var inner []string
	for _, cause := range causes {
		if cause != nil {
			inner = append(inner, linesOf(cause)...)
		}
	}
	before, after, wraps := strings.Cut(text, strings.Join(inner, "\n"))
	if len(inner) == 0 || !wraps {
		return []string{text}
	}
	inner[0] = before + inner[0]
	inner[len(inner)-1] += after
	return inner
}

func rightAdvice(action string) string {
	return "Use credentials that have " + action + ", or add that action to the IAM policy of the current ones."
}

// explain puts an error from the SDK in plain words, with advice where its cause is a common one.
func explain(err error) (message, advice string) {
	raw, plain, advice := translate(err)
	return strings.Replace(err.Error(), raw, plain, 1), advice
}

// translate returns the SDK's part of an error's text, and the words to put in its place.
func translate(err error) (raw, plain, advice string) {
	call := awsclient.FailedCall(err)
	if call == nil {
		return "", "", ""
	}
	const network = "Check the network, the region and AWS_ENDPOINT_URL."
	raw, action := call.Error(), awsclient.Action(err)
	switch {
	case errors.Is(err, context.Canceled):
		return raw, "interrupted during " + action, ""
	case awsclient.Denied(err):
		return raw, "not allowed to call " + action + ": " + awsclient.Message(err), rightAdvice(action)
	case awsclient.Is(err, "ExpiredToken", "ExpiredTokenException", "UnrecognizedClientException", "InvalidClientTokenId"),
		strings.Contains(raw, "get identity: "):
		return raw, "no usable AWS credentials: " + awsclient.Message(call.Err), "Sign in again, or choose a profile with --profile or AWS_PROFILE."
	case errors.Is(err, context.DeadlineExceeded):
		return raw, "no answer to " + action + " in time", network
	case awsclient.Code(err) != "":
		return raw, action + " failed: " + awsclient.Code(err) + ": " + awsclient.Message(err), ""
	}
	return raw, action + " failed: " + call.Err.Error(), network
}
