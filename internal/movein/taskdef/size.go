package taskdef

import (
	"cmp"
	"math"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/workload"
)

// limits says what becomes of the containers' own CPU and memory.
type limits struct {
	sidecarsFit bool
	main        []*draft.Entry // as overrides
}

// size returns the task's CPU and memory.
func (t *Task) size() ([]*draft.Entry, limits) {
	cpuField, memoryField := t.Definition.Get("cpu"), t.Definition.Get("memory")
	givenCPU, givenMemory := amount(cpuField, "vcpu"), amount(memoryField, "gb")
	var allCPU, allMemory, allReserved, sidecarCPU, sidecarMemory int
	for _, c := range t.containers {
		cpu, limit, reserved := c.Get("cpu").Number(0), c.Get("memory").Number(0), c.Get("memoryReservation").Number(0)
		if c == t.router {
			reserved = routerReservation(math.MaxInt32)
		}
		allCPU += cpu
		allMemory += cmp.Or(limit, reserved)
		allReserved += cmp.Or(reserved, limit)
		if c != t.Main {
			sidecarCPU, sidecarMemory = sidecarCPU+cpu, sidecarMemory+limit
		}
	}
	least := workload.Settings{Capacity: workload.EC2}.WithDefaults()
	cpu, memory := cmp.Or(givenCPU, max(allCPU, least.CPU)), cmp.Or(givenMemory, max(allMemory, least.Memory))
	if !t.OnEC2 {
		cpu, memory = workload.FargateSize(cpu, memory)
	}
	for _, part := range []struct {
		field         draft.Field
		given, chosen int
	}{{cpuField, givenCPU, cpu}, {memoryField, givenMemory, memory}} {
		if part.given == 0 {
			t.Chose(part.field.Path, "%d, enough for what the containers ask; "+
				"it is a hard limit, so check it against what they use", part.chosen)
		} else if part.given != part.chosen {
			part.field.Note(draft.Changed, "%d, from the nearest size that Fargate offers", part.chosen)
		}
	}
	if t.router.Value != nil {
		if own := t.router.Get("memoryReservation"); own.Number(0) != routerReservation(memory) {
			own.Note(draft.Changed, "the log router reserves %d MiB", routerReservation(memory))
		}
	}
	l := limits{sidecarsFit: sidecarCPU <= cpu && sidecarMemory < memory}
	ownCPU, ownMemory := t.Main.Get("cpu"), t.Main.Get("memory")
	if allCPU <= cpu && max(allReserved, ownMemory.Number(0)) <= memory {
		l.main = []*draft.Entry{
			draft.NonZero("Cpu", ownCPU.Number(0)).From(ownCPU),
			draft.NonZero("Memory", ownMemory.Number(0)).From(ownMemory),
		}
	} else {
		dropLimits(t.Main, "the containers ask for more than the task has, so this one has only the task's limit")
	}
	return []*draft.Entry{draft.NonZero("cpu", cpu).From(cpuField), draft.NonZero("memory", memory).From(memoryField)}, l
}

// routerReservation returns the MiB that Holdfast reserves for its log router, in a task of some size.
func routerReservation(memory int) int {
	settings := workload.Settings{Memory: memory, Logs: workload.Logs{FireLens: &workload.FireLens{}}}
	return settings.Router().MemoryReservation
}

func dropLimits(container draft.Field, why string) {
	for _, key := range []string{"cpu", "memory"} {
		if limit := container.Get(key); limit.Number(0) != 0 {
			limit.Drop("%s", why)
		}
	}
}
