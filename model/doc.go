// Package model is the neutral description of an event trace in which all formats meet.
//
// A trace is a set of [Definitions], held in memory and referred to by [Ref], and a
// sequence of [Event] values that travel in reused [Batch] values. Every kind of record is
// declared once, in the table behind [Kind.Fields]. A decoder is a [Source], an encoder is
// a [Sink], a [Format] names the pair, and a [Ledger] accounts for every record in between.
package model
