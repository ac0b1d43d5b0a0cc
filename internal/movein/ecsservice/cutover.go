package ecsservice

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/movein/draft"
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

// A plan collects the lines of the steps, service by service.
type plan struct {
	term.Commands
	names, unrouted, prepare, capacity, edits, reorder, priorities, unguard, retire []string
}

// cutover returns the steps that have anything in them.
func (c *conversion) cutover() []Step {
	p := &plan{Commands: c.commands}
	for _, s := range c.members {
		p.add(s, c.cluster.Name, c.routing.Moves[s.old])
	}
	var secrets, disable, release []string
	for _, s := range c.Secrets {
		secrets = append(secrets, p.Holdfast("secret", "set", s.Service, s.Name))
	}
	for _, job := range c.schedules {
		if job.carried() {
			disable = append(disable, p.disable(job))
		}
	}
	for _, s := range c.Services {
		release = append(release, p.Holdfast("release", s.Name, "--image", s.Image))
	}
	deploy := term.Command("npx", "cdk", "deploy", c.Environment+"/*")
	if len(p.edits) > 0 {
		p.edits = append(p.edits, deploy)
	}
	if len(p.priorities) > 0 {
		command := append([]string{"elbv2", "set-rule-priorities", "--rule-priorities"}, p.priorities...)
		p.reorder = append(p.reorder, p.AWS(command...))
	}
	return slices.DeleteFunc([]Step{
		{`Replace the stand-ins on the lines marked "` + textfile.StandIn + `", and delete the marks:`, c.standIns},
		{"If you want other names than these, rename them in holdfast.yaml now, and in the commands below. " +
			"A later rename takes several deploys:", p.names},
		{"Give these requests a route, or a targetGroup. " +
			"Until they have one, their old service and its rules must stay:", p.unrouted},
		{"Stop the old pipeline:", []string{remark("if it has deployed since this import, " +
			"import again: the image or the target group may have changed")}},
		{"Store the secrets whose values the report leaves out. Run these beside holdfast.yaml; " +
			"each asks for its value:", secrets},
		{"Make room for the routes, or they would take requests before they have tasks:", p.prepare},
		{"Deploy, from a project that `holdfast init` has made. No new task runs yet:", []string{deploy}},
		{"Disable the old schedules, or each job would run twice:", disable},
		{"Release what runs today. Old and new tasks then both work:", release},
		{"Scale the new services to the old ones' task count:", p.capacity},
		{"Move the routes in front, in holdfast.yaml. To go back, restore their priorities:", p.edits},
		{"Take these old rules out of the way, since their routes cannot move in front. " +
			"Make the same change where they are managed, " +
			"or the next `terraform apply` or deploy there may undo it. To go back, restore them:", p.reorder},
		{"Delete the rules that you added. To go back, add them again:", p.unguard},
		{"Point the pipeline at `holdfast release`. " +
			"Stop the old services, and then delete them where they are managed. " +
			"Keep whatever holdfast.yaml names, such as roles, security groups, log groups and repositories:", p.retire},
	}, func(s Step) bool { return len(s.Lines) == 0 })
}

func (p *plan) disable(job scheduledJob) string {
	switch {
	case job.Group != "":
		return remark("the schedule %s/%s of EventBridge Scheduler, where it is managed", job.Group, job.Name)
	case job.SharedTarget != "": // disabling the rule would stop its other targets
		return p.AWS("events", "remove-targets", "--rule", job.Name, "--ids", job.SharedTarget)
	}
	return p.AWS("events", "disable-rule", "--name", job.Name)
}

// carries reports whether Holdfast took a route.
func (s *service) carries(r workload.Route) bool {
	return slices.ContainsFunc(s.Keys.Child("routes").All(), func(e *draft.Entry) bool {
		return e.Child("priority").SaysSameAs(draft.NonZero("", r.Priority))
	})
}

