package oidc

import (
	"regexp"
	"slices"
	"strings"
)

// A wildcard in IAM also matches separators, and a stranger chooses parts of their own subject. So only
// what comes before the first wildcard can say whose token it is.

var (
	// ownerLabels come before the name or the id that tells a provider's customers apart. Those of the second
	// count only where the first finds nothing: in most subjects a team or a workspace is a part of an organization.
	ownerLabels = []*regexp.Regexp{
		regexp.MustCompile(`(?:^|[:/])(?:(repo|repository|workflow_ref|\w*project_path)|\w*project_id|repository_id|` +
			`(?:repository_owner|owner|orgs?|organi[sz]ation|enterprise|account|tenant|customer|namespace)(?:_(?:id|uuid|slug|name|path))?)[:/]`),
		regexp.MustCompile(`(?:^|[:/])(?:(?:team|group|workspace|space)(?:_id)?|serviceaccount)[:/]`),
	}
	wholeName = regexp.MustCompile(`^[^:/*?]+[:/]`)
	wholePath = regexp.MustCompile(`^[^:/*?]+/`) // OWNER/NAME
	// unlabelledOwner is an id in braces, as Bitbucket's, or the first name in a URI.
	unlabelledOwner = regexp.MustCompile(`^(\{[\w-]+\}|(spiffe|sc)://[^/*?]+/|https://[^/*?]+/[^/*?]+/)`)
)

// namesOwner reports whether the subject writes an owner out in full before any wildcard. In a
// format that it does not know, it cannot tell a label from a name, and says no.
func (t Tokens) namesOwner() bool {
	for _, labels := range ownerLabels {
		at := labels.FindStringSubmatchIndex(t.Subject)
		if at == nil {
			continue
		}
		name := wholeName
		if isPath := len(at) > 2 && at[2] >= 0; isPath {
			name = wholePath
		}
		return !strings.ContainsAny(t.Subject[:at[0]], wildcards) && name.MatchString(t.Subject[at[1]:]+":")
	}
	first, _, _ := strings.Cut(t.Subject, ":")
	ownIssuer := slices.Contains(strings.Split(t.Issuer(), "/")[1:], first) // as oidc.fly.io/acme is for acme:APP:MACHINE
	return ownIssuer || unlabelledOwner.MatchString(t.Subject)
}

var (
	pullRequest = regexp.MustCompile(`:(pull_request\w*|merge_request\w*|ref_type:pr|run_phase:plan|operation:preview|run_type:PROPOSED)(:|$)|` +
		`refs/(pull|merge-requests)/|^owner:.*:environment:preview$`)
	// guarded finds a part of a subject that a provider can keep from those who may only push a branch.
	guarded = regexp.MustCompile(strings.Join([]string{
		`(^|:)(ref|branch|environment):[^:*?]+(:|$)`,
		`:ref:refs/tags/`, `:ref_type:tag(:|$)`,
		`(^|:)workflow_ref:[^:*?]+@([^:*?]+(:|$)|refs/tags/)`, // GitHub's caller, unlike job_workflow_ref
		`:(ref|environment)_protected:true(:|$)`,              // GitLab
		`^[^*]*/vcs-ref/([^*?]+$|refs/tags/)`,                 // CircleCI, where a * could match on into a branch's name
		`^\{[\w-]+\}:\{[\w-]+\}`,                              // Bitbucket's repository and environment
		`:(run_phase|operation):(apply|update)(:scope:\w+)?$`, // HCP Terraform and Pulumi
		`^space:[^*?]+:run_type:TRACKED:scope:[^:]+(:|$)`,     // Spacelift
	}, "|"))
	// hasBranches and ofCircleCI find the subjects of jobs that a push can start.
	hasBranches = regexp.MustCompile(`(^|:)(repo|repository\w*|\w*project_(path|id)|pipeline|ref):`)
	anyRefType  = regexp.MustCompile(`:ref_type:[^:]*[*?]`)
	ofCircleCI  = regexp.MustCompile(`^org/[^/]+/project/`)
)

// PullRequests reports whether the subject asks for the jobs that pull requests start.
func (t Tokens) PullRequests() bool { return pullRequest.MatchString(t.Subject) }

// AnyBranch reports whether a job on a branch that anyone has pushed could match. A subject without
// a wildcard can too, if it names only a repository or an owner.
func (t Tokens) AnyBranch() bool {
	claims := strings.ReplaceAll(t.Subject, ":ref_type:branch:", ":") // there, branch is no label
	if anyRefType.MatchString(claims) {                               // anyone can push a tag with the name of a protected branch
		claims = strings.ReplaceAll(claims, ":ref:", ":")
	}
	return !guarded.MatchString(claims) && (t.Wild() || t.CanNameBranch() || ofCircleCI.MatchString(t.Subject))
}

// Narrowing says how to write a subject that [Tokens.AnyBranch] lets pass.
func (t Tokens) Narrowing() string {
	if ofCircleCI.MatchString(t.Subject) {
		return "name one branch and use no * before it, as in …/user/????????-????-????-????-????????????/vcs-origin/…/vcs-ref/refs/heads/main"
	}
	return "name one branch, tags or one environment, as in …:ref:refs/heads/main, …:environment:prod or …:run_phase:apply"
}

// CanNameBranch reports whether the subject is in a format that has a branch by default.
func (t Tokens) CanNameBranch() bool { return hasBranches.MatchString(t.Subject) }
