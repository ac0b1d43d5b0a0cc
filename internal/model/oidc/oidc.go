// Package oidc describes which tokens of an OpenID Connect provider an IAM role trusts.
package oidc

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const wildcards = "*?"

// Tokens selects some of one provider's tokens.
type Tokens struct{ Provider, Audience, Subject string }

// Issuer returns the provider as IAM names it.
func (t Tokens) Issuer() string { return strings.TrimPrefix(t.Provider, "https://") }

// Wild reports whether the subject is a pattern.
func (t Tokens) Wild() bool { return strings.ContainsAny(t.Subject, wildcards) }

var issuer = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+(/[\w.~-]*)*$`)

// Check says why the selection would trust nobody, or strangers.
func (t Tokens) Check() error {
	switch {
	case !issuer.MatchString(t.Issuer()):
		return fmt.Errorf("%q is not a provider; give the issuer of its tokens, as in provider: gitlab.com", t.Provider)
	case t.Subject == "":
		return errors.New("the subject is missing; say which jobs to trust, as in subject: project_path:acme/shop:ref_type:branch:ref:main")
	case strings.Contains(t.Audience+t.Subject, "${"):
		return errors.New("IAM would take ${…} for a variable of its own; write the audience and the subject out")
	case strings.ContainsAny(t.Audience, wildcards):
		return errors.New("the audience is matched exactly, so a wildcard would trust nothing; name one")
	}
	return t.CheckOwner()
}

// CheckOwner says why the subject could match the jobs of more than one owner.
func (t Tokens) CheckOwner() error {
	// Any repository on GitHub may choose the claims in its subject, so an exact one can be a stranger's too.
	// A job_workflow_ref names only the workflow that was called, which usually runs its caller's code.
	open := t.Wild() || t.Issuer() == GitHubIssuer
	if open && !t.namesOwner() {
		return fmt.Errorf("the subject %q could match a stranger's jobs; write your group or organization out before the "+
			"first wildcard, as in repo:acme/… or organization:acme:…, or give the token's whole subject", t.Subject)
	}
	return nil
}
