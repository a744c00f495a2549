package outputs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/formats/registry"
	"github.com/tracecvt/tracecvt/internal/formats/staging"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// Series is numbered traces that appear together or not at all. It must be closed, which discards
// them unless they have been committed.
type Series struct {
	Format *model.Format
	// Scratch is as in [Output].
	Scratch string

	options      Options
	stem, ending string
	isStream     bool
	area         *staging.Area
	latest       *Output // complete, but it may yet be replaced
	number       int     // of latest
}

// CreateSeries starts the traces part-000.otf2, part-001.otf2 and so on for a path such as part.otf2.
// They take the place of an earlier series of that name as a whole, also of a longer one.
func CreateSeries(path string, options Options) (*Series, error) {
	plain, _ := fileio.CutCompression(path)
	format, err := registry.ForOutput(path, options.Format)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if path == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, fault.Usagef("%s: several traces cannot go to a pipe", path)
	}
	s := &Series{Format: format, options: options, isStream: format.IsStream != nil && format.IsStream(plain)}
	s.options.Format = format.Name
	s.name(path, plain, fileio.NamesFolder(path))
	s.area, err = staging.For(s.stem + s.ending)
	if err != nil {
		return nil, fileio.PathError(path, err)
	}
	s.Scratch = scratch.Beside(s.area.Scratch())
	if err := s.prepare(); err != nil {
		return nil, errors.Join(s.explain(err), s.Close())
	}
	return s, nil
}

func (s *Series) name(path, plain string, isFolder bool) {
	isOneFolder := s.Format.SetOf != nil && !s.isStream
	switch {
	case isFolder:
		s.stem = filepath.Join(path, "traces")
	case registry.HasEnding(s.Format, plain) || s.isStream:
		s.stem = strings.TrimSuffix(plain, filepath.Ext(plain))
		s.ending = path[len(s.stem):]
		return
	default:
		s.stem = plain
	}
	if !isOneFolder {
		s.ending = s.Format.Endings[0]
	}
	if !isFolder {
		s.ending += path[len(plain):]
	}
}

func (s *Series) prepare() error {
	s.area.Recover()
	if _, err := s.earlierFiles(); err != nil {
		return err
	}
	if err := s.area.Claim(); err != nil {
		return fmt.Errorf("%s: cannot write there: %w", s.Path(0), fileio.Cause(err))
	}
	return s.start(0) // refuses wrong options before any work is done
}

// Path returns where a trace will appear.
func (s *Series) Path(number int) string { return fmt.Sprintf("%s-%03d%s", s.stem, number, s.ending) }

// drafts is the folder in which each trace is made by itself.
func (s *Series) drafts() string { return filepath.Join(s.area.Scratch(), "drafts") }

func (s *Series) start(number int) (err error) {
	if s.latest != nil {
		if err := s.latest.Close(); err != nil {
			return err
		}
	}
	s.number = number
	s.latest, err = Create(filepath.Join(s.drafts(), filepath.Base(s.Path(number))), s.options)
	return err
}

// Write has fill complete a trace, which it must neither commit nor close, and returns its bytes.
// The number is the next one, or that of the call before to replace its trace.
func (s *Series) Write(number int, fill func(*Output) error) (size int64, err error) {
	if number != s.number {
		err = s.keepLatest()
	}
	if err == nil {
		err = s.start(number)
	}
	if err == nil {
		err = fill(s.latest)
	}
	if err != nil {
		return 0, s.explain(err)
	}
	return fileio.TotalSize(registry.FilesOf(s.Format, s.latest.Staged())), nil
}

func (s *Series) keepLatest() error {
	if s.latest == nil {
		return fault.Usagef("%s: the trace has failed", s.Path(s.number))
	}
	if err := s.latest.expect(ended, "Commit"); err != nil {
		return err
	}
	from, to := filepath.Dir(s.latest.Staged()), filepath.Dir(s.area.Path())
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())))
	}
	return err
}

// Commit moves all traces into place.
func (s *Series) Commit() error {
	if err := s.keepLatest(); err != nil {
		return s.explain(err)
	}
	var replaced []string
	err := s.area.Commit(func() (_ []string, err error) {
		replaced, err = s.earlierFiles()
		return replaced, err
	})
	if err != nil {
		return s.explain(err)
	}
	for _, file := range replaced {
		if folder := filepath.Dir(file); folder != filepath.Dir(s.stem) {
			_ = os.Remove(folder) // fails, as it should, unless a longer series has left it empty
		}
	}
	return nil
}

// earlierFiles lists those of an earlier series, or says why they may not be replaced.
func (s *Series) earlierFiles() ([]string, error) {
	release := fileio.HoldListings()
	defer release()
	entries, err := os.ReadDir(filepath.Dir(s.stem))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fileio.PathError(s.Path(0), err)
	}
	numbers := map[int]bool{}
	for _, entry := range entries {
		if rest, isOurs := strings.CutPrefix(entry.Name(), filepath.Base(s.stem+"-")); isOurs {
			number, _ := strconv.Atoi(leadingDigits.FindString(rest))
			numbers[number] = true
		}
	}
	// A series has no gaps, so a later number is another file's, such as a year or a count of ranks.
	var files []string
	for number := 0; number <= s.number || numbers[number]; number++ {
		switch {
		case !numbers[number]:
		case s.isStream:
			files = append(files, s.Path(number))
		default:
			files = append(files, registry.FilesOf(s.Format, s.Path(number))...)
		}
	}
	return replaceable(files, s.Path(0), s.options.Keep, s.options.Force)
}

var leadingDigits = regexp.MustCompile(`^\d*`)

// Close removes all temporary files.
func (s *Series) Close() (err error) {
	if s.latest != nil {
		err = s.latest.Close()
	}
	return errors.Join(err, s.area.Close())
}

// explain makes an error name the file that the user asked for.
func (s *Series) explain(err error) error {
	text := strings.ReplaceAll(err.Error(), s.drafts(), filepath.Dir(s.stem))
	return renamedError{err, strings.ReplaceAll(text, s.area.Infix(), "")}
}
