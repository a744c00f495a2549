package model

import (
	"cmp"
	"fmt"
	"iter"
)

// Kind identifies a type of record: an event or a definition. The zero Kind is no record.
// Kinds keep their numbers, so a new one comes last: tell events from definitions with [Kind.IsDefinition].
type Kind uint8

// Events of calls, with arguments in [Event.Call] and [Event.Context].
const (
	Enter Kind = iota + 1
	Leave
	Point // a named instant
	ContextEnter
	ContextLeave
	ContextSample

	// Point-to-point messages: [Event.Message].

	Send
	Recv
	Isend
	IsendComplete
	IrecvRequest
	Irecv // the completion, which alone knows the peer
	RequestTest
	RequestCancelled

	// Collective operations: [Event.Collective].

	Collective // a whole operation, stamped at its start
	CollectiveBegin
	CollectiveEnd
	CollectiveRequest
	CollectiveComplete

	// Measured values: [Event.Metric] with [Batch.Values], and [Event.Parameter].

	MetricSample
	ParameterString
	ParameterInt
	ParameterUint

	// Threads, locks and tasks: [Event.Thread]. The Omp kinds are the forms of older producers.

	ThreadFork
	ThreadJoin
	ThreadTeamBegin
	ThreadTeamEnd
	ThreadAcquireLock
	ThreadReleaseLock
	ThreadTaskCreate
	ThreadTaskSwitch
	ThreadTaskComplete
	ThreadCreate
	ThreadBegin
	ThreadWait
	ThreadEnd
	OmpFork
	OmpJoin
	OmpAcquireLock
	OmpReleaseLock
	OmpTaskCreate
	OmpTaskSwitch
	OmpTaskComplete

	// One-sided communication: [Event.Rma].

	RmaWinCreate
	RmaWinDestroy
	RmaCollectiveBegin
	RmaCollectiveEnd
	RmaGroupSync
	RmaRequestLock
	RmaAcquireLock
	RmaTryLock
	RmaReleaseLock
	RmaSync
	RmaWaitChange
	RmaPut
	RmaGet
	RmaAtomic
	RmaOpCompleteBlocking
	RmaOpCompleteNonBlocking
	RmaOpTest
	RmaOpCompleteRemote

	// One-sided communication in its plain form, completed by tag: [Event.Transfer].

	Transfer
	TransferEnd

	// The life of I/O handles: [Event.Handle].

	IoCreateHandle
	IoDestroyHandle
	IoDuplicateHandle
	IoChangeStatusFlags
	IoDeleteFile
	IoAcquireLock
	IoReleaseLock
	IoTryLock

	// I/O on a handle: [Event.Io].

	IoSeek
	IoOperationBegin
	IoOperationTest
	IoOperationIssued
	IoOperationComplete
	IoOperationCancelled

	// I/O in its plain form, where any call is one operation: [Event.File].

	FileOperation // a whole operation, stamped at its start
	FileBegin
	FileEnd // alone says what was done

	// The run and its measurement: [Event.Control].

	ProgramBegin // its arguments are the [Batch.Values]
	ProgramEnd
	Measurement
	BufferFlush
	CommCreate
	CommDestroy
	Comment // its text is the [Batch.Data]

	// Records that only the source's own format can hold: [Event.Native], with their
	// fields in [Batch.Values] and their text or bytes in [Batch.Data].

	NativeEvent  // understood, but particular to its format
	Unrecognised // not understood
	Snapshot     // derived: restates what is open at a moment
	Summary      // derived: totals up to a moment

	// Definitions, named after their types.

	DefString
	DefNode
	DefProcess
	DefLocation
	DefSourceLine
	DefRegion
	DefContext
	DefSampler
	DefCounter
	DefGroup
	DefMetric
	DefComm
	DefOperation
	DefWindow
	DefAttribute
	DefParameter
	DefIoParadigm
	DefFile
	DefHandle
	DefProperty
	DefMarkerClass
	DefMarker
	DefRemark
	DefRecordType
	DefNative

	// Arrows that are no MPI messages, such as from a launch to its kernel, and calls that belong
	// to a process but to none of its threads: [Event.Link].

	ArrowTail
	ArrowHead
	DetachedEnter
	DetachedLeave

	kindCount
)

// Added is the [Event.Origin] of an event that a handler made.
const Added Kind = 255

// Kinds yields every kind, events first.
func Kinds() iter.Seq[Kind] {
	return func(yield func(Kind) bool) {
		for _, span := range [][2]Kind{{Enter, DefString}, {DefNative + 1, kindCount}, {DefString, DefNative + 1}} {
			for k := span[0]; k < span[1]; k++ {
				if !yield(k) {
					return
				}
			}
		}
	}
}

// order sorts as [Kinds] yields.
func (k Kind) order() int {
	if k.IsDefinition() {
		return int(kindCount) + int(k)
	}
	return int(k)
}

// String returns the kind's name, as in dumps and reports.
func (k Kind) String() string { return kindTable[k].name }

// wholeTrace stands for kind 0, which a note has if it is about no one kind of record.
const wholeTrace = "Trace"

// MarshalText returns the kind's name, or "Trace" for kind 0.
func (k Kind) MarshalText() ([]byte, error) { return []byte(cmp.Or(k.String(), wholeTrace)), nil }

// UnmarshalText is the inverse of [Kind.MarshalText], so that a report can be read back.
func (k *Kind) UnmarshalText(name []byte) error {
	for known := range kindCount {
		if cmp.Or(known.String(), wholeTrace) == string(name) {
			*k = known
			return nil
		}
	}
	return fmt.Errorf("unknown kind of record %q", name)
}

// Class returns the family the kind belongs to, such as "calls", "messages" or "io".
func (k Kind) Class() string { return kindTable[k].class }

// Fields describes the kind's arguments. The caller must not change the slice.
func (k Kind) Fields() []Field { return kindTable[k].fields }

// IsDefinition reports whether k is a kind of definition.
func (k Kind) IsDefinition() bool { return k >= DefString && k <= DefNative }

// IsDerived reports whether records of kind k only restate events. They travel like events,
// but do not count as events and need not be in time order with them.
func (k Kind) IsDerived() bool { return k == Snapshot || k == Summary }

// KindSet is a set of kinds. The zero value is empty.
type KindSet struct{ bits [4]uint64 }

// AllKinds returns the set of every kind.
func AllKinds() KindSet {
	var all KindSet
	for k := range Kinds() {
		all = all.With(k)
	}
	return all
}

// Has reports whether k is in the set.
func (s *KindSet) Has(k Kind) bool { return s.bits[k>>6]&(1<<(k&63)) != 0 }

// With returns the set with the kinds added.
func (s KindSet) With(kinds ...Kind) KindSet {
	for _, k := range kinds {
		s.bits[k>>6] |= 1 << (k & 63)
	}
	return s
}

// Without returns the set with the kinds removed.
func (s KindSet) Without(kinds ...Kind) KindSet {
	for _, k := range kinds {
		s.bits[k>>6] &^= 1 << (k & 63)
	}
	return s
}
