package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/says"
)

const (
	gitHub    = "token.actions.githubusercontent.com"
	bitbucket = "api.bitbucket.org/2.0/workspaces/acme/pipelines-config/identity/oidc"
	circleCI  = "oidc.circleci.com/org/0f8f"
	buildkite = "agent.buildkite.com"
	terraform = "app.terraform.io"
	vercel    = "oidc.vercel.com"
	unknown   = "id.example.com"
)

// subjects holds some for each provider.
type subjects map[string][]string

// trustedBy returns a config for each subject and each role, whose settings have a %s for the trust.
func (s subjects) trustedBy(roles ...string) (texts []string) {
	for provider, subjects := range s {
		for _, subject := range subjects {
			for _, role := range roles {
				texts = append(texts, withDev(fmt.Sprintf(role, fmt.Sprintf("{oidc: {provider: %s, subject: %q}}", provider, subject))))
			}
		}
	}
	return texts
}

const (
	pipelineRole = "pipelines: {ci: %s}"
	reviewRole   = "infrastructure: {review: %s}"
	deployRole   = "infrastructure: {deploy: %s}"
	operatorRole = "infrastructure: {operator: %s}"
)

func wantRefused(t *testing.T, want string, texts []string) {
	var mistakes []mistake
	for _, text := range texts {
		_, name, _ := strings.Cut(text, "dev: ")
		mistakes = append(mistakes, mistake{name, text, want})
	}
	wantEachReportedOnce(t, mistakes)
}

func TestNoRoleTrustsMoreThanOneOwner(t *testing.T) {
	wantRefused(t, says.SubjectTooWide, subjects{
		gitHub: {
			"repository_owner:*", "repository_owner:acme*", "repository_owner:acm?", "repository_owner_id:12*", "repository_id:*",
			"repo:*", "repo:acme*/shop:ref:refs/heads/main", "repo:*/shop:environment:prod", "repository:*/shop", "repo*",
			"*:repository_owner:acme:environment:prod", "environment:prod:repo:*", "environment:*", "ref:refs/heads/*",
			"job_workflow_ref:acme/*", "repository_visibility:private:*", "environment:prod", "repo:acme:*",
			"job_workflow_ref:acme/ci/.github/workflows/deploy.yml@refs/heads/main",
		},
		"gitlab.com": {"project_id:1*", "namespace_path:*", "project_path:?cme/shop:ref_type:branch:ref:main"},
		vercel:       {"owner:*:project:shop:environment:production", "owner:acme*:project:shop:environment:production"},
		buildkite:    {"organization:*:pipeline:shop:ref:refs/heads/main:*", "organization:acme*"},
		terraform:    {"organization:acme?:project:shop:workspace:prod:run_phase:apply"},
		circleCI:     {"org/*/project/ad5b/user/*", "org/0f*"},
		bitbucket:    {"*", "{*}:*", "{0f*"},
		unknown: {
			"tenant:*", "acme*", "client:*", "v1:tenant:*", "pulumi:deploy:*", "pulumi:deploy:org:*:project:shop:*",
			"team:ops:org:*", "project:shop:owner:*", "https://id.example.com/*", "https://id.example.com/orgs/*", "spiffe://*",
		},
	}.trustedBy(pipelineRole, reviewRole, deployRole, operatorRole))
}

var (
	anyBranch = subjects{
		gitHub: {
			"repo:acme/infra:*", "repo:acme/*", "repo:acme/infra*", "repo:acme/infra:ref:*", "repo:acme/infra:ref:refs/*",
			"repo:acme/infra:ref:refs/heads/*", "repo:acme/infra:ref:refs/heads/main*", "repo:acme/infra:ref:refs/heads/????",
			"repo:acme/infra:environment:*", "repo:acme/infra:pull_reques?", "repo:acme/infra:*main", "repo:acme/infra",
			"repository_owner:acme", "repository_owner_id:12:repository_id:34",
			"repo:acme/infra:*:job_workflow_ref:acme/ci/.github/workflows/deploy.yml@refs/heads/main",
			"repo:acme/infra:ref:refs/heads/*:job_workflow_ref:acme/ci/.github/workflows/deploy.yml@refs/tags/v1",
		},
		"gitlab.com": {
			"project_path:acme/shop:ref_type:branch:ref:*", "project_path:acme/shop:*", "project_path:acme/shop",
			"project_path:acme/shop:ref_type:*:ref:main",
		},
		buildkite: {"organization:acme:pipeline:infra:ref:refs/heads/*:commit:*:step:deploy"},
	}
	pullRequests = subjects{
		gitHub: {
			"repo:acme/infra:pull_request", "repo:acme@1/infra@2:pull_request", "repo:acme/*:pull_request",
			"repo:acme/infra:ref:refs/pull/7/merge", "repo:acme/infra:environment:prod:event_name:pull_request_target",
		},
		"gitlab.com": {"project_path:acme/shop:ref_type:branch:ref:refs/merge-requests/7/head"},
		vercel:       {"owner:acme:project:shop:environment:preview"},
		terraform:    {"organization:acme:project:shop:workspace:prod:run_phase:plan"},
		unknown:      {"pulumi:deploy:org:acme:project:shop:stack:prod:operation:preview:scope:write", "space:prod:stack:a:run_type:PROPOSED:scope:read"},
	}
	// wholeProjects are the usual subjects of providers that may name no branch.
	wholeProjects = subjects{
		bitbucket: {"{0f8f}:*", "{0f8f}*"},
		circleCI: {
			"org/0f8f/project/ad5b/user/*", "org/0f8f/project/ad5b/user/77c1",
			"org/0f8f/project/ad5b/user/*/vcs-origin/github.com/acme/infra/vcs-ref/refs/heads/main", // a branch's name can hold all that
		},
		terraform:          {"organization:acme:project:shop:workspace:prod:run_phase:*"},
		vercel:             {"owner:acme:project:shop:environment:*"},
		"oidc.fly.io/acme": {"acme:shop:*"},
		unknown: {
			"tenant:acme:*", "pulumi:deploy:org:acme:project:shop:*", "system:serviceaccount:ci:*",
			"spiffe://acme.com/ci/*", "https://id.example.com/acme/*",
		},
	}
)

