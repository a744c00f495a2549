package overview

import (
	"image/color"
	"slices"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// class is what a colour stands for: one of the costliest regions, or all other regions of an
// activity. The latter come first, and have the numbers of their activities.
type class uint8

const (
	activityCount = class(relate.Waiting) + 1
	classCount    = 11
	noCall        = classCount
	shaded        = noCall + 1 // no call either, in the rows of every other rank
)

// palette is after that of Okabe and Ito, with darker colours added. A test holds them apart for
// each kind of colour blindness.
var palette = color.Palette{
	rgb(0xc8c8c8), rgb(0x7a2e0e), rgb(0x444444),
	rgb(0x0068b0), rgb(0x56b4e9), rgb(0x009e73), rgb(0x332288),
	rgb(0xd55e00), rgb(0xe69f00), rgb(0xf0e442),
	rgb(0xcc79a7),
	noCall: rgb(0xffffff), shaded: rgb(0xf3f3f3),
}

// families keeps computing cool and MPI warm. stacking is the order of the legend and the charts.
var (
	families = [activityCount][]class{relate.Computing: {3, 4, 5, 6}, relate.InMPI: {7, 8, 9}, relate.Waiting: {10}}
	stacking = []class{3, 4, 5, 6, 0, 7, 8, 9, 1, 10, 2}
)

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}

// isDark reports whether text on the colour of a class has to be white.
func (c class) isDark() bool { return color.GrayModel.Convert(palette[c]).(color.Gray).Y < 125 }

// classes gives the regions their colours.
type classes struct {
	names      [classCount]string
	activities []relate.Activity // by region
	of         []class           // by region
	byName     map[string]class  // of the regions in the profile
}

func newClasses(defs *model.Definitions, profile []result.Region) *classes {
	c := &classes{
		names:      [classCount]string{"other functions", "other MPI calls", "other waiting"},
		activities: relate.Activities(defs), byName: map[string]class{},
	}
	for _, region := range profile {
		c.byName[region.Name] = 0
	}
	free := families
	var isUsed [activityCount]bool
	for ref, activity := range c.activities {
		name := naming.Region(defs, relate.Region(ref))
		if _, isCalled := c.byName[name]; isCalled {
			c.byName[name], isUsed[activity] = class(activity), true
		}
	}
	for activity := relate.InMPI; activity <= relate.Waiting; activity++ {
		if !isUsed[activity] {
			free[relate.Computing] = slices.Concat(free[relate.Computing], free[activity])
		}
	}
	for _, region := range profile {
		if family := &free[c.byName[region.Name]]; len(*family) > 0 && region.Exclusive > 0 {
			c.byName[region.Name], c.names[(*family)[0]] = (*family)[0], region.Name
			*family = (*family)[1:]
		}
	}
	for ref := range c.activities {
		c.of = append(c.of, c.byName[naming.Region(defs, relate.Region(ref))])
	}
	return c
}
