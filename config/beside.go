package config

import "strconv"

// A holding is something outside the app that only one environment can have, such as a name in an existing cluster.
type holding struct{ kind, where, name string }

// A holder is the first environment to ask for a holding, and the part of it that asks.
type holder struct{ environment, part string }

// hold gives a holding to the environment that is being checked, unless an earlier one has it.
func (p place) hold(h holding, part string) (earlier holder, taken bool) {
	earlier, taken = p.loader.holders[h]
	if !taken {
		p.loader.holders[h] = holder{p.loader.environment, part}
	}
	return earlier, taken && earlier.environment != p.loader.environment
}

// inOneAccount returns how to report a clash that needs both environments in one account. Two that
// name none may each be deployed to an account of their own.
func (e *Environment) inOneAccount() func(place, string, ...any) {
	if e.Account == "" {
		return place.warnf
	}
	return place.addf
}

// checkBeside looks at what the environment shares with earlier ones: an existing cluster, VPC or listener.
func (e *Environment) checkBeside(p place) {
	if vpc := e.Network.Existing; vpc != nil && e.Namespace != "" {
		if other, taken := p.hold(holding{"namespace", vpc.ID, e.Namespace}, ""); taken {
			p.at("namespace").addf("the environment %s has this namespace in the same VPC, where namespaces must be unique; choose another", other.environment)
		}
	}
	e.checkSharedChannel(p)
	for _, m := range e.members() {
		e.checkSharedCluster(p, m)
		checkSharedTargetGroup(p, m)
	}
	e.checkSharedListener(p, Public)
	e.checkSharedListener(p, Internal)
}

func (e *Environment) checkSharedCluster(p place, m member) {
	cluster := e.Cluster.Existing
	if cluster == nil || m.ServiceName == "" {
		return
	}
	if other, taken := p.hold(holding{"service", e.Account + " " + e.Region + " " + cluster.Name, m.ServiceName}, m.label()); taken {
		e.inOneAccount()(p.at(m.path("serviceName")...), "%s of the environment %s is also named %s in the cluster %s, where service names must be unique; "+
			"give each environment its own serviceName", other.part, other.environment, m.ServiceName, cluster.Name)
	}
}

// checkSharedTargetGroup refuses a group in two environments, each of which would get the other's requests.
func checkSharedTargetGroup(p place, m member) {
	if m.TargetGroup == "" {
		return
	}
	if other, taken := p.hold(holding{"target group", "", m.TargetGroup}, m.label()); taken {
		p.at(m.path("targetGroup")...).addf("%s of the environment %s joins this group too, so each would get the other's requests; "+
			"give each environment its own", other.part, other.environment)
	}
}

func (e *Environment) checkSharedListener(p place, side Side) {
	l := e.Balancer(side)
	if !l.Exists() {
		return
	}
	for _, c := range e.claims(side) {
		priority := holding{"priority", l.Existing.Listener, strconv.Itoa(c.Order())}
		if other, taken := p.hold(priority, c.String()+" of "+c.Service); taken {
			p.at(c.path...).addf("%s in the environment %s has priority %d on the same listener; give each environment its own hosts, or its own priorities",
				other.part, other.environment, c.Order())
		}
	}
}

func (e *Environment) checkSharedChannel(p place) {
	slack := e.Notify.Slack
	if slack == nil {
		return
	}
	if other, taken := p.hold(holding{"channel", e.Account, slack.Workspace + " " + slack.Channel}, ""); taken {
		e.inOneAccount()(p.at("notify", "slack", "channel"), "the environment %s writes to this channel too, and an AWS account can set up a channel only once; "+
			"give each environment its own channel", other.environment)
	}
}
