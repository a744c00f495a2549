package schema

import "slices"

const MaxOpen = 4096

// Push appends to a list that forgets its older half when it is full.
func Push[T any](open []T, item T, limit int) []T {
	if len(open) == limit {
		open = slices.Delete(open, 0, limit/2)
	}
	return append(open, item)
}
