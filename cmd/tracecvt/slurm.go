package main

import (
	"fmt"
	"strconv"
	"strings"
)

// slurmProcessors returns how many processors Slurm has given to this process, or 0 outside a job.
func slurmProcessors(getenv func(string) string) int {
	number := func(name string) int {
		n, _ := strconv.Atoi(getenv(name)) // 0 if it is not set
		return max(n, 0)
	}
	if granted := number("SLURM_CPUS_PER_TASK"); granted > 0 {
		return granted
	}
	node := number("SLURM_NODEID")
	onNode := number("SLURM_CPUS_ON_NODE")
	if onNode == 0 { // the shell of salloc
		onNode = countOfNode(getenv("SLURM_JOB_CPUS_PER_NODE"), node)
	}
	if onNode == 0 {
		return 0
	}
	// The tasks that srun starts share the node's processors. A batch script has them all.
	tasks := max(countOfNode(getenv("SLURM_STEP_TASKS_PER_NODE"), node), 1)
	return max(onNode/tasks, 1)
}

// countOfNode returns a node's entry in a list such as "4(x2),1", or 0.
func countOfNode(list string, node int) int {
	for entry := range strings.SplitSeq(list, ",") {
		count, nodes := 0, 1
		_, _ = fmt.Sscanf(entry, "%d(x%d)", &count, &nodes) // the repetition is optional
		if node < nodes {
			return max(count, 0)
		}
		node -= nodes
	}
	return 0
}
