package text

import (
	"strings"
	"testing"
)

func TestNamesStayText(t *testing.T) {
	const name = "é<\x1b[2J\n\xff\u009b\u202e>"
	if got, want := Printable(name), `é<\x1b[2J\n\xff\u009b\u202e>`; got != want {
		t.Errorf("Printable: got %s, want %s", got, want)
	}
	if got, want := JSON("<\"\x1b\xff>"), `"<\"\u001b\\xff>"`; got != want {
		t.Errorf("JSON: got %s, want %s", got, want)
	}
}

func TestJSONHasNothingThatSteers(t *testing.T) {
	if got, want := JSON("é\x7f\u009b\u202e\U000e0001😀"), `"é\u007f\u009b\u202e\udb40\udc01😀"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestArticles(t *testing.T) {
	for _, want := range []string{"an otf2", "an eztrace", "a vtf3", "a tau", "an Enter", "an RmaPut", "an UPTO", "a Send", "a UserEvent"} {
		if got := A(strings.Fields(want)[1]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCount(t *testing.T) {
	got := strings.Join([]string{Count(0, "event"), Count(1, "event"), Count(1200, "event"), Count(1, "copy|copies"), Count(2, "copy|copies")}, "; ")
	if want := "0 events; 1 event; 1,200 events; 1 copy; 2 copies"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
