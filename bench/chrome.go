//go:build linux

package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// chrome compares reading PyTorch's JSON with Python's json.load, which needs several times the size of the file in memory.
func chrome(b *bench) {
	name := fmt.Sprintf("pytorch-%dMB.json", b.megabytes)
	if _, err := os.Stat(filepath.Join(b.dir, name)); err != nil {
		writePyTorch(filepath.Join(b.dir, name), b.megabytes*1e6)
	}
	jobs := []string{"info IN", "stats IN", "convert IN out/t.otf2"}
	scripts := []string{`python3 -c 'import json, os; kept = json.load(open("` + name + `")); os._exit(0)'`}
	for _, job := range jobs {
		scripts = append(scripts, "IN="+name+"; tracecvt "+strings.Replace(job, "IN", "$IN", 1))
	}
	m := b.inTurn(b.runs, scripts...)
	heading(fmt.Sprint(b.megabytes, " MB of PyTorch's JSON"), "`json.load`", "Ours", "Ratio", "Target")
	for i, job := range jobs {
		target := "-"
		if i == 0 {
			target = "2x, 256 MiB"
		}
		row("`"+job+"`", m[0], m[i+1], fmt.Sprintf("**%.1fx**", m[0].seconds/m[i+1].seconds), target)
	}
}

// The events of one step, spelled as PyTorch does. Each takes its number, and its time in microseconds.
const (
	operators = `
  {
    "ph": "X", "cat": "cpu_op", "name": "autograd::engine::evaluate_function: Backward%[3]d", "pid": 2910249, "tid": 2919752,
    "ts": %[2]d.655, "dur": 56.777,
    "args": {
      "External id": %[1]d,"Record function id": %[1]d, "Sequence number": %[1]d, "Fwd thread id": 1, "Ev Idx": %[1]d
    }
  },
  {
    "ph": "X", "cat": "cpu_op", "name": "aten::op%[3]d", "pid": 2910249, "tid": 2919752,
    "ts": %[2]d.702, "dur": 38.515,
    "args": {
      "External id": %[1]d,"Record function id": 0, "Input type": ["float", "Scalar"], "Input Dims": [[%[3]d, 512], []], "Ev Idx": %[1]d
    }
  },`
	kernels = `
  {
    "ph": "X", "cat": "kernel", "name": "void at::native::vectorized_elementwise_kernel<4, at::native::Functor%[3]d<float>, at::detail::Array<char*, 3> >(int, at::native::Functor<float>, at::detail::Array<char*, 3>)", "pid": 0, "tid": 7,
    "ts": %[2]d.983, "dur": 41.504,
    "args": {
      "External id": %[1]d,
      "queued": 0, "device": 0, "context": 1,
      "stream": 7, "correlation": %[1]d,
      "registers per thread": 18,
      "shared memory": 0,
      "blocks per SM": 0.%[3]d074,
      "warps per SM": 1.259259,
      "grid": [%[3]d, 1, 1],
      "block": [128, 1, 1],
      "est. achieved occupancy %%": 2
    }
  },
  {
    "ph": "f", "id": %[1]d, "pid": 0, "tid": 7, "ts": %[2]d.983,
    "cat": "ac2g", "name": "ac2g", "bp": "e"
  },
  {
    "ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 2910249, "tid": 2919752,
    "ts": %[2]d.801, "dur": 9.577,
    "args": {
      "External id": %[1]d,
      "cbid": 211, "correlation": %[1]d
    }
  },
  {
    "ph": "s", "id": %[1]d, "pid": 2910249, "tid": 2919752, "ts": %[2]d.801,
    "cat": "ac2g", "name": "ac2g"
  },`
	bytesPerStep = 1730
)

// writePyTorch writes all operators and then all kernels, so that the file is not in time order.
func writePyTorch(path string, size int) {
	file := must(os.Create(path))
	out := bufio.NewWriter(file)
	fmt.Fprint(out, `{"schemaVersion": 1, "deviceProperties": [], "distributedInfo": {"rank": 0, "world_size": 1}, "traceEvents": [`)
	for _, events := range []string{operators, kernels} {
		for step := range size / bytesPerStep {
			fmt.Fprintf(out, events, step, 4458676522690+60*step, step%300)
		}
	}
	fmt.Fprint(out, `{"name": "thread_name", "ph": "M", "pid": 0, "tid": 7, "args": {"name": "stream 7 "}}], "baseTimeNanoseconds": 1711964646000000000}`)
	check(out.Flush())
	check(file.Close())
}
