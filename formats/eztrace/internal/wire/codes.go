package wire

// The first code of each module.
const (
	ModuleCore    = 0 << 16
	ModuleOpenMP  = 1 << 16
	ModulePthread = 2 << 16
	ModuleStdio   = 3 << 16
	ModuleMPIAlt  = 4 << 16 // MPI in builds that follow the manual
	ModuleMemory  = 5 << 16
	ModulePAPI    = 6 << 16
	ModuleUser    = 8 << 16
	ModuleMPI     = 10 << 16
	ModuleStarPU  = 16 << 16
	ModuleEnd     = 17 << 16

	ModuleMask = 0xffff << 16
)

// The events of a thread's life.
const (
	CodeThreadStart = ModuleCore | 0x0001
	CodeThreadEnd   = ModuleCore | 0x0002
)

// The code of a user region's entry is its colour.
const (
	CodeRed       = ModuleUser | 0x0008
	CodeUserLeave = ModuleUser | 0x0009
	CodeYellow    = ModuleUser | 0x0010
	CodeBlue      = ModuleUser | 0x0011
	CodePink      = ModuleUser | 0x0012
	CodeGreen     = ModuleUser | 0x0013
)

// The events of PAPI counters.
const (
	CodeCounters      = ModulePAPI | 0x0001
	CodeCounterSetup  = ModulePAPI | 0x0002 // three for each counter: its index, its name and a label
	CodeCounterSample = ModulePAPI | 0x0010
)

// The codes of MPI events that the encoder writes too, or that follow another event.
const (
	CodeSend        = ModuleMPI | 0x0001 // and the exit after it, as for Recv and Irecv
	CodeSendrecv    = ModuleMPI | 0x000a
	CodeReplace     = ModuleMPI | 0x000c
	CodeInit        = ModuleMPI | 0x0010
	CodeInitComms   = ModuleMPI | 0x0011
	CodeNewComm     = ModuleMPI | 0x0012
	CodeCommMember  = ModuleMPI | 0x0013
	CodeIsend       = ModuleMPI | 0x0101
	CodeRecv        = ModuleMPI | 0x1003
	CodeIrecv       = ModuleMPI | 0x1005
	CodeWait        = ModuleMPI | 0x2001
	CodeWaitDone    = ModuleMPI | 0x2002
	CodeTest        = ModuleMPI | 0x2003
	CodeWaitall     = ModuleMPI | 0x200a
	CodeWaitNotDone = ModuleMPI | 0x200c
	CodeInfo        = ModuleMPI | 0x9999 // continues the event before it

	IsendExit = 0x10 // from the entry of an Isend to its exit
)

// SendModes has the calls of each mode, and what the mode adds to the codes of Send and Isend.
var SendModes = []struct {
	Blocking, NonBlocking string
	Shift                 uint32
}{{"MPI_Send", "MPI_Isend", 0}, {"MPI_Bsend", "MPI_Ibsend", 2}, {"MPI_Ssend", "MPI_Issend", 4}, {"MPI_Rsend", "MPI_Irsend", 6}}

// The constants of Open MPI, which are assumed without an Init, and which are written.
const (
	AnySource = -1
	AnyTag    = -1
	ProcNull  = -2
)
