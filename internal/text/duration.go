package text

import "fmt"

// Duration spells a time for a table, with three decimals.
func Duration(nanoseconds uint64) string {
	switch n := float64(nanoseconds); {
	case n >= 1e9:
		return fmt.Sprintf("%.3f s", n/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.3f ms", n/1e6)
	default:
		return fmt.Sprintf("%.3f us", n/1e3)
	}
}