func TestDeployAndOperatorRolesTrustNeitherAnyBranchNorAPullRequest(t *testing.T) {
	wantRefused(t, "any branch", anyBranch.trustedBy(deployRole, operatorRole))
	wantRefused(t, "any branch", wholeProjects.trustedBy(deployRole, operatorRole))
	wantRefused(t, "pull request", pullRequests.trustedBy(deployRole, operatorRole))
	for _, role := range []string{deployRole, operatorRole} {
		with := func(trust string) string { return withDev(fmt.Sprintf(role, trust)) }
		wantEachReportedOnce(t, []mistake{
			{"pull requests", with("{github: {repository: acme/infra, pullRequests: true}}"), says.PullRequestsTrusted},
			{"any branch", with("{github: {repository: acme/infra, branch: '*'}}"), "name one branch"},
			{"no branch", with("{github: {repository: acme/infra}}"), says.WhichJobsToTrust},
			{"any principal", with("{principal: '*'}"), "with no wildcard"},
			{"any account", with("{principal: 'arn:aws:iam::*:root'}"), "with no wildcard"},
			{"an account that only the deploy knows", with("{principal: !Sub 'arn:aws:iam::${account}:root'}"), "account"},
			{"an import", with("{principal: !ImportValue ci}"), "known before the deploy"},
			{"any role", with("{principal: 'arn:aws:iam::111111111111:role/ci-?'}"), "with no wildcard"},
		})
	}
}

func TestPipelineThatTrustsAnyBranchGetsAWarning(t *testing.T) {
	for _, text := range append(anyBranch.trustedBy(pipelineRole), pullRequests.trustedBy(pipelineRole)...) {
		if got := parse(t, text).Warnings(); len(got) != 1 || !strings.Contains(got[0].String(), "pipelines.ci.oidc") {
			t.Errorf("got:\n%v\nwant one warning for:\n%s", got, text)
		}
	}
}

func TestNarrowSubjectsPass(t *testing.T) {
	wantNoWarning(t, anyBranch.trustedBy(reviewRole)...)
	wantNoWarning(t, pullRequests.trustedBy(reviewRole)...)
	wantNoWarning(t, wholeProjects.trustedBy(reviewRole, pipelineRole)...)
	wantNoWarning(t, subjects{
		gitHub: {
			"repo:acme/infra:ref:refs/heads/main", "repo:acme@1/infra@2:environment:prod", "repo:acme/infra:ref:refs/tags/v*",
			"repo:acme/*:environment:prod", "repo:acme/pull_request:ref:refs/heads/main", "repository_owner:acme:environment:prod",
			"repo:acme/infra:environment:preview", "repo:acme/infra:environment:prod:job_workflow_ref:*",
			"repo:acme/infra:workflow_ref:acme/infra/.github/workflows/deploy.yml@refs/heads/main",
		},
		"gitlab.com": {
			"project_path:acme/shop:ref_type:branch:ref:main", "project_path:acme/shop:ref_type:tag:ref:v*",
			"project_id:12:ref_type:branch:ref:*:ref_protected:true",
		},
		vercel:    {"owner:acme:project:shop:environment:production", "owner:acme:project:*:environment:production"},
		buildkite: {"organization:acme:pipeline:infra:ref:refs/heads/main:commit:*:step:*"},
		terraform: {"organization:acme:project:shop:workspace:*:run_phase:apply"},
		circleCI:  {"org/0f8f/project/ad5b/user/????/vcs-origin/github.com/acme/infra/vcs-ref/refs/heads/main"},
		bitbucket: {"{0f8f}:{ad5b}:*"},
		unknown: {
			"deployer", "system:serviceaccount:ci:deployer", "tenant:acme:branch:main:run:*",
			"pulumi:deploy:org:acme:project:shop:stack:*:operation:update:scope:write",
		},
	}.trustedBy(pipelineRole, reviewRole, deployRole, operatorRole)...)
}

func TestOnlyAnOperatorRoleInTheRegistrysAccountTakesPrune(t *testing.T) {
	const trust = "{prune: true, principal: 'arn:aws:iam::111111111111:root'}"
	with := func(role string) string { return withDev(fmt.Sprintf(role, trust)) }
	elsewhere := strings.NewReplacer("registry: {", "registry: {account: '111111111111', ", "dev: {", "dev: {account: '222222222222', ")
	wantRefused(t, "only the operator role", []string{with(pipelineRole), with(reviewRole), with(deployRole)})
	wantEachReportedOnce(t, []mistake{
		{"another account", elsewhere.Replace(with(operatorRole)), "prune: only a role in the registry's account, 111111111111,"},
		{"nobody", withDev(fmt.Sprintf(operatorRole, "{prune: true}")), "say who may assume the role"},
	})
	wantNoWarning(t, with(operatorRole), withDev(fmt.Sprintf(operatorRole, "{prune: true, oidc: {provider: a.com, subject: b}}")))
}
