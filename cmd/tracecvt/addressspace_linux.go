package main

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"syscall"
)

// fitAddressSpace makes the most of a `ulimit -v`, of which the runtime has already reserved over a gigabyte.
func fitAddressSpace() {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_AS, &limit); err != nil || limit.Cur >= math.MaxInt64 {
		return
	}
	// The C library would reserve 64 MiB for each thread. Only the environment at the start tells it not to.
	const arenas = "MALLOC_ARENA_MAX"
	_, isSet := os.LookupEnv(arenas)
	if !isSet && linksC() {
		self, _ := os.Executable()
		_ = syscall.Exec(self, os.Args, append(os.Environ(), arenas+"=1")) // without it, only less fits
	}
	sizes, _ := os.ReadFile("/proc/self/statm")
	var pages int64
	if _, err := fmt.Sscan(string(sizes), &pages); err != nil || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// The heap has gaps, so garbage has to go well before all is used.
	if free := int64(limit.Cur) - pages*int64(os.Getpagesize()); free > 0 {
		debug.SetMemoryLimit(max(free/4*3, 128<<20))
	}
}

func linksC() bool {
	info, found := debug.ReadBuildInfo()
	return found && slices.Contains(info.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "1"})
}