// unrouted names the ways by which requests reach the old service and not the new one.
func (s *service) unrouted(moves []*existing.Move) (ways []string) {
	for i, b := range s.old.LoadBalancers {
		if b.TargetGroupArn == nil {
			ways = append(ways, "the Classic load balancer "+aws.ToString(b.LoadBalancerName))
		} else if i > 0 || len(moves) == 0 && !s.Keys.Has("targetGroup") {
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

func (p *plan) add(s *service, cluster string, moves []*existing.Move) {
	name := *s.old.ServiceName
	p.names = append(p.names, remark("%s, for the ECS service %s", s.label(), name))
	for _, m := range moves {
		if slices.ContainsFunc(m.Routes, s.carries) {
			p.move(s, m)
		}
	}
	if ways := strings.Join(s.unrouted(moves), " and "); ways != "" {
		p.unrouted = append(p.unrouted, remark("%s: those through %s", name, ways))
		p.retire = append(p.retire,
			remark("%s must not be stopped until the requests through %s have a route", name, ways))
	}
	takesRequests := len(s.old.LoadBalancers)+len(s.old.ServiceRegistries) > 0
	if scaling := s.old.Scaling; scaling != nil {
		if today := s.old.DesiredCount; today > aws.ToInt32(scaling.MinCapacity) && takesRequests && s.Keys.Has("scaling") {
			p.capacity = append(p.capacity, p.Holdfast("scale", s.label(), "--min", fmt.Sprint(today), "--for", "2h"))
		}
		p.retire = append(p.retire, p.AWS("application-autoscaling", "register-scalable-target",
			"--service-namespace", "ecs", "--scalable-dimension", "ecs:service:DesiredCount",
			"--resource-id", aws.ToString(scaling.ResourceId), "--suspended-state",
			"DynamicScalingInSuspended=true,DynamicScalingOutSuspended=true,ScheduledScalingSuspended=true"))
	}
	if s.Keys.Has("daemon") {
		p.retire = append(p.retire, remark("%s is a daemon, which stops only when it is deleted", name))
	} else {
		p.retire = append(p.retire,
			p.AWS("ecs", "update-service", "--cluster", cluster, "--service", name, "--desired-count", "0"))
	}
}

func (p *plan) move(s *service, m *existing.Move) {
	first := m.Routes[0].Priority
	// ECS rewrites the rule of a service that shifts traffic, so that rule cannot move.
	movable := m.Front != nil && !s.Keys.Child("deployment").Has("strategy")
	switch {
	case m.Guard != 0:
		p.prepare = append(p.prepare, p.AWS("elbv2", "create-rule",
			"--listener-arn", aws.ToString(m.Listener.ListenerArn), "--priority", strconv.Itoa(m.Guard),
			"--conditions", "Field=path-pattern,Values=/*", "--actions", "Type=forward,TargetGroupArn="+m.Group))
		p.unguard = append(p.unguard, remark("ARN is the one that create-rule printed for %s", *s.old.ServiceName),
			p.AWS("elbv2", "delete-rule", "--rule-arn", "ARN"))
		p.retire = append(p.retire,
			remark("give the listener another default action before the target group of %s goes", *s.old.ServiceName))
	case !m.Behind():
		p.prepare = append(p.prepare, remark("too few priority numbers are free after the old rule's %d; "+
			"move that rule to a free number below %d", m.Old, first))
		p.edits = append(p.edits,
			remark("%s: %s to free priorities below the old rule's", s.label(), routeNames(m.Routes)))
	case movable:
		for i, r := range m.Routes {
			if s.carries(r) {
				p.edits = append(p.edits,
					remark("%s: %s from priority %d to %d, past the old rule at %d",
						s.label(), r, r.Priority, m.Front[i], m.Old))
			}
		}
	case m.Back != 0:
		p.reorder = append(p.reorder, remark("%s: the old rule goes from priority %d to %d", s.label(), m.Old, m.Back))
		p.priorities = append(p.priorities, fmt.Sprintf("RuleArn=%s,Priority=%d", m.Rule, m.Back))
	default:
		p.reorder = append(p.reorder, p.AWS("elbv2", "delete-rule", "--rule-arn", m.Rule))
	}
	if !movable && len(m.Ahead) > 0 {
		p.prepare = append(p.prepare, remark("the rules %v would take requests for %s once the rule %d has gone; "+
			"renumber them to leave a gap, and import again",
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
