package plan

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/review/template"
)

// An expiry is a rule by which a store deletes its own contents.
type expiry struct {
	what string // the kind of thing, and the unit of its limit
	// The rule applies to what has the prefix and meets all the filters.
	prefix  string
	filters []string
	// limits are its ages and counts. The larger, the more it keeps. NaN is one that cannot be resolved.
	limits []float64
	// written is the rule as the template has it.
	written text
}

// covers reports whether the rule deletes all that another does.
func (e expiry) covers(other expiry) bool {
	atMost := func(a, b float64) bool { return a <= b || e.written.equal(other.written) }
	isExtra := func(filter string) bool { return !slices.Contains(other.filters, filter) }
	return e.what == other.what && strings.HasPrefix(other.prefix, e.prefix) && !slices.ContainsFunc(e.filters, isExtra) &&
		slices.EqualFunc(e.limits, other.limits, atMost)
}

// expiriesOf reads the rules in the properties of each type that has any.
var expiriesOf = map[string]func(properties *value) []expiry{
	"AWS::DynamoDB::GlobalTable": tableExpiries, "AWS::DynamoDB::Table": tableExpiries,
	"AWS::ECR::Repository": imageExpiries,
	"AWS::S3::Bucket":      objectExpiries, "AWS::S3Express::DirectoryBucket": objectExpiries, "AWS::S3Outposts::Bucket": objectExpiries,
}

// reviewExpiries reports the rules that would delete what a store keeps today.
func (s *stack) reviewExpiries() {
	for _, c := range s.all() {
		if c.action == created && s.before != nil {
			s.reviewNewCleaner(c)
		} else if c.action == deleted {
			s.reviewDeletedCleaner(c)
		}
		read := expiriesOf[c.typeName]
		if read == nil || !c.stays() || c.action == kept {
			continue
		}
		before := read(c.before)
		for _, next := range read(c.after) {
			switch {
			case slices.ContainsFunc(before, func(old expiry) bool { return old.covers(next) }):
			case slices.ContainsFunc(next.limits, math.IsNaN):
				s.report(&s.Unknown, ExpiryAdded, c.id, "%s gets an expiry rule that the plan cannot resolve: %s", c.label(), next.written)
			default:
				s.report(&s.Dangers, ExpiryAdded, c.id, "%s gets a new or stricter expiry rule, which also applies to what it holds already: %s",
					c.label(), next.written)
			}
		}
	}
}

// unreadable stands for rules that only a deploy can tell.
func unreadable(rules *value) []expiry {
	return []expiry{{limits: []float64{math.NaN()}, written: rules.line()}}
}

func tableExpiries(table *value) []expiry {
	ttl := table.Get("TimeToLiveSpecification")
	switch enabled := ttl.Get("Enabled"); {
	case ttl.Text().symbolic(), enabled.Text().symbolic():
		return unreadable(ttl)
	case strength(enabled.String()) > 0:
		return []expiry{{what: ttl.Get("AttributeName").String(), written: concat(literal("TimeToLiveSpecification "), ttl.line())}}
	}
	return nil
}

func objectExpiries(bucket *value) (all []expiry) {
	lifecycle := bucket.Get("LifecycleConfiguration")
	if lifecycle.Text().symbolic() {
		return unreadable(lifecycle)
	}
	for _, rule := range lifecycle.Get("Rules").items() {
		if rule.Text().symbolic() {
			all = append(all, unreadable(rule)...)
		}
		if rule.Get("Status").String() == "Disabled" {
			continue
		}
		var filters []string
		for _, key := range []string{"TagFilters", "ObjectSizeGreaterThan", "ObjectSizeLessThan", "Filter"} {
			for _, filter := range rule.Get(key).lines() {
				filters = append(filters, key+filter.String())
			}
		}
		add := func(what string, limits ...float64) {
			all = append(all, expiry{what, rule.Get("Prefix").String(), filters, limits, rule.line()})
		}
		if days := rule.Get("ExpirationInDays"); days != nil {
			add("objects, by days", length(days.String()))
		}
		if date := rule.Get("ExpirationDate"); date != nil {
			add("objects, by date", dayNumber(date.String()))
		}
		versions := rule.Get("NoncurrentVersionExpiration")
		if days := cmp.Or(versions.Get("NoncurrentDays"), versions, rule.Get("NoncurrentVersionExpirationInDays")); days != nil {
			add("old versions", length(days.String()), length(cmp.Or(versions.Get("NewerNoncurrentVersions").String(), "0")))
		}
	}
	return all
}

// dayNumber orders the dates of lifecycle rules, whose time is always midnight.
func dayNumber(date string) float64 {
	day, _, _ := strings.Cut(date, "T")
	at, err := time.Parse(time.DateOnly, day)
	if err != nil {
		return math.NaN()
	}
	return float64(at.Unix())
}

// imageExpiries also counts a rule that archives, since an archived image cannot be pulled.
func imageExpiries(repository *value) (all []expiry) {
	policy := repository.Get("LifecyclePolicy")
	if !policy.Text().symbolic() {
		policy = policy.Get("LifecyclePolicyText")
	}
	if policy == nil {
		return nil
	}
	document, fault := template.ParseJSON([]byte(policy.Text().known()))
	if fault != nil {
		return unreadable(policy)
	}
	priority := func(rule *template.Value) float64 { return length(rule.Get("rulePriority").String()) }
	rules := slices.SortedFunc(slices.Values(document.Get("rules").All()), func(a, b *template.Value) int { return cmp.Compare(priority(a), priority(b)) })
	var spared []string // what an earlier rule selects, no later one deletes
	for _, rule := range rules {
		selection := rule.Get("selection")
		words := func(keys ...string) (joined string) {
			for _, key := range keys {
				joined += " " + key + "=" + selection.Get(key).String() + strings.Join(selection.Get(key).Strings(), ",")
			}
			return joined
		}
		images := words("tagStatus", "tagPrefixList", "tagPatternList", "storageClass")
		all = append(all, expiry{
			what:    rule.Get("action", "type").String() + images + words("countType", "countUnit"),
			filters: slices.Clone(spared), limits: []float64{length(selection.Get("countNumber").String())}, written: literal(selection.Compact()),
		})
		if selection.Get("tagStatus").String() != "any" {
			spared = append(spared, images)
		}
	}
	return all
}
