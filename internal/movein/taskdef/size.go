package taskdef

import (
	"cmp"
	"math"

	"github.com/holdfast/holdfast/workload"
)

// limits says what becomes of the containers' own CPU and memory.
type limits struct {
	sidecarsFit bool
	main        []*entry // as overrides
}

// size returns the task's CPU and memory.
func (t *task) size() ([]*entry, limits) {
	cpuField, memoryField := t.definition.get("cpu"), t.definition.get("memory")
	givenCPU, givenMemory := cpuField.amount("vcpu"), memoryField.amount("gb")
	var allCPU, allMemory, allReserved, sidecarCPU, sidecarMemory int
	for _, c := range t.containers {
		cpu, limit, reserved := c.get("cpu").number(), c.get("memory").number(), c.get("memoryReservation").number()
		if c == t.router {
			reserved = routerReservation(math.MaxInt32)
		}
		allCPU, allMemory, allReserved = allCPU+cpu, allMemory+cmp.Or(limit, reserved), allReserved+cmp.Or(reserved, limit)
		if c != t.main {
			sidecarCPU, sidecarMemory = sidecarCPU+cpu, sidecarMemory+limit
		}
	}
	least := workload.Settings{Capacity: workload.EC2}.WithDefaults()
	cpu, memory := cmp.Or(givenCPU, max(allCPU, least.CPU)), cmp.Or(givenMemory, max(allMemory, least.Memory))
	if !t.onEC2 {
		cpu, memory = workload.FargateSize(cpu, memory)
	}
	for _, part := range []struct {
		field         field
		given, chosen int
	}{{cpuField, givenCPU, cpu}, {memoryField, givenMemory, memory}} {
		if part.given == 0 {
			t.chose(part.field.path, "%d, enough for what the containers ask; it is a hard limit, so check it against what they use", part.chosen)
		} else if part.given != part.chosen {
			part.field.note(Changed, "%d, from the nearest size that Fargate offers", part.chosen)
		}
	}
	if t.router.value != nil {
		if own := t.router.get("memoryReservation"); own.number() != routerReservation(memory) {
			own.note(Changed, "the log router reserves %d MiB", routerReservation(memory))
		}
	}
	l := limits{sidecarsFit: sidecarCPU <= cpu && sidecarMemory < memory}
	if ownCPU, ownMemory := t.main.get("cpu"), t.main.get("memory"); allCPU <= cpu && max(allReserved, ownMemory.number()) <= memory {
		l.main = []*entry{number("Cpu", ownCPU.number()).of(ownCPU), number("Memory", ownMemory.number()).of(ownMemory)}
	} else {
		dropLimits(t.main, "the containers ask for more than the task has, so this one has only the task's limit")
	}
	return []*entry{number("cpu", cpu).of(cpuField), number("memory", memory).of(memoryField)}, l
}

// routerReservation returns the MiB that Holdfast reserves for its log router, in a task of some size.
func routerReservation(memory int) int {
	return workload.Settings{Memory: memory, Logs: workload.Logs{FireLens: &workload.FireLens{}}}.Router().MemoryReservation
}

func dropLimits(container field, why string) {
	for _, key := range []string{"cpu", "memory"} {
		if limit := container.get(key); limit.number() != 0 {
			limit.drop("%s", why)
		}
	}
}
