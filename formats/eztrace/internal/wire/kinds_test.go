package wire

import (
	"bytes"
	"testing"

	"github.com/tracecvt/tracecvt/model"
)

// A field that the model gains would be lost without a word, so it needs a decision here.
func TestEveryFieldHasItsPlace(t *testing.T) {
	for _, row := range kindRows {
		got, want := layouts[row.kind].fields, row.kind.Fields()
		if len(got) != len(want) && Held.Has(row.kind) {
			t.Errorf("%v has %d fields, of which %d are written", row.kind, len(want), len(got))
		}
		for i, field := range got {
			if field == nil {
				t.Errorf("%v: field %d of %q is gone", row.kind, i, row.fields)
			}
		}
	}
}

// The numbers are those of the first release, in which DefRegion was kind 97.
func TestKindsKeepTheirNumbers(t *testing.T) {
	defs := new(model.Definitions)
	defs.Attributes.Add(model.Attribute{Type: model.TypeRef, Target: model.DefRegion})
	encoded := AppendDefinitions(nil, defs)
	if want := []byte{106, 1, 0, 0, 0, 0, 0, byte(model.TypeRef), 97, 0}; !bytes.HasSuffix(encoded, want) {
		t.Errorf("the definitions end in %v, want %v", encoded[len(encoded)-len(want):], want)
	}
	back, _, ok := ParseDefinitions(encoded)
	if !ok || back.Attributes.At(1).Target != model.DefRegion {
		t.Errorf("read back %v, %+v", ok, back.Attributes.At(1))
	}
}
