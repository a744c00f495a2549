package model

// The values of the fields that are plain numbers. They have no type of their own, like their fields.

// The Base of a [Counter] or a [Sampler].
const (
	BaseBinary = iota
	BaseDecimal
)

// The Mode of a [Sampler].
const (
	SampleByTime = iota
	SampleByCount
)

// The Source of a [Counter].
const (
	SourceOther = iota
	SourcePAPI
	SourceRusage
	SourceUser
)

// The Occurrence of a [Metric].
const (
	OccursAtEveryCall = iota
	OccursAtSomeCalls
	OccursAnyTime
)

// The RecorderKind of a [Metric].
const (
	RecorderUnknown = iota
	RecorderAbstract
	RecorderCPU
	RecorderGPU
)

// The Type of a [Parameter].
const (
	ParameterIsString = iota
	ParameterIsInt
	ParameterIsUint
)

// The Severity of a [MarkerClass].
const (
	SeverityNone = iota
	SeverityLow
	SeverityMedium
	SeverityHigh
)

// The Mode of [ControlArgs].
const (
	MeasurementOn = iota + 1
	MeasurementOff
)

// The LockType of [RmaArgs] and [HandleArgs].
const (
	LockExclusive = iota
	LockShared
)

// The Flags of a [Handle].
const (
	HandlePreCreated = 1 << iota
	HandleAllProxy
)

// The Access of [HandleArgs].
const (
	AccessReadOnly = iota
	AccessWriteOnly
	AccessReadWrite
	AccessExecuteOnly
	AccessSearchOnly
)

// The Status flags of [HandleArgs].
const (
	StatusCloseOnExec = 1 << iota
	StatusAppend
	StatusNonBlocking
	StatusAsync
	StatusSync
	StatusDataSync
	StatusAvoidCaching
	StatusNoAccessTime
	StatusDeleteOnClose
)

// The Flags of [IoArgs].
const (
	IoNonBlocking = 1 << iota
	IoCollective
)

// The Whence of [IoArgs].
const (
	SeekStart = iota
	SeekCurrent
	SeekEnd
	SeekData
	SeekHole
)

// The Flags of [FileArgs].
const (
	FileIsFailed = 1 << iota
	FileIsAsync
	FileIsCollective
	FileIsDirect
	FileIsSync
	FileIsReadLock
)

// UnknownBytes is the Bytes or Position of [IoArgs] that was not recorded.
const UnknownBytes uint64 = 1<<64 - 1

// UnknownUnwind is the Unwind of [ContextArgs] that was not recorded.
const UnknownUnwind uint32 = 1<<32 - 1
