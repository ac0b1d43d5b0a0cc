package plan

import (
	"cmp"
	"slices"
	"strings"
)

// A replication is a rule by which a store copies what has a prefix and some tags.
type replication struct {
	to, prefix string
	tags       []string
}

func (r replication) covers(other replication) bool {
	isExtra := func(tag string) bool { return !slices.Contains(other.tags, tag) }
	return r.to == other.to && strings.HasPrefix(other.prefix, r.prefix) && !slices.ContainsFunc(r.tags, isExtra)
}

// replicationsOf reads one rule of each type that has such rules.
var replicationsOf = map[string]func(rule *value) []replication{
	"AWS::S3::Bucket": objectReplications, "AWS::S3Tables::TableBucket": manyReplications,
	"AWS::ECR::ReplicationConfiguration": manyReplications,
}

// reviewReplication reports what a store copies today, and would stop copying.
func (s *stack) reviewReplication(c *change) {
	read, was, will := replicationsOf[c.typeName], c.before.Get("ReplicationConfiguration"), c.after.Get("ReplicationConfiguration")
	if read == nil || was == nil || compare(was, will) == same {
		return
	}
	all := func(configuration *value) (found []replication) {
		for _, rule := range configuration.Get("Rules").items() {
			found = append(found, read(rule)...)
		}
		return found
	}
	if compare(was, will) == mayDiffer {
		s.report(&s.Unknown, present.kind, c.id, cannotTell, "ReplicationConfiguration", c.label())
		return
	}
	after := all(will)
	for _, old := range all(was) {
		if !slices.ContainsFunc(after, func(next replication) bool { return next.covers(old) }) {
			s.report(&s.Dangers, present.kind, c.id, "the replication of %s to %s stops, or takes in less. %s", c.label(), old.to, present.loss)
		}
	}
}

func objectReplications(rule *value) []replication {
	if rule.Get("Status").String() == "Disabled" {
		return nil
	}
	filter := cmp.Or(rule.Get("Filter", "And"), rule.Get("Filter"), rule)
	r := replication{to: rule.Get("Destination", "Bucket").String(), prefix: filter.Get("Prefix").String()}
	for _, tag := range cmp.Or(filter.Get("TagFilters"), filter.Get("TagFilter")).lines() {
		r.tags = append(r.tags, tag.String())
	}
	return []replication{r}
}

// manyReplications reads a rule that has several destinations.
func manyReplications(rule *value) (all []replication) {
	filters := rule.Get("RepositoryFilters").items()
	if len(filters) == 0 {
		filters = []*value{nil}
	}
	for _, to := range rule.Get("Destinations").lines() {
		for _, filter := range filters {
			all = append(all, replication{to: to.String(), prefix: filter.Get("Filter").String()})
		}
	}
	return all
}
