package registry

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// CheckDecoderOptions takes the options of any decoder, since a caller gives them before it
// knows the format of its input.
func CheckDecoderOptions(given map[string]string) error {
	var valid []model.Option
	for _, format := range All() {
		valid = append(valid, format.Options...)
	}
	return checkOptions(given, slices.DeleteFunc(valid, func(o model.Option) bool { return !o.Reading }), "reading")
}

// CheckEncoderOptions refuses what the format's encoder does not take.
func CheckEncoderOptions(format *model.Format, given map[string]string) error {
	valid := slices.DeleteFunc(slices.Clone(format.Options), func(o model.Option) bool { return o.Reading })
	for _, other := range All() {
		for _, option := range other.Options {
			_, isGiven := given[option.Name]
			if _, isOwn := optionNamed(format.Options, option.Name); isGiven && !isOwn {
				return fault.Usagef("--%s does not apply to the format %s (it is for formats such as %s)", option.Name, format.Name, other.Name)
			}
		}
	}
	return checkOptions(given, valid, "writing "+format.Name)
}

func checkOptions(given map[string]string, valid []model.Option, purpose string) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		option, isKnown := optionNamed(valid, name)
		if !isKnown {
			return fault.Usagef("unknown option %q for %s: %s", name, purpose, choices(valid))
		}
		if _, err := strconv.ParseBool(given[name]); err != nil && isSwitch(option) {
			return fault.Usagef("the option %s is true or false, not %q", name, given[name])
		}
		allowed := strings.Fields(option.Choices)
		if len(allowed) > 0 && given[name] != "" && !slices.Contains(allowed, given[name]) {
			return fault.Usagef("--%s is one of %s, not %q%s", name, strings.Join(allowed, ", "), given[name], text.DidYouMean(text.Likeliest(given[name], allowed)))
		}
	}
	return nil
}

func choices(options []model.Option) string {
	if len(options) == 0 {
		return "there are none"
	}
	var names []string
	for _, option := range options {
		names = append(names, option.Name)
	}
	slices.Sort(names)
	return "choose among " + strings.Join(slices.Compact(names), ", ")
}

func optionNamed(options []model.Option, name string) (model.Option, bool) {
	if i := slices.IndexFunc(options, func(o model.Option) bool { return o.Name == name }); i >= 0 {
		return options[i], true
	}
	return model.Option{}, false
}

func isSwitch(option model.Option) bool { return option.Default == "false" }

// WithDefaults returns a value for each option of a format, and "true" or "false" for a switch.
func WithDefaults(format *model.Format, given map[string]string) map[string]string {
	values := map[string]string{}
	for _, option := range format.Options {
		value, isGiven := given[option.Name]
		switch {
		case !isGiven:
			value = option.Default
		case isSwitch(option):
			isOn, _ := strconv.ParseBool(value) // checkOptions has refused anything else
			value = strconv.FormatBool(isOn)
		}
		values[option.Name] = value
	}
	return values
}

// JobsOrAll returns how many goroutines a format may use.
func JobsOrAll(jobs int) int { return cmp.Or(max(jobs, 0), runtime.GOMAXPROCS(0)) }
