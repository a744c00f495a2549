// Package testkit is the support that all tests share: traces in memory, seeded random traces,
// golden files, and the corpus and reference tools. A tool or corpus that is missing skips a
// test, unless CI is set; then it fails it.
package testkit

// Must returns the value of a call that a test relies on, and panics with its error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
