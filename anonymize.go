package tracecvt

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/text"
)

// pseudonyms are those of one trace, each with its original. They are gathered only for a map.
type pseudonyms struct {
	mutex     sync.Mutex
	originals map[string]string
}

func (o *Options) anonymizes() bool { return o.Anonymize || o.AnonymizeMap != "" }

// anonymizing returns the tables that end a conversion, and where they leave their pseudonyms.
func (o *Options) anonymizing() ([]*convert.Table, *pseudonyms) {
	p := &pseudonyms{originals: map[string]string{}}
	switch {
	case o.AnonymizeMap != "":
		return []*convert.Table{convert.Anonymize(p.remember)}, p
	case o.Anonymize:
		return []*convert.Table{convert.Anonymize(nil)}, p
	default:
		return nil, p
	}
}

func (p *pseudonyms) remember(pseudonym, original string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.originals[pseudonym] = original
}

func (p *pseudonyms) rows(output string) []byte {
	var rows bytes.Buffer
	table := csv.NewWriter(&rows)
	for _, pseudonym := range slices.Sorted(maps.Keys(p.originals)) {
		_ = table.Write([]string{text.Cell(output), pseudonym, text.Cell(p.originals[pseudonym])}) // a buffer takes all
	}
	table.Flush()
	return rows.Bytes()
}

const mapHeader = "output,pseudonym,original\n"

// mapFile is the file of Options.AnonymizeMap, which all traces of a batch share. Nil is none.
type mapFile struct {
	path    string
	force   bool
	mutex   sync.Mutex
	isBegun bool // further rows are appended
}

// newMapFile refuses a map that would replace what it must not. A batch that resumes adds to its earlier map.
func (o *Options) newMapFile(inputFiles []string, resumes bool) (*mapFile, error) {
	if o.AnonymizeMap == "" {
		return nil, nil
	}
	m := &mapFile{path: o.AnonymizeMap, force: o.Force}
	if fileio.Shared(inputFiles, []string{m.path}) != "" {
		return nil, fault.Usagef("--anonymize-map %s would overwrite the input", m.path)
	}
	if resumes {
		earlier, err := fileio.Stat(m.path)
		m.isBegun = err == nil && string(fileio.Head(earlier, len(mapHeader))) == mapHeader
	}
	if m.isBegun {
		return m, nil
	}
	return m, m.checkPlace()
}

// prepareMap checks the map against all traces of a batch, before any is converted.
func (b *batch) prepareMap(tasks []*task, inputFiles []string) (err error) {
	b.names, err = b.newMapFile(slices.Concat(inputFiles, b.Keep), b.SkipExisting)
	for _, t := range tasks {
		if err == nil && t.isTrace() {
			err = b.names.checkApart(t.output)
		}
	}
	return err
}

func (m *mapFile) checkPlace() error {
	switch info, err := os.Stat(m.path); {
	case m.path == "-" || err == nil && !info.Mode().IsRegular():
		return fault.Usagef("--anonymize-map %s: expected the name of a file", m.path)
	case err == nil && !m.force:
		return &fileio.ExistsError{Path: m.path}
	default:
		return nil
	}
}

// checkApart refuses a map that is the output, or lies in a folder that is part of it.
func (m *mapFile) checkApart(output string) error {
	if m == nil {
		return nil
	}
	path, _ := filepath.Abs(m.path)
	output, _ = filepath.Abs(output)
	if within, err := filepath.Rel(output, path); err == nil && filepath.IsLocal(within) {
		return fault.Usagef("--anonymize-map %s would be part of the output", m.path)
	}
	return nil
}

// commit makes rows appear together with the output that they belong to. outputFiles lists that, once it is in place.
func (m *mapFile) commit(rows []byte, commitOutput func() error, outputFiles func() []string) error {
	if m == nil {
		return commitOutput()
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.isBegun {
		file, err := os.OpenFile(m.path, os.O_WRONLY|os.O_APPEND, 0)
		if err := m.write(file, err, rows); err != nil {
			return err
		}
		return commitOutput()
	}
	staged, err := m.stage(rows)
	defer func() { _ = os.Remove(staged) }() // fails, as it should, once it has been moved
	if err != nil {
		return err
	}
	if err := commitOutput(); err != nil {
		return err
	}
	if fileio.Shared(outputFiles(), []string{m.path}) != "" {
		return fmt.Errorf("%s: is a file of the output, so the map was not written", m.path)
	}
	if err := m.checkPlace(); err != nil {
		return err
	}
	err = os.Rename(staged, m.path)
	m.isBegun = err == nil
	return err
}

// stage writes a new map beside its place. Only its owner can read a temporary file.
func (m *mapFile) stage(rows []byte) (string, error) {
	folder := filepath.Dir(m.path)
	_ = os.MkdirAll(folder, 0o777) // making the file reports any failure
	file, err := os.CreateTemp(folder, ".map-*"+fileio.StagingSuffix)
	if err != nil {
		return "", m.write(nil, err, nil)
	}
	return file.Name(), m.write(file, nil, append([]byte(mapHeader), rows...))
}

// write fills and closes a file, unless opening it has failed.
func (m *mapFile) write(file *os.File, err error, rows []byte) error {
	if err == nil {
		_, err = file.Write(rows)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", m.path, fileio.Cause(err))
	}
	return nil
}

// withoutNames returns the account as it may lie beside anonymised outputs: reasons and examples can quote the input.
func (a *Account) withoutNames() *Account {
	bare := *a
	bare.Notes = slices.Clone(a.Notes)
	for i, note := range bare.Notes {
		bare.Notes[i].Reason, bare.Notes[i].Example = note.Code, ""
	}
	return &bare
}
