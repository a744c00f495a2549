// Package wire knows the files and lines of OTF, and nothing of what they mean. One grammar
// describes the lines for both directions.
package wire
