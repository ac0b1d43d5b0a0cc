package oidc

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// GitHubIssuer is the host of GitHub's OpenID Connect provider.
const GitHubIssuer = "token.actions.githubusercontent.com"

// GitHubJobs selects the GitHub Actions jobs of one repository.
type GitHubJobs struct {
	Repository   string
	Branch       string
	Environment  string
	PullRequests bool
}

var repository = regexp.MustCompile(`^[\w-]+(@\d+)?/[\w.-]+(@\d+)?$`)

// Check says why the selection is not exact.
func (j GitHubJobs) Check() error {
	chosen := 0
	for _, set := range []bool{j.Branch != "", j.Environment != "", j.PullRequests} {
		if set {
			chosen++
		}
	}
	switch {
	case !repository.MatchString(j.Repository):
		return fmt.Errorf("%q is not a GitHub repository; write OWNER/NAME or OWNER@ID/NAME@ID as its tokens do, with no wildcard", j.Repository)
	case chosen != 1:
		return errors.New("say which of the repository's jobs to trust: exactly one of branch, environment and pullRequests")
	case strings.ContainsAny(j.Branch+j.Environment, "*?$"):
		return errors.New("the match is exact, so a wildcard would trust nothing; name one branch or environment")
	case strings.HasPrefix(j.Branch, "refs/"):
		return errors.New("give the branch's name alone, as in main")
	}
	return nil
}

// Subject returns the sub claim of the jobs' tokens.
func (j GitHubJobs) Subject() string {
	switch {
	case j.PullRequests:
		return "repo:" + j.Repository + ":pull_request"
	case j.Environment != "":
		return "repo:" + j.Repository + ":environment:" + strings.ReplaceAll(j.Environment, ":", "%3A")
	}
	return "repo:" + j.Repository + ":ref:refs/heads/" + j.Branch
}
