package tracecvt

import (
	"crypto/sha256"
	"encoding/hex"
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

// savedLedger is the account of an output, with what that was made from.
type savedLedger struct {
	Account
	Input        string `json:"input"` // a digest of the state of its files
	Flags        string `json:"flags"` // a digest of the options that shape an output
	IsAnonymized bool   `json:"anonymized"`
}

func digest(value any) string {
	sum := sha256.Sum256(fmt.Append(nil, value))
	return hex.EncodeToString(sum[:16])
}

func stateOf(files []string) []stamp { return stampsOf(slices.Sorted(slices.Values(files))) }

// flagsDigest leaves out what a rerun adds for the traces that have failed.
func (b *batch) flagsDigest() string {
	cut := b.Cut
	cut.Repair = false
	return digest([]any{cut, b.ReadOptions, b.WriteOptions, b.ForReplay, b.anonymizes()})
}

// ledgerPath returns where the ledger is kept that belongs to the task's output, which now lies
// at path. The name changes with the output, so a ledger never describes other files.
func (b *batch) ledgerPath(t *task, path string) string {
	output, _ := filepath.Rel(b.outDir, t.output) // it was joined from the two
	name := digest([]any{filepath.ToSlash(output), stateOf(outputFiles(b.format, path))})
	return filepath.Join(b.outDir, ledgersFolder, name+".json")
}

func (b *batch) saveLedger(t *task, path string, account *Account) error {
	if b.anonymizes() {
		account = account.withoutNames()
	}
	encoded, err := json.Marshal(savedLedger{*account, digest(stateOf(t.files)), b.flagsDigest(), b.anonymizes()})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, text.PrintableJSON(encoded), 0o666)
}

// loadLedger returns nil unless a batch has written the task's output, as that is now.
func (b *batch) loadLedger(t *task) *savedLedger {
	encoded, err := os.ReadFile(b.ledgerPath(t, t.output))
	if err != nil {
		return nil
	}
	var ledger *savedLedger
	if err := json.Unmarshal(encoded, &ledger); err != nil {
		return nil
	}
	return ledger
}

// skip ends the report of a trace whose output exists. That must not pass for anonymised if it is not.
func (b *batch) skip(t *task, r *Report) error {
	r.Status, r.Error, r.Ledger = Skipped, "", nil
	saved := b.loadLedger(t)
	switch {
	case saved == nil:
		return nil
	case b.anonymizes() && !saved.IsAnonymized:
		err := fmt.Errorf("%s: exists and is not anonymised (choose another --out-dir, or --force converts it again)", t.output)
		r.Status, r.Error = Failed, err.Error()
		return err
	case saved.Flags != b.flagsDigest():
		r.Error = "was made with other flags (--force converts it again)"
	}
	if saved.Input == digest(stateOf(t.files)) {
		r.Ledger = &saved.Account
	}
	return nil
}
