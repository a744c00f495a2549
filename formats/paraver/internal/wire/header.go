// Package wire spells the three files of a Paraver trace, and has the numbers that Extrae gives
// to states and events.
package wire

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// FormatName is the name of the format.
const FormatName = "paraver"

// The endings of the files beside a .prv.
const (
	PCFEnding = ".pcf"
	RowEnding = ".row"
)

const magic = "#Paraver"

// Stem returns the path that the files of a trace share, given that of its .prv.
func Stem(path string) string {
	plain, _ := fileio.CutCompression(path)
	return strings.TrimSuffix(plain, filepath.Ext(plain))
}

// Probe reports whether a file starts with the header. Paraver's views start with "#ParaverCFG".
func Probe(part model.Part) bool {
	head := bytes.TrimLeft(fileio.Head(part, 256), "\ufeff \t\r\n")
	rest, isMarked := bytes.CutPrefix(head, []byte(magic))
	return isMarked && bytes.HasPrefix(bytes.TrimLeft(rest, " "), []byte("("))
}

// Header is the first line of a .prv.
type Header struct {
	Date         time.Time // zero if unknown
	Duration     uint64
	Resolution   uint64
	CPUs         []uint64 // by node
	Applications [][]Task
	Comms        int // how many lines of communicators follow
}

// Task is a process.
type Task struct {
	Threads uint64
	Node    uint64 // from 1; 0 if unknown
}

const dateLayout = "02/01/2006 at 15:04"

// ErrHeader is the error for a first line that is no header.
var ErrHeader = errors.New("the header is not of the form: #Paraver (date):duration:nodes:applications:tasks(threads:node,...)")

// cursor reads a header. Once it has failed, it stays so.
type cursor struct {
	rest      string
	hasFailed bool
}

func (c *cursor) accept(text string) (found bool) {
	c.rest, found = strings.CutPrefix(c.rest, text)
	return found
}

func (c *cursor) expect(text string) {
	found := c.accept(text)
	c.hasFailed = c.hasFailed || !found
}

func (c *cursor) number() uint64 {
	rest := strings.TrimLeft(c.rest, "0123456789")
	n, err := strconv.ParseUint(c.rest[:len(c.rest)-len(rest)], 10, 64)
	c.rest, c.hasFailed = rest, c.hasFailed || err != nil
	return n
}

// list reads "(item,item)".
func (c *cursor) list(item func()) {
	c.expect("(")
	for more := true; more && !c.hasFailed; {
		item()
		more = c.accept(",")
	}
	c.expect(")")
}

// ParseHeader reads a header. It leaves out the number of communicators, which nothing needs.
func ParseHeader(line string) (Header, error) {
	lead, rest, _ := strings.Cut(line, "):")
	mark, date, _ := strings.Cut(lead, "(")
	c := cursor{rest: rest, hasFailed: strings.TrimSpace(mark) != magic}
	h := Header{Date: parseDate(date), Duration: c.number()}
	h.Resolution = c.resolution()
	c.expect(":")
	c.number()
	if strings.HasPrefix(c.rest, "(") {
		c.list(func() { h.CPUs = append(h.CPUs, c.number()) })
	}
	c.expect(":")
	for left := c.number(); left > 0 && !c.hasFailed; left-- {
		h.Applications = append(h.Applications, c.application())
	}
	if c.hasFailed || h.Applications == nil || c.rest != "" {
		return Header{}, ErrHeader
	}
	return h, nil
}

func (c *cursor) resolution() uint64 {
	if c.accept("_ns") {
		return 1e9
	}
	if c.accept("_ms") {
		return 1e3
	}
	c.accept("_us")
	return 1e6
}

// application reads ":tasks(threads:node,...),communicators". A comma may stand for the colon.
func (c *cursor) application() (tasks []Task) {
	if !c.accept(",") {
		c.expect(":")
	}
	count := c.number()
	c.list(func() {
		threads := c.number()
		c.expect(":")
		tasks = append(tasks, Task{threads, c.number()})
	})
	c.hasFailed = c.hasFailed || count != uint64(len(tasks))
	if rest := strings.TrimLeft(c.rest, "0123456789,"); !strings.HasPrefix(rest, "(") {
		c.rest = rest
	}
	return tasks
}

// parseDate takes the epoch for an unknown date, as Append writes it.
func parseDate(text string) time.Time {
	for _, layout := range []string{dateLayout, "02/01/06 at 15:04"} {
		if date, err := time.Parse(layout, text); err == nil && date.Unix() != 0 {
			return date
		}
	}
	return time.Time{}
}

// Append spells the header of a trace in nanoseconds with one application.
func (h *Header) Append(line []byte) []byte {
	date := h.Date
	if date.IsZero() {
		date = time.Unix(0, 0)
	}
	line = fmt.Appendf(line, "%s (%s):%d_ns:%d", magic, date.UTC().Format(dateLayout), h.Duration, len(h.CPUs))
	if len(h.CPUs) > 0 {
		line = appendList(line, h.CPUs, func(cpus uint64) string { return fmt.Sprint(cpus) })
	}
	line = fmt.Appendf(line, ":1:%d", len(h.Applications[0]))
	line = appendList(line, h.Applications[0], func(t Task) string { return fmt.Sprint(t.Threads, ":", t.Node) })
	return fmt.Appendf(line, ",%d\n", h.Comms)
}

func appendList[T any](line []byte, items []T, spell func(T) string) []byte {
	separator := byte('(')
	for _, item := range items {
		line = append(append(line, separator), spell(item)...)
		separator = ','
	}
	return append(line, ')')
}
