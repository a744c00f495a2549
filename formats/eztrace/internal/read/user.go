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
	if name := f.Text(); !s.needs.userRegions[string(name)] {
		s.needs.userRegions[string(name)] = true
	}
}

func (t *thread) enterUserRegion(f fields) {
	t.enterRegion(userCall, t.reader.userRegions[string(f.Text())])
}

func (t *thread) leaveUserRegion(fields) {
	if t.unwindTo(userCall) {
		t.leave()
	}
}
