package rig

import (
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/test/sandbox"
)

// An Account is a caller's view of one account and region of a sandbox: a Cloud,
// and what only a model can show or do.
type Account struct {
	*sandbox.Sandbox
	*Cloud
	Caller sandbox.Caller
	// ImportExisting makes deploys take up retained resources.
	ImportExisting bool
}

// NewAccount returns a caller's handles on a sandbox.
func NewAccount(t T, s *sandbox.Sandbox, caller sandbox.Caller) *Account {
	a := &Account{Sandbox: s, Cloud: NewCloud(t, s.Config(caller), s.Advance), Caller: caller}
	a.serviceARNs = func(stack string) map[string]string {
		return a.PhysicalIDs(aws.ToString(a.Stack(stack).StackId), serviceType)
	}
	return a
}

// Push puts an image in an ECR repository, and returns it by digest. The sandbox
// reads its behaviour from the tag: see test/sandbox/README.md.
func (a *Account) Push(repository, tag string) string {
	a.t.Helper()
	return a.PushManifest(repository, tag, sandbox.Manifest(tag))
}

// Resource returns the first resource of a type in a stack, or the zero Resource.
func (a *Account) Resource(stack, resourceType string) sandbox.Resource {
	for _, r := range a.Resources(aws.ToString(a.Stack(stack).StackId)) {
		if r.Type == resourceType {
			return r
		}
	}
	return sandbox.Resource{}
}

// WantNothingUnmodelled fails if the sandbox was asked for something that it lacks, or if IAM refused a call.
// A function's last run may outlast its role, so the roles of a stack that is being deleted may be refused.
func (a *Account) WantNothingUnmodelled() {
	a.t.Helper()
	if missing := a.Unsupported(); len(missing) > 0 {
		a.t.Fatalf("the sandbox does not model %v", missing)
	}
	deleted := map[string]bool{} // by the stack's name, which starts the names of its roles
	for _, call := range a.Calls() {
		if call.Denied && !hasRoleOf(deleted, call.Caller) {
			a.t.Fatalf("%s may not %s on %v", call.Caller, call.Action, call.Resources)
		}
		switch call.Action {
		case "cloudformation:DeleteStack":
			deleted[path.Base(path.Dir(call.Resources[0]))] = true
		case "cloudformation:CreateStack", "cloudformation:CreateChangeSet":
			delete(deleted, path.Base(path.Dir(call.Resources[0])))
		}
	}
}

func hasRoleOf(stacks map[string]bool, caller string) bool {
	for stack := range stacks {
		if strings.Contains(caller, ":assumed-role/"+stack+"-") {
			return true
		}
	}
	return false
}
