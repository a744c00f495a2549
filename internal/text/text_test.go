package text

import "testing"

func TestNamesStayText(t *testing.T) {
	const name = "é<\x1b[2J\n\xff\u009b\u202e>"
	if got, want := Printable(name), `é<\x1b[2J\n\xff\u009b\u202e>`; got != want {
		t.Errorf("Printable: got %s, want %s", got, want)
	}
	if got, want := JSON("<\"\x1b\xff>"), `"<\"\u001b\\xff>"`; got != want {
		t.Errorf("JSON: got %s, want %s", got, want)
	}
}
