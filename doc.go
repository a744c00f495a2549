// Package tracecvt converts one trace as the command does: [Convert] opens it, cuts it, copies it,
// verifies the result and moves it into place. [Batch] does that for all traces under some folders,
// [Merge] for several traces on one timeline, and [Split] for the pieces of one.
//
// The steps are public too. Package formats opens and creates traces, package convert copies them
// through handlers, package analysis describes, checks and compares them, and package model has
// their records.
package tracecvt
