package config

import (
	"cmp"
	"regexp"
	"strconv"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/workload"
)

// Exposure says where a service's routes are served.
type Exposure struct {
	// LoadBalancer is the one that takes the routes, public or internal. By default public.
	LoadBalancer Side `process:"own"`
}

// A Side names one of an environment's two load balancers.
type Side string

// The load balancers.
const (
	Public   Side = "public"
	Internal Side = "internal"
)

// Values lists the load balancers.
func (Side) Values() []string { return []string{string(Public), string(Internal)} }

// Side returns the load balancer that takes the routes.
func (x Exposure) Side() Side { return cmp.Or(x.LoadBalancer, Public) }

func (s Side) key() string {
	if s == Internal {
		return "internalLoadBalancer"
	}
	return "loadBalancer"
}

// LoadBalancer is an application load balancer.
type LoadBalancer struct {
	// Enabled is false to do without this load balancer. By default true.
	Enabled *bool
	// Certificate is the ARN of an ACM certificate. With one, HTTP redirects to HTTPS. By default the domain's, or else HTTP only.
	Certificate string
	// IdleTimeout is how long a connection may stay silent, up to 4000s. An edge waits as long for an answer, up to 120s.
	// By default it is left as it is, which at first is 60s.
	IdleTimeout time.Duration
	// AccessLogs keeps a line for each request in a bucket, for 90 days. The stack output with AccessLogsBucket in its
	// name gives the bucket, which outlives the stack. To stop that, write false. By default there are none.
	AccessLogs *bool
	// AllowFrom lists the IPv4 ranges that may call it, such as 203.0.113.0/24. Your own tasks call the public one from
	// their NAT gateway's address, or from their public one. By default anyone, or for the internal one the VPC.
	AllowFrom *[]string // a pointer, so that the struct stays comparable
	// WebACL is the ARN of a regional web ACL of AWS WAF. Behind an edge, use the edge's. By default there is none.
	WebACL string
	// DropInvalidHeaders removes each request header whose name has anything but letters, digits and hyphens, such as api_key. By default true.
	DropInvalidHeaders *bool
	// Existing names a listener to put the routes on. By default a load balancer is created.
	Existing *ExistingListener
}

// An ExistingListener belongs to an application load balancer that something else manages.
type ExistingListener struct {
	// Listener is the listener's ARN. Required.
	Listener string
	// SecurityGroup is the id of the load balancer's security group, which must let traffic out to the tasks. Required.
	SecurityGroup string
	// URL is the listener's scheme and host, such as https://shop.example.com, for the services' Url outputs. By default only a route with a host has one.
	URL string
}

// Balancer returns one of the load balancers, or nil if the environment does without it.
func (e *Environment) Balancer(side Side) *LoadBalancer {
	l := &e.LoadBalancer
	if side == Internal {
		l = e.InternalLoadBalancer
	}
	if l == nil || l.Enabled != nil && !*l.Enabled {
		return nil
	}
	return l
}

// Created reports whether there is a load balancer, and the cluster stack holds it.
func (l *LoadBalancer) Created() bool { return l != nil && l.Existing == nil }

// Exists reports whether there is a load balancer, and something else manages it.
func (l *LoadBalancer) Exists() bool { return l != nil && l.Existing != nil }

// A claim is a route with its service and its place in the file.
type claim struct {
	workload.Claim
	path []string
	copy record.Copy
	// copied is set if its service is one that the previews have copies of.
	copied bool
}

func (e *Environment) claims(side Side) []claim {
	var all []claim
	for _, s := range e.members() {
		if s.Side() == side {
			for i, route := range s.Routes {
				all = append(all, claim{
					Claim: workload.Claim{Service: s.label(), Route: route}, path: s.path("routes", strconv.Itoa(i)),
					copy: s.copy, copied: e.copyIn(1, s.service) != "",
				})
			}
		}
	}
	return all
}

// What one load balancer takes.
const (
	maxRules        = 100
	maxTargetGroups = 100
)

