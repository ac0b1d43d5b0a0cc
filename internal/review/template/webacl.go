package template

import (
	"slices"
	"strings"
)

// RivalWebACLs finds, for each of an app's templates, the web ACLs on a load balancer that has another.
// AWS takes the later association without a word, and drops the earlier.
func RivalWebACLs(templates []Template) [][]Finding {
	type association struct {
		*Value
		in     int
		target target
	}
	var all []association
	for i, t := range templates {
		for _, r := range slices.Concat(t.Resources("AWS::WAFv2::WebACLAssociation"), t.Resources("AWS::WAFRegional::WebACLAssociation")) {
			all = append(all, association{r, i, follow(templates, i, r.Get("Properties", "ResourceArn"))})
		}
	}
	findings := make([][]Finding, len(templates))
	for _, a := range all {
		var rivals []string
		for _, b := range all {
			either := a.in == b.in && templates[a.in].excludes(a.Get("Condition").String(), b.Get("Condition").String())
			if a != b && a.target == b.target && !either {
				rivals = append(rivals, b.Key)
			}
		}
		if rivals != nil {
			findings[a.in] = append(findings[a.in], Finding{
				"second-web-acl", a.Line, a.Key,
				"a load balancer takes one web ACL, so " + a.Key + " and " + strings.Join(rivals, ", ") + " would replace each other at each deploy",
				"keep one; if the environment has an edge (CloudFront), which needs its own web ACL there, move yours to edge.webAcl",
			})
		}
	}
	return findings
}

// A target is a value and the template in which it has its meaning, which is -1 for one that means the same in all.
type target struct {
	in    int
	value string
}

// follow traces a value in one of the templates through an export, to the resource that it names.
func follow(templates []Template, in int, v *Value) target {
	if name := v.Get("Fn::ImportValue"); name != nil {
		in = -1
		for i, t := range templates {
			for _, output := range t.Get("Outputs").All() {
				if output.Get("Export", "Name").Compact() == name.Compact() {
					in, v = i, output.Get("Value")
				}
			}
		}
	}
	switch ids := targets(v); {
	case v == nil || v.Kind == Scalar:
		return target{-1, v.String()}
	case len(ids) == 1 && v.Get("Fn::Sub") == nil: // a load balancer's Ref is its ARN too
		return target{in, ids[0]}
	}
	return target{in, v.Compact()}
}
