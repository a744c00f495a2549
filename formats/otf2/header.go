package otf2

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/model"
)

const (
	// maxAnchorText leaves most of the anchor to the properties.
	maxAnchorText = 32 << 10

	reasonPropertyRenamed = "the name of a trace property was put in OTF2's form, such as TOOL::NAME"
	reasonPropertyDropped = "a trace property was empty, repeated, or too long for the anchor file"
)

var notInPropertyName = regexp.MustCompile(`[^A-Z0-9_]`)

// describe fills the anchor from the source's header.
func (s *sink) describe(h *model.Header) {
	a := &s.anchor
	a.machine, a.creator = s.fit(0, h.Machine, maxAnchorText), s.fit(0, h.Creator, maxAnchorText)
	a.description, a.traceID = s.fit(0, h.Description, maxAnchorText), h.TraceID
	room, taken := maxAnchorSize-len(a.bytes())-1, map[string]bool{}
	for _, property := range h.Properties {
		name := propertyName(property.Name, h.Format)
		size := len(name) + len(property.Value) + 2
		if property.Value == "" || taken[name] || size > room {
			s.ledger.Lose(0, reasonPropertyDropped)
			continue
		}
		if name != property.Name {
			s.ledger.Note(model.Note{Effect: model.Rewritten, Reason: reasonPropertyRenamed, Count: 1, Example: name})
		}
		room, taken[name] = room-size, true
		a.properties = append(a.properties, model.Setting{Name: name, Value: s.fit(0, property.Value, size)})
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
		if parts[i] = notInPropertyName.ReplaceAllString(strings.ToUpper(part), "_"); part == "" {
			parts[i] = "TRACE"
		}
	}
	return strings.Join(parts, "::")
}

// fit is fitText with a note if the text changes.
func (s *sink) fit(of model.Kind, text string, limit int) string {
	fitted := fitText(text, limit)
	if fitted != text {
		s.ledger.Lose(of, reasonTextChanged)
	}
	return fitted
}
