package vtf3

// The 24 record types that VTF3 took over from Vampir's first format. Their spellings are
// confirmed by the files and the code of real writers, and they are all that the encoders write.
const (
	codeComment    code = 0
	codeCreator    code = 1
	codeVersion    code = 2
	codeUnmerged   code = 5
	codeActivity   code = 10
	codeSymbol     code = 20
	codeTagName    code = 30
	codeCPUCounts  code = 40
	codeGroupNames code = 50
	codePeriod     code = 60
	codeExchange   code = 70
	codeSend       code = 80
	codeRecv       code = 90
	codeCPUName    code = 100
	codeTimeOffset code = 110
	codeSourceFile code = 120
	codeOperation  code = 200
	codeReduction  code = 210
	codeCollective code = 220
	codeIoFile     code = 230
	codeIoBegin    code = 240
	codeIoEnd      code = 245
	codeComm       code = 250
	codeSource     code = 32767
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
	definition(codeCreator, "CREATOR name", "name"),
	definition(codeVersion, "VERSION token", "token"),
	definition(codeUnmerged, "UNMERGED", ""),
	definition(codeActivity, "", "activity name"), // lines name an activity where they use it
	definition(codeSymbol, "SYMBOL activity number name [SRC source]", "activity number name [source]"),
	definition(codeTagName, "MSGTYPE [comm] tag name", "tag name [comm]"),
	definition(codeCPUCounts, "NCPUS numbers", "numbers"),
	definition(codeGroupNames, "CPUNAMES names", "names"),
	definition(codePeriod, "CLKPERIOD period", "period"),
	definition(codeCPUName, "CPUSYM cpu name", "cpu name"),
	definition(codeTimeOffset, "TIMEOFFSET token", "token"),
	definition(codeSourceFile, "FILETOKEN token name", "token name"),
	definition(codeOperation, "GLOBALOPTOKEN token name", "token name"),
	definition(codeReduction, "REDFUNCTOKEN token name", "token name"),
	definition(codeIoFile, "IOFILE token comm name", "token comm name zero zero"),
	definition(codeComm, "COMDEF token count triplets", "token count triplets"),

	event(codeComment, "C comment", "time comment"),
	event(codeExchange,
		"EXCHANGE ON CPUID cpu [FROM from] kind to CLUSTER zero [JOB job] [SRC source]",
		"time cpu from to job [kind] [source]"),
	event(codeExchange, "EXCH cpu zero zero to", ""),
	event(codeSend,
		"SENDMSG [comm] tag FROM cpu TO peer LEN size [SRC source]",
		"time cpu peer comm tag size [source]"),
	event(codeRecv,
		"RECVMSG [comm] tag BY cpu FROM peer LEN size [SRC source]",
		"time cpu peer comm tag size [source]"),
	event(codeCollective,
		"GLOBALOP token ON cpu [comm] peer size received duration",
		"time token cpu comm peer size received duration zero"),
	event(codeIoBegin, "FILEIOBEGIN direction ON CPUID cpu token size", "time direction cpu token size"),
	event(codeIoEnd, "FILEIOEND direction ON CPUID cpu token size", "time direction cpu token size"),
	event(codeSource, "SRC ON CPUID cpu FILE file line", "time cpu file line"),
}
