package main

import (
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/model"
)

func TestFoldedLinesKeepTheirCodes(t *testing.T) {
	note := func(effect model.Effect, kind model.Kind, code, fields string) model.Note {
		return model.Cause{Code: code, Fields: fields, Reason: "because of " + code}.Note(effect, kind, 1, "")
	}
	var summary strings.Builder
	printNotes(&summary, brief([]model.Note{
		note(model.Dropped, model.DefNode, "no-nodes", ""),
		note(model.FieldLost, model.DefRegion, "quote", "name"),
		note(model.FieldLost, model.DefRegion, "no-file", "file"),
		note(model.FieldLost, model.DefComm, "quote", "name"),
		note(model.Rewritten, model.Send, "moved", "location"),
		note(model.Rewritten, model.Isend, "blocking", ""),
	}))
	const want = `  dropped   1 DefNode: the output cannot hold them whole; --report says why (no-nodes)
  changed   2 DefRegion, 1 DefComm: the output cannot hold them whole; --report says why (no-file, quote)
  rewritten 1 Send: because of moved
  rewritten 1 Isend: written in the form that the output has for them (blocking)
`
	if summary.String() != want {
		t.Errorf("the summary is\n%s", &summary)
	}
}
