package workload

import "fmt"

const smallestCPU = 256

// fargateMemory holds the memory sizes, in MiB, that Fargate offers with each CPU size.
var fargateMemory = map[int]struct{ min, max, step int }{
	256:   {512, 2048, 1024}, // 512 is the one size off the step
	512:   {1024, 4096, 1024},
	1024:  {2048, 8192, 1024},
	2048:  {4096, 16384, 1024},
	4096:  {8192, 30720, 1024},
	8192:  {16384, 61440, 4096},
	16384: {32768, 122880, 8192},
}

func checkFargateSize(r report, cpu, memory int) {
	sizes, ok := fargateMemory[cpu]
	if !ok {
		r.at("CPU").addf("Fargate does not offer cpu %d; use 256, 512, 1024, 2048, 4096, 8192 or 16384 (1024 is one vCPU)", cpu)
		return
	}
	if memory == sizes.min || memory > sizes.min && memory <= sizes.max && memory%sizes.step == 0 {
		return
	}
	offered := fmt.Sprintf("%d to %d in steps of %d", sizes.min, sizes.max, sizes.step)
	if cpu == smallestCPU {
		offered = "512, 1024 or 2048"
	}
	r.at("Memory").addf("Fargate does not offer %d MiB with cpu %d; use %s", memory, cpu, offered)
}
