package overview

import (
	"strings"

	"github.com/tracecvt/tracecvt/internal/text"
)

// command has the parts, quoted for a shell, from which the page puts together the command for a box.
type command struct {
	Command   string
	Ranks     []string // the numbers and ranges that the overview is confined to, if it is
	Locations string   // its --locations, which a box replaces if it names threads
	Flags     string   // all that a box leaves as they are
}

func newCommand(inputs, flags []string) command {
	c := command{Command: "tracecvt convert", Flags: "--keep-origin", Ranks: []string{}}
	for _, input := range inputs {
		c.Command += " " + text.Shell(input)
	}
	for _, flag := range flags {
		switch name, value, _ := strings.Cut(flag, "="); name {
		case "--time", "--keep-origin":
		case "--ranks":
			c.Ranks = append(c.Ranks, strings.Fields(strings.ReplaceAll(value, ",", " "))...)
		case "--locations":
			c.Locations += " " + text.Shell(flag)
		default:
			c.Flags += " " + text.Shell(flag)
		}
	}
	return c
}
