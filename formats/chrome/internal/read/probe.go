package read

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// headSize is how far into a file its first event is looked for.
const headSize = 1 << 20

// head is what a file says up to its first event.
type head struct {
	opening
	hasEvents  bool // the key, or an event without it
	isRefuted  bool
	isPyTorch  bool
	isDFTracer bool
	isOurs     bool
	world      distributedInfo
}

var errSeenEnough = errors.New("the head has been read")

func headOf(part model.Part) *head {
	h := new(head)
	_ = newDocument(io.LimitReader(fileio.Reader(part, nil), headSize), 4096, h).walk() // Open reports damage
	return h
}

func (h *head) field(key, value string) error {
	h.opening.field(key, value)
	switch key {
	case eventsKey:
		h.hasEvents = true
	case "deviceProperties":
		h.isPyTorch = h.firstKey == "schemaVersion"
	case "distributedInfo":
		_ = json.Unmarshal([]byte(value), &h.world) // what does not fit stays unknown
	}
	return nil
}

func (h *head) event(e *event) error {
	if e.isEmpty {
		return nil
	}
	h.hasEvents = h.hasEvents || e.looksReal()
	h.isRefuted = e.phase == ""
	h.isDFTracer = e.category == dftracerCategory
	h.isOurs = h.opening.isOurs(e)
	return errSeenEnough
}

func (h *head) damaged(string, error) error { return errSeenEnough }

func (h *head) isTrace() bool { return (h.hasEvents || h.isPyTorch) && !h.isRefuted }

// Probe reports whether a file has trace events, which most JSON has not.
func Probe(part model.Part) bool { return headOf(part).isTrace() }

// IsOurs reports whether tracecvt has written a file.
func IsOurs(part model.Part) bool { return headOf(part).isOurs }

var (
	rankInName = regexp.MustCompile(`(?i)(?:(?:^|[^a-z])rank[-_.]?|^trace_events\.)(\d{1,9})`)
	// dftracerSuffix is the process's number or hash, and the mode of recording.
	dftracerSuffix = regexp.MustCompile(`-[0-9a-f]+(-[a-z]+)?$`)
	numbering      = regexp.MustCompile(`[-_.]?\d+`)
)

// SetOf names the run that a file is one rank of, or returns "" if nothing says that it is one.
func SetOf(part model.Part) string {
	name, _ := fileio.CutCompression(filepath.Base(part.Path))
	name = strings.TrimSuffix(name, filepath.Ext(name))
	switch h := headOf(part); {
	case !h.isTrace() || h.isOurs:
		return ""
	case h.isDFTracer:
		return cmp.Or(dftracerSuffix.ReplaceAllString(name, ""), "ranks")
	case h.world.Size > 1 && strings.HasSuffix(strings.ToLower(name), ".pt.trace"):
		// PyTorch names such a file after its host.
		return fmt.Sprintf("pytorch-%d-ranks", h.world.Size)
	case h.world.Size > 1 || rankInName.MatchString(name):
		return cmp.Or(numbering.ReplaceAllString(name, ""), "ranks")
	default:
		return ""
	}
}

func rankOfName(path string) (rank int, ok bool) {
	match := rankInName.FindStringSubmatch(filepath.Base(path))
	if match == nil {
		return 0, false
	}
	rank, err := strconv.Atoi(match[1])
	return rank, err == nil
}
