package tracecvt

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tracecvt/tracecvt/internal/text"
)

// ledgersFolder, in a batch's output folder, keeps the ledger of each output for a later run that
// skips it. A ledger is written before its output appears, so no kill can part the two. Each is a
// file of its own, so shards need no lock.
const ledgersFolder = ".tracecvt-ledgers"

// stamp tells one state of a file from another, without reading it.
type stamp struct{ size, modified int64 }

func stampsOf(files []string) (stamps []stamp) {
	for _, file := range files {
		stamps = append(stamps, stampOf(file))
	}
	return stamps
}

// stampOf returns the zero stamp for a file that is not there.
func stampOf(file string) stamp {
	info, err := os.Stat(file)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

// ledgerPath returns where the ledger is kept that belongs to the task's output, which now lies
// at path. The name changes with the input and the output, so a ledger never describes other files.
func (b *batch) ledgerPath(t *task, path string) string {
	output, _ := filepath.Rel(b.outDir, t.output) // it was joined from the two
	hash := sha256.New()
	fmt.Fprintln(hash, filepath.ToSlash(output))
	for _, files := range [][]string{t.files, outputFiles(b.format, path)} {
		fmt.Fprintln(hash, stampsOf(slices.Sorted(slices.Values(files))))
	}
	return filepath.Join(b.outDir, ledgersFolder, fmt.Sprintf("%x.json", hash.Sum(nil)[:16]))
}

func saveLedger(path string, ledger *Account) error {
	encoded, err := json.Marshal(ledger)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, text.PrintableJSON(encoded), 0o666)
}

// loadLedger returns nil if the ledger is not known.
func loadLedger(path string) *Account {
	encoded, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	var ledger *Account
	if err := json.Unmarshal(encoded, &ledger); err != nil {
		return nil
	}
	return ledger
}
