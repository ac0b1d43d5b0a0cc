package status

import (
	"context"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/cloud/store"
)

// Stack reads a service's stack, which may be absent.
func Stack(ctx context.Context, account *live.Reader, r store.Records) (live.Stack, error) {
	return account.Locate(ctx, r.Service, r.Service.StackName(), r.Status.StackID, r.Spec)
}

// located is a service's records with its stack.
type located struct {
	store.Records
	stack live.Stack
	// taken says whose the stack is, if not this environment's. The stack then has only its name.
	taken string
}

// recall returns a service's stack with no call of its own, if the controller's snapshot of it still holds.
func (v Reader) recall(ctx context.Context, r store.Records) (live.Stack, bool) {
	if !v.many || hasLeft(r) {
		return live.Stack{}, false
	}
	return v.Live.Recall(ctx, r.Spec, r.Status)
}

func (v Reader) locate(ctx context.Context, r store.Records) (located, error) {
	if stack, ok := v.recall(ctx, r); ok {
		return located{Records: r, stack: stack}, nil
	}
	stack, err := Stack(ctx, v.Live, r)
	if env := stack.Owner(); env.KnownNotToBe(r.Service.Environment) {
		l := located{Records: r}
		l.stack.Name = stack.Name
		l.taken = "the stack " + stack.Name + " belongs to " + env.Describe() + "; leave it alone, and give this app or environment another name"
		return l, err
	}
	return located{Records: r, stack: stack}, err
}
