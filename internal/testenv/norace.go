//go:build !race

package testenv

// Race says whether the race detector is on, which also makes code allocate.
const Race = false
