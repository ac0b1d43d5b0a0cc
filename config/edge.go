package config

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Edge is a CloudFront distribution in front of the public load balancer.
type Edge struct {
	// StaticPaths are served from a private S3 bucket, such as /assets/* or /favicon.ico. A route below one still reaches its service. By default there is no bucket.
	StaticPaths []string
	// CachedPaths are paths of the services whose answers CloudFront keeps, such as /images/*. Their requests lose cookies
	// and Authorization, and must be GET, HEAD or OPTIONS. By default none.
	CachedPaths []string
	// AccessLogs keeps a line for each request in a bucket, for 90 days. CloudFront cannot write them to an opt-in region.
	// By default false.
	AccessLogs bool
	// WebACL is the ARN of a web ACL of AWS WAF, with the scope CLOUDFRONT. By default there is none.
	WebACL string
	// Certificate is the ARN of an ACM certificate in us-east-1 for the public hosts. By default the load balancer's, which will do only in us-east-1.
	Certificate string
	// PrefixList is the id of com.amazonaws.global.cloudfront.origin-facing in the environment's region. By default it is known for the regions that need no opt-in.
	PrefixList string
}

// edgeRegion is where CloudFront looks for certificates.
const edgeRegion = "us-east-1"

// What one distribution takes.
const (
	maxAliases   = 100
	maxBehaviors = 75
)

// originFacing holds the ids of CloudFront's prefix list, which are the same in every
// account. CloudFormation cannot find one by name.
var originFacing = map[string]string{
	"ap-northeast-1": "pl-58a04531", "ap-northeast-2": "pl-22a6434b", "ap-northeast-3": "pl-31a14458",
	"ap-south-1": "pl-9aa247f3", "ap-southeast-1": "pl-31a34658", "ap-southeast-2": "pl-b8a742d1",
	"ca-central-1": "pl-38a64351", "eu-central-1": "pl-a3a144ca", "eu-north-1": "pl-fab65393",
	"eu-west-1": "pl-4fa04526", "eu-west-2": "pl-93a247fa", "eu-west-3": "pl-75b1541c", "sa-east-1": "pl-5da64334",
	"us-east-1": "pl-3b927c52", "us-east-2": "pl-b6a144df", "us-west-1": "pl-4ea04527", "us-west-2": "pl-82a045eb",
}

// EdgePrefixList returns the id of the list of addresses from which CloudFront calls. The environment must have an edge.
func (e *Environment) EdgePrefixList() string {
	return cmp.Or(e.Edge.PrefixList, originFacing[e.Region])
}

// AnyPath is the pattern that every request matches.
const AnyPath = "/*"

// An EdgePath is a pattern that CloudFront sends to the bucket or to the load balancer.
type EdgePath struct {
	Pattern string
	Static  bool
	// Cached says that CloudFront keeps the load balancer's answers.
	Cached bool
}

// EdgePaths returns the static paths, the routes that they would hide and the cached paths, most specific
// first. What matches none goes to the load balancer. The environment must have an edge.
func (e *Environment) EdgePaths() []EdgePath {
	var paths []EdgePath
	for _, static := range e.Edge.StaticPaths {
		paths = append(paths, EdgePath{Pattern: static, Static: true})
	}
	for _, c := range e.claims(Public) {
		path := routePath(c)
		if slices.ContainsFunc(e.Edge.StaticPaths, func(static string) bool { return path != static && covers(static, path) }) {
			cached := slices.ContainsFunc(e.Edge.CachedPaths, func(pattern string) bool { return covers(pattern, path) })
			paths = append(paths, EdgePath{Pattern: path, Cached: cached})
		}
	}
	for _, cached := range e.Edge.CachedPaths {
		paths = append(paths, EdgePath{Pattern: cached, Cached: true})
	}
	fixed := func(p EdgePath) int { return strings.IndexAny(p.Pattern+"*", "*?") }
	open := func(p EdgePath) int { // a pattern that takes everything after its fixed start yields to its equals
		return strings.Count(p.Pattern[fixed(p):], "*") - len(strings.Trim(p.Pattern[fixed(p):], "*"))
	}
	slices.SortFunc(paths, func(a, b EdgePath) int {
		return cmp.Or(fixed(b)-fixed(a), open(a)-open(b), strings.Compare(a.Pattern, b.Pattern))
	})
	return slices.Compact(paths)
}

// covers reports whether a static or a cached path takes all of a route's path.
func covers(pattern, path string) bool {
	prefix, wild := strings.CutSuffix(pattern, "*")
	return path == pattern || wild && strings.HasPrefix(path, prefix)
}

func routePath(c claim) string {
	if strings.HasPrefix(c.Path, "/") {
		return c.Path
	}
	return "/" + cmp.Or(c.Path, "*")
}

var staticPath = regexp.MustCompile(`^/[\w./~-]{0,250}\*?$`)

