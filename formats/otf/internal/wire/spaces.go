package wire

// Space is a set of tokens, the numbers by which records refer to definitions.
type Space uint8

// The spaces.
const (
	NoSpace Space = iota
	Processes
	Groups
	Functions
	FunctionGroups
	Collectives
	Counters
	CounterGroups
	Scls
	SclFiles
	Files
	FileGroups
	Keys
	AttributeLists
	MarkerClasses
	Owners // a process, or else a group
	SpaceCount
)
