package taskdef

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/text/term"
	"github.com/holdfast/holdfast/internal/text/textfile"
	"github.com/holdfast/holdfast/workload"
)

// A Step is one step of a cutover. Each line is a command alone, or a remark, which starts with # as in a shell.
type Step struct {
	Text  string
	Lines []string
}

func remark(format string, args ...any) string { return "# " + fmt.Sprintf(format, args...) }

// A cutover collects the lines of the steps, service by service.
type cutover struct {
	term.Commands
	names, unrouted, prepare, capacity, edits, reorder, priorities, unguard, retire []string
}

// cutover returns the steps that have anything in them.
func (l *liveImport) cutover() []Step {
	c := &cutover{Commands: l.commands}
	for _, s := range l.members {
		c.add(s, l.cluster.Name, l.routing.Moves[s.old])
	}
	var secrets, disable, release []string
	for _, s := range l.Secrets {
		secrets = append(secrets, c.Holdfast("secret", "set", s.Service, s.Name))
	}
	for _, job := range l.schedules {
		if job.carried() {
			disable = append(disable, c.disable(job))
		}
	}
	for _, s := range l.Services {
		release = append(release, c.Holdfast("release", s.Name, "--image", s.Image))
	}
	deploy := term.Command("npx", "cdk", "deploy", l.Environment+"/*")
	if len(c.edits) > 0 {
		c.edits = append(c.edits, deploy)
	}
	if len(c.priorities) > 0 {
		c.reorder = append(c.reorder, c.AWS(append([]string{"elbv2", "set-rule-priorities", "--rule-priorities"}, c.priorities...)...))
	}
	return slices.DeleteFunc([]Step{
		{`Replace the stand-ins on the lines marked "` + textfile.StandIn + `", and delete the marks:`, l.blanks},
		{"If you want other names than these, rename them in holdfast.yaml now, and in the commands below. A later rename takes several deploys:", c.names},
		{"Give these requests a route, or a targetGroup. Until they have one, their old service and its rules must stay:", c.unrouted},
		{"Stop the old pipeline:", []string{remark("if it has deployed since this import, import again: the image or the target group may have changed")}},
		{"Store the secrets whose values the report leaves out. Run these beside holdfast.yaml; each asks for its value:", secrets},
		{"Make room for the routes, or they would take requests before they have tasks:", c.prepare},
		{"Deploy, from a project that `holdfast init` has made. No new task runs yet:", []string{deploy}},
		{"Disable the old schedules, or each job would run twice:", disable},
		{"Release what runs today. Old and new tasks then both work:", release},
		{"Scale the new services to the old ones' task count:", c.capacity},
		{"Move the routes in front, in holdfast.yaml. To go back, restore their priorities:", c.edits},
		{"Take these old rules out of the way, since their routes cannot move in front. Make the same change where they are managed, " +
			"or the next `terraform apply` or deploy there may undo it. To go back, restore them:", c.reorder},
		{"Delete the rules that you added. To go back, add them again:", c.unguard},
		{"Point the pipeline at `holdfast release`. Stop the old services, and then delete them where they are managed. " +
			"Keep whatever holdfast.yaml names, such as roles, security groups, log groups and repositories:", c.retire},
	}, func(s Step) bool { return len(s.Lines) == 0 })
}

func (c *cutover) disable(job liveJob) string {
	switch {
	case job.Group != "":
		return remark("the schedule %s/%s of EventBridge Scheduler, where it is managed", job.Group, job.Name)
	case job.SharedTarget != "": // disabling the rule would stop its other targets
		return c.AWS("events", "remove-targets", "--rule", job.Name, "--ids", job.SharedTarget)
	}
	return c.AWS("events", "disable-rule", "--name", job.Name)
}

// carries reports whether Holdfast took a route.
func (s *liveService) carries(r workload.Route) bool {
	return slices.ContainsFunc(s.keys.child("routes").all(), func(e *entry) bool {
		return e.child("priority").flat() == number("", r.Priority).flat()
	})
}

// unrouted names the ways by which requests reach the old service and not the new one.
func (s *liveService) unrouted(moves []*existing.Move) (ways []string) {
	for i, b := range s.old.LoadBalancers {
		if b.TargetGroupArn == nil {
			ways = append(ways, "the Classic load balancer "+aws.ToString(b.LoadBalancerName))
		} else if i > 0 || len(moves) == 0 && !s.keys.has("targetGroup") {
			ways = append(ways, "the target group "+*b.TargetGroupArn)
		}
	}
	for _, m := range moves {
		for _, r := range slices.DeleteFunc(slices.Clone(m.Routes), s.carries) {
			ways = append(ways, "the route "+r.String())
		}
	}
	return ways
}

