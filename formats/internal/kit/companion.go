package kit

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// Companion finds a text file that lies beside a part and explains it, such as "run" + ".pcf".
// Its name may be in upper case, or be that of a compressed file. The error is as for [fileio.Beside].
func Companion(part model.Part, stem, ending string) (model.Part, error) {
	file, err := fileio.Beside(part, stem+ending)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	for _, other := range []string{strings.ToUpper(ending), ending + ".gz", ending + ".zst"} {
		if found, otherErr := fileio.Beside(part, stem+other); !errors.Is(otherErr, fs.ErrNotExist) {
			return found, otherErr
		}
	}
	return file, err
}

// maxCompanion bounds the content of a companion, which its decoder keeps in memory.
const maxCompanion = 1 << 30

// Lines shows take each line of a companion that is not blank, without the space around it. An
// error of take is damage at that line, and goes to skip, which is as [Gaps.Skip].
func Lines(file model.Part, skip func(damage error) error, take func(line string) error) error {
	content, err := fileio.Decompress(fileio.Reader(file, nil))
	if err != nil {
		return skip(&model.DamageError{Path: file.Path, Err: fileio.Cause(err)})
	}
	defer content.Close()
	var number, size int
	damage := func(cause error) error {
		return skip(&model.DamageError{Path: file.Path, Place: fmt.Sprint("line ", number), Err: cause})
	}
	blocks := fileio.LineBlocks(content, 16<<10)
	for blocks.Scan() {
		size += len(blocks.Bytes())
		if size > maxCompanion {
			return fmt.Errorf("%s: the content is larger than the limit of %d MiB", file.Path, maxCompanion>>20)
		}
		for line := range bytes.Lines(blocks.Bytes()) {
			number++
			line = bytes.Trim(line, " \t\r\n")
			if len(line) == 0 {
				continue
			}
			if cause := take(string(line)); cause != nil {
				if err := damage(cause); err != nil {
					return err
				}
			}
		}
	}
	number++
	switch err := blocks.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return damage(fileio.ErrLongLine)
	case err != nil:
		return damage(fileio.Cause(err))
	default:
		return nil
	}
}
