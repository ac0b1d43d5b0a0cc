package workload

import (
	"cmp"
	"time"
)

// Deployment is how new tasks replace old ones. The circuit breaker is on, and rolls back,
// except behind a Classic load balancer, where ECS has none.
//
// A process inherits only the settings that follow from how the program starts.
type Deployment struct {
	// Strategy is rolling, the default, or one that shifts traffic to a second set of tasks: blueGreen, canary or linear.
	Strategy Rollout `process:"own"`
	// MinPercent is the share of tasks that stays healthy during a rollout. By default 100, or 0 for a daemon.
	MinPercent *int `process:"own"`
	// MaxPercent is the share of tasks that may run during a rollout. By default 200, or 100 for a daemon.
	MaxPercent int `process:"own"`
	// StepPercent is the share of traffic that the canary gets, or that each linear step adds: from 1, or 3 for linear, to 100. By default 10 and 25.
	StepPercent int `process:"own"`
	// StepTime is how long the canary or each linear step lasts, in whole minutes up to 24h. All steps and the bake time together may take 33 hours. By default 5m.
	StepTime time.Duration `process:"own"`
	// BakeTime is how long the old tasks stay once all traffic has shifted, in whole minutes. By default 5m.
	BakeTime time.Duration `process:"own"`
	// RollbackAlarms names CloudWatch alarms that roll a deployment back.
	RollbackAlarms []string `process:"own"`
	// RollbackErrorPercent rolls a deployment back when this share of the service's requests gets a 5xx, from a task or
	// as the load balancer's 502 or 504. It cannot be used with grpc. By default nothing does.
	RollbackErrorPercent int `process:"own"`
	// Drain is how long an old task keeps its open requests. By default 30s.
	Drain time.Duration `process:"own"`
	// Settle is how long tasks with no health check must stay up before a release succeeds. By default 30s.
	Settle time.Duration `process:"inherits"`
	// Timeout is how long a release may roll out, on top of its step and bake times, before it is cancelled. By default 30m.
	Timeout time.Duration `process:"inherits"`
}

// A Rollout is a strategy for replacing tasks.
type Rollout string

// The strategies.
const (
	Rolling   Rollout = "rolling"
	BlueGreen Rollout = "blueGreen"
	Canary    Rollout = "canary"
	Linear    Rollout = "linear"
)

// Values lists the strategies.
func (Rollout) Values() []string { return []string{"rolling", "blueGreen", "canary", "linear"} }

// Shifts reports whether the strategy moves traffic between two target groups.
func (d Deployment) Shifts() bool { return d.Strategy != "" && d.Strategy != Rolling }

// alarmWatch allows for the time that ECS watches alarms after a rolling deployment, which it chooses itself.
const alarmWatch = 15 * time.Minute

// Deadline returns how long a release may take: the timeout, and all the time that ECS waits on purpose.
func (d Deployment) Deadline() time.Duration {
	total := d.Timeout + d.BakeTime
	switch {
	case d.Strategy == Canary:
		total += d.StepTime
	case d.Strategy == Linear && d.StepPercent > 0:
		total += d.StepTime * time.Duration((100+d.StepPercent-1)/d.StepPercent)
	case !d.Shifts() && (len(d.RollbackAlarms) > 0 || d.RollbackErrorPercent > 0):
		total += alarmWatch
	}
	return total
}

func (d Deployment) withDefaults(daemon bool) Deployment {
	d.Strategy = cmp.Or(d.Strategy, Rolling)
	if daemon {
		d.MinPercent, d.MaxPercent = cmp.Or(d.MinPercent, new(0)), cmp.Or(d.MaxPercent, 100)
	}
	d.MinPercent, d.MaxPercent = cmp.Or(d.MinPercent, new(100)), cmp.Or(d.MaxPercent, 200)
	if step, ok := map[Rollout]int{Canary: 10, Linear: 25}[d.Strategy]; ok {
		d.StepPercent, d.StepTime = cmp.Or(d.StepPercent, step), cmp.Or(d.StepTime, 5*time.Minute)
	}
	if d.Shifts() {
		d.BakeTime = cmp.Or(d.BakeTime, 5*time.Minute)
	}
	d.Drain, d.Settle, d.Timeout = cmp.Or(d.Drain, 30*time.Second), cmp.Or(d.Settle, 30*time.Second), cmp.Or(d.Timeout, 30*time.Minute)
	return d
}

