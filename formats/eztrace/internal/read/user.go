package read

import (
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// userCall stands for any user region on the stack: a leave does not say which one it ends.
var userCall = newCall("", model.ParadigmUser, model.RoleCode)

func userRules() []rule {
	table := []rule{{code: wire.CodeUserLeave, emit: (*thread).leaveUserRegion}}
	for _, code := range []uint32{wire.CodeRed, wire.CodeYellow, wire.CodeBlue, wire.CodePink, wire.CodeGreen} {
		table = append(table, rule{code: code, layout: textLayout, emit: (*thread).enterUserRegion, scan: (*firstPass).userRegion})
	}
	return table
}

func (s *firstPass) userRegion(f fields) {
	name := f.Text()
	if !s.needs.userRegions[string(name)] {
		s.needs.userRegions[string(name)] = true
	}
}

func (t *thread) enterUserRegion(f fields) {
	t.enterRegion(t.reader.userRegions[string(f.Text())], userCall)
}

func (t *thread) leaveUserRegion(fields) {
	isOpen := t.exit(userCall)
	if isOpen {
		t.leave()
	}
}
