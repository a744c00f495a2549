package staging

import (
	"errors"
	"os"
)

// A task may start after the others have committed, as in a job that is run again. A receipt tells
// it that the output is its own. That is an attribute of one of the files, so that nothing lies
// beside the trace, or else a hidden file.

// receiptPath is for a file system without attributes.
func (p *Pool) receiptPath() string { return p.area.root + "-shards" }

// Sign gives the staged file bearer the receipt for an output whose files have this digest.
func (p *Pool) Sign(bearer, digest string) error {
	receipt := []byte(p.identity + digest)
	err := setReceipt(bearer, receipt)
	if err == nil || errors.Is(err, os.ErrNotExist) {
		return err
	}
	return os.WriteFile(p.receiptPath(), receipt, 0o666)
}

// IsSigned reports whether the output in place is the one that this pool has committed.
func (p *Pool) IsSigned(bearer string, digest func() string) bool {
	if !exists(bearer) {
		return false
	}
	receipt, err := getReceipt(bearer)
	if err != nil {
		receipt, _ = os.ReadFile(p.receiptPath())
	}
	return len(receipt) > 0 && string(receipt) == p.identity+digest()
}
