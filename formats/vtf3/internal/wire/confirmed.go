package wire

// The 24 record types that VTF3 took over from Vampir's first format. Their spellings are
// confirmed by the files and the code of real writers, and they are all that the encoders write.
const (
	CodeComment    Code = 0
	CodeCreator    Code = 1
	CodeVersion    Code = 2
	CodeUnmerged   Code = 5
	CodeActivity   Code = 10
	CodeSymbol     Code = 20
	CodeTagName    Code = 30
	CodeCPUCounts  Code = 40
	CodeGroupNames Code = 50
	CodePeriod     Code = 60
	CodeExchange   Code = 70
	CodeSend       Code = 80
	CodeRecv       Code = 90
	CodeCPUName    Code = 100
	CodeTimeOffset Code = 110
	CodeSourceFile Code = 120
	CodeOperation  Code = 200
	CodeReduction  Code = 210
	CodeCollective Code = 220
	CodeIoFile     Code = 230
	CodeIoBegin    Code = 240
	CodeIoEnd      Code = 245
	CodeComm       Code = 250
	CodeSource     Code = 32767
)

// The first bytes of each encoding. Standard ASCII may go without.
const (
	binaryMagic    = "\x55\xaa\xa5\x5aBPVI"
	standardHeader = "C SAVTF"
	fastHeader     = "C FAVTF"
)

// noActivity is how a line names noState.
const noActivity = "NOACT"

var confirmedLayouts = []*layout{
	definition(CodeCreator, "CREATOR name", "name"),
	definition(CodeVersion, "VERSION token", "token"),
	definition(CodeUnmerged, "UNMERGED", ""),
	definition(CodeActivity, "", "activity name"), // lines name an activity where they use it
	definition(CodeSymbol, "SYMBOL activity number name [SRC source]", "activity number name [source]"),
	definition(CodeTagName, "MSGTYPE [comm] tag name", "tag name [comm]"),
	definition(CodeCPUCounts, "NCPUS numbers", "numbers"),
	definition(CodeGroupNames, "CPUNAMES names", "names"),
	definition(CodePeriod, "CLKPERIOD period", "period"),
	definition(CodeCPUName, "CPUSYM cpu name", "cpu name"),
	definition(CodeTimeOffset, "TIMEOFFSET token", "token"),
	definition(CodeSourceFile, "FILETOKEN token name", "token name"),
	definition(CodeOperation, "GLOBALOPTOKEN token name", "token name"),
	definition(CodeReduction, "REDFUNCTOKEN token name", "token name"),
	definition(CodeIoFile, "IOFILE token comm name", "token comm name zero zero"),
	definition(CodeComm, "COMDEF token count triplets", "token count triplets"),

	event(CodeComment, "C comment", "time comment"),
	// CLUSTER is written as 0, since it has no known meaning and no place in binary.
	event(CodeExchange,
		"EXCHANGE ON CPUID cpu [FROM from] kind to CLUSTER zero [JOB job] [SRC source]",
		"time cpu from to job [kind] [source]"),
	event(CodeExchange, "EXCH cpu zero zero to", ""),
	event(CodeSend,
		"SENDMSG [comm] tag FROM cpu TO peer LEN size [SRC source]",
		"time cpu peer comm tag size [source]"),
	event(CodeRecv,
		"RECVMSG [comm] tag BY cpu FROM peer LEN size [SRC source]",
		"time cpu peer comm tag size [source]"),
	event(CodeCollective,
		"GLOBALOP token ON cpu [comm] peer size received duration",
		"time token cpu comm peer size received duration zero"),
	event(CodeIoBegin, "FILEIOBEGIN direction ON CPUID cpu token size", "time direction cpu token size"),
	event(CodeIoEnd, "FILEIOEND direction ON CPUID cpu token size", "time direction cpu token size"),
	event(CodeSource, "SRC ON CPUID cpu FILE file line", "time cpu file line"),
}
