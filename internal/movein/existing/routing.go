package existing

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/holdfast/holdfast/workload"
)

// Routing is how new services take over their old ones' requests.
type Routing struct {
	// Public and Internal are the listeners that take routes. An environment has one of each at most.
	Public, Internal *Listener
	// Moves holds the rules of each service that gets routes.
	Moves map[*Service][]*Move
	// Reasons says why a service with a target group gets none.
	Reasons map[*Service]error
}

// Route turns rules into routes. A service gets them only if they say all that its rules do: without
// a rule's other conditions, or its sign-in, a route would let in requests that the rule keeps out.
func (c *Cluster) Route() Routing {
	routing, onListener := Routing{Moves: map[*Service][]*Move{}, Reasons: map[*Service]error{}}, map[*Listener][]*Move{}
	for _, s := range c.Services {
		if len(s.LoadBalancers) == 0 {
			continue
		}
		moves, err := s.moves()
		if err == nil {
			err = routing.take(moves[0].Listener)
		}
		if err != nil {
			routing.Reasons[s] = err
			continue
		}
		routing.Moves[s], onListener[moves[0].Listener] = moves, append(onListener[moves[0].Listener], moves...)
	}
	for listener, moves := range onListener {
		number(listener, moves)
	}
	return routing
}

func (r *Routing) take(l *Listener) error {
	side := &r.Public
	if l.Balancer.Internal() {
		side = &r.Internal
	}
	if *side != nil && *side != l {
		return errors.New("an earlier service uses another listener, and an environment has one public and one internal")
	}
	*side = l
	return nil
}

func (s *Service) moves() (moves []*Move, err error) {
	if s.Group != nil && s.Group.Balancer != nil && s.Group.Balancer.Type != types.LoadBalancerTypeEnumApplication {
		return nil, errors.New("only an application load balancer takes routes")
	} else if s.Group == nil || s.Group.Balancer == nil || len(s.Group.Balancer.Listeners) == 0 {
		return nil, errors.New("its listener could not be read")
	}
	for _, l := range s.Group.Balancer.Listeners {
		for _, rule := range l.Rules {
			groups := groupsOf(rule)
			if !s.isServedBy(rule) {
				continue
			}
			routes, other := routesOf(rule)
			name := fmt.Sprintf("the rule %s on port %d", aws.ToString(rule.Priority), aws.ToInt32(l.Port))
			switch {
			case other != "":
				return nil, fmt.Errorf("%s matches by %s, and a route only by host and path patterns", name, other)
			case len(rule.Actions) > 1 || len(rule.Transforms) > 0:
				return nil, fmt.Errorf("%s checks or rewrites requests, and a route only forwards them", name)
			case slices.ContainsFunc(groups, func(group string) bool { return !s.owns(group) }):
				return nil, fmt.Errorf("%s shares its requests with another target group", name)
			case len(moves) > 0 && moves[0].Listener != l:
				return nil, errors.New("several listeners lead to it, and routes go on one")
			}
			moves = append(moves, &Move{Listener: l, Rule: aws.ToString(rule.RuleArn), Old: priorityOf(rule), Group: groups[0], Routes: routes})
		}
	}
	if len(moves) == 0 {
		return nil, errors.New("no rule leads to it")
	}
	return moves, nil
}

func (s *Service) owns(group string) bool {
	advanced := s.LoadBalancers[0].AdvancedConfiguration
	return group == aws.ToString(s.Group.TargetGroupArn) || advanced != nil && group == aws.ToString(advanced.AlternateTargetGroupArn)
}

// isServedBy reports whether a rule sends the service requests, other than those that test a deployment.
func (s *Service) isServedBy(rule types.Rule) bool {
	advanced := s.LoadBalancers[0].AdvancedConfiguration
	isTest := advanced != nil && advanced.TestListenerRule != nil && *advanced.TestListenerRule == aws.ToString(rule.RuleArn)
	return !isTest && slices.ContainsFunc(groupsOf(rule), s.owns)
}

// ServingGroup returns the service's target group that gets its requests, or "" if no rule that was read says.
func (s *Service) ServingGroup() string {
	if s.Group == nil || s.Group.Balancer == nil {
		return ""
	}
	for _, l := range s.Group.Balancer.Listeners {
		if i := slices.IndexFunc(l.Rules, s.isServedBy); i >= 0 {
			groups := groupsOf(l.Rules[i])
			return groups[slices.IndexFunc(groups, s.owns)]
		}
	}
	return ""
}

// groupsOf returns the target groups that get any of a rule's requests.
func groupsOf(rule types.Rule) (groups []string) {
	for _, action := range rule.Actions {
		if action.TargetGroupArn != nil {
			groups = append(groups, *action.TargetGroupArn)
		} else if action.ForwardConfig != nil {
			for _, g := range action.ForwardConfig.TargetGroups {
				if g.Weight == nil || *g.Weight > 0 {
					groups = append(groups, aws.ToString(g.TargetGroupArn))
				}
			}
		}
	}
	return groups
}

// routesOf returns a route for each host with each path, and the kind of any condition that they leave out.
func routesOf(rule types.Rule) (routes []workload.Route, other string) {
	hosts, paths := []string{""}, []string{""}
	for _, c := range rule.Conditions {
		switch field, values := aws.ToString(c.Field), patternsOf(c); {
		case field != "host-header" && field != "path-pattern":
			other = field
		case len(values) == 0:
			other = "a regular expression"
		case field == "host-header":
			hosts = values
		default:
			paths = values
		}
	}
	for _, host := range hosts {
		for _, path := range paths {
			if host == "" && path == "" {
				path = "/*"
			}
			routes = append(routes, workload.Route{Host: host, Path: path})
		}
	}
	return routes, other
}

func patternsOf(c types.RuleCondition) []string {
	switch {
	case c.HostHeaderConfig != nil:
		return c.HostHeaderConfig.Values
	case c.PathPatternConfig != nil:
		return c.PathPatternConfig.Values
	}
	return c.Values
}

func priorityOf(rule types.Rule) int {
	if n, err := strconv.Atoi(aws.ToString(rule.Priority)); err == nil {
		return n
	}
	return defaultRule
}
