// Package result holds what the functions of package analysis return. Encoded as JSON, each value
// is what the matching verb prints with --json.
package result
