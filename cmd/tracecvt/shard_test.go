package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestAutoAsksTheLauncher(t *testing.T) {
	const array = "SLURM_ARRAY_TASK_COUNT=4 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=4 SLURM_ARRAY_TASK_ID=3 "
	for _, c := range []struct{ job, variables, want string }{
		{"none", "", "not started by"},
		{"the script of sbatch -n4", "SLURM_PROCID=0 SLURM_NTASKS=4", "not started by"},
		{"srun", "SLURM_PROCID=2 SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=4", "2/4"},
		{"MPICH in a job", "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 PMI_RANK=5 PMI_SIZE=8", "5/8"},
		{"Open MPI in a job", "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 OMPI_COMM_WORLD_RANK=6 OMPI_COMM_WORLD_SIZE=8", "6/8"},
		{"an array", array + "SLURM_PROCID=0", "3/4"},
		{"its last element", array + "SLURM_ARRAY_TASK_ID=4", "0/4"},
		{"srun in an array", array + "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1", "3/4"},
		{"srun -n2 in an array", array + "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2", "1/2"},
		{"an array with gaps", array + "SLURM_ARRAY_TASK_MAX=7", "has gaps"},
		{"nonsense", "PMI_SIZE=4", `PMI_RANK is ""`},
	} {
		environment := map[string]string{}
		for variable := range strings.FieldsSeq(c.variables) {
			name, value, _ := strings.Cut(variable, "=")
			environment[name] = value
		}
		shard, shards, err := parseShard("auto", func(name string) string { return environment[name] })
		got := fmt.Sprintf("%d/%d", shard, shards)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.job, got, c.want)
		}
	}
}
