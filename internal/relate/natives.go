package relate

import "github.com/tracecvt/tracecvt/model"

// IsNative reports whether events of a kind are records of the source's own format.
func IsNative(k model.Kind) bool { return k >= model.NativeEvent && k <= model.Summary }

// IsOpaque reports whether a native definition may hold texts or ids that its values do not show.
func IsOpaque(native *model.Native) bool {
	return native.Type == 0 || native.Owner != 0 || len(native.Data) > 0
}
