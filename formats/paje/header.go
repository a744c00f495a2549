package paje

import (
	"fmt"
	"strings"
)

// The numbers that start the lines of a trace. A line that ends in arguments has an extra digit.
const (
	defineContainerType = "70"
	defineStateType     = "71"
	defineEventType     = "72"
	defineVariableType  = "73"
	defineLinkType      = "74"
	defineValue         = "75"
	createContainer     = "76"
	destroyContainer    = "77"

	pushState   = "1"
	popState    = "2"
	newEvent    = "3"
	setVariable = "4"
	startLink   = "5"
	endLink     = "6"

	withArgs = "0"
)

// lines declares what each number means. The arguments are a field of our own, which Paje allows.
var lines = []struct{ number, name, fields, args string }{
	{defineContainerType, "DefineContainerType", "Alias Type Name", ""},
	{defineStateType, "DefineStateType", "Alias Type Name", ""},
	{defineEventType, "DefineEventType", "Alias Type Name", ""},
	{defineVariableType, "DefineVariableType", "Alias Type Name Color", ""},
	{defineLinkType, "DefineLinkType", "Alias Type StartContainerType EndContainerType Name", ""},
	{defineValue, "DefineEntityValue", "Alias Type Name Color", ""},
	{createContainer, "CreateContainer", "Time Alias Type Container Name", ""},
	{destroyContainer, "DestroyContainer", "Time Type Name", ""},
	{pushState, "PushState", "Time Type Container Value", "Args"},
	{popState, "PopState", "Time Type Container", "LeaveArgs"},
	{newEvent, "NewEvent", "Time Type Container Value", "Args"},
	{setVariable, "SetVariable", "Time Type Container Value", ""},
	{startLink, "StartLink", "Time Type Container StartContainer Value Key", "Args"},
	{endLink, "EndLink", "Time Type Container EndContainer Value Key", "ReceiveArgs"},
}

// types declares the hierarchy, and the container in which the links lie. The unit of time is
// in its name because ViTE takes a comment for a fault.
const types = defineContainerType + " R 0 Program\n" +
	defineContainerType + " P R Process\n" +
	defineContainerType + " T P Thread\n" +
	defineStateType + " S T Call\n" +
	defineLinkType + " L R T T Message\n" +
	createContainer + " 0 r R 0 \"Program (times in ms)\"\n"

func appendHeader(out []byte) []byte {
	for _, line := range lines {
		out = appendEventDef(out, line.number, line.name, line.fields)
		if line.args != "" {
			out = appendEventDef(out, line.number+withArgs, line.name, line.fields+" "+line.args)
		}
	}
	return append(out, types...)
}

func appendEventDef(out []byte, number, name, fields string) []byte {
	out = fmt.Appendf(out, "%%EventDef Paje%s %s\n", name, number)
	for field := range strings.FieldsSeq(fields) {
		kind := "string"
		switch {
		case field == "Time":
			kind = "date"
		case field == "Color":
			kind = "color"
		case field == "Value" && number == setVariable:
			kind = "double"
		}
		out = fmt.Appendf(out, "%% %s %s\n", field, kind)
	}
	return append(out, "%EndEventDef\n"...)
}
