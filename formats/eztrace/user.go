package eztrace

import "github.com/tracecvt/tracecvt/model"

// The code of a user region's entry is its colour.
const (
	codeRed       = moduleUser | 0x0008
	codeUserLeave = moduleUser | 0x0009
	codeYellow    = moduleUser | 0x0010
	codeBlue      = moduleUser | 0x0011
	codePink      = moduleUser | 0x0012
	codeGreen     = moduleUser | 0x0013
)

// userCall stands for any user region on the stack: a leave does not say which one it ends.
var userCall = newCall("", model.ParadigmUser, model.RoleCode)

func userRules() []rule {
	table := []rule{{code: codeUserLeave, emit: (*thread).leaveUserRegion}}
	for _, code := range []uint32{codeRed, codeYellow, codeBlue, codePink, codeGreen} {
		table = append(table, rule{code: code, layout: textLayout, emit: (*thread).enterUserRegion, survey: (*survey).userRegion})
	}
	return table
}

func (s *survey) userRegion(f fields) {
	if name := f.text(); !s.needs.userRegions[string(name)] {
		s.needs.userRegions[string(name)] = true
	}
}

func (t *thread) enterUserRegion(f fields) {
	t.enterRegion(userCall, t.reader.userRegions[string(f.text())])
}

func (t *thread) leaveUserRegion(fields) {
	if t.unwindTo(userCall) {
		t.leave()
	}
}
