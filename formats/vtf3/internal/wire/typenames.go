package wire

import (
	"fmt"
	"strings"
)

// codeUnknownLine stands in for the type of a line that is not understood.
const codeUnknownLine Code = 32766

// typeNames has libvtf3's name for every type of record, also for those that cannot be read.
var typeNames = map[Code]string{
	0: "COMMENT", 1: "DEFCREATOR", 2: "DEFVERSION", 5: "DEFUNMERGED", 10: "DEFACT_OBSOL", 12: "DEFACT",
	20: "DEFSTATE_OBSOL", 21: "DEFSCL", 22: "DEFSTATE", 30: "DEFMSGNAME", 40: "DEFSYSCPUNUMS",
	41: "DEFTHREADNUMS", 50: "DEFSYSCPUNAMES", 60: "DEFCLKPERIOD", 70: "EXCHANGE_OBSOL", 80: "SENDMSG",
	90: "RECVMSG", 100: "DEFCPUNAME", 110: "DEFTIMEOFFSET", 120: "DEFSCLFILE", 130: "CLSTRREGVAL",
	135: "CPUREGVAL", 140: "DEFCLSTR", 145: "DEFCLSTRREG", 150: "DEFCLSTRREGCLASS", 155: "DEFCPUREG",
	160: "DEFCPUREGCLASS", 165: "EXCHANGE", 166: "DOWNTO", 167: "UPTO", 168: "UPFROM", 171: "DEFCPUGRP",
	172: "DEFSAMP", 173: "DEFSAMPCLASS", 174: "SAMP", 181: "DEFPATTERN", 182: "DEFPATTERNSHAPE",
	183: "PATTERN", 191: "DEFKPARREG", 192: "KPARREGBARSUM", 193: "KPARREGBEGIN", 194: "KPARREGEND",
	200: "DEFGLOBALOP", 210: "DEFREDFUNC_OBSOL", 212: "MUTEXACQUIRE", 213: "MUTEXRELEASE",
	214: "DEFHISTGRP", 215: "DEFDATASTRUC", 216: "DEFHIST", 217: "HIST", 220: "GLOBALOP",
	230: "DEFIOFILE", 240: "FILEIOBEGIN", 245: "FILEIOEND", 250: "DEFCOMMUNICATOR", 260: "DEFOPENMPTYPE",
	261: "DEFOPENMPNAME", 262: "OPENMPENTER", 263: "OPENMPLEAVE", 264: "PARREG",
	32766: "UNRECOGNIZABLE", 32767: "SRCINFO_OBSOL",
}

func (c Code) String() string {
	if name, known := typeNames[c]; known {
		return name
	}
	return fmt.Sprint("type ", uint16(c))
}

func (c Code) isDefinition() bool { return strings.HasPrefix(typeNames[c], "DEF") }

// MayHoldCalls reports whether a record of this name, which is not understood, could stand for calls.
func MayHoldCalls(name string, isBinary bool) bool {
	if name == "PATTERN" || name == "OPENMPENTER" {
		return true
	}
	for _, known := range typeNames {
		if name == known {
			return false
		}
	}
	return !isBinary
}