func (s Settings) checkDeployment(r report) {
	d, tasks := s.Deployment, s.MinCount()
	oneOf(r.at("Strategy"), d.Strategy)
	r.at("MinPercent").between(*d.MinPercent, 0, 100)
	r.at("MaxPercent").between(d.MaxPercent, 100, 1000)
	// ECS rounds the lower bound up and the upper bound down.
	if tasks > 0 && (tasks**d.MinPercent+99)/100 >= tasks && tasks*d.MaxPercent/100 <= tasks {
		r.addf("at a count of %d and %d to %d percent, ECS may neither stop an old task nor start a new one; lower minPercent or raise maxPercent",
			tasks, *d.MinPercent, d.MaxPercent)
	}
	r.at("Drain").lasts(d.Drain, time.Second, time.Hour)
	r.at("Timeout").lasts(d.Timeout, time.Second, 24*time.Hour)
	if d.Settle >= d.Timeout {
		r.at("Settle").addf("tasks must stay up for %s, but the release times out after %s; shorten settle, or raise timeout", short(d.Settle), short(d.Timeout))
	} else {
		r.at("Settle").lasts(d.Settle, time.Second, time.Hour)
	}
	r.at("RollbackErrorPercent").between(d.RollbackErrorPercent, 0, 100)
	if d.RollbackErrorPercent != 0 && len(s.Routes) == 0 {
		r.at("RollbackErrorPercent").addf("the load balancer counts these errors, and the service has no routes; name an alarm under rollbackAlarms instead")
	} else if d.RollbackErrorPercent != 0 && s.Protocol == GRPC {
		r.at("RollbackErrorPercent").addf("a gRPC error has the HTTP status 200, so the load balancer counts none, and a broken release would pass; " +
			"publish a metric of your own and name its alarm under rollbackAlarms, or test the release with postRelease")
	}
	s.checkShifting(r)
}

func (s Settings) checkShifting(r report) {
	d := s.Deployment
	minutes := func(field string, value time.Duration) {
		if value%time.Minute != 0 || value < 0 || value > 24*time.Hour {
			r.at(field).addf("%s is out of range; use whole minutes up to 24h", short(value))
		}
	}
	if d.Strategy == Canary || d.Strategy == Linear {
		r.at("StepPercent").between(d.StepPercent, map[Rollout]int{Canary: 1, Linear: 3}[d.Strategy], 100)
		minutes("StepTime", d.StepTime)
	} else {
		refuseAll(r, "is for the canary and linear strategies; choose one, or remove it", map[string]bool{"StepPercent": d.StepPercent != 0, "StepTime": d.StepTime != 0})
	}
	if !d.Shifts() {
		refuseAll(r, "is for the blueGreen, canary and linear strategies; choose one, or remove it", map[string]bool{"BakeTime": d.BakeTime != 0})
		return
	}
	minutes("BakeTime", d.BakeTime)
	if len(s.Routes) != 1 {
		r.at("Strategy").addf("ECS shifts traffic in one listener rule, and the service has %d routes; give it exactly one, or use rolling", len(s.Routes))
	}
	if waits := d.waits(); waits > 33*time.Hour {
		r.addf("the steps and the bake time take %s, and CloudFormation refuses more than 33h; use fewer or shorter steps, or a shorter bakeTime", short(waits))
	} else if total := waits + d.Timeout; total >= 36*time.Hour {
		r.addf("with its timeout this deployment could take %s, and CloudFormation waits 36h; shorten timeout, stepTime or bakeTime", short(total))
	}
}

// waits returns the step times and the bake time, as CloudFormation counts them: none for the step that reaches 100 %.
func (d Deployment) waits() time.Duration {
	if d.Strategy == Linear && d.StepPercent > 0 {
		return d.BakeTime + d.StepTime*time.Duration(99/d.StepPercent)
	}
	return d.BakeTime + d.StepTime
}
