package text

import (
	"slices"
	"strings"
)

// SplitList takes lists apart at their commas, except within brackets and after a backslash: C++
// names and the alternatives of a glob have commas of their own.
func SplitList(lists ...string) (items []string) {
	for _, list := range lists {
		depth, start := 0, 0
		for i := 0; i < len(list); i++ {
			switch list[i] {
			case '\\':
				i++
			case '(', '<', '[', '{':
				depth++
			case ')', '>', ']', '}':
				depth = max(depth-1, 0)
			case ',':
				if depth == 0 {
					items = append(items, strings.TrimSpace(list[start:i]))
					start = i + 1
				}
			}
		}
		items = append(items, strings.TrimSpace(list[start:]))
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}
