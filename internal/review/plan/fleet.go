package plan

import "slices"

// A deploy changes only where a fleet starts new instances. No template says where the old ones run.

const refreshInstances = "with aws autoscaling start-instance-refresh"

// noteMovedFleets notes the fleets that leave a subnet, unless CloudFormation then replaces their instances.
func (s *stack) noteMovedFleets() {
	for _, c := range s.all(fleetType) {
		if !c.stays() || c.action == replaced || c.replacesInstances() {
			continue
		}
		after := c.after.Get("VPCZoneIdentifier").lines()
		leaves := func(subnet text) bool { return !slices.ContainsFunc(after, subnet.equal) }
		if slices.ContainsFunc(c.before.Get("VPCZoneIdentifier").lines(), leaves) {
			s.report(&s.Notes, InstancesStay, c.id, "%s moves to other subnets, but its running instances stay in the old ones. "+
				"After this deploy, and before those subnets lose their NAT gateway or endpoints, replace the instances %s",
				c.label(), refreshInstances).Command = s.refreshCommand(c)
		}
	}
}

// noteStrandedInstances notes the fleets in this stack's network that may have left instances in subnets which lose their way out.
func (s *stack) noteStrandedInstances(subnets []string) {
	if len(subnets) == 0 {
		return
	}
	for _, other := range s.stacks {
		for _, c := range other.all(fleetType) {
			isIn := func(subnet string) bool { return s.mentions(c.before, subnet) }
			isNear := slices.ContainsFunc(s.all(subnetType), func(subnet *change) bool { return isIn(subnet.id) })
			if !isNear || slices.ContainsFunc(subnets, isIn) || c.replacesInstances() { // one that is in them is a danger
				continue
			}
			s.report(&s.Notes, InstancesStay, "", "the private subnets lose their way out. Instances of %s that started before it left "+
				"those subnets still run there, and would be cut off. Unless you have done so, replace them before this deploy %s",
				other.nameOf(c), refreshInstances).Command = other.refreshCommand(c)
		}
	}
}

func (c *change) replacesInstances() bool {
	policy := c.next.Get("UpdatePolicy")
	return policy.Get("AutoScalingRollingUpdate") != nil || policy.Get("AutoScalingReplacingUpdate", "WillReplace").String() == yes
}

func (s *stack) refreshCommand(fleet *change) string {
	if name := s.deployed.PhysicalIDs[fleet.id]; name != "" {
		return s.live.AWS("autoscaling", "start-instance-refresh", "--auto-scaling-group-name", name)
	}
	return ""
}