func (e *Environment) checkEdge(p place) {
	edge, at := e.Edge, p.at("edge")
	switch {
	case edge == nil:
		return
	case !e.Balancer(Public).Created():
		at.addf("edge puts CloudFront in front of a public load balancer that Holdfast creates, and there is none; remove edge, or let Holdfast create the load balancer")
		return
	case strings.HasPrefix(e.Region, "cn-") || strings.HasPrefix(e.Region, "us-gov-"):
		at.addf("Holdfast cannot set CloudFront up from %s; remove edge", e.Region)
		return
	case edge.PrefixList != "":
		checkID(at.at("prefixList"), edge.PrefixList, "pl")
	case e.EdgePrefixList() == "" && regionName.MatchString(e.Region):
		at.at("prefixList").addf("missing; Holdfast does not know the id of CloudFront's prefix list in %s, so give the one that `aws ec2 describe-managed-prefix-lists` shows for com.amazonaws.global.cloudfront.origin-facing", e.Region)
	}
	e.checkEdgeHosts(p)
	e.checkEdgeOptions(at)

	for i, path := range edge.StaticPaths {
		if !staticPath.MatchString(path) {
			at.at("staticPaths", strconv.Itoa(i)).addf("%q is not a static path; start with /, and use * only at the end, as in /assets/*", path)
		}
	}
	static := setOf(edge.StaticPaths)
	for _, c := range e.claims(Public) {
		if static[routePath(c)] {
			p.at(c.path...).addf("CloudFront serves %s from the static bucket on every host, so no request would reach this route; change its path or edge.staticPaths", routePath(c))
		}
	}
	if len(e.claims(Public)) > maxRules { // reported already, and each would be compared with each path
		return
	}
	if n := len(e.EdgePaths()); n > maxBehaviors {
		key := "staticPaths"
		if len(edge.CachedPaths) > len(edge.StaticPaths) {
			key = "cachedPaths"
		}
		at.at(key).addf("staticPaths, cachedPaths and the routes below them make %d cache behaviors, and a distribution takes %d; use fewer, narrower paths", n, maxBehaviors)
	}
}

func (e *Environment) checkEdgeOptions(p place) {
	static := setOf(e.Edge.StaticPaths)
	for i, path := range e.Edge.CachedPaths {
		if at := p.at("cachedPaths", strconv.Itoa(i)); !staticPath.MatchString(path) {
			at.addf("%q is not a path to cache; start with /, and use * only at the end, as in /images/*", path)
		} else if static[path] {
			at.addf("%s is a static path, and those are cached already; remove one of the two", path)
		}
	}
	if e.Edge.AccessLogs && originFacing[e.Region] == "" && regionName.MatchString(e.Region) {
		p.at("accessLogs").addf("CloudFront writes these logs to no bucket in an opt-in region such as %s; remove this, and use loadBalancer.accessLogs", e.Region)
	}
	if acl := e.Edge.WebACL; strings.HasPrefix(acl, "arn:aws:wafv2:"+edgeRegion+":") && strings.Contains(acl, ":global/") {
		(&Environment{Account: e.Account, Region: edgeRegion}).checkARN(p.at("webAcl"), acl, "wafv2", "global/webacl/")
	} else if acl != "" {
		p.at("webAcl").addf("CloudFront takes only a web ACL with the scope CLOUDFRONT; give an ARN like arn:aws:wafv2:%s:ACCOUNT:global/webacl/…", edgeRegion)
	}
}

func (e *Environment) checkEdgeHosts(p place) {
	at, hosts := p.at("edge", "certificate"), e.Hosts(Public)
	secure := e.Domain != nil || e.LoadBalancer.Certificate != ""
	switch certificate := e.Edge.Certificate; {
	case len(hosts) == 0 && secure:
		p.at("edge").addf("CloudFront checks the load balancer's certificate against the host that was asked for, and no route names one; give a route a host, or add a domain")
	case len(hosts) == 0 && certificate != "":
		at.addf("no route names a host to use this certificate for; give a route a host, add a domain, or remove the certificate")
	case len(hosts) > maxAliases:
		p.at("edge").addf("the routes name %d hosts, and a distribution takes %d; join them with a wildcard", len(hosts), maxAliases)
	case certificate != "" && !strings.HasPrefix(certificate, "arn:aws:acm:"+edgeRegion+":"):
		at.addf("CloudFront takes only an ACM certificate from %s; request one there, and give its ARN", edgeRegion)
	case certificate != "":
		(&Environment{Account: e.Account, Region: edgeRegion}).checkARN(at, certificate, "acm", "certificate/")
	case len(hosts) > 0 && (!secure || e.Region != edgeRegion):
		at.addf("missing; CloudFront needs a certificate from %s for %s, so request one there and give its ARN", edgeRegion, strings.Join(hosts, ", "))
	}
	for _, c := range e.claims(Public) {
		if host := strings.ToLower(c.Host); wildInside(host) && (e.Domain == nil || !e.Domain.Holds(host)) {
			p.at(c.path...).addf("CloudFront cannot answer for a pattern like %s; list the hosts, or make the whole first label a *", c.Host)
		}
	}
}
