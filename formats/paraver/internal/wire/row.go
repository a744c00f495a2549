package wire

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
)

// The levels of a .row file.
const (
	CPUs    = "CPU"
	Nodes   = "NODE"
	Tasks   = "TASK"
	Threads = "THREAD"
)

// Row is the content of a .row file.
type Row struct {
	Names map[string][]string // by level, in the order of the header
	level string
}

// Take reads the next line, which is trimmed and not blank. The sizes of the levels are not needed.
func (r *Row) Take(line string) error {
	switch {
	case isLevel(line):
		r.level = strings.Fields(line)[1]
	case r.level == "":
		return errors.New("the line is not of the form: LEVEL name SIZE n")
	case r.level != CPUs:
		if r.Names == nil {
			r.Names = map[string][]string{}
		}
		r.Names[r.level] = append(r.Names[r.level], line)
	}
	return nil
}

func isLevel(line string) bool {
	if !strings.HasPrefix(line, "LEVEL") {
		return false
	}
	words := strings.Fields(line)
	return len(words) == 4 && words[0] == "LEVEL" && words[2] == "SIZE"
}

// Name returns the name at a place of a level, or "".
func (r *Row) Name(level string, place uint64) string {
	if names := r.Names[level]; place < uint64(len(names)) {
		return names[place]
	}
	return ""
}

// RowLabel returns a name as it can stand on a line of its own.
func RowLabel(name string) string {
	label := Label(name)
	if isLevel(label) {
		return "_" + label
	}
	return label
}

// Write spells the file. Any error stays in w.
func (r *Row) Write(w *bufio.Writer) {
	for _, level := range []string{CPUs, Nodes, Tasks, Threads} {
		if names := r.Names[level]; names != nil {
			_, _ = fmt.Fprintf(w, "LEVEL %s SIZE %d\n%s\n\n", level, len(names), strings.Join(names, "\n"))
		}
	}
}
