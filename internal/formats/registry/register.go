package registry

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// Register is formats.Register.
func Register(format *model.Format) error {
	if err := checkAlone(format); err != nil {
		return err
	}
	all.Lock()
	defer all.Unlock()
	for _, other := range all.list {
		if err := checkAgainst(format, other); err != nil {
			return err
		}
	}
	all.list = append(all.list, format)
	return nil
}

// checkAlone finds what is wrong with a format by itself.
func checkAlone(format *model.Format) error {
	switch {
	case format == nil:
		return fault.Usagef("the format to register is nil")
	case format.Name == "":
		return fault.Usagef("the format to register has no name")
	case format.Open == nil && format.Create == nil:
		return fault.Usagef("the format %s has neither Open nor Create", format.Name)
	case format.Open == nil && format.Probe != nil:
		return fault.Usagef("the format %s has Probe but no Open", format.Name)
	case format.Create != nil && len(format.Endings) == 0:
		return fault.Usagef("the format %s has Create but no ending for its outputs", format.Name)
	}
	for _, ending := range format.Endings {
		_, compression := fileio.CutCompression(ending)
		if len(ending) < 2 || ending != strings.ToLower(filepath.Ext(ending)) || compression != nil {
			return fault.Usagef("the format %s has the ending %q: expected one dot and lower case, and no compression", format.Name, ending)
		}
	}
	for i, option := range format.Options {
		if _, isRepeated := optionNamed(format.Options[:i], option.Name); isRepeated || option.Name == "" {
			return fault.Usagef("the format %s has the option %q: each needs a name of its own", format.Name, option.Name)
		}
	}
	return nil
}

// checkAgainst finds what would make two formats ambiguous.
func checkAgainst(format, other *model.Format) error {
	if strings.EqualFold(format.Name, other.Name) {
		return fault.Usagef("there is already a format %s", other.Name)
	}
	for _, ending := range format.Endings {
		if slices.Contains(other.Endings, ending) {
			return fault.Usagef("the format %s cannot have the ending %s, which selects %s", format.Name, ending, other.Name)
		}
	}
	// Options of one name become one flag.
	for _, option := range format.Options {
		twin, isShared := optionNamed(other.Options, option.Name)
		if isShared && (twin.Reading != option.Reading || twin.Default != option.Default) {
			return fault.Usagef("the format %s has the option %q with another default or direction than %s", format.Name, option.Name, other.Name)
		}
	}
	return nil
}