var baseURL = regexp.MustCompile(`^https?://[A-Za-z0-9.-]+(:\d+)?$`)

func (e *Environment) checkBalancer(p place, side Side) {
	l, at := e.Balancer(side), p.at(side.key())
	switch {
	case l == nil:
	case l.Existing != nil:
		e.checkListener(at, l)
	case l.Certificate != "":
		e.checkARN(at.at("certificate"), l.Certificate, "acm", "certificate/")
	}
	if l != nil {
		e.checkBalancerOptions(at, l, side)
	}
	e.checkTargets(p, side)

	claims := e.claims(side)
	plain := make([]workload.Claim, min(len(e.ownClaims(side)), maxRules)) // each is compared with each; the copies' are assigned
	for i := range plain {
		plain[i] = claims[i].Claim
	}
	for _, clash := range workload.Clashes(plain) {
		p.at(claims[clash.Claim].path...).addf("%s", clash.Message)
	}
	if len(claims) > maxRules && claims[maxRules].copy.Exists() {
		p.at("previews", "slots").addf("with these slots the %s load balancer would have over %d rules, which is its limit; %s",
			side, maxRules, fewerSlots(claims[maxRules].copy))
	} else if len(claims) > maxRules {
		p.at(claims[maxRules].path...).addf("the %s load balancer would have %d rules, and its limit is %d; join routes with a wildcard, or move services to another load balancer",
			side, len(claims), maxRules)
	}
}

// fewerSlots takes the first copy for which there is no room.
func fewerSlots(first record.Copy) string {
	if first.Slot == 1 {
		return "copy fewer services, or move some to another load balancer"
	}
	return "use at most " + strconv.Itoa(first.Slot-1) + ", or copy fewer services"
}

func (e *Environment) checkListener(p place, l *LoadBalancer) {
	at := p.at("existing")
	if l.Existing.Listener == "" {
		at.at("listener").addf("missing; give the ARN of the listener that takes the routes")
	} else {
		e.checkARN(at.at("listener"), l.Existing.Listener, "elasticloadbalancing", "listener/app/")
	}
	checkID(at.at("securityGroup"), l.Existing.SecurityGroup, "sg")
	if url := l.Existing.URL; url != "" && !baseURL.MatchString(url) {
		at.at("url").addf("%q is not a scheme and a host; use one like https://shop.example.com, with no path", url)
	}
	if l.Certificate != "" {
		p.at("certificate").addf("Holdfast does not change an existing listener's certificates; remove this key")
	}
	if e.Network.Existing == nil {
		at.addf("a load balancer reaches only the tasks in its own VPC; name that VPC under network.existing")
	}
}

// checkTargets looks at the services that ask for one load balancer.
func (e *Environment) checkTargets(p place, side Side) {
	groups := 0
	for _, s := range e.members() {
		at := p.at(s.path()...)
		switch {
		case s.Side() != side:
		case len(s.Routes) == 0 && s.TargetGroup == "" && s.LoadBalancer != "":
			at.at("loadBalancer").addf("the service has no routes to put there; add routes, or remove this")
		case len(s.Routes) == 0:
		case e.Balancer(side) == nil:
			at.at("routes").addf("the environment has no %s load balancer; give it %s: {enabled: true}, or set the service's loadBalancer to the other one", side, side.key())
		default:
			before := groups
			if groups++; s.Deployment.Shifts() {
				groups++
			}
			switch {
			case before > maxTargetGroups || groups <= maxTargetGroups:
			case s.isCopy() && len(e.claims(side)) > maxRules: // reported there
			case s.isCopy():
				p.at("previews", "slots").addf("with these slots the %s load balancer would have over %d target groups, which is its limit; %s",
					side, maxTargetGroups, fewerSlots(s.copy))
			default:
				at.at("routes").addf("this takes the %s load balancer past its %d target groups (a service uses one, or two if it shifts traffic); move services to another load balancer",
					side, maxTargetGroups)
			}
		}
	}
}
