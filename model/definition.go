package model

// Definition is a pointer to any of the definition types.
type Definition interface {
	Kind() Kind
	// Identity returns the part that all definitions share.
	Identity() *Def
}

// Def is the part that all definitions share.
type Def struct {
	ID    uint64 // in the source format; without meaning while State is Implied
	Order uint32 // place among the source's definitions, from 1; 0 if it does not matter
	State State
}

// Identity returns d.
func (d *Def) Identity() *Def { return d }

// State says where a definition comes from.
type State uint8

// The states of a definition.
const (
	Implied   State = iota // made by a decoder or a handler; the source has no such record
	Declared               // read from the source
	Undefined              // the source refers to its ID but never defines it
	Removed                // dropped by a handler; nothing refers to it any longer
)

// String is a text that other records refer to. It need not be UTF-8.
type String struct {
	Def
	Text string
}

// Node is a part of the machine, such as a cluster or a host.
type Node struct {
	Def
	Name, Class Ref[String]
	Parent      Ref[Node]
}

// Process is a set of locations that share memory.
type Process struct {
	Def
	Name    Ref[String]
	Type    ProcessType `enum:"unknown process accelerator"`
	Node    Ref[Node]
	Creator Ref[Process]
}

// Location is a thread, a device stream or a sensor: a source of events.
type Location struct {
	Def
	Name    Ref[String]
	Type    LocationType `enum:"unknown thread accelerator metric"`
	Events  uint64       // as the source declares it, which is often wrong; 0 if it does not
	Process Ref[Process]
}

// SourceLine is a place in the source code.
type SourceLine struct {
	Def
	File Ref[String]
	Line uint32
}

// Region is a function or another named part of a program. A [Group] of regions gives it a
// category, which OTF calls a function group and VTF3 an activity.
type Region struct {
	Def
	Name, CanonicalName, Description Ref[String]
	Role                             Role
	Paradigm                         Paradigm
	Flags                            uint32 `flags:"dynamic phase"`
	File                             Ref[String]
	BeginLine, EndLine               uint32
}

// Context is a node of the tree of call paths.
type Context struct {
	Def
	Region Ref[Region]
	Line   Ref[SourceLine]
	Parent Ref[Context]
}

// Sampler is what triggers samples: once in Period × Base^Exponent seconds or occurrences.
type Sampler struct {
	Def
	Name     Ref[String]
	Mode     uint8 `enum:"time count"`
	Base     uint8 `enum:"binary decimal"`
	Exponent int64
	Period   uint64
}

// Counter is one measured quantity. A value times Base^Exponent is in Unit.
type Counter struct {
	Def
	Name, Description Ref[String]
	Source            uint8 `enum:"other papi rusage user"`
	Mode              CounterMode
	Type              Type
	Base              uint8 `enum:"binary decimal"`
	Exponent          int64
	Unit              Ref[String]
}

// Metric is a list of counters that are sampled together. An instance of another metric, its
// Class, repeats that metric's counters and describes Scope instead of the recording location.
type Metric struct {
	Def
	Counters     []Ref[Counter]
	Occurrence   uint8 `enum:"synchronous_strict synchronous asynchronous"`
	RecorderKind uint8 `enum:"unknown abstract cpu gpu"`
	Class        Ref[Metric]
	Recorder     Ref[Location]
	Scope        Value // refers to a location, process, node or group
}

// Group is a named list of locations, regions or counters, as its Type says.
type Group struct {
	Def
	Name      Ref[String]
	Type      GroupType `enum:"unknown locations regions counters world ranks self"`
	Paradigm  Paradigm
	Flags     uint32 `flags:"global_ranks"`
	Locations []Ref[Location]
	Regions   []Ref[Region]
	Counters  []Ref[Counter]
	// Unresolved holds the members as the source numbers them, if their meaning is unknown.
	Unresolved []uint64
}

// Comm is a communicator or a team of threads. An inter-communicator has a Remote group too.
type Comm struct {
	Def
	Name          Ref[String]
	Group, Remote Ref[Group]
	Parent        Ref[Comm]
	Flags         uint32 `flags:"create_destroy_events"`
}

// Operation is the source's own name for a collective operation.
type Operation struct {
	Def
	Name Ref[String]
	Role Role
}

// Window is memory that the ranks of a communicator access one-sidedly.
type Window struct {
	Def
	Name  Ref[String]
	Comm  Ref[Comm]
	Flags uint32 `flags:"create_destroy_events"`
}

// Attribute is the key of an [Attr]. Each value carries its own type, whatever Type says.
type Attribute struct {
	Def
	Name, Description Ref[String]
	Type              Type
	Target            Kind // for TypeRef
}

// Parameter is an argument of a call.
type Parameter struct {
	Def
	Name Ref[String]
	Type uint8 `enum:"string int64 uint64"`
}

// IoParadigm is an I/O library.
type IoParadigm struct {
	Def
	Identification, Name Ref[String]
	Class                uint8   `enum:"serial parallel"`
	Flags                uint32  `flags:"os"`
	Properties           []Value // pairs of a property's number and its value
}

// File is a file or folder that the traced program used.
type File struct {
	Def
	Name      Ref[String]
	Scope     Ref[Node]
	Directory bool
}

// Handle is one opening of a file.
type Handle struct {
	Def
	Name     Ref[String]
	File     Ref[File]
	Paradigm Ref[IoParadigm]
	Flags    uint32 `flags:"pre_created all_proxy"`
	Comm     Ref[Comm]
	Parent   Ref[Handle]
}

// Property is a named value of another definition, its Owner.
type Property struct {
	Def
	Owner Value
	Name  Ref[String]
	Value Value
}

// MarkerClass groups markers.
type MarkerClass struct {
	Def
	Group, Category string
	Severity        uint8 `enum:"none low medium high"`
}

// Marker is a note on a moment or an interval, kept apart from the events.
type Marker struct {
	Def
	Time     uint64 `use:"time"`
	Duration uint64 `use:"duration"`
	Class    Ref[MarkerClass]
	Scope    Value // refers to what the marker is about; TypeNone for the whole trace
	Text     string
}

// Remark is a comment on the whole trace.
type Remark struct {
	Def
	Text string
}

// RecordType names a record of the source's own format, and the values that it carries.
type RecordType struct {
	Def
	Name   string
	Fields []string
}

// Native is a definition that only the source's own format can hold, or that is not
// understood. It is removed together with any definition that it refers to.
type Native struct {
	Def
	Type   Ref[RecordType]
	Code   uint32        // the record's number in its format
	Owner  Ref[Location] // set if the definition is local to a location
	Values []Value
	Data   []byte
}
