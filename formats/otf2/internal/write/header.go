package write

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// maxAnchorText leaves most of the anchor to the properties.
const maxAnchorText = 32 << 10

var notInPropertyName = regexp.MustCompile(`[^A-Z0-9_]`)

// describe fills the anchor from the source's header.
func (s *sink) describe(h *model.Header) {
	a := &s.anchor
	a.Machine, a.Creator = s.fit(0, h.Machine, maxAnchorText), s.fit(0, h.Creator, maxAnchorText)
	a.Description = s.fit(0, h.Description, maxAnchorText)
	a.TraceID = h.TraceID
	room, taken := wire.MaxAnchorSize-len(a.Bytes())-1, map[string]bool{}
	for _, property := range h.Properties {
		name, value := propertyName(property.Name, h.Format), s.fit(0, property.Value, wire.MaxAnchorSize)
		size := len(name) + len(value) + 2
		if value == "" || taken[name] || size > room {
			s.ledger.Add(model.FieldLost, 0, propertyDropped)
			continue
		}
		if name != property.Name {
			s.ledger.Note(propertyRenamed.Note(model.Rewritten, 0, 1, name))
		}
		room -= size
		taken[name] = true
		a.Properties = append(a.Properties, model.Setting{Name: name, Value: value})
	}
}

// propertyName returns two or more parts of capitals and digits: the library rejects an archive
// with any other name.
func propertyName(name, format string) string {
	parts := slices.DeleteFunc(strings.Split(name, "::"), func(part string) bool { return part == "" })
	for len(parts) < 2 {
		parts = slices.Insert(parts, 0, format)
	}
	for i, part := range parts {
		parts[i] = notInPropertyName.ReplaceAllString(strings.ToUpper(part), "_")
		if part == "" {
			parts[i] = "TRACE"
		}
	}
	return strings.Join(parts, "::")
}

// fit is FitText with a note if the text changes. Text from another format also becomes UTF-8,
// without which the Python binding opens nothing.
func (s *sink) fit(of model.Kind, given string, limit int) string {
	if !s.isOTF2 && !utf8.ValidString(given) {
		given = text.UTF8(given)
		s.ledger.Add(model.FieldLost, of, notUTF8)
	}
	for !s.isOTF2 && limit < len(given) && !utf8.RuneStart(given[limit]) {
		limit--
	}
	fitted := wire.FitText(given, limit)
	if fitted != given {
		s.ledger.Add(model.FieldLost, of, textChanged)
	}
	return fitted
}
