package workload

import "slices"

const (
	maxSchedules       = 200  // scheduled actions on one scalable target
	maxDiscoveredTasks = 1000 // instances of one Cloud Map service
)

// checkSchedules looks at the bounds that the schedules leave behind, each of which holds until another replaces it.
func (s Scaling) checkSchedules(r report) {
	if len(s.Schedules) > maxSchedules {
		r.addf("a service can have at most %d schedules, and this one has %d; join some with lists or ranges in cron", maxSchedules, len(s.Schedules))
	}
	mins, maxes := s.allBounds()
	slices.Sort(mins)
	slices.Sort(maxes)
	for _, name := range sortedKeys(s.Schedules) {
		at, b := r.at(name), s.Schedules[name]
		b.check(at, name)
		switch {
		case s.Max < *s.Min: // reported already
		case b.Min == nil && b.Max != nil && *b.Max >= 0:
			if least := mins[0]; *b.Max < least {
				at.at("Max").addf("%d is below the min of %d, which stays in force, so AWS would refuse the change; add min: %[1]d to this schedule", *b.Max, least)
			} else if most := mins[len(mins)-1]; *b.Max < most {
				at.at("Max").warnf("AWS refuses a max of %d while the min of %d is in force; give this schedule a min too", *b.Max, most)
			}
		case b.Max == nil && b.Min != nil && *b.Min <= maxTasks:
			if most := maxes[len(maxes)-1]; *b.Min > most {
				at.at("Min").addf("%d is above the max of %d, which stays in force, so AWS would refuse the change; add max: %[1]d to this schedule", *b.Min, most)
			} else if least := maxes[0]; *b.Min > least {
				at.at("Min").warnf("AWS refuses a min of %d while the max of %d is in force; give this schedule a max too", *b.Min, least)
			}
		}
	}
}

// allBounds returns each min and each max that can be in force, the service's own first.
func (s Scaling) allBounds() (mins, maxes []int) {
	mins, maxes = []int{*s.Min}, []int{s.Max}
	for _, b := range s.Schedules {
		if b.Min != nil {
			mins = append(mins, *b.Min)
		}
		if b.Max != nil {
			maxes = append(maxes, *b.Max)
		}
	}
	return mins, maxes
}

// checkWaking warns of a service that can reach zero tasks and has nothing to start one again.
// Only a queue is measured without a task: a load balancer counts no request that has no target.
func (s Scaling) checkWaking(r report) {
	mins, maxes := s.allBounds()
	raised := func(bounds []int) bool { return slices.ContainsFunc(bounds[1:], func(n int) bool { return n > 0 }) }
	if raised(mins) || s.Queue != nil && raised(maxes) {
		return
	}
	measured := s.Queue == nil && s.CPUPercent+s.MemoryPercent+s.RequestsPerMinute > 0
	const asleep = "with no task there is no CPU, memory or request to measure, so a service that reaches zero stays there; " +
		"use min: 1, scale on a queue, or add a schedule that raises min"
	if *s.Min == 0 && measured {
		r.at("Min").warnf(asleep)
		return
	}
	for _, name := range sortedKeys(s.Schedules) {
		if at, b := r.at("Schedules", name), s.Schedules[name]; b.Max != nil && *b.Max == 0 {
			at.at("Max").warnf("this stops every task, and no schedule starts one again; add one that raises min and max")
		} else if b.Min != nil && *b.Min == 0 && measured {
			at.at("Min").warnf(asleep)
		}
	}
}

// checkDiscovered warns of more tasks than Cloud Map registers under one name.
func (s Settings) checkDiscovered(r report, most int) {
	if s.Discovery != "" && s.Port != 0 && most > maxDiscoveredTasks {
		r.warnf("Cloud Map registers %d tasks of a service, and this allows %d; use fewer, larger tasks, or a route on the internal load balancer", maxDiscoveredTasks, most)
	}
}

func (b Bounds) check(r report, name string) {
	checkPartName(r, name)
	b.When.check(r)
	least := 0
	if b.Min != nil {
		r.at("Min").between(*b.Min, 0, maxTasks)
		least = *b.Min
	}
	if b.Max != nil {
		r.at("Max").between(*b.Max, least, maxTasks)
	} else if b.Min == nil {
		r.addf("this schedule changes nothing; add min, max or both")
	}
}
