package schema

import (
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// Regions and groups once had a single type field. Old archives have nothing else, and writers
// still fill it.

const (
	regionDynamic = 1
	regionPhase   = 2
)

type regionType struct {
	Paradigm model.Paradigm
	Role     model.Role
	Flags    uint32
}

// OldRegionTypes gives what each old code reads as.
var OldRegionTypes = [256]regionType{
	1:  {model.ParadigmUnknown, model.RoleFunction, 0},
	2:  {model.ParadigmUser, model.RoleLoop, 0},
	3:  {model.ParadigmUnknown, model.RoleFunction, 0},
	4:  {model.ParadigmUser, model.RoleFileIo, 0},
	5:  {model.ParadigmOpenMP, model.RoleParallel, 0},
	6:  {model.ParadigmOpenMP, model.RoleLoop, 0},
	7:  {model.ParadigmOpenMP, model.RoleSections, 0},
	8:  {model.ParadigmOpenMP, model.RoleSection, 0},
	9:  {model.ParadigmOpenMP, model.RoleWorkshare, 0},
	10: {model.ParadigmOpenMP, model.RoleSingle, 0},
	11: {model.ParadigmOpenMP, model.RoleMaster, 0},
	12: {model.ParadigmOpenMP, model.RoleCritical, 0},
	13: {model.ParadigmOpenMP, model.RoleAtomic, 0},
	14: {model.ParadigmOpenMP, model.RoleBarrier, 0},
	15: {model.ParadigmOpenMP, model.RoleImplicitBarrier, 0},
	16: {model.ParadigmOpenMP, model.RoleFlush, 0},
	17: {model.ParadigmOpenMP, model.RoleCriticalBlock, 0},
	18: {model.ParadigmOpenMP, model.RoleSingleBlock, 0},
	19: {model.ParadigmOpenMP, model.RoleWrapper, 0},
	20: {model.ParadigmOpenMP, model.RoleTask, 0},
	21: {model.ParadigmOpenMP, model.RoleTaskWait, 0},
	22: {model.ParadigmMPI, model.RoleBarrier, 0},
	23: {model.ParadigmMPI, model.RoleOneToAll, 0},
	24: {model.ParadigmMPI, model.RoleAllToOne, 0},
	25: {model.ParadigmMPI, model.RoleAllToAll, 0},
	26: {model.ParadigmMPI, model.RoleOtherCollective, 0},
	27: {model.ParadigmUser, model.RoleCode, 0},
	28: {model.ParadigmUser, model.RoleCode, regionDynamic},
	29: {model.ParadigmUser, model.RoleCode, regionDynamic | regionPhase},
	30: {model.ParadigmUser, model.RoleLoop, regionDynamic},
	31: {model.ParadigmUser, model.RoleFunction, regionDynamic},
	32: {model.ParadigmUser, model.RoleLoop, regionDynamic | regionPhase},
	33: {model.ParadigmOpenMP, model.RoleTaskCreate, 0},
	34: {model.ParadigmOpenMP, model.RoleOrdered, 0},
	35: {model.ParadigmOpenMP, model.RoleOrderedBlock, 0},
}

// userRegionCodes gives the old codes of a user's regions by their two flags. Writing them is
// not quite the inverse of reading.
var userRegionCodes = map[model.Role][4]uint8{
	model.RoleFileIo:   {4, 4, 4, 4},
	model.RoleFunction: {3, 31, 3, 31},
	model.RoleLoop:     {2, 30, 0, 32},
	model.RoleCode:     {1, 28, 27, 29},
}

// OldRegionCode returns what the library writes into the old field of a region.
func OldRegionCode(r *model.Region) uint8 {
	t := regionType{Paradigm: r.Paradigm, Role: r.Role}
	switch r.Paradigm {
	case model.ParadigmUser:
		return userRegionCodes[r.Role][r.Flags&(regionDynamic|regionPhase)]
	case model.ParadigmCompiler:
		t.Paradigm = model.ParadigmUnknown
	}
	return uint8(max(slices.Index(OldRegionTypes[:], t), 0))
}

type groupType struct {
	Lists    model.GroupType
	Paradigm model.Paradigm
}

// OldGroupTypes gives what each old code reads as.
var OldGroupTypes = [256]groupType{
	1: {model.GroupLocations, model.ParadigmUnknown},
	2: {model.GroupRegions, model.ParadigmUnknown},
	3: {model.GroupCounters, model.ParadigmUnknown},
	4: {model.GroupRanks, model.ParadigmMPI},
	5: {model.GroupSelf, model.ParadigmMPI},
	6: {model.GroupWorld, model.ParadigmMPI},
}

// OldGroupCode returns what the library writes into the old field of a group.
func OldGroupCode(g *model.Group) uint8 {
	if g.Flags != 0 {
		return 0
	}
	return uint8(max(slices.Index(OldGroupTypes[:], groupType{g.Type, g.Paradigm}), 0))
}
