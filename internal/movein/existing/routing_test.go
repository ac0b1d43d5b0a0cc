package existing

import (
	"fmt"
	"strings"
	"testing"
	"time"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/google/go-cmp/cmp"
)

func rule(priority, group string, paths ...string) types.Rule {
	r := types.Rule{Priority: &priority, Actions: []types.Action{{TargetGroupArn: &group}}}
	if len(paths) > 0 {
		r.Conditions = []types.RuleCondition{{Field: new("path-pattern"), Values: paths}}
	}
	return r
}

// routed describes what becomes of the rules that lead to the group "own".
func routed(listeners ...[]types.Rule) string {
	b := &Balancer{LoadBalancer: types.LoadBalancer{Type: types.LoadBalancerTypeEnumApplication}}
	for _, rules := range listeners {
		b.Listeners = append(b.Listeners, &Listener{types.Listener{Port: new(int32(443))}, b, rules})
	}
	s := &Service{Group: &Group{TargetGroup: types.TargetGroup{TargetGroupArn: new("own")}, Balancer: b}}
	s.LoadBalancers = []ecstypes.LoadBalancer{{}}
	routing := (&Cluster{Services: []*Service{s}}).Route()
	if why := routing.Reasons[s]; why != nil {
		return why.Error()
	}
	var parts []string
	for _, m := range routing.Moves[s] {
		for _, route := range m.Routes {
			parts = append(parts, fmt.Sprint(route, " at ", route.Priority))
		}
		parts = append(parts, fmt.Sprint("behind ", m.Behind(), " guard ", m.Guard, " front ", m.Front, " back ", m.Back, " ahead ", m.Ahead))
	}
	return strings.Join(parts, ", ")
}

func TestRoutesStartBehindTheOldRuleAndPassNoOtherRuleForTheirRequests(t *testing.T) {
	own := rule("20", "own", "/api/*")
	byHeader, signIn, shared := rule("20", "own"), own, own
	byHeader.Conditions = []types.RuleCondition{{Field: new("http-header")}}
	signIn.Actions = append([]types.Action{{Type: types.ActionTypeEnumAuthenticateOidc}}, own.Actions...)
	shared.Actions = []types.Action{{ForwardConfig: &types.ForwardActionConfig{
		TargetGroups: []types.TargetGroupTuple{{TargetGroupArn: new("own")}, {TargetGroupArn: new("other")}},
	}}}
	for name, c := range map[string]struct {
		rules []types.Rule
		want  string
	}{
		"free on both sides": {[]types.Rule{own}, "/api/* at 21, behind true guard 0 front [19] back 22 ahead []"},
		"unrelated neighbours are passed": {[]types.Rule{rule("19", "other", "/a/*"), own, rule("21", "other", "/b")},
			"/api/* at 22, behind true guard 0 front [18] back 23 ahead []"},
		"related neighbours are not": {[]types.Rule{rule("19", "other", "*.css"), own, rule("21", "other", "/*")},
			"/api/* at 22, behind true guard 0 front [] back 23 ahead [21]"},
		"each path is a route":    {[]types.Rule{rule("1", "own", "/a", "/b")}, "/a at 2, /b at 3, behind true guard 0 front [] back 4 ahead []"},
		"the default action":      {[]types.Rule{rule("default", "own")}, "/* at 50000, behind true guard 49999 front [] back 0 ahead []"},
		"the last priority":       {[]types.Rule{rule("50000", "own", "/*")}, "/* at 49999, behind false guard 0 front [] back 0 ahead []"},
		"another condition":       {[]types.Rule{byHeader}, "the rule 20 on port 443 matches by http-header, and a route only by host and path patterns"},
		"a sign-in":               {[]types.Rule{signIn}, "the rule 20 on port 443 checks or rewrites requests, and a route only forwards them"},
		"a share of the requests": {[]types.Rule{shared}, "the rule 20 on port 443 shares its requests with another target group"},
	} {
		if diff := cmp.Diff(c.want, routed(c.rules)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if diff := cmp.Diff("several listeners lead to it, and routes go on one", routed([]types.Rule{own}, []types.Rule{own})); diff != "" {
		t.Error(diff)
	}
}

func TestRevisionThatRunsIsTakenAndNotOneThatIsRollingOut(t *testing.T) {
	s := Service{Service: ecstypes.Service{TaskDefinition: new("api:8"), Deployments: []ecstypes.Deployment{
		{TaskDefinition: new("api:8"), CreatedAt: new(time.Unix(2, 0)), RunningCount: 1, RolloutState: ecstypes.DeploymentRolloutStateInProgress},
		{TaskDefinition: new("api:7"), CreatedAt: new(time.Unix(1, 0)), RunningCount: 2, RolloutState: ecstypes.DeploymentRolloutStateCompleted},
	}}}
	sets := Service{Service: ecstypes.Service{TaskSets: []ecstypes.TaskSet{
		{TaskDefinition: new("api:5"), Status: new("PRIMARY")}, {TaskDefinition: new("api:6"), Status: new("ACTIVE")},
	}}}
	s.takeDeployment()
	sets.takeDeployment()
	if diff := cmp.Diff([]string{"api:7", "api:8", "api:5"}, []string{*s.TaskDefinition, s.Passed, *sets.TaskDefinition}); diff != "" {
		t.Error(diff)
	}
}
