package main

import (
	"strings"
	"testing"
)

func TestProcessorsOfASlurmJob(t *testing.T) {
	// The variables are those of Slurm 22.05, without their prefix.
	for _, c := range []struct {
		job, variables string
		want           int
	}{
		{"none", "", 0},
		{"sbatch", "CPUS_ON_NODE=1 JOB_CPUS_PER_NODE=1 TASKS_PER_NODE=1", 1},
		{"sbatch -c2", "CPUS_ON_NODE=2 CPUS_PER_TASK=2", 2},
		{"sbatch -n3", "CPUS_ON_NODE=3 JOB_CPUS_PER_NODE=3 TASKS_PER_NODE=3", 3},
		{"srun -n3", "CPUS_ON_NODE=3 STEP_TASKS_PER_NODE=3", 1},
		{"srun --exclusive", "CPUS_ON_NODE=4 STEP_TASKS_PER_NODE=1", 4},
		{"srun, second node", "CPUS_ON_NODE=8 NODEID=1 STEP_TASKS_PER_NODE=4(x2),1", 2},
		{"srun, third node", "CPUS_ON_NODE=8 NODEID=2 STEP_TASKS_PER_NODE=4(x2),1", 8},
		{"srun --overcommit", "CPUS_ON_NODE=1 STEP_TASKS_PER_NODE=3", 1},
		{"salloc -n3", "JOB_CPUS_PER_NODE=3 TASKS_PER_NODE=3", 3},
		{"nonsense", "CPUS_PER_TASK=-1 CPUS_ON_NODE=many JOB_CPUS_PER_NODE=x", 0},
	} {
		environment := map[string]string{}
		for variable := range strings.FieldsSeq(c.variables) {
			name, value, _ := strings.Cut(variable, "=")
			environment["SLURM_"+name] = value
		}
		if got := slurmProcessors(func(name string) string { return environment[name] }); got != c.want {
			t.Errorf("%s: got %d, want %d", c.job, got, c.want)
		}
	}
}
