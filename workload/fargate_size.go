package workload

import (
	"maps"
	"slices"
)

// FargateSize returns the smallest size on offer with at least this much CPU and memory, or else the largest.
func FargateSize(cpu, memory int) (offeredCPU, offeredMemory int) {
	for _, offeredCPU = range slices.Sorted(maps.Keys(fargateMemory)) {
		if offeredCPU >= cpu && fargateMemory[offeredCPU].max >= memory {
			break
		}
	}
	sizes := fargateMemory[offeredCPU]
	if memory <= sizes.min {
		return offeredCPU, sizes.min
	}
	return offeredCPU, min((memory+sizes.step-1)/sizes.step*sizes.step, sizes.max)
}
