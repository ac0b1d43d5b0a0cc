package plan

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
)

var (
	pullActions = []string{"ecr:batchgetimage", "ecr:getdownloadurlforlayer"}
	// inAccount matches a principal's account, and then what follows it in an ARN.
	inAccount = regexp.MustCompile(`^(?:arn:.*:iam::)?(\d{12})(?::(.+))?$`)
)

// reviewRepositories reports those whom a repository's own policy stops letting in. One registry serves all
// environments, so the deploy of one can shut another out.
func (s *stack) reviewRepositories() {
	lost := map[string][]string{} // repositories, by principal
	for _, c := range s.all("AWS::ECR::Repository") {
		if !c.stays() || c.action == kept {
			continue
		}
		name := cmp.Or(c.before.Get("RepositoryName").Text().known(), c.id)
		before, after := s.before.repositoryGrants(c.before), s.after.repositoryGrants(c.after)
		for _, g := range before {
			who, account := principal(g.holder)
			if g.verb != may || account != "" && account == s.account { // there, a role's own policy is enough
				continue
			}
			switch g.pullLoss(before, after) {
			case differs:
				lost[who] = append(lost[who], name)
			case mayDiffer:
				s.report(&s.Unknown, PullGrantLost, c.id, "the policy of %s changes. The plan cannot tell whether %s can still pull", name, who)
			}
		}
	}
	for _, who := range slices.Sorted(maps.Keys(lost)) {
		s.report(&s.Dangers, PullGrantLost, "", "%s loses the right to pull from %s, so its new tasks could not start. "+
			"If an environment runs there, deploy from a config that has that environment with that account. "+
			"If nothing there needs these images, deploy with --allow pull-grant-lost", who, strings.Join(slices.Compact(lost[who]), ", "))
	}
}

// principal names one the same way however a policy writes it, and returns its account if it has one.
func principal(holder text) (who, account string) {
	m := inAccount.FindStringSubmatch(holder.String())
	switch {
	case m == nil:
		return holder.String(), ""
	case m[2] == "" || m[2] == "root":
		return "account " + m[1], m[1]
	}
	return m[0], m[1]
}

// pullLoss says whether a new policy takes away a right to pull that the grant gives.
func (g grant) pullLoss(before, after []grant) (loss likeness) {
	who, account := principal(g.holder)
	for _, action := range pullActions {
		if !matches(lower(g.action), literal(action)) {
			continue
		}
		least := differs
		for _, next := range after {
			other, _ := principal(next.holder)
			isFor := other == who || other == "*" || other == "account "+account
			isOpen := next.holder.has(opaque) && !slices.ContainsFunc(before, next.covers) || next.holder.has(allBut) || next.action.has(opaque)
			switch {
			case next.verb == unread:
				least = min(least, mayDiffer)
			case !isFor && !isOpen, !matches(lower(next.action), literal(action)) && !next.action.has(opaque) && !next.action.has(allBut):
			case next.verb == mayNot:
				if !slices.ContainsFunc(before, func(old grant) bool { return old.covers(next) }) {
					loss = max(loss, mayDiffer)
				}
			case next.covers(g), isFor && matches(lower(next.action), literal(action)) && (next.condition == nil || next.condition.equal(g.condition)):
				least = same
			default:
				least = min(least, mayDiffer)
			}
		}
		loss = max(loss, least)
	}
	return loss
}

// repositoryGrants reads a repository's policy, which a template may give as JSON text.
func (v *version) repositoryGrants(repository *value) (all []grant) {
	policy := repository.Get("RepositoryPolicyText")
	if policy != nil && policy.kind == template.Scalar {
		document, fault := template.ParseJSON([]byte(policy.text.known()))
		if fault != nil {
			return []grant{{verb: unread}}
		}
		policy = v.evaluate(document)
	}
	for _, statement := range policy.Get("Statement").items() {
		all = append(all, statementGrants("", literal("*"), nil, statement)...)
	}
	return all
}
