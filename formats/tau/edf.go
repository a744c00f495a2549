package tau

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/model"
)

// meaning is what the records of an event become. Ids change with a merge, so it follows from
// the event's group, name and kind.
type meaning uint32

const (
	call meaning = iota + 1
	send
	receive
	userEvent   // three records: 0, the value, 0
	singleValue // a user event of one record
	metadata    // a user event that is named "key | value"
	flush
	bookkeeping // the tracer's own marks
	unknown
)

// event is a line of an .edf file.
type event struct {
	meaning     meaning
	group, name string
	onlyRises   bool
}

const metadataMark = " | "

var errEDFLine = errors.New(`the line is not of the form: id group tag "name" kind`)

// readEDF returns the events of an .edf file by id. The count in its first line is often wrong.
func readEDF(file model.Part, skip func(error) error) (map[uint32]event, error) {
	events := map[uint32]event{}
	err := kit.Lines(file, skip, func(line string) error {
		if line[0] == '#' || strings.HasSuffix(line, " dynamic_trace_events") {
			return nil
		}
		id, e, err := parseEvent(line)
		if _, known := events[id]; err == nil && !known {
			events[id] = e
		}
		return err
	})
	return events, err
}

func parseEvent(line string) (uint32, event, error) {
	// Quotes inside a name are not escaped.
	first, last := strings.IndexByte(line, '"'), strings.LastIndexByte(line, '"')
	if first == last {
		return 0, event{}, errEDFLine
	}
	words := strings.Fields(line[:first])
	kind := strings.TrimSpace(line[last+1:])
	if len(words) < 3 || kind == "" {
		return 0, event{}, errEDFLine
	}
	id, err := strconv.ParseInt(words[0], 10, 32)
	if err != nil {
		return 0, event{}, errEDFLine
	}
	tag := words[len(words)-1]
	e := event{group: strings.Join(words[1:len(words)-1], " "), name: line[first+1 : last], onlyRises: tag == "1"}
	e.meaning = meaningOf(e.group, tag, e.name, kind)
	return uint32(id), e, nil
}

func meaningOf(group, tag, name, kind string) meaning {
	switch {
	case group == "TRACER" && kind == "EntryExit":
		return flush
	case group == "TRACER":
		return bookkeeping
	case group == "TAU_MESSAGE" && tag == "-7":
		return send
	case group == "TAU_MESSAGE" && tag == "-8":
		return receive
	case kind == "EntryExit":
		return call
	case kind != "TriggerValue":
		return unknown
	case strings.HasPrefix(name, "TauTraceClockOffset"):
		return singleValue
	case strings.Contains(name, metadataMark):
		return metadata
	default:
		return userEvent
	}
}

// guessMeaning is for an event that lacks its line, and goes by its first record.
func guessMeaning(r *record) meaning {
	switch fixed := int(r.id) - initID; {
	case fixed == 1:
		return flush
	case fixed == 7:
		return send
	case fixed == 8:
		return receive
	case fixed >= 0 && fixed <= 6:
		return bookkeeping
	case r.parameter == 1:
		return call
	default:
		return unknown
	}
}

// sourcePosition takes the name, the file and the line from "main [{file.c} {160,0}]".
var sourcePosition = regexp.MustCompile(`^(.*\S) +\[\{([^{}]*)\} *\{(\d+)[-,{}\d ]*\}\]$`)

func (e *event) region() kit.Region {
	// Of several groups, as in "TAU_USER | TAU_LOOP", the first is the region's.
	group, _, _ := strings.Cut(e.group, "|")
	region := kit.Region{Name: strings.TrimSpace(e.name), Group: strings.TrimSpace(group)}
	if !strings.HasSuffix(region.Name, "}]") {
		return region
	}
	if match := sourcePosition.FindStringSubmatch(region.Name); match != nil {
		line, _ := strconv.ParseUint(match[3], 10, 32) // the largest line, for one beyond it
		region.Name, region.File, region.Line = match[1], match[2], uint32(line)
	}
	return region
}

func (e *event) counter() kit.Counter {
	counter := kit.Counter{Name: strings.TrimSpace(e.name), Mode: model.CounterAbsolute | model.CounterAtPoint, Type: model.TypeInt64}
	if e.onlyRises {
		counter.Mode = model.CounterAccumulated
	}
	return counter
}