func (c *cutover) add(s *liveService, cluster string, moves []*existing.Move) {
	name := *s.old.ServiceName
	c.names = append(c.names, remark("%s, for the ECS service %s", s.label(), name))
	for _, m := range moves {
		if slices.ContainsFunc(m.Routes, s.carries) {
			c.move(s, m)
		}
	}
	if ways := strings.Join(s.unrouted(moves), " and "); ways != "" {
		c.unrouted = append(c.unrouted, remark("%s: those through %s", name, ways))
		c.retire = append(c.retire, remark("%s must not be stopped until the requests through %s have a route", name, ways))
	}
	takesRequests := len(s.old.LoadBalancers)+len(s.old.ServiceRegistries) > 0
	if scaling := s.old.Scaling; scaling != nil {
		if today := s.old.DesiredCount; today > aws.ToInt32(scaling.MinCapacity) && takesRequests {
			c.capacity = append(c.capacity, c.Holdfast("scale", s.label(), "--min", fmt.Sprint(today), "--for", "2h"))
		}
		c.retire = append(c.retire, c.AWS("application-autoscaling", "register-scalable-target", "--service-namespace", "ecs",
			"--scalable-dimension", "ecs:service:DesiredCount", "--resource-id", aws.ToString(scaling.ResourceId), "--suspended-state",
			"DynamicScalingInSuspended=true,DynamicScalingOutSuspended=true,ScheduledScalingSuspended=true"))
	}
	if s.keys.has("daemon") {
		c.retire = append(c.retire, remark("%s is a daemon, which stops only when it is deleted", name))
	} else {
		c.retire = append(c.retire, c.AWS("ecs", "update-service", "--cluster", cluster, "--service", name, "--desired-count", "0"))
	}
}

func (c *cutover) move(s *liveService, m *existing.Move) {
	first := m.Routes[0].Priority
	// ECS rewrites the rule of a service that shifts traffic, so that rule cannot move.
	movable := m.Front != nil && !s.keys.child("deployment").has("strategy")
	switch {
	case m.Guard != 0:
		c.prepare = append(c.prepare, c.AWS("elbv2", "create-rule", "--listener-arn", aws.ToString(m.Listener.ListenerArn), "--priority", strconv.Itoa(m.Guard),
			"--conditions", "Field=path-pattern,Values=/*", "--actions", "Type=forward,TargetGroupArn="+m.Group))
		c.unguard = append(c.unguard, remark("ARN is the one that create-rule printed for %s", *s.old.ServiceName),
			c.AWS("elbv2", "delete-rule", "--rule-arn", "ARN"))
		c.retire = append(c.retire, remark("give the listener another default action before the target group of %s goes", *s.old.ServiceName))
	case !m.Behind():
		c.prepare = append(c.prepare, remark("too few priority numbers are free after the old rule's %d; move that rule to a free number below %d", m.Old, first))
		c.edits = append(c.edits, remark("%s: %s to free priorities below the old rule's", s.label(), routeNames(m.Routes)))
	case movable:
		for i, r := range m.Routes {
			if s.carries(r) {
				c.edits = append(c.edits, remark("%s: %s from priority %d to %d, past the old rule at %d", s.label(), r, r.Priority, m.Front[i], m.Old))
			}
		}
	case m.Back != 0:
		c.reorder = append(c.reorder, remark("%s: the old rule goes from priority %d to %d", s.label(), m.Old, m.Back))
		c.priorities = append(c.priorities, fmt.Sprintf("RuleArn=%s,Priority=%d", m.Rule, m.Back))
	default:
		c.reorder = append(c.reorder, c.AWS("elbv2", "delete-rule", "--rule-arn", m.Rule))
	}
	if !movable && len(m.Ahead) > 0 {
		c.prepare = append(c.prepare, remark("the rules %v would take requests for %s once the rule %d has gone; renumber them to leave a gap, and import again",
			m.Ahead, routeNames(m.Routes), m.Old))
	}
}

func routeNames(routes []workload.Route) string {
	names := make([]string, len(routes))
	for i, r := range routes {
		names[i] = r.String()
	}
	return strings.Join(names, ", ")
}
